package journey

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

var (
	whyLeft = map[string]catalog.Phrase{
		protocol.EventAbandoned: catalog.Define("WasAbandoned"),
		protocol.EventReplaced:  catalog.Define("WasReplaced"),
		protocol.EventExpired:   catalog.Define("HasExpired"),
	}
	callFailed = catalog.Define("CallFailed", "Line")
)

// fail applies undoOn: [failure] for a step that has failed, and reports whether the journey was undone.
func (t *Transition) fail(step *plan.Task, reason string) bool {
	journey, playbook, caller := t.Room.Journey, t.Playbook(), t.Room.stored().Caller
	undo := t.planUndo(v1alpha1.UndoOnFailure)
	if !undo.isPossible() {
		if undo.Impossible != "" {
			t.procedure().NotUndone = with(t.procedure().NotUndone, step.Path, undo.Impossible)
			t.tell(protocol.Update{Type: protocol.UpdateNotUndone, Reason: undo.Impossible})
		}
		return false
	}
	t.endUndone(undo, protocol.LogEntry{By: ByStation, Reason: reason}, reason)
	// Otherwise a failure would be a way out of a journey that the caller may not leave.
	if len(playbook.Abandon) > 0 || journey.OpenedBy == activation.ByEvent {
		t.Open(playbook, journey.OpenedBy)
		t.procedure().Caller = caller
		t.tell(protocol.Update{Type: protocol.UpdateRestarted})
	}
	return true
}

// failedLine returns the first of the journey's lines that has a request which its tool server has rejected, or
// which could not reach it, in the submit that is ending.
func (t *Transition) failedLine() *Line {
	for _, report := range filter(t.Room.Submit.Calls, func(report *protocol.CallReport) bool { return report.State == protocol.Failed }) {
		if line := first(t.Room.linesOf(report), func(line *Line) bool { return t.isFailure(line, report.Call) }); line != nil {
			return line
		}
	}
	return nil
}

func (t *Transition) isFailure(line *Line, name string) bool {
	entry, call := line.call(name), t.callNamed(line, name)
	return entry.is(protocol.Failed) && entry.Attempt > 0 && !entry.Cancelled && call != nil && !call.Notify && t.taskOf(line) != nil
}

// endUnfinished ends a journey that is left, and applies undoOn: [leave]. If only optional tasks were left, it completes instead.
func (t *Transition) endUnfinished(entry protocol.LogEntry) {
	if t.onlyOptionalTasksLeft() {
		t.complete()
		return
	}
	t.labelChoicesAsLeft(entry)
	undo := t.planUndo(v1alpha1.UndoOnLeave)
	if undo.isPossible() {
		t.labelFromEvent(&entry)
		t.endUndone(undo, protocol.LogEntry{By: entry.By, Reason: strings.TrimSuffix(entry.Event+": "+entry.Reason, ": ")}, t.Say(whyLeft[entry.Event].With()))
		return
	}
	if t.Playbook() == nil && t.Room.stored().UndoesOnLeave {
		undo.Impossible = t.Say(undoDeleted.With())
	}
	t.leaveToAdmin(cmp.Or(undo.Impossible, t.unresolvedFailure()), undo.Calls...)
	t.end(entry)
}

// unresolvedFailure returns why a failure was not undone, unless the step that failed has since been done or skipped.
func (t *Transition) unresolvedFailure() string {
	notUndone := t.Room.stored().NotUndone
	if len(notUndone) == 0 {
		return ""
	}
	progress := t.ProgressOf(filter(t.Room.Lines, t.isSent))
	for _, path := range slices.Sorted(maps.Keys(notUndone)) {
		if progress == nil {
			return notUndone[path]
		}
		if step := progress.Playbook.TaskAt(path); step == nil || !progress.Done(step) && !progress.Skipped(step) {
			return notUndone[path]
		}
	}
	return ""
}

// leaveToAdmin lists a journey that is ending, if it has sent something and there is a reason why that was not undone.
func (t *Transition) leaveToAdmin(reason string, calls ...*UndoCall) {
	if journey := t.Room.Journey; reason != "" && t.hasStarted() {
		line := t.addUndo(Undo{Journey: journey.ID, Playbook: journey.Playbook, Calls: calls, Impossible: reason})
		t.Log(protocol.LogEntry{Event: protocol.EventStranded, Undo: true, Lines: []string{line.ID}, Reason: reason})
	}
}

// keepErrored notes that an immediate write, whose line is about to be removed, may have taken effect.
func (t *Transition) keepErrored(line *Line) {
	if line.callIn(protocol.Errored) != nil && line.Task != "" && t.IsProcedure() {
		t.procedure().Errored = appendUnique(t.procedure().Errored, line.Task)
	}
}

// forgetErrored takes a new call for a step as the agent's word that the one before had no effect, like a retry.
func (t *Transition) forgetErrored(line *Line) {
	if procedure := t.Room.stored(); len(procedure.Errored) > 0 {
		procedure.Errored = filter(procedure.Errored, func(path string) bool { return path != line.Task })
	}
}

// endUndone ends the journey, and leaves its undo in the room. The same commit stores both, so a crash cannot lose it.
func (t *Transition) endUndone(undo *undoPlan, entry protocol.LogEntry, reason string) {
	for _, line := range undo.lines {
		t.recordState(line, protocol.Undone)
		t.Room.Used = filter(t.Room.Used, func(skill string) bool { return skill != line.Skill })
	}
	t.Room.dropLines(func(line *Line) bool { return slices.Contains(undo.lines, line) })
	t.recordNothingToUndo(undo)
	t.addUndo(undo.Undo)
	t.tell(protocol.Update{Type: protocol.UpdateUndone, Reason: reason, Partial: undo.leavesOut, Runs: undo.runsLeftOut})
	entry.Event, t.Undone = protocol.EventUndone, true
	t.end(entry)
}

func (t *Transition) addUndo(undo Undo) *Line {
	line := &Line{ID: t.Room.nextID("u"), Kind: UndoKind, Label: t.Say(undoLabel.With(undo.Playbook)), Item: map[string]any{}, Undo: &undo}
	t.Room.Stranded = append(t.Room.Stranded, line)
	return line
}
