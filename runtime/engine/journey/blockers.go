package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/render/catalog"
)

// Blockers lists all that keeps the selection from being submitted, as far as that shows without
// a lookup.
func (t *Transition) Blockers() []*refusal.Refusal {
	pending := t.Room.Pending()
	var blockers []*refusal.Refusal
	// Immediate lines that are still pending go out as they would have: without the required tasks,
	// which may themselves be waiting for them.
	if !t.allImmediate(pending) {
		blockers = t.missingTasks()
	}
	for _, line := range pending {
		if refused := t.blockerOf(line); refused != nil {
			refused.Line = line.ID
			blockers = append(blockers, refused)
		}
	}
	if len(pending) == 0 {
		return append(blockers, refusal.EmptySelection.With())
	}
	return append(blockers, t.failedSubmitGuards(t.Room.Lines)...)
}

func (t *Transition) allImmediate(lines []*Line) bool {
	return len(lines) > 0 && !slices.ContainsFunc(lines, func(line *Line) bool {
		skill := t.skillOf(line)
		return skill == nil || !skill.Immediate
	})
}

func (t *Transition) missingTasks() []*refusal.Refusal {
	if t.Playbook() == nil {
		return nil
	}
	var missing []*refusal.Refusal
	progress := progressOf(t.Playbook(), t.Room.Lines)
	for _, step := range progress.steps() {
		if !step.Required || len(progress.linesOf(step)) > 0 {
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
func (t *Transition) methodsFor(progress progress, step *plan.Task) []*plan.Method {
	return filter(progress.methods(step), func(method *plan.Method) bool { return t.Caller.MayCall(method.Skill) })
}

// kindsFor lists the kinds with which this caller could do the steps.
func (t *Transition) kindsFor(progress progress, steps ...*plan.Task) []string {
	kinds := []string{}
	for _, step := range steps {
		for _, method := range t.methodsFor(progress, step) {
			kinds = append(kinds, method.Kinds...)
		}
	}
	return kinds
}

// blockerOf says why a pending line could not be added now. One that has begun to go out cannot be
// removed, so it is left to finish.
func (t *Transition) blockerOf(line *Line) *refusal.Refusal {
	skill := t.skillOf(line)
	if skill == nil {
		return refusal.Withdrawn.With(line.Skill)
	}
	if refused := t.CheckAccess(skill); refused != nil {
		return refused
	}
	if refused := t.checkErrored(line); refused != nil {
		return refused
	}
	if !line.Started() {
		if refused := t.checkStaged(skill, line); refused != nil {
			return refused
		}
	}
	if refused := t.checkBindings(line, t.Room.Lines); refused != nil {
		return refused
	}
	return t.checkApproval(line)
}

func (t *Transition) checkStaged(skill *plan.Skill, line *Line) *refusal.Refusal {
	if refused := t.CheckDependencies(skill); refused != nil {
		return refused
	}
	if refused := t.CheckActivation(skill); refused != nil {
		return refused
	}
	if playbook := t.Playbook(); playbook != nil {
		if refused := progressOf(playbook, t.Room.Lines).judge(line, true); refused != nil {
			return refused
		}
	}
	return t.checkLocalGuards(line)
}

// CheckImmediate judges a new line that would go out at once. All that it waits for must have
// gone out, and not only be in the selection.
func (t *Transition) CheckImmediate(line *Line) *refusal.Refusal {
	lines := t.linesWith(line)
	skill, batches := t.skillOf(line), t.order(lines)
	own := first(batches, func(b *batch) bool { return slices.Contains(b.lines, line) })
	for _, earlier := range own.awaits {
		unsent := first(earlier.lines, t.blocksDependents)
		switch {
		case unsent == nil:
		case own.task != nil && earlier.task != nil:
			return refusal.TaskWaiting.With(own.task.Title(), earlier.task.Title())
		default:
			return refusal.DependencyMissing.With(skill.Tool, plan.SubmitSelection)
		}
	}
	if refused := t.checkBindings(line, lines); refused != nil {
		return refused
	}
	if failed := t.failedSubmitGuards(lines); len(failed) > 0 {
		return failed[0]
	}
	return nil
}
