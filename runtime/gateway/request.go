package gateway

import (
	"context"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"

	"convoy.dev/convoy/runtime/protocol"
)

const (
	roomHeader    = "Convoy-Room"
	sessionHeader = "Mcp-Session-Id"
)

// newRequest builds the station's request from a call's headers and _meta. An unusable value is an error, because
// ignoring it could put the call in another room or send a write twice.
func newRequest(caller protocol.Caller, call *mcp.CallToolParamsRaw, header http.Header) (protocol.Request, error) {
	var err error
	meta := func(key string) string {
		text, isText := call.Meta[key].(string)
		if !isText && call.Meta[key] != nil {
			err = invalidParams("_meta[%q] must be a string", key)
		}
		return text
	}
	rooms := header.Values(roomHeader)
	if slices.ContainsFunc(rooms, func(room string) bool { return room != rooms[0] }) {
		return protocol.Request{}, invalidParams("the request has %d %s headers with different values: send only one", len(rooms), roomHeader)
	}
	room := header.Get(roomHeader)
	for _, key := range []string{"convoy.dev/room", "openai/session"} {
		if room == "" {
			room = meta(key)
		}
	}
	request := protocol.Request{
		Caller: caller, Room: room, HostSession: header.Get(sessionHeader), Tool: call.Name, Arguments: call.Arguments,
		Words:          meta("convoy.dev/request"),
		IdempotencyKey: meta("convoy.dev/idempotency-key"),
	}
	return request, err
}

// withAgentTrace continues the agent's trace. The trace context in _meta belongs to the call itself, so it takes
// precedence over the HTTP headers.
func withAgentTrace(ctx context.Context, meta mcp.Meta, header http.Header) context.Context {
	var w3c propagation.TraceContext
	ctx = w3c.Extract(ctx, propagation.HeaderCarrier(header))
	if parent, given := meta["traceparent"].(string); given {
		state, _ := meta["tracestate"].(string)
		ctx = w3c.Extract(ctx, propagation.MapCarrier{"traceparent": parent, "tracestate": state})
	}
	return ctx
}
