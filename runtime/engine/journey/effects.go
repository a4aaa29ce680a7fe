package journey

import (
	"encoding/json"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// Effects is everything that must be stored in the same transaction as the changed room.
type Effects struct {
	LogEntries []*protocol.LogEntry
	Journal    []JournalEntry
	// RoomChanged is true if a submit has changed the room in a way that its journal does not record.
	RoomChanged bool
	Receipts    []Receipt
	// ArchivedRuns holds the undos of the runs that have left the room.
	ArchivedRuns []ArchivedRun
	// Unanswered is set if this commit must record that the answer to a write has not been delivered yet.
	Unanswered *UnansweredWrite
	// EventsTaken lists the events that no longer wait in the room.
	EventsTaken  []protocol.QueuedEvent
	Decisions    []protocol.Decision
	LabelUpdates []protocol.LabelUpdate
	SkillUses    []SkillUse
	// SlotsTaken must all be granted, or the commit fails with a *RateLimitError.
	SlotsTaken    []RateLimitSlot
	SlotsReleased []string
	// CallLocks lists the lookup locks that must outlast their holder. ResolvedCalls has the keys of
	// the calls whose locks are no longer needed.
	CallLocks     []CallLocks
	ResolvedCalls []string
}

// Receipt is a recorded answer, which is replayed to a call with the same digest or idempotency key. It does
// not include the selection or the journey, because a retry should see those as they are by then.
type Receipt struct {
	Name string `json:"-"`
	// Fingerprint identifies the call that the idempotency key was given to. A submit has none.
	Fingerprint string          `json:"fingerprint,omitempty"`
	Answer      protocol.Answer `json:"answer"`
}

// UnansweredWrite is a call of a write whose answer may not have reached the agent.
type UnansweredWrite struct {
	Number      int
	Fingerprint string
	// Since is when the write ended, or zero if that is the time of the commit.
	Since time.Time
	// Receipt is the answer that a repeat gets, or nil.
	Receipt *Receipt
}

// KeepReceipt records an answer, unless the name is empty. It replaces an earlier receipt of the same name.
func (t *Transition) KeepReceipt(name, fingerprint string, answer protocol.Answer) {
	if name != "" {
		t.Receipts = slices.DeleteFunc(t.Receipts, func(earlier Receipt) bool { return earlier.Name == name })
		t.Receipts = append(t.Receipts, Receipt{Name: name, Fingerprint: fingerprint, Answer: answer})
	}
}

// Log adds an entry to the audit log. The time, the caller and the room are filled in when it is committed.
func (t *Transition) Log(entry protocol.LogEntry) *protocol.LogEntry {
	if t.Room.Journey != nil {
		entry.Playbook = t.Room.Journey.Playbook
	}
	t.LogEntries = append(t.LogEntries, &entry)
	t.labelFromEvent(&entry)
	return &entry
}

// Loggable encodes arguments for a log entry. It returns nil unless the station has audit.arguments on.
func (t *Transition) Loggable(arguments any) json.RawMessage {
	if !t.Plan.Spec.Audit.Arguments {
		return nil
	}
	return redact.Encode(arguments)
}

// LoggableReason returns a refusal's sentence for the log. Without audit.arguments, it leaves out the values in a guard's message.
func (t *Transition) LoggableReason(refused *refusal.Refusal) string {
	if refused.Unquoted != nil && !t.Plan.Spec.Audit.Arguments {
		return t.Say(*refused.Unquoted)
	}
	return t.Say(refused.Sentence)
}

// DescribeRule adds to a log entry which rule refused, and its evaluation error if it had one.
func DescribeRule(entry *protocol.LogEntry, refused *refusal.Refusal) {
	entry.Rule = refused.Rule
	if refused.Cause != nil {
		entry.Error, entry.Unchecked = refused.Cause.Error(), refusal.GuardFailed.HasCode(refused.Code)
	}
}
