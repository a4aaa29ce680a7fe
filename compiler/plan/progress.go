package plan

import "slices"

// Progress says how far a selection has taken a playbook. It is the only evaluator of a playbook's order
// and conditions: the gateway uses it for real rooms, and the compiler for the selections that it searches.
// Add every line before calling any other method.
type Progress struct {
	Playbook *Playbook
	// AssumeDone holds the tasks that count as done although they have no line.
	AssumeDone map[*Task]bool
	// AssumeAvailable treats suspended skills as if they were in service.
	AssumeAvailable bool

	kinds []string
	// taken lists the methods that have a line. started lists those with a line that may have been sent, oldest first.
	taken, started []*Method
}

// Add records one line. method is nil if the line belongs to no method of the playbook.
func (p *Progress) Add(kind string, method *Method, started bool) {
	if !slices.Contains(p.kinds, kind) {
		p.kinds = append(p.kinds, kind)
	}
	if method != nil && !slices.Contains(p.taken, method) {
		p.taken = append(p.taken, method)
	}
	if method != nil && started && !slices.Contains(p.started, method) {
		p.started = append(p.started, method)
	}
}

// Taken lists the task's methods that have a line, in their written order.
func (p *Progress) Taken(task *Task) []*Method {
	return filter(task.Methods, func(method *Method) bool { return slices.Contains(p.taken, method) })
}

// Started returns the method whose line may have been sent, or nil. That method stays the task's
// method, whatever its conditions say later.
func (p *Progress) Started(task *Task) *Method {
	return find(p.started, func(method *Method) bool { return slices.Contains(task.Methods, method) })
}

// pickedByRule returns the method that choose: rule picks. The compiler has made sure that there is one.
func (p *Progress) pickedByRule(task *Task) *Method {
	return find(task.Methods, func(method *Method) bool { return method.When.HoldsFor(p.kinds) })
}

func (p *Progress) isAvailable(method *Method) bool {
	return p.AssumeAvailable || !method.Skill.Withdrawn
}

// Skipped reports whether a task does not apply. If the rule picks a suspended skill, the task is
// skipped, and the next method is not tried.
func (p *Progress) Skipped(task *Task) bool {
	applies := task.When.HoldsFor(p.kinds) && (!task.ByRule || p.isAvailable(p.pickedByRule(task)))
	return !applies && p.Started(task) == nil
}

// Methods lists the task's methods that apply.
func (p *Progress) Methods(task *Task) []*Method {
	if started := p.Started(task); started != nil {
		return []*Method{started}
	}
	return filter(task.Methods, func(method *Method) bool {
		return p.isAvailable(method) && method.When.HoldsFor(p.kinds) && (!task.ByRule || method == p.pickedByRule(task))
	})
}

// Done reports whether a step has a line of a method that applies, and no line of another method.
func (p *Progress) Done(step *Task) bool {
	if p.AssumeDone[step] || p.Started(step) != nil {
		return true
	}
	taken := p.Taken(step)
	return len(taken) == 1 && slices.Contains(p.Methods(step), taken[0])
}

// Steps lists the tasks that are neither joins nor skipped.
func (p *Progress) Steps() []*Task {
	return filter(p.Playbook.Tasks, func(task *Task) bool { return !task.IsJoin() && !p.Skipped(task) })
}

// RequiredDone reports whether every required step is done.
func (p *Progress) RequiredDone() bool {
	return !slices.ContainsFunc(p.Playbook.Tasks, func(task *Task) bool { return task.Required && !p.Done(task) && !p.Skipped(task) })
}

// AllDone reports whether the optional steps are done too. It ignores those that only a read could do,
// because a read never shows as done.
func (p *Progress) AllDone() bool {
	return p.RequiredDone() && !slices.ContainsFunc(p.Steps(), func(step *Task) bool {
		return !p.Done(step) && slices.ContainsFunc(p.Methods(step), func(method *Method) bool { return method.Skill.IsWrite() })
	})
}

// Prerequisites lists the steps that must come before a line of this task and method. method may be nil.
// A join stands for the steps that it joins, and a skipped task for none.
func (p *Progress) Prerequisites(task *Task, method *Method) []*Task {
	var steps, seen []*Task
	var add func(tasks ...*Task)
	add = func(tasks ...*Task) {
		for _, earlier := range tasks {
			if slices.Contains(seen, earlier) || p.Skipped(earlier) {
				continue
			}
			seen = append(seen, earlier)
			if add(earlier.AllOf...); !earlier.IsJoin() {
				steps = append(steps, earlier)
			}
		}
	}
	add(task.After...)
	if method != nil {
		for _, binding := range method.Bindings {
			add(p.Playbook.Task(binding.Source.Task))
		}
	}
	return steps
}

// WaitsFor lists the prerequisites that are not done.
func (p *Progress) WaitsFor(task *Task, method *Method) []*Task {
	return filter(p.Prerequisites(task, method), func(step *Task) bool { return !p.Done(step) })
}

// Violation is a rule of the playbook that a line breaks.
type Violation int

// The violations, in the order in which they are checked.
const (
	NoViolation Violation = iota
	TaskSkipped
	TaskWaiting
	KindNotTaken
	MethodRuledOut
	MethodUnavailable
	MethodTaken
)

// Check returns the first rule that a line of this task breaks. The line must have been added. method
// is nil if no method of the task takes the line's kind.
func (p *Progress) Check(task *Task, method *Method) Violation {
	switch {
	case !task.When.HoldsFor(p.kinds) || p.Skipped(task):
		return TaskSkipped
	case len(p.WaitsFor(task, method)) > 0:
		return TaskWaiting
	case method == nil:
		return KindNotTaken
	case method == p.Started(task):
		return NoViolation
	case task.ByRule && method != p.pickedByRule(task):
		return MethodRuledOut
	case !method.When.HoldsFor(p.kinds):
		return MethodUnavailable
	case len(p.Taken(task)) > 1:
		return MethodTaken
	default:
		return NoViolation
	}
}

func filter[T any](list []*T, keep func(*T) bool) []*T {
	return slices.DeleteFunc(slices.Clone(list), func(element *T) bool { return !keep(element) })
}
