// Package protocol holds the types that the gateway's packages share: the caller, the request, the
// answer, the log entry and the errors.
package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxIDBytes limits the ids that clients choose.
	MaxIDBytes = 256
	// MaxRequestBytes limits the text in which a person says what they want.
	MaxRequestBytes = 8 << 10

	// Anonymous is the id of a caller with no token, if the station admits such callers.
	Anonymous = "anonymous"
	// SharedRoom is the id of a caller's only room under rooms.fallback: caller.
	SharedRoom = "-"
	// CallRoomPrefix starts the id of a room that the gateway creates for a call that names none.
	CallRoomPrefix = "~call/"
)

// The errors that the gateway and the admin API translate into status codes.
var (
	ErrUnknownTool = errors.New("unknown tool")
	ErrForbidden   = errors.New("forbidden")
	ErrInvalid     = errors.New("invalid request")
	ErrThrottled   = errors.New("too many requests")
	ErrConflict    = errors.New("conflict")
	ErrNotFound    = errors.New("not found")
	ErrStoreFull   = errors.New("the store's volume is full")
)

// Caller is the authenticated sender of a request.
type Caller struct {
	ID     string
	Groups []string
	// GroupsUnknown is true if the issuer left the groups out of the token. $caller.groups is then absent.
	GroupsUnknown bool
	// UncertainGroups lists the groups on which the old and the new auth disagree, while a station does not compile.
	UncertainGroups []string
	// Claims holds the token's claims.
	Claims map[string]any
	// Token is the caller's OIDC token, for a token exchange. It is empty for other callers, and is never stored.
	Token string `json:"-"`
}

// RoomKey identifies a room. It includes the caller, so that nobody can reach another caller's room.
type RoomKey struct {
	Caller string `json:"caller"`
	Room   string `json:"room"`
}

// Request is one call of a tool by an agent.
type Request struct {
	Caller Caller
	// Room is the id that the agent's host gave, or "".
	Room string
	// HostSession is the id of the host's MCP session, or "".
	HostSession string
	Tool        string
	Arguments   json.RawMessage
	// Words are the person's own words, if the host passed them.
	Words string
	// IdempotencyKey is the client's own key, if it gave one.
	IdempotencyKey string
	TraceID        string
	// Connection is cancelled when the agent's host disconnects. If it is nil, the answer counts as
	// delivered as soon as it is returned.
	Connection context.Context
	// ID is the id by which the host would cancel the request, or "".
	ID string
	// CanAsk is true if the host can show a Prompt to the person. Consent is their answer to one.
	CanAsk  bool
	Consent *Consent
	// Progress is nil unless the host has asked to be told how far the call has come. It does not block.
	Progress func(Progress)
}

// Progress is a tool server's report on a call that is running.
type Progress struct {
	Progress float64 `json:"progress"`
	// Total is 0 if it is not known.
	Total   float64 `json:"total,omitempty"`
	Message string  `json:"message,omitempty"`
}

// Consent is the person's answer to a Prompt. The host sends it in a field that no model can write.
type Consent struct {
	Secret string
	Given  bool
}

// Event is an automation event for one room.
type Event struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	// Caller defaults to the sender of the event.
	Caller string `json:"caller"`
	Room   string `json:"room"`
}

// QueuedEvent is an Event that waits in its room for the agent's next call.
type QueuedEvent struct {
	Sender, ID, Type string
	At               time.Time
}

// Tool is one entry of a caller's tool list.
type Tool struct {
	Name, Title, Description string
	// The schemas are shared, and must not be changed. OutputSchema may be nil.
	InputSchema, OutputSchema map[string]any
	Annotations               Annotations
	// ForWidget is true if the tool must be hidden from the model.
	ForWidget bool
	// ShowsSelection is true if the widget can display the tool's answers.
	ShowsSelection bool
}

// Annotations are MCP's hints about a tool's behaviour. A nil hint has MCP's default.
type Annotations struct {
	Title           string `json:"title,omitempty"`
	ReadOnlyHint    bool   `json:"readOnlyHint,omitempty"`
	DestructiveHint *bool  `json:"destructiveHint,omitempty"`
	IdempotentHint  bool   `json:"idempotentHint,omitempty"`
	OpenWorldHint   *bool  `json:"openWorldHint,omitempty"`
}

// IsID reports whether a string is valid as the id of a caller, a room or an event.
func IsID(id string) bool {
	return id != "" && len(id) <= MaxIDBytes && utf8.ValidString(id) && !strings.ContainsFunc(id, unicode.IsControl)
}
