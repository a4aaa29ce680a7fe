package upstream

import (
	"context"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// message is a JSON-RPC request.
type message struct {
	method string
	params params
	// key is the idempotency key of a write.
	key string
	// trace is sent in _meta, as MCP specifies, and in the headers, for proxies.
	trace propagation.MapCarrier
}

type params struct {
	Meta      mcp.Meta        `json:"_meta,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Cursor    string          `json:"cursor,omitempty"`
}

// exchange sends a message once, and waits for its answer.
//
// It does not use the SDK's ClientSession, which would round the answer's numbers and would fail every call in
// flight when one of them gets a malformed answer. Instead, a message that needs an SDK connection gets its own,
// which costs no I/O.
func (s *server) exchange(ctx context.Context, in session, m message) (toolcall.Result, deliveryState) {
	current := s.settings.Load()
	if current.secretUnreadable {
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: reasonSecretUnreadable}, deliveryState{}
	}
	call, err := in.encode(m)
	if err != nil {
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: err.Error()}, deliveryState{}
	}
	tripper := &roundTripper{server: s, session: &in, key: m.key, trace: m.trace}
	if in.modern() && m.method == "tools/call" {
		tripper.mirrored = s.tools.await(ctx).byName[m.params.Name].mirror(m.params.Arguments)
	}
	raw, err := sendAndReceive(ctx, tripper, call, m.params.Name)
	if err == nil {
		return toolcall.Result{Outcome: toolcall.Answered, Raw: raw}, deliveryState{}
	}
	delivery := tripper.snapshot()
	return classifyFailure(ctx, err, delivery, current), delivery
}

// streamDrainDelay lets the SDK read the end of an event stream, so that the HTTP connection can be reused.
const streamDrainDelay = 100 * time.Millisecond

func sendAndReceive(ctx context.Context, tripper *roundTripper, call *jsonrpc.Request, tool string) (json.RawMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	stream, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, disconnect)
	defer stop()
	if result, err := tripper.post(stream, call, tool); result != nil || err != nil {
		disconnect()
		return result, err
	}
	defer func() { time.AfterFunc(streamDrainDelay, disconnect) }()
	connection, err := tripper.transport().Connect(stream)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	if err := connection.Write(stream, call); err != nil {
		return nil, err
	}
	for {
		received, err := connection.Read(stream)
		if err != nil {
			return nil, err
		}
		switch received := received.(type) {
		case *jsonrpc.Response:
			if received.ID != call.ID {
				return nil, errOtherAnswer
			}
			return received.Result, received.Error
		case *jsonrpc.Request:
			if received.IsCall() {
				// If this reply is lost, the call itself fails or times out.
				_ = connection.Write(stream, replyTo(received))
			}
		}
	}
}

// replyTo answers a request that a server makes in the middle of a call.
func replyTo(request *jsonrpc.Request) *jsonrpc.Response {
	if request.Method == "ping" {
		return &jsonrpc.Response{ID: request.ID, Result: json.RawMessage("{}")}
	}
	return &jsonrpc.Response{ID: request.ID, Error: &jsonrpc.Error{
		Code: jsonrpc.CodeMethodNotFound, Message: "a gateway cannot answer " + request.Method,
	}}
}
