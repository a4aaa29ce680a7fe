package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// ProgressOf evaluates the open playbook with these lines. It returns nil if no playbook is open.
func (t *Transition) ProgressOf(lines []*Line) *plan.Progress {
	if t.Playbook() == nil {
		return nil
	}
	progress := &plan.Progress{Playbook: t.Playbook()}
	for _, line := range lines {
		progress.Add(line.Kind, t.methodOf(line), line.Started())
	}
	return progress
}

// CheckPlaybookRules refuses a line that breaks the order or the conditions of the open playbook.
// progress must include the line.
func (t *Transition) CheckPlaybookRules(progress *plan.Progress, line *Line) *refusal.Refusal {
	task, method := t.taskOf(line), t.methodOf(line)
	if task == nil {
		return nil
	}
	var refused *refusal.Refusal
	switch progress.Check(task, method) {
	case plan.NoViolation:
		return nil
	case plan.TaskSkipped:
		refused = refusal.TaskSkipped.With(task.Title())
	case plan.TaskWaiting:
		refused = refusal.TaskWaiting.With(task.Title(), progress.WaitsFor(task, method)[0].Title())
	case plan.KindNotTaken:
		refused = refusal.KindNotTaken.With(task.Title())
	case plan.MethodRuledOut:
		refused = refusal.MethodRuledOut.With(task.Title(), progress.Methods(task)[0].Name)
	case plan.MethodUnavailable:
		refused = refusal.MethodUnavailable.With(task.Title(), method.Name)
	case plan.MethodTaken:
		refused = methodTaken(progress, task, method, line.ID != "")
	}
	return refused.Because("Playbook/"+progress.Playbook.Name+" task "+task.Name, nil)
}

// methodTaken returns the refusal for a task that has lines of several methods.
func methodTaken(progress *plan.Progress, task *plan.Task, method *plan.Method, isStaged bool) *refusal.Refusal {
	var names []string
	for _, taken := range progress.Taken(task) {
		names = append(names, taken.Name)
	}
	if isStaged {
		return refusal.TwoMethods.With(task.Title(), names)
	}
	if started := progress.Started(task); started != nil {
		return refusal.MethodSent.With(task.Title(), method.Name, started.Name)
	}
	other := slices.IndexFunc(names, func(name string) bool { return name != method.Name })
	return refusal.MethodTaken.With(task.Title(), method.Name, names[other])
}

// MissingTasks returns a refusal for each required step that has no line. progress may be nil.
func (t *Transition) MissingTasks(progress *plan.Progress) (missing []*refusal.Refusal) {
	if progress == nil {
		return nil
	}
	for _, step := range progress.Steps() {
		if !step.Required || len(progress.Taken(step)) > 0 {
			continue
		}
		if kinds := t.kindsFor(progress, step); len(kinds) > 0 {
			missing = append(missing, refusal.RequiredTaskMissing.With(step.Title(), catalog.AnyOf(kinds)))
		} else {
			missing = append(missing, refusal.RequiredTaskUnavailable.With(step.Title()))
		}
	}
	return missing
}

// methodsFor lists the methods that apply and that this caller may use.
func (t *Transition) methodsFor(progress *plan.Progress, step *plan.Task) []*plan.Method {
	return filter(progress.Methods(step), func(method *plan.Method) bool { return t.Caller.MayCall(method.Skill) })
}

// kindsFor lists the kinds of line with which this caller could do the steps.
func (t *Transition) kindsFor(progress *plan.Progress, steps ...*plan.Task) []string {
	kinds := []string{}
	for _, step := range steps {
		for _, method := range t.methodsFor(progress, step) {
			kinds = append(kinds, method.Kinds...)
		}
	}
	return kinds
}
