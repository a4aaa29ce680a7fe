package journey

import (
	"slices"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// maxIntentBytes bounds what one call adds to a room, where each of its lines keeps its intent.
const maxIntentBytes = 8 << 20

// Doubt names the lookups that stay locked while the call with this key may be at work.
type Doubt struct {
	Key   string
	Locks []string
	// Ended is false if the call is about to be made, so that its sender must still hold the locks.
	Ended bool
}

// Ending is how a call that was made has ended.
type Ending struct {
	// State is Sent, Failed, Errored or Unknown.
	State  State
	Reason string
	// Response is the answer to a call that was sent.
	Response any
	// Finished is true if the tool server has shown that it no longer works on an unknown call.
	Finished bool
}

// Refuse takes out of a call a line that did not pass its last check, and the lines after it.
func (d *Dispatch) Refuse(send *Send, line *Line, state State, refused *refusal.Refusal) {
	if send.Again { // It goes out whole or not at all, and its first attempt stays in doubt.
		d.report(send.Call, send.Lines, Unknown, d.turn.Say(notSentAgain.With(d.turn.Say(refused.Sentence))))
		d.stop(send.Call, send.Lines[0])
		send.Lines, d.Withheld = nil, refused
		return
	}
	at := slices.Index(send.Lines, line)
	later := send.Lines[at+1:]
	send.Lines, d.Withheld = send.Lines[:at], refused
	noted := len(d.turn.Changes)
	d.conclude(send.Call, []*Line{line}, state, d.turn.Say(refused.Sentence))
	if !d.alone {
		d.turn.Changes[noted].Refusal = refused
	}
	if len(later) > 0 {
		d.conclude(send.Call, later, Held, d.turn.Say(heldByLine.With(line.ID)))
	}
}

// Intend renders the call and journals the intent to send it. It reports false if there is nothing
// to send. The room must be stored before the call is made.
func (d *Dispatch) Intend(send *Send) bool {
	if len(send.Lines) == 0 {
		return false
	}
	if send.Again {
		send.Args = expression.Encode(send.Intent.Args)
	} else if reason := d.prepare(send); reason != "" {
		d.conclude(send.Call, send.Lines, Held, reason)
		return false
	}
	if d.turn.onlyNotifies(send) {
		send.Locks = nil
	}
	entry := Call{Name: send.Call.Name, State: Sending, Key: send.Key, Intent: send.Intent, Locked: len(send.Locks) > 0}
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
	send.report = d.report(send.Call, send.Lines, Sending, "")
	return true
}

// prepare renders a call and claims its places, or gives the reason to hold it.
func (d *Dispatch) prepare(send *Send) (reason string) {
	t := d.turn
	send.Key = fingerprint(t.Room.UID, send.Call.Name, lineIDs(send.Lines))
	for _, line := range send.Lines {
		// A group that has lost a line has a new key, by which the tool server could not tell that it has acted.
		if entry := line.call(send.Call.Name); entry.is(Errored) && entry.Key != send.Key && !slices.Contains(t.Retry, line.ID) {
			return t.Say(refusal.LineErrored.With(line.ID, entry.Reason).Sentence)
		}
	}
	object, err := t.render(send)
	if send.Args = expression.Encode(object); len(send.Args)*len(send.Lines) > maxIntentBytes {
		return t.Say(heldBySize.With(maxIntentBytes >> 20))
	}
	if err == nil {
		err = t.claim(send)
	}
	if err != nil {
		return t.Say(heldByValue.With(err.Error()))
	}
	send.Intent = &Intent{Upstream: send.Call.Upstream, Tool: send.Call.Tool, Args: object}
	return ""
}

func (t *Turn) render(send *Send) (map[string]any, error) {
	if send.Call.Args == nil {
		return send.Lines[0].Item, nil
	}
	return send.Call.Args.Object(t.callEnv(send.Lines, send.Call))
}

func (d *Dispatch) keepLocks(send *Send, ended bool) {
	if len(send.Locks) > 0 {
		d.turn.Doubts = append(d.turn.Doubts, Doubt{send.Key, send.Locks, ended})
	}
}

// Withhold holds a call that was ready to go out, and takes back its intent if that was journalled.
func (d *Dispatch) Withhold(send *Send, refused *refusal.Refusal) {
	t := d.turn
	if send.report != nil {
		for _, line := range send.Lines {
			if before, had := send.before[line]; had {
				line.record(before)
			} else {
				line.record(Call{Name: send.Call.Name, State: Held})
			}
		}
		t.Claims, t.Doubts = nil, filter(t.Doubts, func(doubt Doubt) bool { return doubt.Key != send.Key })
		t.Room.Submit.Calls = slices.DeleteFunc(t.Room.Submit.Calls, func(report *Report) bool { return report == send.report })
	}
	if d.Withheld = refused; len(send.Lines) > 0 {
		d.conclude(send.Call, send.Lines, Held, t.Say(refused.Sentence))
	}
}

// Record journals how a call ended.
func (d *Dispatch) Record(send *Send, ending Ending) {
	entry := *send.Lines[0].call(send.Call.Name)
	// That this attempt had no effect says nothing of an earlier one under the same key.
	switch before := send.before[send.Lines[0]]; {
	case send.Again && ending.State != Sent:
		ending.Finished = before.Finished && (ending.State != Unknown || ending.Finished)
		ending.State = Unknown
	case send.Call.Idempotent && before.State == Errored && ending.State == Failed:
		ending.State = Errored
	}
	entry.State, entry.Reason, entry.Finished = ending.State, ending.Reason, ending.State == Unknown && ending.Finished
	send.report.State, send.report.Reason = entry.State, entry.Reason
	for _, line := range send.Lines {
		if !slices.Contains(d.begun, line) {
			d.begun = append(d.begun, line)
		}
		if entry.State == Errored {
			if line.Errors++; !d.turn.onlyNotifies(send) {
				line.Place = "" // The place stays taken, whatever becomes of the line.
			}
		}
	}
	switch {
	case entry.State != Sent:
		d.stop(send.Call, send.Lines[0])
	case !send.Call.Notify:
		d.results[send.report] = ending.Response
	}
	if entry.mayBeAtWork() {
		d.keepLocks(send, true) // Their five minutes start now.
	}
	d.turn.journal(send.Lines, entry, ending.Response)
}
