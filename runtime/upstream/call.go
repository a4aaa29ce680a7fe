// Package upstream calls the tool servers, and says of each call whether it may have arrived.
package upstream

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/jsonshape"
)

// Request is one call of a tool.
type Request struct {
	Upstream, Tool string
	// Args is a JSON object, sent as it is.
	Args json.RawMessage
	// Key is the idempotency key of a write, which is put on the wire at most once. A request with
	// no key is safe to repeat.
	Key string
	// Owner says whose session of a stateful server the call is made in.
	Owner Owner
}

// Owner is whoever has a session of a stateful server to themselves. A request has the Caller and
// exactly one of the other fields. To end sessions, the Caller alone stands for all of that caller's.
type Owner struct {
	Caller string
	Room   string
	// HostSession is the MCP session of an agent's host that names no room.
	HostSession string
	// Call is unique to one call of an agent that has neither. Its session never outlives this process.
	Call string
}

// Outcome is what is known of a call's fate.
type Outcome int

// The outcomes. The zero value assumes the least.
const (
	// Unknown means that the call may have arrived, and that no usable answer came.
	Unknown Outcome = iota
	// Unreached means that the call certainly did not arrive.
	Unreached
	// Refused means that the tool server rejected the call before the tool ran.
	Refused
	// Errored means that the tool answered with isError, which it may do after it has done its work.
	Errored
	// Answered means that the tool ran.
	Answered
)

// Result is how a call ended.
type Result struct {
	Outcome Outcome
	// Raw is the MCP tool result, byte for byte. A call that was refused below the tool has none.
	Raw json.RawMessage
	// Reason names the cause of any outcome but Answered. Agents read it, so it holds no secret
	// and no address.
	Reason string
	// Fault is the error with which the tool server answered the call's own request. It is nil if
	// there was no such answer, or if that was no error.
	Fault *Fault
	// SessionLost is true if the server no longer knew the owner's session, so that its state is gone.
	SessionLost bool
}

// Fault is an error answer, as $error shows it.
type Fault struct {
	// Code is that of a JSON-RPC error, or nil.
	Code *int64
	// Status is the HTTP status if that was not a 2xx, and otherwise 0.
	Status int
	// Message is the JSON-RPC error's message, the text of a result with isError, or the start of an HTTP body.
	Message string
}

// Finished reports whether the server has shown that it no longer works on a call whose outcome is
// unknown: it answered with a JSON-RPC error or HTTP 500, which a proxy that gave up waiting does not.
func (r Result) Finished() bool {
	return r.Fault != nil && (r.Fault.Code != nil || r.Fault.Status == http.StatusInternalServerError)
}

// Response is the answer as $response sees it: its structured content, else its text as JSON, else
// its text.
func (r Result) Response() any {
	var result struct {
		StructuredContent any `json:"structuredContent"`
		Content           []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
	}
	if err := expression.DecodeInto(r.Raw, &result); err != nil || result.StructuredContent != nil {
		return result.StructuredContent
	}
	var texts []string
	for _, block := range result.Content {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	text := strings.Join(texts, "\n")
	if value, err := expression.Decode([]byte(text)); err == nil && jsonshape.Of([]byte(text)).Depth <= jsonshape.MaxDepth {
		return value
	}
	return text
}

// ErrNoSuchTool is the error of asking for the schema of a tool that its server does not list.
var ErrNoSuchTool = errors.New("the tool server does not list this tool")

// ErrAppOnly is the error of asking for the schema of a tool that its server keeps from models.
var ErrAppOnly = errors.New("the tool server offers this tool only to its own app, and not to a model")
