package upstream

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const keyMeta = "convoy.dev/idempotency-key"

var self = &mcp.Implementation{Name: "convoy", Version: "v1alpha1"}

// server is one tool server at one URL.
type server struct {
	address
	settings atomic.Pointer[settings]
	// reads keeps its connections. writes opens one for each call: on a kept one, a write that met
	// the server's closing of it could not be told from a write that arrived.
	reads, writes *http.Transport
	tools         *catalogue
	retire        context.CancelFunc

	// life ends with the pool, or once the server is retired and its calls have ended.
	life context.Context
	// session is nil until a handshake succeeds, and again once that session is lost.
	session atomic.Pointer[session]
	// handshakes carries the requests for a session to keepSessions.
	handshakes chan chan<- *handshake
}

// settings are what may change while a server keeps its URL.
type settings struct {
	timeout time.Duration
	header  http.Header
	// unreadable is true if a header's Secret could not be read.
	unreadable bool
	secrets    secrets
}

func newSettings(at address, timeout time.Duration, header http.Header) *settings {
	return &settings{timeout: timeout, header: header, secrets: secretsOf(at, header)}
}

func newServer(at address, first *settings) *server {
	s := &server{
		address: at, reads: newTransport(true), writes: newTransport(false),
		tools: newCatalogue(), handshakes: make(chan chan<- *handshake),
	}
	s.settings.Store(first)
	return s
}

func (p *Pool) start(name string, at address, first *settings) *server {
	s := newServer(at, first)
	list := s.list
	if s.isREST() {
		list = (&describer{server: s}).list
	}
	retired, retire := context.WithCancel(p.life)
	life, end := context.WithCancel(p.life)
	s.life, s.retire = life, retire
	p.workers.Go(func() {
		s.tools.refresh(retired, list, p.logger.With("upstream", name))
		sleep(life, s.settings.Load().timeout) // By then the calls in flight have ended.
		end()
	})
	p.workers.Go(s.keepSessions)
	return s
}

func (s *server) configure(wanted *settings) {
	before := s.settings.Swap(wanted)
	if !maps.EqualFunc(before.header, wanted.header, slices.Equal) {
		// A server may tie a session, and the tools that it shows, to the credentials.
		s.drop(s.session.Load())
		s.tools.hurry(0)
	}
}

func (s *server) call(ctx context.Context, request Request) Result {
	ctx, cancel := context.WithTimeout(ctx, s.settings.Load().timeout)
	defer cancel()
	if len(request.Args) == 0 {
		request.Args = json.RawMessage("{}")
	}
	if s.isREST() {
		return s.callREST(ctx, request)
	}
	call := message{method: "tools/call", key: request.Key, params: params{Name: request.Tool, Arguments: request.Args}}
	if trace.SpanContextFromContext(ctx).IsValid() {
		call.trace = propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(ctx, call.trace)
	}
	if request.Key != "" {
		s.verifySession(ctx)
	}
	result := s.request(ctx, call)
	if result.Outcome != Answered {
		return result
	}
	return judgeToolResult(result.Raw, s.settings.Load().secrets)
}

// verifySession finds out before a write whether the server still knows the session. A write that
// found it out could not be sent again.
func (s *server) verifySession(ctx context.Context) {
	if current := s.session.Load(); current != nil && current.id != "" {
		if result, _ := s.exchange(ctx, current, message{method: "ping"}); result.Outcome == Unknown {
			s.drop(current)
		}
	}
}

// request sends a message, and sends it again in a new session if that is safe and may help.
func (s *server) request(ctx context.Context, m message) Result {
	for mayRepeat := m.key == ""; ; mayRepeat = false {
		current, failure := s.awaitSession(ctx)
		if current == nil {
			return Result{Outcome: Unreached, Reason: failure}
		}
		result, sessionLost := s.exchange(ctx, current, m)
		if !sessionLost || !mayRepeat {
			return result
		}
	}
}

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
func (s *server) exchange(ctx context.Context, in *session, m message) (result Result, sessionLost bool) {
	current := s.settings.Load()
	if current.unreadable {
		return Result{Outcome: Unreached, Reason: reasonUnreadable}, false
	}
	call, err := in.encode(m)
	if err != nil {
		return Result{Outcome: Unreached, Reason: "its arguments are not JSON"}, false
	}
	line := &wire{server: s, session: in, key: m.key, trace: m.trace}
	if in.modern() && m.method == "tools/call" {
		line.mirrored = s.tools.await(ctx).byName[m.params.Name].mirror(m.params.Arguments)
	}
	raw, err := converse(ctx, line, call, m.params.Name)
	if err == nil {
		return Result{Outcome: Answered, Raw: raw}, false
	}
	seen := line.seen()
	if sessionLost = seen.losesSession(err); sessionLost {
		s.drop(in)
	}
	return judgeFailure(ctx, err, seen, current), sessionLost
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

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
