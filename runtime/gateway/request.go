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

// translate reads what the agent's host put around a call. Whatever it gave in a form that cannot be
// used is an error: to ignore it would put the call in another room, or send a write twice.
func translate(caller protocol.Caller, call *mcp.CallToolParamsRaw, header http.Header) (protocol.Request, error) {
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
		return protocol.Request{}, invalidParams("the request has %d %s headers, which differ", len(rooms), roomHeader)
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

// underAgentsSpan carries on the agent's trace. That of _meta is the call's own, so it comes before the request's.
func underAgentsSpan(ctx context.Context, meta mcp.Meta, header http.Header) context.Context {
	var w3c propagation.TraceContext
	ctx = w3c.Extract(ctx, propagation.HeaderCarrier(header))
	if parent, given := meta["traceparent"].(string); given {
		state, _ := meta["tracestate"].(string)
		ctx = w3c.Extract(ctx, propagation.MapCarrier{"traceparent": parent, "tracestate": state})
	}
	return ctx
}
