package journey

import (
	"errors"
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// maxIntentBytes bounds what one call adds to a room, where each of its lines keeps its intent.
const maxIntentBytes = 8 << 20

// CallLocks names the lookups that stay locked while the call with this key may still be running.
type CallLocks struct {
	Key   string
	Locks []string
	// Ended is false if the call is about to be made. Its sender must then still hold the locks.
	Ended bool
}

// The reasons for which a write does not have the lock on a lookup.
var (
	ErrLockTaken      = errors.New("another write holds the lock on this lookup")
	ErrLockUnresolved = errors.New("a write whose outcome is unknown holds the lock on this lookup")
	// ErrLockLost is returned for a commit whose holder has let a lock expire, so that another write may have taken it.
	ErrLockLost = errors.New("a lock on a lookup has expired")
)

// Reply is what expressions can read of a tool server's answer.
type Reply struct {
	Response any
	Headers  map[string]any
}

// In returns the environment with $response and $headers.
func (r Reply) In(env expression.Env) expression.Env {
	return env.With(expression.Response, r.Response).With(expression.Headers, r.Headers)
}

// CallOutcome describes how a call ended.
type CallOutcome struct {
	// State is Sent, Failed, Errored or Unknown.
	State  protocol.State
	Reason string
	// Reply is the answer to a call that was sent.
	Reply
	// Finished is true if the outcome is unknown, but the tool server has shown that it is no longer running the call.
	Finished bool
	// Cancelled is true if the call was not made after all, because the agent's host has given up.
	Cancelled bool
}

// Refuse removes from a call a line that failed its last check, together with the lines after it.
func (d *Dispatch) Refuse(send *Send, line *Line, state protocol.State, refused *refusal.Refusal) {
	if send.Resend { // A resend includes all of its lines or none, and the first attempt stays unknown.
		d.report(send.Call, send.Lines, protocol.Unknown, d.state.Say(notSentAgain.With(d.state.Say(refused.Sentence))))
		d.stop(send.Call, send.Lines[0])
		send.Lines, d.Withheld = nil, refused
		return
	}
	at := slices.Index(send.Lines, line)
	later := send.Lines[at+1:]
	send.Lines, d.Withheld = send.Lines[:at], refused
	logged := len(d.state.LogEntries)
	d.skip(send.Call, []*Line{line}, state, d.state.Say(refused.Sentence))
	if d.state.LogEntries[logged].Reason = d.state.LoggableReason(refused); !d.alone {
		DescribeRule(d.state.LogEntries[logged], refused)
	}
	if len(later) > 0 {
		d.skip(send.Call, later, protocol.Held, d.state.Say(heldByLine.With(line.ID)))
	}
}

// RecordIntent renders the call and records on its lines the intent to send it. It reports false if there is nothing
// to send. The room must be stored before the call is made.
func (d *Dispatch) RecordIntent(send *Send) bool {
	if len(send.Lines) == 0 {
		return false
	}
	if send.Resend {
		send.Args = send.Intent.Encode()
	} else if reason := d.prepare(send); reason != "" {
		d.skip(send.Call, send.Lines, protocol.Held, reason)
		return false
	}
	if d.state.onlyNotifies(send) {
		send.Locks = nil
	}
	entry := Call{Name: send.Call.Name, State: protocol.Sending, Key: send.Key, Intent: send.Intent, Locked: len(send.Locks) > 0}
	if room := d.state.Room; d.state.IsProcedure() {
		entry.Order = Order{room.Submits, len(room.Submit.Calls)}
	}
	if send.Resend {
		entry.Params = send.Lines[0].call(entry.Name).Params
	} else if expression.Uses(send.Call.Undo.Reads(), expression.Params) {
		entry.Params = d.state.paramsOf(send.Lines[0])
	}
	send.before = map[*Line]Call{}
	for _, line := range send.Lines {
		entry.Attempt = max(entry.Attempt, line.Attempts+1)
		if before := line.call(entry.Name); before != nil {
			send.before[line], entry.Locked = *before, entry.Locked || before.Locked
		}
	}
	for _, line := range send.Lines {
		line.Attempts = entry.Attempt
		line.record(entry)
	}
	d.keepLocks(send, false)
	send.report = d.report(send.Call, send.Lines, protocol.Sending, "")
	return true
}

// prepare renders a call and requests its rate limit slots, or returns the reason to hold it.
func (d *Dispatch) prepare(send *Send) (reason string) {
	t := d.state
	send.Key = fingerprint(t.Room.UID, send.Call.Name, lineIDs(send.Lines))
	for _, line := range send.Lines {
		// A group that has lost a line gets a new key, so the tool server could not recognise the call as a repeat.
		if entry := line.call(send.Call.Name); entry.is(protocol.Errored) && entry.Key != send.Key && !slices.Contains(t.Retry, line.ID) {
			return t.Say(refusal.LineErrored.With(line.ID, entry.Reason).Sentence)
		}
	}
	object, err := t.render(send)
	intent := &Intent{Upstream: send.Call.Upstream, Tool: send.Call.Tool, Args: object}
	if send.Args = intent.Encode(); len(send.Args)*len(send.Lines) > maxIntentBytes {
		return t.Say(heldBySize.With(maxIntentBytes >> 20))
	}
	if err == nil {
		err = t.takeRateLimitSlots(send)
	}
	if err != nil {
		return t.Say(heldByValue.With(err.Error()))
	}
	send.Intent = intent
	return ""
}

func (t *Transition) render(send *Send) (map[string]any, error) {
	if send.Call.Args == nil {
		return send.Lines[0].Item, nil
	}
	return send.Call.Args.Object(t.withhold(t.callEnv(send.Lines, send.Call), send.Lines[0], &send.Call.Call))
}

func (d *Dispatch) keepLocks(send *Send, ended bool) {
	if len(send.Locks) > 0 {
		d.state.CallLocks = append(d.state.CallLocks, CallLocks{send.Key, send.Locks, ended})
	}
}

// DropClaims withdraws what a call's intent asks of the store: its rate limit slots, and the keeping of its locks.
func (d *Dispatch) DropClaims(send *Send) {
	t := d.state
	t.SlotsTaken, t.CallLocks = nil, filter(t.CallLocks, func(locks CallLocks) bool { return locks.Key != send.Key })
}

// Withhold holds a call that was ready to be sent, and withdraws its intent if that was already recorded.
func (d *Dispatch) Withhold(send *Send, refused *refusal.Refusal) {
	t := d.state
	if send.report != nil {
		for _, line := range send.Lines {
			if before, had := send.before[line]; had {
				line.record(before)
			} else {
				line.record(Call{Name: send.Call.Name, State: protocol.Held})
			}
		}
		d.DropClaims(send)
		t.Room.Submit.Calls = slices.DeleteFunc(t.Room.Submit.Calls, func(report *protocol.CallReport) bool { return report == send.report })
	}
	if d.Withheld = refused; len(send.Lines) > 0 {
		d.skip(send.Call, send.Lines, protocol.Held, t.Say(refused.Sentence))
	}
}

// RecordOutcome records how a call ended.
func (d *Dispatch) RecordOutcome(send *Send, outcome CallOutcome) {
	entry := *send.Lines[0].call(send.Call.Name)
	// Even if this attempt had no effect, an earlier one with the same key may have had one.
	switch before := send.before[send.Lines[0]]; {
	case send.Resend && outcome.State != protocol.Sent:
		outcome.Finished = before.Finished && (outcome.State != protocol.Unknown || outcome.Finished)
		outcome.State = protocol.Unknown
	case send.Call.Idempotent && before.State == protocol.Errored && outcome.State == protocol.Failed:
		outcome.State = protocol.Errored
	}
	entry.State, entry.Reason, entry.Finished = outcome.State, outcome.Reason, outcome.State == protocol.Unknown && outcome.Finished
	send.report.State, send.report.Reason, entry.Cancelled = entry.State, entry.Reason, outcome.Cancelled
	for _, line := range send.Lines {
		if !slices.Contains(d.begun, line) {
			d.begun = append(d.begun, line)
		}
		if entry.State == protocol.Errored {
			if line.Errors++; !d.state.onlyNotifies(send) {
				line.RateLimitSlot = "" // The slot stays taken, whatever happens to the line.
			}
		}
	}
	switch {
	case entry.State != protocol.Sent:
		d.stop(send.Call, send.Lines[0])
	case !send.Call.Notify:
		d.results[send.report] = Reply{expression.Mask(outcome.Response), redact.ShownHeaders(outcome.Headers)}
	}
	if entry.mayStillBeRunning() {
		d.keepLocks(send, true) // The locks last five minutes from now.
	}
	d.state.recordOutcome(send.Lines, entry, outcome.Reply)
	if !outcome.Cancelled {
		d.state.forgetErrored(send.Lines[0])
	}
	if d.state.isFailure(send.Lines[0], entry.Name) {
		d.afterFailure = d.state.planUndo(v1alpha1.UndoOnFailure)
	}
}

var gatewayStopped = catalog.Define("GatewayStopped")

// recordOutcome records how a call ended on each of its lines.
func (t *Transition) recordOutcome(lines []*Line, entry Call, reply Reply) {
	logEntry := protocol.LogEntry{Event: string(entry.State), Task: lines[0].Task, Skill: lines[0].Skill, Lines: lineIDs(lines), Call: entry.Name, Key: entry.Key, Reason: entry.Reason}
	if entry.Intent != nil {
		logEntry.Arguments = t.Loggable(entry.Intent.Args)
	}
	t.Log(logEntry)
	if entry.State != protocol.Unknown {
		entry.Intent = nil
	}
	if entry.Locked && !entry.mayStillBeRunning() {
		t.ResolvedCalls, entry.Locked = append(t.ResolvedCalls, entry.Key), false
	}
	if call := t.callNamed(lines[0], entry.Name); call != nil && entry.State == protocol.Sent && len(call.Keep) > 0 {
		entry.Kept = call.Keep.Available(reply.In(t.callEnv(lines, call)))
	}
	for _, line := range lines {
		// A call that was not made must not hide that an earlier attempt may have taken effect.
		if before := line.call(entry.Name); entry.Attempt > 0 || !before.is(protocol.Errored) && !before.is(protocol.Unknown) {
			line.record(entry)
		}
		t.releaseSlot(line)
		if entry.State == protocol.Sent && !t.hasCallsLeft(line) {
			t.markSubmitted(line)
		}
		t.rememberIfSent(line)
		t.recordInHistory(line)
	}
}

func (t *Transition) markSubmitted(line *Line) {
	line.Submitted = true
	t.recordFinalState(line)
	if slices.Contains(t.Room.Lines, line) {
		t.Room.Used = appendUnique(t.Room.Used, line.Skill)
		t.labelFromWrite(line)
		t.labelChoice(line)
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
			t.rememberIfSent(line)
			t.recordInHistory(line)
		}
	}
	t.Log(protocol.LogEntry{Event: protocol.EventSubmitted, Lines: submit.Lines, Digest: submit.Digest, Reason: outcome.State})
	t.recordChanges(filter(t.Room.Lines, func(line *Line) bool { return slices.Contains(submit.Lines, line.ID) }))
	failed := t.failedLine()
	for _, line := range filter(t.Room.Lines, func(line *Line) bool { return line.Displaces != nil }) {
		t.resolveDisplaced(line)
	}
	// An immediate write of which nothing was sent leaves no line.
	if submit.Immediate && !submit.Retry && len(left) == 1 && !left[0].Started() {
		t.keepErrored(left[0])
		t.remove(left[0], "not sent")
	}
	t.Room.Submit = nil
	t.Room.SelectionVersion++
	if t.Failed = failed != nil; t.Failed {
		t.FinishRuns() // A run that this submit has finished is no part of the failure.
	}
	if t.Failed && t.fail(t.taskOf(failed), t.Say(callFailed.With(t.titleOf(failed)))) {
		t.ScheduleReads(t.Room.Lines)
	} else {
		t.Advance(!submit.Immediate)
	}
	return outcome
}

