package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

var (
	causeLine       = catalog.Define("CauseLine", "Line")
	causeConflict   = catalog.Define("CauseConflict", "Line")
	causeFullOf     = catalog.Define("CauseFullOf", "Line")
	causeNoLine     = catalog.Define("CauseNoLine", "Kinds")
	causeAnswer     = catalog.Define("CauseAnswer", "Steps")
	causeStartWith  = catalog.Define("CauseStartWith", "Step")
	causeOnlyStaged = catalog.Define("CauseOnlyStaged", "Step")
)

// causeOf says what lies behind the playbook's refusal of a line. It returns nil if the refusal's sentence says it all.
func (t *Transition) causeOf(progress *plan.Progress, line *Line, fact *plan.Line, violation plan.Violation) *catalog.Sentence {
	task := fact.Task
	switch violation {
	case plan.TaskWaiting:
		earlier := progress.WaitsFor(task, fact.Method)[0]
		if undone := first(t.Room.Pending(), func(other *Line) bool { return t.taskOf(other) == earlier }); undone != nil && line.ID == "" && !progress.Done(earlier) {
			return new(causeConflict.With(t.mention(undone)))
		}
		if step := t.startWith(progress, earlier); step != nil && step != earlier {
			return new(causeStartWith.With(t.stepLabel(step)))
		}
	case plan.TaskSkipped:
		for task.Scope.Parent != nil && progress.Skipped(task.Scope.Parent) {
			task = task.Scope.Parent
		}
		return t.causeOfResult(task, task.When, line, false)
	case plan.MethodTaken:
		if other := first(t.Room.Lines, func(other *Line) bool { return t.taskOf(other) == task && t.methodOf(other) != fact.Method }); other != nil && line.ID == "" {
			return new(causeLine.With(t.mention(other)))
		}
	case plan.MethodUnavailable:
		return t.causeOfResult(task, fact.Method.When, line, false)
	case plan.MethodRuledOut:
		if picked := progress.Methods(task)[0]; slices.Index(task.Methods, picked) < slices.Index(task.Methods, fact.Method) && task.ByRule {
			return t.causeOfResult(task, picked.When, line, true)
		}
		return t.causeOfResult(task, fact.Method.When, line, false)
	}
	return nil
}

// causeOfResult names the line, the missing kinds or the answers that give a condition its result.
func (t *Transition) causeOfResult(task *plan.Task, when *expression.When, judged *Line, result bool) *catalog.Sentence {
	lines := t.LinesWith(judged)
	hasKind := func(kind string) bool {
		return slices.ContainsFunc(lines, func(line *Line) bool { return line.Kind == kind })
	}
	if cause := first(lines, func(line *Line) bool {
		return line != judged && slices.Contains(when.Kinds(), line.Kind) && slices.Contains(when.Wanted(), line.Kind) == result
	}); cause != nil {
		return new(causeLine.With(t.mention(cause)))
	}
	var missing, steps []string
	for _, kind := range filter(when.Kinds(), func(kind string) bool { return !hasKind(kind) && slices.Contains(when.Wanted(), kind) != result }) {
		missing = append(missing, separatorsToSpaces.Replace(kind))
	}
	if len(missing) > 0 {
		return new(causeNoLine.With(catalog.AnyOf(missing)))
	}
	for _, read := range task.Scope.ThroughValues(when.Reads()) {
		if source := task.Scope.Task(plan.TaskNamedBy(read)); source != nil {
			steps = appendUnique(steps, source.Title())
		}
	}
	if len(steps) > 0 {
		return new(causeAnswer.With(steps))
	}
	return nil
}

// startWith returns the step that has to be done first for a task to be done, which may be that task. It returns nil if
// no call can do one now.
func (t *Transition) startWith(progress *plan.Progress, task *plan.Task) *plan.Task {
	seen := map[*plan.Task]bool{}
	var search func(tasks []*plan.Task) *plan.Task
	search = func(tasks []*plan.Task) *plan.Task {
		for _, task := range tasks {
			if seen[task] {
				continue
			}
			seen[task] = true
			earlier := t.waitsFor(progress, task)
			switch {
			case len(earlier) > 0:
			case task.Sub != nil:
				earlier = progress.StepsLeft(task)
			case task.IsStep() && !progress.Done(task):
				return task
			}
			if step := search(earlier); step != nil {
				return step
			}
		}
		return nil
	}
	return search([]*plan.Task{task})
}

// waitsFor lists the tasks that keep every method of a task from being used.
func (t *Transition) waitsFor(progress *plan.Progress, task *plan.Task) []*plan.Task {
	methods := t.methodsFor(progress, task)
	if len(methods) > 0 && !slices.ContainsFunc(methods, func(method *plan.Method) bool { return len(progress.WaitsFor(task, method)) == 0 }) {
		return progress.WaitsFor(task, methods[0])
	}
	return progress.WaitsFor(task, nil)
}
