package protocol

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// MaxReasonBytes limits text from an agent or a tool server, so that it cannot fill the log.
const MaxReasonBytes = 1024

// The events of the audit log. The state in which a call ends is also an event.
const (
	EventRefused = "refused"
	// EventWouldRefuse records a call that a rule in audit mode would have refused.
	EventWouldRefuse = "wouldRefuse"
	EventRead        = "read"
	EventErased      = "erased"
	EventPosted      = "event"

	EventOpened    = "opened"
	EventCompleted = "completed"
	EventAbandoned = "abandoned"
	EventReplaced  = "replaced"
	EventExpired   = "expired"
	EventReset     = "reset"
	EventExited    = "exited"
	// EventUndone ends a journey whose calls are to be undone. Its reason says why.
	EventUndone = "undone"

	// EventStepDone records the read that has done a read step, and EventTimedOut a wait that has run out.
	EventStepDone = "stepDone"
	EventTimedOut = "timedOut"
	// EventRunFinished ends one run of a forEach.
	EventRunFinished = "runFinished"
	// EventChosen records the method, in its reason, that the model or the fallback has picked.
	EventChosen = "chosen"

	EventAdded   = "added"
	EventRemoved = "removed"
	// EventRevised records that a pending line has taken new values.
	EventRevised = "revised"
	// EventSubmitted ends each submit. Its reason is the state of the submit.
	EventSubmitted = "submitted"
	EventStranded  = "stranded"
	EventSettled   = "settled"

	EventApprovalAsked = "approvalAsked"
	EventApproved      = "approved"
	EventRejected      = "rejected"
	EventConfirmed     = "confirmed"
	EventDeclined      = "declined"
)

// LogEntry is one entry of the audit log.
type LogEntry struct {
	// ID is assigned by the store. Later entries have larger ids.
	ID       string    `json:"id,omitempty"`
	Time     time.Time `json:"time"`
	Revision string    `json:"revision"`
	Caller   string    `json:"caller"`
	Room     string    `json:"room"`
	Event    string    `json:"event"`

	Playbook string `json:"playbook,omitempty"`
	// Task is the path of the task that a line, a read step or a wait belongs to.
	Task  string   `json:"task,omitempty"`
	Skill string   `json:"skill,omitempty"`
	Tool  string   `json:"tool,omitempty"`
	Lines []string `json:"lines,omitempty"`
	Call  string   `json:"call,omitempty"`
	// Undo is true if the entry is about the undo of that call.
	Undo bool `json:"undo,omitempty"`
	// Key is a call's idempotency key, or an approval's id.
	Key    string `json:"key,omitempty"`
	Code   string `json:"code,omitempty"`
	Digest string `json:"digest,omitempty"`
	// By says who or what caused the event, if that was not the caller.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Auditing is the Kind/name of the object whose rule in audit mode would have refused the call.
	Auditing string `json:"auditing,omitempty"`
	// Rule says where the rule that refused is written, and Error says why it could not be evaluated.
	Rule      string          `json:"rule,omitempty"`
	Error     string          `json:"error,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	TraceID   string          `json:"traceId,omitempty"`
	// Unchecked is true if a guard refused because it could not be evaluated.
	Unchecked bool `json:"unchecked,omitempty"`
	// Unsent is set on the last entry of an expiry. It counts the lines that were dropped without having been sent.
	Unsent int `json:"unsent,omitempty"`
	// Saw holds the values that the refusing guard read, by path. Like Arguments, it needs audit.arguments.
	Saw map[string]string `json:"saw,omitempty"`
}

// Truncate shortens a string to at most limit bytes, and marks the cut with an ellipsis.
func Truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// EscapeInvisible escapes the characters that would start a new line, hide text or reverse it. It is for showing
// a person some text that an agent may have written.
func EscapeInvisible(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		}
	}
	return escaped.String()
}