func (t *Transition) hasCallsLeft(line *Line) bool {
	return t.SkillOf(line) == nil || line.UnknownCall() != nil ||
		slices.ContainsFunc(t.callsOf(line), func(call *plan.SubmitCall) bool { return !line.call(call.Name).is(protocol.Sent) })
}

// completeIfFinished completes the journey if the lines that were sent finish it. After a submit of the whole
// selection, optional tasks no longer keep the journey open.
func (t *Transition) completeIfFinished(whole bool) {
	switch {
	case t.Room.Journey == nil:
		t.Room.dropLines(func(line *Line) bool { return line.Submitted })
	case t.Playbook() == nil:
	case whole:
		if len(t.Room.Pending()) == 0 && t.ProgressOf(t.Room.Lines).RequiredDone() {
			t.complete()
		}
	case t.hasSubmitted() && !slices.ContainsFunc(t.Room.Pending(), t.Room.Journey.owns) && t.ProgressOf(t.Room.Lines).AllDone():
		// A required task must not be skipped because of a line that can still be removed.
		if t.ProgressOf(filter(t.Room.Lines, (*Line).Started)).RequiredDone() {
			t.complete()
		}
	}
}

// Recover ends a submit whose sender has let its lease expire. The call in flight may have arrived.
func (t *Transition) Recover() {
	t.assumeLastCaller()
	for _, report := range filter(t.Room.Submit.Calls, func(report *protocol.CallReport) bool { return report.State == protocol.Sending }) {
		report.State, report.Reason = protocol.Unknown, t.Say(gatewayStopped.With())
		lines := t.Room.linesOf(report)
		entry := *lines[0].call(report.Call)
		entry.State, entry.Reason = report.State, report.Reason
		if t.Room.Submit.Undo {
			t.recordUndoOutcome(lines[0], entry)
		} else {
			t.recordOutcome(lines, entry, Reply{})
		}
	}
	if t.Room.Submit.Undo {
		t.FinishUndo()
		return
	}
	receipt := t.Room.Submit.Receipt
	t.KeepReceipt(receipt, "", protocol.Answer{Submit: t.finishSubmit()})
}
