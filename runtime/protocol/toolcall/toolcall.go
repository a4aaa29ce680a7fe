// Package toolcall describes one call from the gateway to a tool server, and its result.
package toolcall

import (
	"encoding/json"
	"errors"
	"strings"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/jsonshape"
	"convoy.dev/convoy/runtime/protocol"
)

// Request is one call of a tool.
type Request struct {
	Upstream, Tool string
	// Args is a JSON object, which is sent unchanged.
	Args json.RawMessage
	// Key is the idempotency key of a write, which is sent at most once. A request with no key is safe to repeat.
	Key string
	// Caller is the authenticated caller on whose behalf the call is made.
	Caller protocol.Caller
	// Owner selects the session that is used if the tool server is stateful.
	Owner Owner
	// Progress, if set, receives what the tool server reports while the call runs. It must not block.
	Progress func(protocol.Progress)
}

// Owner identifies who has the sole use of a session on a stateful tool server. In a request, Caller and
// exactly one other field are set. When sessions are ended, Caller alone selects all of that caller's sessions.
type Owner struct {
	Caller string
	Room   string
	// HostSession is the MCP session of an agent's host that names no room.
	HostSession string
	// Call identifies a single call that has neither a room nor a host session. Its session never outlives this process.
	Call string
}

// Outcome is what is known about the effect of a call.
type Outcome int

// The possible outcomes. The zero value assumes the least. Recordings store these numbers, so their order must not change.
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

// Result describes how a call ended.
type Result struct {
	Outcome Outcome
	// Raw is the MCP tool result, byte for byte. It is nil if the call was rejected before it reached the tool.
	Raw json.RawMessage
	// Headers holds the response headers of a REST server that are passed on, by their names in lower case. Each value
	// is a string until it is redacted. They are kept out of Raw, so that $response is only the body.
	Headers map[string]any
	// Reason gives the cause of any outcome other than Answered. Agents read it, so it contains no secret and no address.
	Reason string
	// Fault is the error with which the tool server answered this request. It is nil if there was no answer, or no error.
	Fault *Fault
	// SessionLost is true if the server no longer knew the owner's session, which means that its state is gone.
	SessionLost bool
	// Quoted is the server's own text in Reason, if there is some although Fault is nil.
	Quoted string
	// Redacted is set if the answer has been redacted. It is the value of $response, with its secrets.
	Redacted *any
}

// statusInternalServerError is declared here because the engine must not depend on net/http.
const statusInternalServerError = 500

// Fault is an error answer. Expressions read it as $error.
type Fault struct {
	// Code is the JSON-RPC error code, or nil.
	Code *int64 `json:"code,omitempty"`
	// Status is the HTTP status, or 0 if that was a 2xx.
	Status int `json:"status,omitempty"`
	// Message is the JSON-RPC error's message, the text of a result with isError, or the start of an HTTP body.
	Message string `json:"message,omitempty"`
}

// Finished reports whether the server has shown that it is no longer working on a call whose outcome is
// unknown. A JSON-RPC error or HTTP 500 shows that, because a proxy that gave up waiting sends neither.
func (r Result) Finished() bool {
	return r.Fault != nil && (r.Fault.Code != nil || r.Fault.Status == statusInternalServerError)
}

// Response returns the value of $response: the result's structured content if it has any, otherwise its
// text parsed as JSON, and otherwise the text itself.
func (r Result) Response() any {
	if r.Redacted != nil {
		return *r.Redacted
	}
	var result struct {
		StructuredContent any `json:"structuredContent"`
		Content           []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
	}
	if err := exactjson.DecodeInto(r.Raw, &result); err != nil || result.StructuredContent != nil {
		return result.StructuredContent
	}
	var texts []string
	for _, block := range result.Content {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return Parse(strings.Join(texts, "\n"))
}

// Parse returns the data that a tool server's text holds if that is JSON, and otherwise the text itself.
func Parse(text string) any {
	if value, err := exactjson.Decode([]byte(text)); err == nil && jsonshape.Of([]byte(text)).Depth <= jsonshape.MaxDepth {
		return value
	}
	return text
}

// The errors for a request for a tool's schema.
var (
	ErrNoSuchTool = errors.New("the tool server does not list this tool")
	ErrAppOnly    = errors.New("the tool server offers this tool only to its own app, and not to a model")
)
