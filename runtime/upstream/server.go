package upstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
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

var self = &mcp.Implementation{Name: "convoy", Version: "v1alpha1"}

// server is one tool server at one URL.
type server struct {
	name string
	address
	// endpoint stands for the URL in the store, as the URL may hold a credential.
	endpoint string
	settings atomic.Pointer[settings]
	// reads keeps its connections. writes opens one for each call: on a kept one, a write that met
	// the server's closing of it could not be told from a write that arrived.
	reads, writes *http.Transport
	tools         *catalogue
	// relist is true if the next listing needs a new handshake.
	relist atomic.Bool
	retire context.CancelFunc

	keeper *keeper
	sessions
}

// settings are what may change while a server keeps its URL.
type settings struct {
	timeout time.Duration
	header  http.Header
	// unreadable is true if a header's Secret could not be read.
	unreadable bool
	secrets    secrets
	// shared is true if all owners use one session.
	shared bool
}

func newSettings(at address, timeout time.Duration, header http.Header) *settings {
	return &settings{timeout: timeout, header: header, secrets: secretsOf(at, header)}
}

func newServer(name string, at address, first *settings, keeper *keeper) *server {
	s := &server{
		name: name, address: at, endpoint: digest(at.url), reads: newTransport(true), writes: newTransport(false), tools: newCatalogue(),
		keeper: keeper, sessions: sessions{opening: map[toolcall.Owner]*opening{}, held: map[toolcall.Owner]*heldSession{}},
	}
	s.settings.Store(first)
	return s
}

func (p *Pool) start(name string, at address, first *settings) *server {
	s := newServer(name, at, first, p.keeper)
	list := s.list
	if s.isREST() {
		list = (&describer{server: s}).list
	}
	retired, retire := context.WithCancel(p.life)
	s.retire = retire
	p.workers.Go(func() {
		s.tools.refresh(retired, list, p.keeper.Logger.With("upstream", name))
		sleep(p.life, s.settings.Load().timeout) // By then the calls in flight have ended.
		successor := (*p.servers.Load())[name]
		s.close(successor == nil || successor.endpoint != s.endpoint)
	})
	return s
}

func (s *server) configure(wanted *settings) {
	before := s.settings.Swap(wanted)
	if !maps.EqualFunc(before.header, wanted.header, slices.Equal) {
		// A server may tie the tools that it shows to the credentials. Rooms keep their sessions, or
		// each rotation of a token would lose their state.
		s.relist.Store(true)
		s.tools.hurry(0)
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
		owner = everyone
	case owner.Room == "" && owner.HostSession == "" && owner.Call == "": // It must not get another's session.
		owner.Call = rand.Text()
		defer func() {
			held := s.heldBy(owner)
			s.releaseOne(owner, held)
			s.closeSession(context.WithoutCancel(ctx), held)
		}()
	}
	answer := s.request(ctx, owner, call)
	if answer.SessionLost {
		s.tools.hurry(missingToolGap) // The server may have restarted with other tools.
	}
	if answer.Outcome != toolcall.Answered {
		return answer
	}
	result := judgeToolResult(answer.Raw, s.settings.Load().secrets)
	result.SessionLost = answer.SessionLost
	return result
}

// request sends a message in the owner's session. If that is lost, a read goes on in a new one. A
// write does not, as it may depend on what the session held.
func (s *server) request(ctx context.Context, owner toolcall.Owner, m message) toolcall.Result {
	result, stale := s.attempt(ctx, owner, m)
	if stale && m.key == "" {
		lost := result.SessionLost
		result, _ = s.attempt(ctx, owner, m)
		result.SessionLost = result.SessionLost || lost
	}
	return result
}

// attempt sends a message once, and reports whether it failed for want of a new handshake.
func (s *server) attempt(ctx context.Context, owner toolcall.Owner, m message) (result toolcall.Result, stale bool) {
	in, err := s.sessionOf(ctx, owner)
	if err != nil {
		moved := errors.Is(err, errMoved)
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: err.Error(), SessionLost: moved}, moved
	}
	if in.id != "" {
		defer s.enter(ctx, owner, in)()
	}
	result, seen := s.exchange(ctx, in, m)
	if result.Outcome == toolcall.Answered {
		return result, false
	}
	if in.id == "" {
		stale = wantsSession(result.Fault)
	} else {
		result = s.checkSession(ctx, in, result, seen)
		stale = result.SessionLost
	}
	if stale {
		_ = s.forget(ctx, owner, in) // If the store still has it, the next call finds it lost again.
	}
	return result, stale
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
