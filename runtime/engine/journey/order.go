package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// batch is a set of lines with the same dependencies: either the lines of one task, or lines that belong to no task.
type batch struct {
	// task is nil for lines that belong to no task.
	task   *plan.Task
	lines  []*Line
	awaits []*batch
}

// order groups lines into batches, in the order in which they are sent. Tasks come first, in their written order
// as far as their dependencies allow, and then the lines that belong to no task.
func (t *Transition) order(lines []*Line) []*batch {
	batches, progress := t.batches(lines), t.ProgressOf(lines)
	for _, b := range batches {
		t.linkByRule(b, batches, progress)
	}
	for _, b := range batches {
		t.linkByWhen(b, batches)
	}
	ordered := make([]*batch, 0, len(batches))
	for len(batches) > 0 {
		next := slices.IndexFunc(batches, func(b *batch) bool {
			return !slices.ContainsFunc(b.awaits, func(earlier *batch) bool { return slices.Contains(batches, earlier) })
		})
		next = max(next, 0) // In a dependency cycle, each batch is held by the one before it.
		ordered = append(ordered, batches[next])
		batches = slices.Delete(batches, next, next+1)
	}
	return ordered
}

func (t *Transition) batches(lines []*Line) []*batch {
	var batches []*batch
	if playbook := t.Playbook(); playbook != nil {
		for _, task := range playbook.AllTasks {
			if own := filter(lines, func(line *Line) bool { return t.taskOf(line) == task }); len(own) > 0 {
				batches = append(batches, &batch{task: task, lines: own})
			}
		}
	}
	for _, line := range filter(lines, func(line *Line) bool { return t.taskOf(line) == nil }) {
		peers := first(batches, func(b *batch) bool { return b.lines[0].Skill == line.Skill })
		if peers != nil && t.groupsLines(line) {
			peers.lines = append(peers.lines, line)
		} else {
			batches = append(batches, &batch{lines: []*Line{line}})
		}
	}
	return batches
}

func (t *Transition) groupsLines(line *Line) bool {
	return slices.ContainsFunc(t.callsOf(line), func(call *plan.SubmitCall) bool { return call.GroupBy != nil })
}

// callsOf lists the calls that send a line.
func (t *Transition) callsOf(line *Line) []*plan.SubmitCall {
	if skill := t.SkillOf(line); skill != nil {
		return filter(skill.Submit, func(call *plan.SubmitCall) bool { return call.Sends(line.Kind) })
	}
	return nil
}

func (t *Transition) callNamed(line *Line, name string) *plan.SubmitCall {
	return first(t.callsOf(line), func(call *plan.SubmitCall) bool { return call.Name == name })
}

// linkByRule makes a batch wait for the batches that after, bindings and dependsOn put before it.
func (t *Transition) linkByRule(b *batch, batches []*batch, progress *plan.Progress) {
	var tasks []*plan.Task
	var skills []*plan.Skill
	for _, line := range filter(b.lines, func(line *Line) bool { return !line.Submitted && t.SkillOf(line) != nil }) {
		skills = append(skills, t.SkillOf(line).DependsOn...)
		if b.task != nil {
			skills = append(skills, b.task.DependsOn...)
			for _, input := range progress.Prerequisites(b.task, t.methodOf(line)) {
				tasks = append(tasks, input.Task)
			}
		}
		for _, source := range t.sourcesOf(line) {
			tasks = append(tasks, source.task)
		}
	}
	for _, other := range batches {
		dependedOn := slices.ContainsFunc(skills, func(skill *plan.Skill) bool {
			return slices.ContainsFunc(other.lines, func(line *Line) bool { return line.Skill == skill.Name })
		})
		// A dependsOn on a skill that several tasks share does not mean those that come later.
		isLater := b.task != nil && other.task != nil && other.task.Shared && (other.task.Follows(b.task) || other.task.IsExit())
		if other != b && (dependedOn && !isLater || slices.ContainsFunc(tasks, func(task *plan.Task) bool { return task.Contains(other.task) })) {
			b.awaits = append(b.awaits, other)
		}
	}
}

// linkByWhen makes a batch wait for the kinds that make its when true, unless they wait for this batch. For
// example, gift wrapping is never sent without its gift.
func (t *Transition) linkByWhen(b *batch, batches []*batch) {
	if b.task == nil {
		return
	}
	var wanted []string
	for task := b.task; task != nil; task = task.Scope.Parent {
		wanted = append(wanted, task.When.Wanted()...)
	}
	for _, line := range b.lines {
		if method := t.methodOf(line); method != nil {
			wanted = append(wanted, method.When.Wanted()...)
		}
	}
	for _, other := range batches {
		hasKind := slices.ContainsFunc(other.lines, func(line *Line) bool { return slices.Contains(wanted, line.Kind) })
		if hasKind && !other.reaches(b, map[*batch]bool{}) {
			b.awaits = append(b.awaits, other)
		}
	}
}

func (b *batch) reaches(target *batch, seen map[*batch]bool) bool {
	if b == target || seen[b] {
		return b == target
	}
	seen[b] = true
	return slices.ContainsFunc(b.awaits, func(earlier *batch) bool { return earlier.reaches(target, seen) })
}

// blocksDependents reports whether the lines that wait for this one must still be held.
func (t *Transition) blocksDependents(line *Line) bool {
	calls := t.callsOf(line)
	return !line.Submitted && (t.SkillOf(line) == nil || slices.ContainsFunc(calls, func(call *plan.SubmitCall) bool {
		return !unblocksLaterCalls(line, call)
	}))
}

// unblocksLaterCalls reports whether the calls after this one may be sent: it was sent, or it is a notify that was
// attempted. Only a call that was attempted has a key.
func unblocksLaterCalls(line *Line, call *plan.SubmitCall) bool {
	entry := line.call(call.Name)
	return entry.is(protocol.Sent) || call.Notify && entry != nil && entry.Key != ""
}

// AllImmediate reports whether there is at least one line, and all the lines belong to immediate skills.
func (t *Transition) AllImmediate(lines []*Line) bool {
	return len(lines) > 0 && !slices.ContainsFunc(lines, func(line *Line) bool {
		skill := t.SkillOf(line)
		return skill == nil || !skill.Immediate
	})
}

// CheckPrerequisitesSent refuses to send a line on its own while a line that it waits for is only staged.
func (t *Transition) CheckPrerequisitesSent(line *Line, lines []*Line) *refusal.Refusal {
	own := first(t.order(lines), func(b *batch) bool { return slices.Contains(b.lines, line) })
	earlier := first(own.awaits, func(b *batch) bool { return slices.ContainsFunc(b.lines, t.blocksDependents) })
	switch {
	case earlier == nil:
		return nil
	case own.task != nil && earlier.task != nil:
		return refusal.TaskWaiting.With(own.task.Title(), earlier.task.Title()).Explain(causeOnlyStaged.With(earlier.task.Title()))
	default:
		return refusal.DependencyMissing.With(t.SkillOf(line).Tool, plan.SubmitSelection)
	}
}
