package journey

import (
	"errors"
	"slices"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// maxIntentBytes bounds what one call adds to a room, where each of its lines keeps its intent.
const maxIntentBytes = 8 << 20

// CallLocks names the lookups that stay locked while the call with this key may be at work.
type CallLocks struct {
	Key   string
	Locks []string
	// Ended is false if the call is about to be made, so that its sender must still hold the locks.
	Ended bool
}

// ErrLockLost is the error of a commit whose holder has let a lock expire, so that another write may have taken it.
var ErrLockLost = errors.New("a lock on a lookup has expired")

// CallOutcome is how a call that was made has ended.
type CallOutcome struct {
	// State is Sent, Failed, Errored or Unknown.
	State  protocol.State
	Reason string
	// Response is the answer to a call that was sent.
	Response any
	// Finished is true if the tool server has shown that it no longer works on an unknown call.
	Finished bool
}

// Refuse takes out of a call a line that did not pass its last check, and the lines after it.
func (d *Dispatch) Refuse(send *Send, line *Line, state protocol.State, refused *refusal.Refusal) {
	if send.Resend { // It goes out whole or not at all, and its first attempt stays in doubt.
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
	if !d.alone {
		DescribeRule(d.state.LogEntries[logged], refused)
	}
	if len(later) > 0 {
		d.skip(send.Call, later, protocol.Held, d.state.Say(heldByLine.With(line.ID)))
	}
}

// RecordIntent renders the call and journals the intent to send it. It reports false if there is nothing
// to send. The room must be stored before the call is made.
func (d *Dispatch) RecordIntent(send *Send) bool {
	if len(send.Lines) == 0 {
		return false
	}
	if send.Resend {
		send.Args = exactjson.Encode(send.Intent.Args)
	} else if reason := d.prepare(send); reason != "" {
		d.skip(send.Call, send.Lines, protocol.Held, reason)
		return false
	}
	if d.state.onlyNotifies(send) {
		send.Locks = nil
	}
	entry := Call{Name: send.Call.Name, State: protocol.Sending, Key: send.Key, Intent: send.Intent, Locked: len(send.Locks) > 0}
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

// prepare renders a call and claims its places, or gives the reason to hold it.
func (d *Dispatch) prepare(send *Send) (reason string) {
	t := d.state
	send.Key = fingerprint(t.Room.UID, send.Call.Name, lineIDs(send.Lines))
	for _, line := range send.Lines {
		// A group that has lost a line has a new key, by which the tool server could not tell that it has acted.
		if entry := line.call(send.Call.Name); entry.is(protocol.Errored) && entry.Key != send.Key && !slices.Contains(t.Retry, line.ID) {
			return t.Say(refusal.LineErrored.With(line.ID, entry.Reason).Sentence)
		}
	}
	object, err := t.render(send)
	if send.Args = exactjson.Encode(object); len(send.Args)*len(send.Lines) > maxIntentBytes {
		return t.Say(heldBySize.With(maxIntentBytes >> 20))
	}
	if err == nil {
		err = t.takeRateLimitSlots(send)
	}
	if err != nil {
		return t.Say(heldByValue.With(err.Error()))
	}
	send.Intent = &Intent{Upstream: send.Call.Upstream, Tool: send.Call.Tool, Args: object}
	return ""
}

func (t *Transition) render(send *Send) (map[string]any, error) {
	if send.Call.Args == nil {
		return send.Lines[0].Item, nil
	}
	return send.Call.Args.Object(t.callEnv(send.Lines, send.Call))
}

func (d *Dispatch) keepLocks(send *Send, ended bool) {
	if len(send.Locks) > 0 {
		d.state.CallLocks = append(d.state.CallLocks, CallLocks{send.Key, send.Locks, ended})
	}
}

// Withhold holds a call that was ready to go out, and takes back its intent if that was journalled.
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
		t.SlotsTaken, t.CallLocks = nil, filter(t.CallLocks, func(doubt CallLocks) bool { return doubt.Key != send.Key })
		t.Room.Submit.Calls = slices.DeleteFunc(t.Room.Submit.Calls, func(report *protocol.CallReport) bool { return report == send.report })
	}
	if d.Withheld = refused; len(send.Lines) > 0 {
		d.skip(send.Call, send.Lines, protocol.Held, t.Say(refused.Sentence))
	}
}

// RecordOutcome journals how a call ended.
func (d *Dispatch) RecordOutcome(send *Send, ending CallOutcome) {
	entry := *send.Lines[0].call(send.Call.Name)
	// That this attempt had no effect says nothing of an earlier one under the same key.
	switch before := send.before[send.Lines[0]]; {
	case send.Resend && ending.State != protocol.Sent:
		ending.Finished = before.Finished && (ending.State != protocol.Unknown || ending.Finished)
		ending.State = protocol.Unknown
	case send.Call.Idempotent && before.State == protocol.Errored && ending.State == protocol.Failed:
		ending.State = protocol.Errored
	}
	entry.State, entry.Reason, entry.Finished = ending.State, ending.Reason, ending.State == protocol.Unknown && ending.Finished
	send.report.State, send.report.Reason = entry.State, entry.Reason
	for _, line := range send.Lines {
		if !slices.Contains(d.begun, line) {
			d.begun = append(d.begun, line)
		}
		if entry.State == protocol.Errored {
			if line.Errors++; !d.state.onlyNotifies(send) {
				line.RateLimitSlot = "" // The place stays taken, whatever becomes of the line.
			}
		}
	}
	switch {
	case entry.State != protocol.Sent:
		d.stop(send.Call, send.Lines[0])
	case !send.Call.Notify:
		d.results[send.report] = ending.Response
	}
	if entry.mayStillBeRunning() {
		d.keepLocks(send, true) // Their five minutes start now.
	}
	d.state.recordOutcome(send.Lines, entry, ending.Response)
}
