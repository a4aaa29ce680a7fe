package upstream

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const keyMeta = "convoy.dev/idempotency-key"

var clientInfo = &mcp.Implementation{Name: "convoy", Version: "v1alpha1"}

// server is one tool server at one URL.
type server struct {
	name string
	address
	// endpoint is a hash that identifies the URL in the store, because the URL may contain a credential.
	endpoint string
	settings atomic.Pointer[settings]
	// reads reuses connections. writes opens a new connection for each call. If the server closed a reused
	// connection just as a write was sent, there would be no way to know whether the write arrived.
	reads, writes *http.Transport
	tools         *catalogue
	// relist is true if the next listing needs a new handshake.
	relist atomic.Bool
	stop   context.CancelFunc

	config *sessionConfig
	sessions
}

// settings holds the configuration that may change while a server keeps its URL.
type settings struct {
	timeout time.Duration
	header  http.Header
	// secretUnreadable is true if a header's Secret could not be read.
	secretUnreadable bool
	secrets          secrets
	// shared is true if all owners use one session.
	shared bool
}

func newSettings(at address, timeout time.Duration, header http.Header) *settings {
	return &settings{timeout: timeout, header: header, secrets: secretsOf(at, header)}
}

func newServer(name string, at address, first *settings, config *sessionConfig) *server {
	s := &server{
		name: name, address: at, endpoint: fmt.Sprintf("%x", sha256.Sum256([]byte(at.url))),
		reads: newTransport(true), writes: newTransport(false), tools: newCatalogue(),
		config: config, sessions: sessions{opening: map[toolcall.Owner]*opening{}, held: map[toolcall.Owner]*heldSession{}},
	}
	s.settings.Store(first)
	return s
}

func (p *Pool) start(name string, at address, first *settings) *server {
	s := newServer(name, at, first, p.config)
	list := s.list
	if s.isREST() {
		list = (&openAPILister{server: s}).list
	}
	running, stop := context.WithCancel(p.life)
	s.stop = stop
	p.workers.Go(func() {
		s.tools.refresh(running, list, p.config.Logger.With("upstream", name))
		waitFor(p.life, time.After(s.settings.Load().timeout)) // By then the calls in flight have ended.
		successor := (*p.servers.Load())[name]
		s.close(successor == nil || successor.endpoint != s.endpoint)
	})
	return s
}

func (s *server) configure(wanted *settings) {
	before := s.settings.Swap(wanted)
	if !maps.EqualFunc(before.header, wanted.header, slices.Equal) {
		// The tool list may depend on the credentials. Rooms keep their sessions, because they would otherwise
		// lose their state at each token rotation.
		s.relist.Store(true)
		s.tools.refreshSoon(0)
	}
}

func (s *server) call(ctx context.Context, request toolcall.Request) toolcall.Result {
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
	owner := request.Owner
	switch {
	case s.settings.Load().shared:
		owner = sharedOwner
	case owner.Room == "" && owner.HostSession == "" && owner.Call == "": // A call with no owner gets a session of its own.
		owner.Call = rand.Text()
		defer func() {
			held := s.heldBy(owner)
			s.releaseOne(owner, held)
			s.closeSession(context.WithoutCancel(ctx), held)
		}()
	}
	answer := s.request(ctx, owner, call)
	if answer.SessionLost {
		s.tools.refreshSoon(missingToolInterval) // The server may have restarted with other tools.
	}
	if answer.Outcome != toolcall.Answered {
		return answer
	}
	result := classifyToolResult(answer.Raw, s.settings.Load().secrets)
	result.SessionLost = answer.SessionLost
	return result
}

// request sends a message in the owner's session. If the session is lost, a read is retried in a new one. A write
// is not retried, because it may depend on the lost session's state.
func (s *server) request(ctx context.Context, owner toolcall.Owner, m message) toolcall.Result {
	result, stale := s.attempt(ctx, owner, m)
	if stale && m.key == "" {
		lost := result.SessionLost
		result, _ = s.attempt(ctx, owner, m)
		result.SessionLost = result.SessionLost || lost
	}
	return result
}

// attempt sends a message once. stale is true if it failed because a new handshake is needed.
func (s *server) attempt(ctx context.Context, owner toolcall.Owner, m message) (result toolcall.Result, stale bool) {
	in, err := s.sessionOf(ctx, owner)
	if err != nil {
		moved := errors.Is(err, errURLChanged)
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: err.Error(), SessionLost: moved}, moved
	}
	if in.id != "" {
		defer s.beginCall(ctx, owner, in)()
	}
	result, delivery := s.exchange(ctx, in, m)
	if result.Outcome == toolcall.Answered {
		return result, false
	}
	if in.id == "" {
		stale = requiresSession(result.Fault)
	} else {
		result = s.checkSession(ctx, in, result, delivery)
		stale = result.SessionLost
	}
	if stale {
		_ = s.forget(ctx, owner, in) // If this fails, the next call detects the lost session again.
	}
	return result, stale
}

// waitFor blocks until it receives from the channel, or until ctx ends.
func waitFor[T any](ctx context.Context, event <-chan T) {
	select {
	case <-event:
	case <-ctx.Done():
	}
}
