package upstream

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/upstream/stdio"
)

// maxCallers limits for how many callers a replica keeps the tool list of one upstream. The least recently used one
// is read again when it is next needed.
const maxCallers = 1024

// toolServer is one upstream at one URL. It holds what does not depend on the credential.
type toolServer struct {
	name string
	address
	// endpoint is a hash that identifies the URL in the store, because the URL may contain a credential.
	endpoint string
	settings atomic.Pointer[settings]
	config   *sessionConfig
	// processes is nil unless the server is a stdio server.
	processes *stdio.Bridge
	// lastListing is the newest listing with any credential. Equal tools are taken from it, to compile and keep them once.
	lastListing atomic.Pointer[listing]
	// connectionFailure holds the error of the last request, or nil if that got a response. It is kept only for a server
	// that is listed for each caller, where a listing may fail because of the caller.
	connectionFailure atomic.Pointer[error]

	life context.Context
	stop context.CancelFunc
	// running counts the goroutines of the servers.
	running sync.WaitGroup
	// abandoned reports whether the station has no upstream at this URL any more.
	abandoned func() bool
	// closing ends when the pool closes.
	closing context.Context

	// common is nil if each caller has their own credential, and so their own entry in byCaller.
	common      *server
	callersLock sync.Mutex
	byCaller    map[string]*server
}

// server is a tool server as one credential sees it. It has its own tool list and sessions.
type server struct {
	*toolServer
	// caller has an ID only if the server is one caller's. It then has the longest-lived token that they have presented.
	caller atomic.Pointer[protocol.Caller]
	// sharedOwner owns the single session under "session: shared".
	sharedOwner toolcall.Owner
	tools       *catalogue
	// relist is true if the next listing needs a new handshake.
	relist atomic.Bool
	// neverConnected is true if the last listing failed before any handshake had succeeded.
	neverConnected atomic.Bool
	// greeting is the result of the last handshake that was made for a listing.
	greeting atomic.Pointer[greeting]
	sessions

	retire context.CancelFunc
	// lastUse is guarded by callersLock.
	lastUse time.Time
}

func newToolServer(spec v1alpha1.Upstream, config *sessionConfig) *toolServer {
	at := addressOf(spec)
	endpoint := at.url
	if at.perCaller { // A caller must not continue a session that the gateway's own credential has opened.
		endpoint += " for each caller"
	}
	t := &toolServer{name: spec.Name, address: at, endpoint: fmt.Sprintf("%x", sha256.Sum256([]byte(endpoint))), config: config, byCaller: map[string]*server{}}
	if spec.MCP != nil && spec.MCP.Stdio != nil {
		t.processes = &stdio.Bridge{}
	}
	return t
}

// newServer returns a server that does nothing in the background.
func (t *toolServer) newServer(caller protocol.Caller) *server {
	s := &server{
		toolServer: t, tools: newCatalogue(!t.perCaller, t.settings.Load().spec.IsListedLate()),
		sessions: sessions{opening: map[toolcall.Owner]*opening{}, held: map[toolcall.Owner]*heldSession{}},
	}
	if t.perCaller {
		s.sharedOwner = toolcall.Owner{Caller: caller.ID, HostSession: "\nshared"} // No host's session id has a line break.
	}
	s.caller.Store(&caller)
	return s
}

// start returns a server that lists its tools until it is retired.
func (t *toolServer) start(caller protocol.Caller) *server {
	s, logger := t.newServer(caller), t.config.Logger.With("upstream", t.name)
	if t.perCaller {
		logger = logger.With("caller", caller.ID)
	}
	var life context.Context
	life, s.retire = context.WithCancel(t.life)
	t.running.Go(func() {
		s.tools.refresh(life, s.list, logger)
		waitFor(t.closing, time.After(t.settings.Load().timeout)) // By then the calls in flight have ended.
		s.close(t.abandoned())
	})
	return s
}

// run returns when the tool server has been stopped and has released its resources.
func (t *toolServer) run() {
	<-t.life.Done()
	t.callersLock.Lock() // No server starts after this.
	clear(t.byCaller)
	t.callersLock.Unlock()
	t.running.Wait()
	t.release()
}

func (t *toolServer) release() {
	if t.settings.Load().closeIdleConnections(); t.processes != nil {
		t.processes.Close()
	}
}

// serverFor returns the server as a caller sees it, and the context for requests on that caller's behalf.
func (t *toolServer) serverFor(ctx context.Context, caller protocol.Caller) (context.Context, *server, error) {
	if t.common != nil {
		return ctx, t.common, nil
	}
	t.callersLock.Lock()
	defer t.callersLock.Unlock()
	s := t.byCaller[caller.ID]
	if t.life.Err() != nil {
		return ctx, nil, errNoSuchUpstream
	}
	if s == nil {
		if len(t.byCaller) >= maxCallers {
			t.retireCaller(slices.MinFunc(slices.Collect(maps.Values(t.byCaller)), func(a, b *server) int { return a.lastUse.Compare(b.lastUse) }))
		}
		s = t.start(caller)
		t.byCaller[caller.ID] = s
	}
	s.lastUse = t.config.Now()
	if known := s.caller.Load(); caller.Token != "" && caller.Token != known.Token && (known.Token == "" || expiryOf(caller) >= expiryOf(*known)) {
		s.caller.Store(&caller)
	}
	return context.WithValue(ctx, callerKey{}, caller), s, nil
}

// listAgain is called when the credentials have changed, on which a tool list may depend. Rooms keep their sessions,
// because they would otherwise lose their state at each rotation.
func (t *toolServer) listAgain() {
	for _, s := range t.allStarted() {
		s.relist.Store(true)
		s.tools.refreshSoon(0)
	}
}

// retireCaller needs callersLock.
func (t *toolServer) retireCaller(s *server) {
	s.retire()
	delete(t.byCaller, s.caller.Load().ID)
}

// retireCallers drops the tool lists and the tokens of the chosen callers.
func (t *toolServer) retireCallers(chosen func(caller string, lastUse time.Time) bool) {
	t.callersLock.Lock()
	defer t.callersLock.Unlock()
	for caller, s := range t.byCaller {
		if chosen(caller, s.lastUse) {
			t.retireCaller(s)
		}
	}
}

// started returns the server that a caller uses, or nil if none has been started.
func (t *toolServer) started(caller string) *server {
	if t.common != nil {
		return t.common
	}
	t.callersLock.Lock()
	defer t.callersLock.Unlock()
	return t.byCaller[caller]
}

func (t *toolServer) allStarted() []*server {
	if t.common != nil {
		return []*server{t.common}
	}
	t.callersLock.Lock()
	defer t.callersLock.Unlock()
	return slices.Collect(maps.Values(t.byCaller))
}

// waitFor blocks until it receives from the channel, or until ctx ends.
func waitFor[T any](ctx context.Context, event <-chan T) {
	select {
	case <-event:
	case <-ctx.Done():
	}
}
