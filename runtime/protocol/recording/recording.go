// Package recording describes what a station keeps under audit.record, so that it can be replayed.
package recording

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// Format is the version of an export. It must increase whenever an older reader would misread an Event.
const Format = 1

// Header is the first line of an export. Each of the other lines is an Event, in the order of their times.
type Header struct {
	Format int `json:"convoyRecording"`
	Events int `json:"events"`
}

// Type says who or what has caused an event.
type Type string

// The types of event.
const (
	// Call is an agent's call of a tool.
	Call Type = "call"
	// Work is a wait or an undo that the gateway went on with by itself.
	Work Type = "work"
	// Posted is an automation event.
	Posted   Type = "event"
	Approved Type = "approved"
	Rejected Type = "rejected"
	// Abandoned is a supervisor's end of a journey. Ended, Reset and Settled are an admin's actions.
	Abandoned Type = "abandoned"
	Ended     Type = "ended"
	Reset     Type = "reset"
	Settled   Type = "settled"
)

// Event is one thing that happened in a room. Each redacted value in it has been replaced with expression.Withheld.
type Event struct {
	// Room is the id that the host gave, so it is empty for a call that named no room.
	protocol.RoomKey
	Type     Type      `json:"type"`
	Time     time.Time `json:"time"`
	Revision string    `json:"revision,omitempty"`
	// ClockOffset is how far $now was ahead of Time.
	ClockOffset time.Duration `json:"clockOffset,omitempty"`
	// Last is set by an export on the last event of each room.
	Last bool `json:"last,omitempty"`
	// Before and After describe the room. They show where a recording lacks an event, and which ids this one gave out.
	Before Position `json:"before,omitzero"`
	After  Position `json:"after,omitzero"`

	Request *Request `json:"request,omitempty"`
	// Commands has one entry for each time that the engine was run. A call that waits for a step has several.
	Commands []*Command `json:"commands,omitempty"`
	Answer   Answer     `json:"answer,omitzero"`

	// EventType is the type of an automation event.
	EventType    string        `json:"eventType,omitempty"`
	Intervention *Intervention `json:"intervention,omitempty"`
}

// Position is how far a room has come.
type Position struct {
	// Extent is 0 in a new conversation, and grows with what the room keeps.
	Extent int `json:"extent,omitempty"`
	// Serial is the last number that was given to a line or an offer.
	Serial int `json:"serial,omitempty"`
}

// Request is an agent's call.
type Request struct {
	Tool string `json:"tool"`
	// Arguments are as the rules saw them, after the conversions that the tool's schema asks for.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Words     string          `json:"words,omitempty"`
	// Key and Secret are hashes of the idempotency key, and of the secret that came with the person's consent.
	Key    string `json:"key,omitempty"`
	Secret string `json:"secret,omitempty"`
	// Declined is true if the person has answered a prompt with no.
	Declined bool `json:"declined,omitempty"`
	CanAsk   bool `json:"canAsk,omitempty"`
	// Queued is how long before the event's time the call arrived.
	Queued time.Duration `json:"queued,omitempty"`

	Groups          []string        `json:"groups,omitempty"`
	GroupsUnknown   bool            `json:"groupsUnknown,omitempty"`
	UncertainGroups []string        `json:"uncertainGroups,omitempty"`
	Claims          json.RawMessage `json:"claims,omitempty"`

	// Schema is the tool server's schema. It is kept only if the arguments were refused.
	Schema json.RawMessage `json:"schema,omitempty"`
	// SchemaError says why the tool server's schema could not be used.
	SchemaError string `json:"schemaError,omitempty"`
}

// Command holds what the engine was told during one run.
type Command struct {
	// Delay is how long after the event's time the command began.
	Delay     time.Duration `json:"delay,omitempty"`
	Exchanges []*Exchange   `json:"exchanges,omitempty"`
	Rankings  []*Ranking    `json:"rankings,omitempty"`
	// Overlapped counts the room's writes that ended after the call had arrived.
	Overlapped int `json:"overlapped,omitempty"`
	// AnswerLost is true if the answer to an equal, earlier write had not reached the agent.
	AnswerLost bool `json:"answerLost,omitempty"`
	// LocksExtended is true if the locks of an unknown call still held when it was sent again.
	LocksExtended bool `json:"locksExtended,omitempty"`
	// Blocked is true if the call named no room, and an equal call had an unknown outcome.
	Blocked bool `json:"blocked,omitempty"`
	// CutShort is true if the call stopped waiting after this command, because its host had gone or the gateway was stopping.
	CutShort bool `json:"cutShort,omitempty"`
	// Disturbed is true if something that a replay cannot repeat has kept a call from being made: a busy lock, a missing
	// credential, a shutdown or a host that gave up.
	Disturbed bool `json:"disturbed,omitempty"`
}

// Exchange is one call of a tool server, and how it ended.
type Exchange struct {
	Upstream string          `json:"upstream"`
	Tool     string          `json:"tool"`
	Args     json.RawMessage `json:"args,omitempty"`
	// IsWrite is true for a submit call or an undo.
	IsWrite bool `json:"isWrite,omitempty"`
	// Unresolved is true if a lookup was not made, because a write with an unknown outcome held its lock.
	Unresolved bool `json:"unresolved,omitempty"`

	Outcome toolcall.Outcome `json:"outcome,omitempty"`
	Result  json.RawMessage  `json:"result,omitempty"`
	Headers map[string]any   `json:"headers,omitempty"`
	Reason  string           `json:"reason,omitempty"`
	Fault   *toolcall.Fault  `json:"fault,omitempty"`
}

// Ranking holds the model's best scores for one question.
type Ranking struct {
	// Task is the path of the task whose methods were scored. It is empty if playbooks were.
	Task   string             `json:"task,omitempty"`
	Mode   calibration.Mode   `json:"mode"`
	Scores map[string]float64 `json:"scores,omitempty"`
	Proved []string           `json:"proved,omitempty"`
}

// Answer is what the agent was told.
type Answer struct {
	// Refusal is the code with which the call was refused, or "".
	Refusal string `json:"refusal,omitempty"`
	// Held is the code with which a line was kept back from a submit that had begun, or "".
	Held   string `json:"held,omitempty"`
	Digest string `json:"digest,omitempty"`
	// Secret and PromptSecret are hashes of the secrets with which the person can confirm.
	Secret       string `json:"secret,omitempty"`
	PromptSecret string `json:"promptSecret,omitempty"`
}

// Intervention is what an approver, a supervisor or an admin has done to a room.
type Intervention struct {
	// Profiles are those of the approver or the supervisor, who is not named.
	Profiles []string        `json:"profiles,omitempty"`
	Line     string          `json:"line,omitempty"`
	Call     string          `json:"call,omitempty"`
	Outcome  protocol.State  `json:"outcome,omitempty"`
	Response json.RawMessage `json:"response,omitempty"`
}

// Hash returns what a recording keeps of a key or a secret: enough to recognise it, but not to use it. The hash of "" is "".
func Hash(secret string) string {
	if secret == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:12])
}
