package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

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
	room, roomErr := roomOf(call.Meta, header)
	words, wordsErr := metaText(call.Meta, "convoy.dev/request")
	key, keyErr := metaText(call.Meta, "convoy.dev/idempotency-key")
	return protocol.Request{
		Caller: caller, Room: room, HostSession: header.Get(sessionHeader), Tool: call.Name, Arguments: call.Arguments, Words: words, IdempotencyKey: key,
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

// maxRequestID limits the length of the scoped ID of a request that can be cancelled.
const maxRequestID = 600

// exchange is one HTTP request to /mcp. It lets the station distinguish a write whose answer reached the host from
// a write that the host will repeat.
type exchange struct {
	// connection is cancelled when the host disconnects.
	connection context.Context
	// id becomes the ID of the protocol.Request.
	id string

	mutex   sync.Mutex
	written []func()
}

type exchangeKey struct{}

func beginExchange(r *http.Request, id json.RawMessage) (context.Context, *exchange) {
	e := &exchange{connection: r.Context(), id: requestID(r.Header, id)}
	return context.WithValue(r.Context(), exchangeKey{}, e), e
}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// requestID identifies a request by its room, session and JSON-RPC ID, all of which its cancellation also carries.
// The JSON-RPC ID alone is not unique, because every host counts from 1.
func requestID(header http.Header, id json.RawMessage) string {
	scoped := strings.Join([]string{header.Get(roomHeader), header.Get(sessionHeader), string(id)}, " ")
	if len(id) == 0 || len(scoped) > maxRequestID {
		return ""
	}
	return strings.ToValidUTF8(scoped, "")
}

func (e *exchange) afterWrite(callback func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if callback != nil {
		e.written = append(e.written, callback)
	}
}

// end flushes the response. If that succeeds, it tells the station that the answers were written.
func (e *exchange) end(w http.ResponseWriter) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(e.written) > 0 && http.NewResponseController(w).Flush() == nil {
		for _, callback := range e.written {
			callback()
		}
	}
}
