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
	// trace goes in _meta, as MCP has it, and in the headers, for proxies.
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
// It goes below the SDK's ClientSession, which would round the answer's numbers, and would fail
// every call in flight when one of them is answered with garbage. A message that needs one
// has an SDK connection of its own instead, which costs no I/O.
func (s *server) exchange(ctx context.Context, in session, m message) (toolcall.Result, witness) {
	current := s.settings.Load()
	if current.unreadable {
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: reasonUnreadable}, witness{}
	}
	call, err := in.encode(m)
	if err != nil {
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: "its arguments are not JSON"}, witness{}
	}
	line := &wire{server: s, session: &in, key: m.key, trace: m.trace}
	if in.modern() && m.method == "tools/call" {
		line.mirrored = s.tools.await(ctx).byName[m.params.Name].mirror(m.params.Arguments)
	}
	raw, err := converse(ctx, line, call, m.params.Name)
	if err == nil {
		return toolcall.Result{Outcome: toolcall.Answered, Raw: raw}, witness{}
	}
	seen := line.seen()
	return judgeFailure(ctx, err, seen, current), seen
}

// linger lets the SDK read the end of an event stream, so that its connection can be kept.
const linger = 100 * time.Millisecond

func converse(ctx context.Context, line *wire, call *jsonrpc.Request, tool string) (json.RawMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	stream, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, hangUp)
	defer stop()
	if result, err := line.post(stream, call, tool); result != nil || err != nil {
		hangUp()
		return result, err
	}
	defer func() { time.AfterFunc(linger, hangUp) }()
	connection, err := line.transport().Connect(stream)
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
				// If the reply is lost, the call's own answer or timeout says so.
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
