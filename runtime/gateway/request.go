package gateway

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"

	"convoy.dev/convoy/internal/mcpheader"
	"convoy.dev/convoy/runtime/protocol"
)

const roomHeader = "Convoy-Room"

// newRequest builds the station's request from a call's headers and _meta. An unusable value is an error, because
// ignoring it could put the call in another room or send a write twice.
func newRequest(caller protocol.Caller, call *mcp.CallToolParamsRaw, header http.Header) (protocol.Request, error) {
	room, roomErr := roomOf(call.Meta, header)
	words, wordsErr := metaText(call.Meta, "convoy.dev/request")
	key, keyErr := metaText(call.Meta, "convoy.dev/idempotency-key")
	return protocol.Request{
		Caller: caller, Room: room, HostSession: header.Get(mcpheader.Session), Tool: call.Name, Arguments: call.Arguments, Words: words, IdempotencyKey: key,
	}, cmp.Or(roomErr, wordsErr, keyErr)
}

// roomOf returns the room that a call or a request for the tool list names, or "".
func roomOf(meta mcp.Meta, header http.Header) (room string, err error) {
	rooms := header.Values(roomHeader)
	if slices.ContainsFunc(rooms, func(room string) bool { return room != rooms[0] }) {
		return "", invalidParams("the request has %d %s headers with different values: send only one", len(rooms), roomHeader)
	}
	room = header.Get(roomHeader)
	for _, key := range []string{"convoy.dev/room", "openai/session"} {
		if room == "" && err == nil {
			room, err = metaText(meta, key)
		}
	}
	return room, err
}

func metaText(meta mcp.Meta, key string) (string, error) {
	text, isText := meta[key].(string)
	if !isText && meta[key] != nil {
		return "", invalidParams("_meta[%q] must be a string", key)
	}
	return text, nil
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
