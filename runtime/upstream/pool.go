// Package upstream calls a station's tool servers, over MCP or REST. It keeps their tool lists and sessions,
// and determines whether a call that failed may have taken effect.
package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

var errNoSuchUpstream = errors.New("the station no longer has this tool server")

// Pool holds a station's tool servers. They share nothing, so a slow one delays only its own tools.
type Pool struct {
	config *sessionConfig
	// timeoutChanged notifies sweep of a new idle timeout.
	timeoutChanged chan struct{}
	life           context.Context
	end            context.CancelFunc
	workers        sync.WaitGroup

	applying sync.Mutex
	servers  atomic.Pointer[map[string]*toolServer]
}

// NewPool returns a pool with no tool server yet. Close releases it.
func NewPool(options Options) *Pool {
	p := &Pool{config: newSessionConfig(options), timeoutChanged: make(chan struct{}, 1)}
	p.life, p.end = context.WithCancel(context.Background())
	p.servers.Store(&map[string]*toolServer{})
	p.workers.Go(p.sweep)
	return p
}

// Apply sets the tool servers, and reads their Secrets and ConfigMaps. Calls in flight finish with their old settings.
// Apply is cheap when nothing has changed. The error lists the values that cannot be used. Calls to their servers
// are Unreached until a later Apply can use them, and the other servers work normally.
func (p *Pool) Apply(upstreams []v1alpha1.Upstream, values Values) error {
	p.applying.Lock()
	defer p.applying.Unlock()
	if p.life.Err() != nil {
		return nil
	}
	var errs []error
	before, after := *p.servers.Load(), make(map[string]*toolServer, len(upstreams))
	for _, spec := range upstreams {
		t := before[spec.Name]
		if t == nil || t.address != addressOf(spec) {
			t = newToolServer(spec, p.config)
		}
		changed, err := t.configure(spec, values)
		if after[spec.Name], errs = t, append(errs, err); t != before[spec.Name] {
			p.start(t)
		} else if changed {
			t.listAgain()
		}
	}
	p.servers.Store(&after)
	for name, t := range before {
		if after[name] != t {
			t.stop()
		}
	}
	return errors.Join(errs...)
}

func (p *Pool) start(t *toolServer) {
	t.life, t.stop = context.WithCancel(p.life)
	t.closing, t.abandoned = p.life, func() bool {
		successor := (*p.servers.Load())[t.name]
		return successor == nil || successor.endpoint != t.endpoint
	}
	if !t.perCaller {
		t.common = t.start(protocol.Caller{})
	}
	p.workers.Go(t.run)
}

func (p *Pool) serverFor(ctx context.Context, caller protocol.Caller, upstream string) (context.Context, *server, error) {
	t := (*p.servers.Load())[upstream]
	if t == nil {
		return ctx, nil, errNoSuchUpstream
	}
	return t.serverFor(ctx, caller)
}

// Authorize gets the credential for a caller's next call to an upstream. The error is safe to show to that caller.
func (p *Pool) Authorize(ctx context.Context, caller protocol.Caller, upstream string) error {
	ctx, server, err := p.serverFor(ctx, caller, upstream)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, server.settings.Load().timeout)
		defer cancel()
		_, err = server.authorized(ctx)
	}
	return err
}

// Call makes one call, within its server's timeout.
func (p *Pool) Call(ctx context.Context, request toolcall.Request) toolcall.Result {
	for _, t := range *p.servers.Load() {
		if server := t.started(request.Caller.ID); server != nil {
			server.recordActivity(request.Owner)
		}
	}
	ctx, server, err := p.serverFor(ctx, request.Caller, request.Upstream)
	if err != nil {
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: err.Error()}
	}
	return server.call(ctx, request)
}

// findTool looks a tool up in the caller's last known list. It waits briefly for a server that has never listed its tools.
func (p *Pool) findTool(ctx context.Context, caller protocol.Caller, upstream, name string) (*tool, error) {
	ctx, server, err := p.serverFor(ctx, caller, upstream)
	if err != nil {
		return nil, err
	}
	list := server.tools.await(ctx)
	if list.byName == nil {
		return nil, fmt.Errorf("its tool server has not listed its tools: %s", list.failure)
	}
	found := list.byName[name]
	if found == nil {
		server.tools.refreshSoon(missingToolInterval)
		return nil, toolcall.ErrNoSuchTool
	}
	return found, nil
}

// Schema returns a tool's last known input schema.
func (p *Pool) Schema(ctx context.Context, caller protocol.Caller, upstream, tool string) (*inputschema.Schema, error) {
	found, err := p.findTool(ctx, caller, upstream, tool)
	if err != nil {
		return nil, err
	}
	if found.info.AppOnly {
		return nil, toolcall.ErrAppOnly
	}
	return found.schema()
}

// Details returns what a server says about a tool, apart from its description and its input.
func (p *Pool) Details(ctx context.Context, caller protocol.Caller, upstream, tool string) (toolcall.Details, error) {
	found, err := p.findTool(ctx, caller, upstream, tool)
	if err != nil {
		return toolcall.Details{}, err
	}
	return found.details(), nil
}

// Instructions returns what an MCP server tells its hosts about using it, or "".
func (p *Pool) Instructions(ctx context.Context, caller protocol.Caller, upstream string) string {
	ctx, server, err := p.serverFor(ctx, caller, upstream)
	if err != nil {
		return ""
	}
	server.tools.await(ctx)
	return cmp.Or(server.greeting.Load(), &greeting{}).instructions
}

// List returns all the entries of an MCP server's list of resources, resource templates or prompts. member names the
// field of a result that holds them. A server that does not have that list has no entries.
func (p *Pool) List(ctx context.Context, request toolcall.ContentRequest, member string) (entries []json.RawMessage, err error) {
	err = p.inSession(ctx, request, func(ctx context.Context, server *server, owner toolcall.Owner) (err error) {
		if entries, err = server.listAll(ctx, owner, request.Method, member); errors.Is(err, errNoSuchList) {
			return nil
		}
		return err
	})
	return entries, err
}

// Get reads a resource or a prompt of an MCP server, or asks it to complete an argument of one.
func (p *Pool) Get(ctx context.Context, request toolcall.ContentRequest) (result toolcall.Result) {
	if err := p.inSession(ctx, request, func(ctx context.Context, server *server, owner toolcall.Owner) error {
		result = server.request(ctx, owner, message{method: request.Method, params: params{
			Name: request.Name, URI: request.URI, Arguments: request.Arguments, Completion: request.Completion,
		}})
		return nil
	}); err != nil {
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: err.Error()}
	}
	return result
}

func (p *Pool) inSession(ctx context.Context, request toolcall.ContentRequest, act func(context.Context, *server, toolcall.Owner) error) error {
	ctx, server, err := p.serverFor(ctx, request.Caller, request.Upstream)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, server.settings.Load().timeout)
	defer cancel()
	owner, endSession := server.sessionOwner(ctx, request.Owner)
	defer endSession()
	return act(ctx, server, owner)
}

// Close ends the sessions that only this process knows. Call it once no call is in flight.
func (p *Pool) Close() {
	p.applying.Lock()
	p.end()
	p.applying.Unlock()
	p.workers.Wait()
}
