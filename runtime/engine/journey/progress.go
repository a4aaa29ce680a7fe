package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
)

// progress is how far some lines take a playbook.
type progress struct {
	playbook *plan.Playbook
	lines    []*Line
	kinds    []string
}

func progressOf(playbook *plan.Playbook, lines []*Line) progress {
	return progress{playbook, lines, kindsOf(lines)}
}

// linesOf lists the lines that belong to a method of the task.
func (p progress) linesOf(task *plan.Task) []*Line {
	return filter(p.lines, func(line *Line) bool { return task.MethodFor(line.Skill, line.Kind) != nil })
}

// taken lists the task's methods that have a line, in their written order.
func (p progress) taken(task *plan.Task) []*plan.Method {
	return filter(task.Methods, func(method *plan.Method) bool {
		return slices.ContainsFunc(p.lines, func(line *Line) bool { return task.MethodFor(line.Skill, line.Kind) == method })
	})
}

// settled returns the method that has begun to go out, or nil. It stays the task's method whatever
// a when or the rule says later.
func (p progress) settled(task *plan.Task) *plan.Method {
	if line := first(p.linesOf(task), (*Line).Started); line != nil {
		return task.MethodFor(line.Skill, line.Kind)
	}
	return nil
}

// ruled returns the method that choose: rule picks. Loading has made sure that there is one.
func (p progress) ruled(task *plan.Task) *plan.Method {
	return first(task.Methods, func(method *plan.Method) bool { return method.When.Holds(p.kinds) })
}

// applies reports whether the task's own conditions hold. The rule does not try the next method
// when its pick is withdrawn.
func (p progress) applies(task *plan.Task) bool {
	return task.When.Holds(p.kinds) && (!task.ByRule || !p.ruled(task).Skill.Withdrawn)
}

func (p progress) skipped(task *plan.Task) bool { return !p.applies(task) && p.settled(task) == nil }

// methods lists the task's methods that apply.
func (p progress) methods(task *plan.Task) []*plan.Method {
	if settled := p.settled(task); settled != nil {
		return []*plan.Method{settled}
	}
	return filter(task.Methods, func(method *plan.Method) bool {
		return !method.Skill.Withdrawn && method.When.Holds(p.kinds) && (!task.ByRule || method == p.ruled(task))
	})
}

// done reports whether a step has a line of a method that applies, and none of another.
func (p progress) done(step *plan.Task) bool {
	taken := p.taken(step)
	return p.settled(step) != nil || len(taken) == 1 && slices.Contains(p.methods(step), taken[0])
}

// steps lists the tasks that are neither joins nor skipped.
func (p progress) steps() []*plan.Task {
	return filter(p.playbook.Tasks, func(task *plan.Task) bool { return !task.IsJoin() && !p.skipped(task) })
}

// awaited lists the steps that a line of this method, which may be nil, comes after. A join stands
// for the steps that it joins, and a skipped task for none.
func (p progress) awaited(task *plan.Task, method *plan.Method) []*plan.Task {
	var steps, seen []*plan.Task
	var visit func(tasks ...*plan.Task)
	visit = func(tasks ...*plan.Task) {
		for _, earlier := range tasks {
			if slices.Contains(seen, earlier) || p.skipped(earlier) {
				continue
			}
			seen = append(seen, earlier)
			if visit(earlier.AllOf...); !earlier.IsJoin() {
				steps = append(steps, earlier)
			}
		}
	}
	visit(task.After...)
	if method != nil {
		for _, binding := range method.Bindings {
			visit(p.playbook.Task(binding.Source.Task))
		}
	}
	return steps
}

// waitsFor lists the awaited steps that are not done.
func (p progress) waitsFor(task *plan.Task, method *plan.Method) []*plan.Task {
	return filter(p.awaited(task, method), func(step *plan.Task) bool { return !p.done(step) })
}

// toDo lists the steps that are not done and that a line could do: a read never shows as done.
func (p progress) toDo() []*plan.Task {
	return filter(p.steps(), func(step *plan.Task) bool {
		doable := slices.ContainsFunc(p.methods(step), func(method *plan.Method) bool { return method.Skill.IsWrite() })
		return !p.done(step) && (doable || step.Required)
	})
}
