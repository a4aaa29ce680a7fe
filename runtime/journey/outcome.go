package journey

import (
	"errors"
	"fmt"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/catalog"
)

var (
	gatewayStopped = catalog.Define("GatewayStopped")
	settledByAdmin = catalog.Define("SettledByAdmin")
)

// The states of a submit.
const (
	Complete = "complete"
	Partial  = "partial"
)

// EventSubmitted ends each submit, with its state as the reason.
const EventSubmitted Event = "submitted"

// Outcome is how a submit ended.
type Outcome struct {
	State string    `json:"state"`
	Calls []*Report `json:"calls"`
}

// journal writes how a call ended on each of its lines.
func (t *Turn) journal(lines []*Line, entry Call, response any) {
	change := Change{Event: Event(entry.State), Skill: lines[0].Skill, Lines: lineIDs(lines), Call: entry.Name, Key: entry.Key, Reason: entry.Reason}
	if entry.Intent != nil {
		change.Arguments = entry.Intent.Args
	}
	t.note(change)
	if entry.State != Unknown {
		entry.Intent = nil
	}
	if call := t.callNamed(lines[0], entry.Name); call != nil && entry.State == Sent && len(call.Keep) > 0 {
		entry.Kept = call.Keep.Available(t.callEnv(lines, call).With(expression.Response, response))
	}
	for _, line := range lines {
		line.record(entry)
		t.giveBack(line)
		if entry.State == Sent && !t.hasCallsLeft(line) {
			t.markSubmitted(line)
		}
	}
}

func (t *Turn) markSubmitted(line *Line) {
	line.Submitted = true
	if slices.Contains(t.Room.Lines, line) {
		t.Room.noteUse(line.Skill)
		t.learnFromWrite(line)
	}
}

func (t *Turn) finishSubmit() *Outcome {
	submit := t.Room.Submit
	left := filter(t.Room.Pending(), func(line *Line) bool { return slices.Contains(submit.Lines, line.ID) })
	outcome := &Outcome{State: Partial, Calls: append([]*Report{}, submit.Calls...)}
	// A line with no calls left to make is submitted when all the others are.
	if !slices.ContainsFunc(left, t.hasCallsLeft) {
		outcome.State = Complete
		for _, line := range left {
			t.markSubmitted(line)
		}
	}
	t.note(Change{Event: EventSubmitted, Lines: submit.Lines, Reason: outcome.State})
	for _, line := range filter(t.Room.Lines, func(line *Line) bool { return line.Displaces != nil }) {
		t.settleDisplaced(line)
	}
	// An immediate write that did not get out at all leaves no line.
	if submit.Immediate && !submit.Retry && len(left) == 1 && !left[0].Touched() {
		t.remove(left[0], "not sent")
	}
	t.Room.Submit = nil
	t.Room.Edition++
	t.tidy(!submit.Immediate)
	return outcome
}

func (t *Turn) hasCallsLeft(line *Line) bool {
	return t.skillOf(line) == nil || line.unknownCall() != nil ||
		slices.ContainsFunc(t.callsOf(line), func(call *plan.SubmitCall) bool { return !line.call(call.Name).is(Sent) })
}

// tidy completes the journey if the lines that went out finish it. After a submit of the whole
// selection, its optional tasks no longer keep it open.
func (t *Turn) tidy(whole bool) {
	switch playbook := t.Playbook(); {
	case t.Room.Journey == nil:
		t.Room.dropLines(func(line *Line) bool { return line.Submitted })
	case playbook == nil:
	case whole:
		if len(t.Room.Pending()) == 0 {
			t.complete()
		}
	case t.hasSubmitted() && !slices.ContainsFunc(t.Room.Pending(), t.Room.Journey.owns) && len(progressOf(playbook, t.Room.Lines).toDo()) == 0:
		// A line that can still be removed must not be what excuses a required task.
		gone := progressOf(playbook, filter(t.Room.Lines, (*Line).Touched))
		if !slices.ContainsFunc(gone.toDo(), func(step *plan.Task) bool { return step.Required }) {
			t.complete()
		}
	}
}

