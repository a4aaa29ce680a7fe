// Package upstream calls the tool servers, and says of each call whether it may have arrived.
package upstream

import (
	"encoding/json"
	"errors"
	"strings"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/httpjson/shape"
)

// Request is one call of a tool.
type Request struct {
	Upstream, Tool string
	// Args is a JSON object, sent as it is.
	Args json.RawMessage
	// Key is the idempotency key of a write, which is put on the wire at most once. A request with
	// no key is safe to repeat.
	Key string
}

// Outcome is what is known of a call's fate.
type Outcome int

// The outcomes. The zero value assumes the least.
const (
	// Unknown means that the call may have arrived, and that no usable answer came.
	Unknown Outcome = iota
	// Unreached means that the call certainly did not arrive.
	Unreached
	// Refused means that the tool server said no.
	Refused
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
	if value, err := expression.Decode([]byte(text)); err == nil && shape.Of([]byte(text)).Depth <= shape.MaxDepth {
		return value
	}
	return text
}

// ErrNoSuchTool is the error of asking for the schema of a tool that its server does not list.
var ErrNoSuchTool = errors.New("the tool server does not list this tool")
