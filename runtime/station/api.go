package station

import (
	"context"
	"encoding/json"
	"errors"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/runtime/upstream"
)

// Caller is who made a request, once authenticated.
type Caller struct {
	ID     string
	Groups []string
	// GroupsUnknown is true if the token's groups were left out. The caller then has no $caller.groups.
	GroupsUnknown bool
	// UncertainGroups are those that only one of the old and the new auth gives, while a station does not compile.
	UncertainGroups []string
	// Claims holds a token's claims, as data.
	Claims map[string]any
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
	// IdempotencyKey is the client's own, if it gave one.
	IdempotencyKey string
	TraceID        string
	// Connection ends when the agent's host hangs up. If it is nil, the answer counts as written once Call has returned.
	Connection context.Context
	// ID is what the host would give to Cancel, or "".
	ID string
	// CanAsk is true if the host can put a Prompt to the person. Consent is their answer to one.
	CanAsk  bool
	Consent *Consent
}

// Tool is one entry of a caller's tool list.
type Tool struct {
	Name, Description string
	// InputSchema is data, which the caller must not change.
	InputSchema map[string]any
	ReadOnly    bool
	// ForWidget is true of a tool that the model must not be shown.
	ForWidget bool
	// ShowsSelection is true of a tool whose answers the widget can draw.
	ShowsSelection bool
}

// Event is an automation event for one room.
type Event struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	// Caller is the sender if it is empty.
	Caller string `json:"caller"`
	Room   string `json:"room"`
}

// Errors that the gateway turns into its protocol's own.
var (
	ErrUnknownTool = errors.New("unknown tool")
	ErrForbidden   = errors.New("forbidden")
	ErrInvalid     = errors.New("invalid request")
	ErrThrottled   = errors.New("too many requests")
	ErrConflict    = errors.New("conflict")
	ErrNotFound    = errors.New("not found")
)

// Upstreams are the tool servers.
type Upstreams interface {
	Call(ctx context.Context, request upstream.Request) upstream.Result
	// Schema gives a tool's last known input schema. It fails with upstream.ErrNoSuchTool if the
	// server lacks the tool, and with another error if the schema was never learnt or is unusable.
	Schema(ctx context.Context, upstream, tool string) (*inputschema.Schema, error)
}