// Recover ends a submit whose sender has let its lease run out. The call in flight may have arrived.
func (t *Turn) Recover() *Outcome {
	for _, report := range filter(t.Room.Submit.Calls, func(report *Report) bool { return report.State == Sending }) {
		report.State, report.Reason = Unknown, t.Say(gatewayStopped.With())
		lines := filter(t.Room.Lines, func(line *Line) bool { return slices.Contains(report.Lines, line.ID) })
		entry := *lines[0].call(report.Call)
		entry.State, entry.Reason = report.State, report.Reason
		t.journal(lines, entry, nil)
	}
	return t.finishSubmit()
}

// Dropped is the verdict that gives up on what is left of a partly sent line.
const Dropped State = "dropped"

// ErrNothingToSettle is the error of a verdict on a line or call that waits for none.
var ErrNothingToSettle = errors.New("nothing to settle")

// Verdict says which way a call went.
type Verdict struct {
	Line string `json:"line"`
	// Call is the line's first unknown call if it is empty.
	Call string `json:"call,omitempty"`
	// Outcome is Sent or Failed for an unknown call, or Dropped for the whole line.
	Outcome State `json:"outcome"`
	// Response is what the tool server answered to a call that was sent, for the outputs to keep.
	Response any    `json:"response,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// Settle applies an admin's verdict.
func (t *Turn) Settle(verdict Verdict) error {
	line := first(t.Room.Unsettled(), func(line *Line) bool { return line.ID == verdict.Line })
	if line == nil {
		return fmt.Errorf("%w: the room has no partly sent line %q", ErrNothingToSettle, verdict.Line)
	}
	settled := Change{Event: EventSettled, Skill: line.Skill, Lines: []string{line.ID}, By: byAdmin, Reason: verdict.Reason}
	if verdict.Outcome == Dropped {
		t.note(settled)
		t.remove(line, string(Dropped))
		t.Room.Stranded = without(t.Room.Stranded, line)
		return nil
	}
	call := first(line.Calls, func(call *Call) bool {
		return call.State == Unknown && (verdict.Call == "" || call.Name == verdict.Call)
	})
	if call == nil {
		return fmt.Errorf("%w: line %s has no such unknown call", ErrNothingToSettle, line.ID)
	}
	settled.Call, settled.Key = call.Name, call.Key
	t.note(settled)
	t.Resolve(call.Key, verdict.Outcome, t.Say(settledByAdmin.With()), verdict.Response)
	return nil
}

// Resolve gives the unknown call with this key, if there is one, its outcome: Sent or Failed.
func (t *Turn) Resolve(key string, state State, reason string, response any) {
	isIt := func(call *Call) bool { return call.State == Unknown && call.Key == key }
	lines := filter(t.Room.Unsettled(), func(line *Line) bool { return slices.ContainsFunc(line.Calls, isIt) })
	if len(lines) == 0 {
		return
	}
	entry := *first(lines[0].Calls, isIt)
	if entry.State, entry.Reason = state, reason; state == Sent {
		entry.Reason = ""
	}
	t.journal(lines, entry, response)
	t.Room.Stranded = filter(t.Room.Stranded, (*Line).PartlySent)
	t.Room.Edition++
	t.tidy(!t.allImmediate(lines) && len(t.missingTasks()) == 0)
}

// Stuck reports whether all that is pending waits for an admin's verdict.
func (t *Turn) Stuck() bool {
	waitsForAdmin := func(line *Line) bool {
		unknown := line.unknownCall()
		if unknown == nil {
			return false
		}
		call := t.callNamed(line, unknown.Name)
		return call == nil || !call.Idempotent
	}
	pending := t.Room.Pending()
	return slices.ContainsFunc(pending, waitsForAdmin) &&
		!slices.ContainsFunc(pending, func(line *Line) bool { return line.State() != Held && !waitsForAdmin(line) })
}
