package journey

import (
	"slices"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

var undoLost = catalog.Define("UndoLost")

// NeedsAdmin reports whether the line is an undo that the gateway cannot go on with.
func (l *Line) NeedsAdmin() bool {
	return l.Undo != nil && (l.Undo.Impossible != "" || l.CallToSettle("") != nil)
}

// DueUndo returns the oldest undo that has calls to send, or nil.
func (r *Room) DueUndo() *Line {
	return first(r.Stranded, func(line *Line) bool { return line.Undo != nil && !line.NeedsAdmin() })
}

// AddArchived adds to an undo the calls of its journey's finished runs, given all of that journey's archived runs.
func (t *Transition) AddArchived(line *Line, runs []ArchivedRun) {
	undo := line.Undo
	slices.Reverse(undo.Calls)
	for path, archive := range undo.Archives {
		found := len(undo.Calls)
		for _, run := range filter(runs, func(run ArchivedRun) bool { return run.Position >= archive.From }) {
			undo.Calls = append(undo.Calls, filter(run.Calls, func(call *UndoCall) bool {
				return isUnder(call.Task, path) && !isInLaterArchive(undo.Archives, path, call.Task, run.Position)
			})...)
		}
		if len(undo.Calls)-found != archive.Calls {
			undo.Impossible = t.Say(undoLost.With())
		}
	}
	undo.Archives = nil
	undo.sort()
}

// isInLaterArchive reports whether a call belongs to a forEach inside the current run of the one at path.
func isInLaterArchive(archives map[string]*Archive, path, task string, position int) bool {
	for inner, archive := range archives {
		if isUnder(inner, path) && isUnder(task, inner) && position >= archive.From {
			return true
		}
	}
	return false
}

// BeginUndo holds the room for the calls of an undo, as a submit does.
func (t *Transition) BeginUndo(line *Line) {
	t.Room.Submit = &Submit{BeganAt: t.Now, Lines: []string{line.ID}, Undo: true}
	t.Room.Submits++
}

// NextUndoCall returns the call to send next. It returns nil at the end, and after a call that did not end as sent.
func (l *Line) NextUndoCall() *UndoCall {
	if l.NeedsAdmin() {
		return nil
	}
	return first(l.Undo.Calls, func(call *UndoCall) bool { return !l.call(call.Name()).is(protocol.Sent) })
}

// RecordUndoIntent records the intent to send an undo, and returns its idempotency key. The room must be stored before the call is made.
func (t *Transition) RecordUndoIntent(line *Line, call *UndoCall) string {
	line.Attempts++
	key := fingerprint(line.Undo.Journey, UndoKind, call.Name())
	line.record(Call{Name: call.Name(), State: protocol.Sending, Key: key, Attempt: line.Attempts, Intent: new(call.Intent)})
	t.Room.Submit.Calls = append(t.Room.Submit.Calls, &protocol.CallReport{
		Skill: call.Skill, Call: call.Name(), Lines: []string{line.ID}, State: protocol.Sending, Tool: call.Intent.Tool,
	})
	return key
}

// RecordUndoOutcome records how the call in flight has ended.
func (t *Transition) RecordUndoOutcome(line *Line, outcome CallOutcome) {
	report := t.Room.Submit.Calls[len(t.Room.Submit.Calls)-1]
	entry := *line.call(report.Call)
	report.State, report.Reason = outcome.State, outcome.Reason
	entry.State, entry.Reason, entry.Finished = outcome.State, outcome.Reason, outcome.State == protocol.Unknown && outcome.Finished
	t.recordUndoOutcome(line, entry)
}

func (t *Transition) recordUndoOutcome(line *Line, entry Call) {
	call := line.undoCall(entry.Name)
	t.Log(protocol.LogEntry{
		Event: string(entry.State), Undo: true, Task: call.Task, Skill: call.Skill, Lines: []string{line.ID, call.Line}, Call: call.Call,
		Key: entry.Key, Reason: entry.Reason, Arguments: t.Loggable(call.Intent.Args),
	}).Playbook = line.Undo.Playbook
	if entry.State == protocol.Sent {
		entry.Intent = nil
	}
	line.record(entry)
	t.recordInHistory(line)
}

func (l *Line) undoCall(name string) *UndoCall {
	return first(l.Undo.Calls, func(call *UndoCall) bool { return call.Name() == name })
}

// FinishUndo releases the room. The undo's line stays if any of its calls is not sent.
func (t *Transition) FinishUndo() {
	t.UpdateJournal()
	submit := t.Room.Submit
	t.Room.Submit = nil
	line := first(t.Room.Stranded, func(line *Line) bool { return line.ID == submit.Lines[0] })
	for _, report := range submit.Calls { // The journal has copied them by now, and must not keep a label.
		report.Label = line.undoCall(report.Call).Label
	}
	if len(submit.Calls) > 0 || line.Undo.Impossible != "" {
		t.tell(protocol.Update{Type: protocol.UpdateUndo, Playbook: line.Undo.Playbook, Calls: submit.Calls, Reason: line.Undo.Impossible})
	}
	for _, report := range filter(submit.Calls, func(report *protocol.CallReport) bool { return report.State != protocol.Failed }) {
		t.Room.recordChange(line.Undo.Journey, line.undoCall(report.Call).Subject)
	}
	t.dropIfUndone(line)
	t.ScheduleReads(t.Room.Lines)
}

func (t *Transition) dropIfUndone(line *Line) {
	if !line.NeedsAdmin() && line.NextUndoCall() == nil {
		t.Room.Stranded = without(t.Room.Stranded, line)
	}
}

// resolveUndo applies a settlement to an undo. A call that did not arrive is sent again, and then the rest.
func (t *Transition) resolveUndo(line *Line, entry Call) {
	t.recordUndoOutcome(line, entry)
	if entry.State == protocol.Failed {
		line.call(entry.Name).State = protocol.Held
	} else {
		t.Room.recordChange(line.Undo.Journey, line.undoCall(entry.Name).Subject)
	}
	t.dropIfUndone(line)
}
