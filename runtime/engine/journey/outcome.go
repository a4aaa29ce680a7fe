package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

var gatewayStopped = catalog.Define("GatewayStopped")

// recordOutcome writes how a call ended on each of its lines.
func (t *Transition) recordOutcome(lines []*Line, entry Call, response any) {
	change := protocol.LogEntry{Event: string(entry.State), Skill: lines[0].Skill, Lines: lineIDs(lines), Call: entry.Name, Key: entry.Key, Reason: entry.Reason}
	if entry.Intent != nil {
		change.Arguments = t.Loggable(entry.Intent.Args)
	}
	t.Log(change)
	if entry.State != protocol.Unknown {
		entry.Intent = nil
	}
	if entry.Locked && !entry.mayStillBeRunning() {
		t.ResolvedCalls, entry.Locked = append(t.ResolvedCalls, entry.Key), false
	}
	if call := t.callNamed(lines[0], entry.Name); call != nil && entry.State == protocol.Sent && len(call.Keep) > 0 {
		entry.Kept = call.Keep.Available(t.callEnv(lines, call).With(expression.Response, response))
	}
	for _, line := range lines {
		// A call that was not made leaves standing the doubt about an earlier attempt.
		if before := line.call(entry.Name); entry.Attempt > 0 || !before.is(protocol.Errored) && !before.is(protocol.Unknown) {
			line.record(entry)
		}
		t.releaseSlot(line)
		if entry.State == protocol.Sent && !t.hasCallsLeft(line) {
			t.markSubmitted(line)
		}
	}
}

func (t *Transition) markSubmitted(line *Line) {
	line.Submitted = true
	t.recordFinalState(line)
	if slices.Contains(t.Room.Lines, line) {
		t.Room.markUsed(line.Skill)
		t.labelFromWrite(line)
	}
}

func (t *Transition) finishSubmit() *protocol.SubmitResult {
	t.UpdateJournal()
	submit := t.Room.Submit
	left := filter(t.Room.Pending(), func(line *Line) bool { return slices.Contains(submit.Lines, line.ID) })
	outcome := &protocol.SubmitResult{State: protocol.Partial, Calls: append([]*protocol.CallReport{}, submit.Calls...)}
	// A line with no calls left to make is submitted when all the others are.
	if !slices.ContainsFunc(left, t.hasCallsLeft) {
		outcome.State = protocol.Complete
		for _, line := range left {
			t.markSubmitted(line)
		}
	}
	t.Log(protocol.LogEntry{Event: protocol.EventSubmitted, Lines: submit.Lines, Digest: submit.Digest, Reason: outcome.State})
	for _, line := range filter(t.Room.Lines, func(line *Line) bool { return line.Displaces != nil }) {
		t.resolveDisplaced(line)
	}
	// An immediate write that did not get out at all leaves no line.
	if submit.Immediate && !submit.Retry && len(left) == 1 && !left[0].Started() {
		t.remove(left[0], "not sent")
	}
	t.Room.Submit = nil
	t.Room.SelectionVersion++
	t.completeIfFinished(!submit.Immediate)
	return outcome
}

func (t *Transition) hasCallsLeft(line *Line) bool {
	return t.SkillOf(line) == nil || line.UnknownCall() != nil ||
		slices.ContainsFunc(t.callsOf(line), func(call *plan.SubmitCall) bool { return !line.call(call.Name).is(protocol.Sent) })
}

// completeIfFinished completes the journey if the lines that went out finish it. After a submit of the whole
// selection, its optional tasks no longer keep it open.
func (t *Transition) completeIfFinished(whole bool) {
	switch {
	case t.Room.Journey == nil:
		t.Room.dropLines(func(line *Line) bool { return line.Submitted })
	case t.Playbook() == nil:
	case whole:
		if len(t.Room.Pending()) == 0 {
			t.complete()
		}
	case t.hasSubmitted() && !slices.ContainsFunc(t.Room.Pending(), t.Room.Journey.owns) && t.ProgressOf(t.Room.Lines).AllDone():
		// A line that can still be removed must not be what excuses a required task.
		if t.ProgressOf(filter(t.Room.Lines, (*Line).Started)).RequiredDone() {
			t.complete()
		}
	}
}

// Recover ends a submit whose sender has let its lease run out. The call in flight may have arrived.
func (t *Transition) Recover() {
	for _, report := range filter(t.Room.Submit.Calls, func(report *protocol.CallReport) bool { return report.State == protocol.Sending }) {
		report.State, report.Reason = protocol.Unknown, t.Say(gatewayStopped.With())
		lines := t.Room.linesOf(report)
		entry := *lines[0].call(report.Call)
		entry.State, entry.Reason = report.State, report.Reason
		t.recordOutcome(lines, entry, nil)
	}
	receipt := t.Room.Submit.Receipt
	t.KeepReceipt(receipt, "", protocol.Answer{Submit: t.finishSubmit()})
}
