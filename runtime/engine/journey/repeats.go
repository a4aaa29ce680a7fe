package journey

import (
	"bytes"
	"slices"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

// writesKept is how many calls of a write a room remembers. Only calls that overlap need more than one.
const writesKept = 16

// fingerprintKept is how many characters of a fingerprint are enough to tell those writes apart.
const fingerprintKept = 20

// Writes are the agent's latest calls that added or resumed a line.
type Writes struct {
	// Count is the number of the latest write.
	Count int `json:"count"`
	// Superseded is the last write that the agent is known to have moved on from. A call that equals one of the writes
	// up to it is a new write, not a repeat.
	Superseded int      `json:"superseded,omitempty"`
	Latest     []*Write `json:"latest"`
}

// Write is one call that added or resumed a line.
type Write struct {
	Number int `json:"n"`
	// Fingerprint is the same for equal calls.
	Fingerprint string `json:"call"`
	Line        string `json:"line"`
	// Receipt names the receipt of the call's idempotency key, if it had one.
	Receipt string `json:"receipt,omitempty"`
	// FinalState is empty until the line has been sent or has left the selection.
	FinalState protocol.State `json:"fate,omitempty"`
}

// ClientKey is an idempotency key from the agent's host, together with the fingerprint of the call that used it.
type ClientKey struct {
	// Receipt names the record from which the key is answered once its line has ended.
	Receipt     string `json:"receipt"`
	Fingerprint string `json:"fingerprint"`
}

// FinishedWrites returns the number of the last write that has ended. A call that arrives now cannot be a reaction
// to the answer to any later write.
func (r *Room) FinishedWrites() int {
	latest := r.Writes.Latest
	if r.Submit != nil && r.Submit.Immediate && len(latest) > 0 && slices.Contains(r.Submit.Lines, latest[len(latest)-1].Line) {
		return r.Writes.Count - 1
	}
	return r.Writes.Count
}

// EqualWrite returns the latest write with this fingerprint, or nil.
func (r *Room) EqualWrite(fingerprint string) *Write {
	for _, write := range slices.Backward(r.Writes.Latest) {
		if write.Fingerprint == fingerprint[:fingerprintKept] {
			return write
		}
	}
	return nil
}

// RecordWrite records a call that has added or resumed a line. finished is what FinishedWrites returned when the call arrived.
func (r *Room) RecordWrite(fingerprint string, line *Line, finished int) *Write {
	writes := &r.Writes
	writes.Count++
	writes.Superseded = max(writes.Superseded, min(finished, writes.Count-1))
	write := &Write{Number: writes.Count, Fingerprint: fingerprint[:fingerprintKept], Line: line.ID, Receipt: line.ClientKey.Receipt}
	writes.Latest = append(writes.Latest[max(0, len(writes.Latest)-writesKept+1):], write)
	return write
}

// OpenLine returns the first line that has not ended and matches, or nil.
func (r *Room) OpenLine(matches func(*Line) bool) *Line {
	return first(slices.Concat(r.Stranded, r.Lines), func(line *Line) bool { return !line.Submitted && matches(line) })
}

// HasUnsentWrite reports whether a pending line still has to make its write. It is false if only a notify is left.
func (t *Transition) HasUnsentWrite(line *Line) bool {
	return !line.Started() || t.blocksDependents(line) || !t.hasWrite(line)
}

// WaitingLine returns the immediate line that an earlier equal call added and that is still waiting, or nil. A
// line that its approver has rejected does not count as waiting.
func (t *Transition) WaitingLine(call *Line) *Line {
	return first(t.Room.Pending(), func(line *Line) bool {
		otherKey := call.ClientKey.Receipt != "" && line.ClientKey.Receipt != "" && line.ClientKey.Receipt != call.ClientKey.Receipt
		rejected := line.Approval != nil && line.Approval.Rejected
		return line.Skill == call.Skill && line.Kind == call.Kind && !otherKey && !rejected && t.HasUnsentWrite(line) &&
			sameData(line.Args, call.Args) && sameWrite(line, call)
	})
}

// recordFinalState records how a line ended, for repeats of its call. After a failure, a repeat tries the write again.
func (t *Transition) recordFinalState(line *Line) {
	state := protocol.Removed
	switch skill := t.SkillOf(line); {
	case line.Submitted:
		state = protocol.Submitted
	case line.Started():
		state = protocol.Dropped
	case line.Errors > 0:
		state = protocol.Errored
	case len(line.Calls) > 0 || skill != nil && skill.Immediate:
		state = protocol.Failed
	}
	t.recordState(line, state)
}

func (t *Transition) recordState(line *Line, state protocol.State) {
	for _, write := range t.Room.Writes.Latest {
		if write.Line == line.ID {
			write.FinalState = state
		}
	}
	if line.ClientKey.Receipt != "" && state != protocol.Failed {
		view := t.ViewLine(line)
		view.State = state
		t.KeepReceipt(line.ClientKey.Receipt, line.ClientKey.Fingerprint, protocol.Answer{Line: &view})
	}
}

// sameWrite reports whether two lines would make the same write. A new line that has no data yet is compared by its arguments.
func sameWrite(line, other *Line) bool {
	if other.Item == nil {
		return sameData(line.Args, other.Args)
	}
	return sameData(line.Item, other.Item) && (line.Kind == other.Kind || line.Skill != other.Skill)
}

func sameData(a, b map[string]any) bool { return bytes.Equal(Canonical(a), Canonical(b)) }

// Canonical encodes data as JSON that is the same for equal values, such as 30 and 30.0.
func Canonical(data any) []byte {
	return exactjson.Encode(expression.MapNumbers(expression.Reveal(data), expression.Shortest))
}
