package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// noteRemoval applies what follows from a line's leaving the selection unsent. It must be called before the line leaves.
func (t *Transition) noteRemoval(gone *Line, isReplaced bool) {
	if slices.Contains(t.Room.Stranded, gone) { // Its journey has ended, so no pending line waits for it.
		return
	}
	dependents := t.writtenFor(gone)
	for _, line := range dependents {
		if task := t.taskOf(line); task != nil && task.Restage && line.Stale == "" {
			line.Stale = gone.ID
		}
	}
	update := protocol.Update{Type: protocol.UpdateReplaced, Line: t.nameOf(gone), Lines: t.namesOf(dependents)}
	if task := t.taskOf(gone); task != nil {
		update.Task = task.Path
	}
	if !isReplaced {
		update.Type = protocol.UpdateRemoved
		t.noteSetback(gone)
	}
	if isReplaced || len(dependents) > 0 {
		t.tell(update)
	}
}

// writtenFor lists the lines that wait for this one, directly or not, and have not begun to be sent.
func (t *Transition) writtenFor(earlier *Line) []*Line {
	others := filter(t.Room.Lines, func(line *Line) bool { return line != earlier && !line.Started() })
	if len(others) == 0 {
		return nil
	}
	lines := appendUnique(slices.Clip(t.Room.Lines), earlier) // A displaced line is no longer among them.
	batches, progress := t.order(lines), t.ProgressOf(lines)
	batchOf := func(line *Line) *batch {
		return first(batches, func(b *batch) bool { return slices.Contains(b.lines, line) })
	}
	target := batchOf(earlier)
	return filter(others, func(line *Line) bool {
		own := batchOf(line)
		return own != target && (own.reaches(target, map[*batch]bool{}) ||
			own.task != nil && target.task != nil && waitsThroughTasks(progress, own.task, target.task, map[*plan.Task]bool{}))
	})
}

// waitsThroughTasks reports whether a task waits for another, even through tasks that have no pending line.
func waitsThroughTasks(progress *plan.Progress, task, earlier *plan.Task, seen map[*plan.Task]bool) bool {
	if seen[task] {
		return false
	}
	seen[task] = true
	inputs := progress.Prerequisites(task, nil)
	for _, method := range progress.Taken(task) {
		inputs = append(inputs, progress.Prerequisites(task, method)...)
	}
	return slices.ContainsFunc(inputs, func(input plan.Input) bool {
		return input.Task.Contains(earlier) || waitsThroughTasks(progress, input.Task, earlier, seen)
	})
}

// CheckStale refuses a line of a task with restage that was written for a line which has gone.
func (t *Transition) CheckStale(line *Line) *refusal.Refusal {
	task := t.taskOf(line)
	if line.Stale == "" || task == nil || !task.Restage {
		return nil
	}
	return t.aboutLine(refusal.LineStale, line, line.Stale).Because(task.Rule(), nil)
}

// noteSetback remembers that a line which is leaving the selection was rejected or has failed, so that the next
// step does not simply ask for it again.
func (t *Transition) noteSetback(line *Line) {
	task := t.taskOf(line)
	switch journey := t.Room.Journey; {
	case task == nil:
	case line.Approval != nil && line.Approval.Rejected:
		journey.Setbacks = with(journey.Setbacks, task.Path, protocol.SetbackRejected)
	case line.callIn(protocol.Errored) != nil || line.callIn(protocol.Failed) != nil && line.Attempts > 0:
		journey.Setbacks = with(journey.Setbacks, task.Path, protocol.SetbackFailed)
	}
}

func (t *Transition) forgetSetback(line *Line) {
	if t.Room.Journey != nil {
		delete(t.Room.Journey.Setbacks, line.Task)
	}
}
