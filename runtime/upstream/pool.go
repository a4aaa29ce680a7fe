package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/status"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

var errNoSuchUpstream = errors.New("the station no longer has this tool server")

// Pool holds a station's tool servers. They share nothing, so a slow one delays only its own tools.
type Pool struct {
	keeper *keeper
	// retimed tells the sweep of a new idle timeout.
	retimed chan struct{}
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	applying sync.Mutex
	servers  atomic.Pointer[map[string]*server]
}

// NewPool returns a pool with no tool server yet. Close releases it.
func NewPool(options Options) *Pool {
	p := &Pool{keeper: newKeeper(options), retimed: make(chan struct{}, 1)}
	p.life, p.end = context.WithCancel(context.Background())
	p.servers.Store(&map[string]*server{})
	p.workers.Go(p.sweep)
	return p
}

// Apply sets the tool servers and reads their headers. Calls in flight end as they began. It is
// cheap when nothing changed. An error names the headers that cannot be read: their servers are
// Unreached until a later Apply can read them, and the others are in service.
func (p *Pool) Apply(upstreams []v1alpha1.Upstream, secrets func(v1alpha1.SecretKeyRef) (string, error)) error {
	p.applying.Lock()
	defer p.applying.Unlock()
	if p.life.Err() != nil {
		return nil
	}
	var faults []error
	before, after := *p.servers.Load(), make(map[string]*server, len(upstreams))
	for _, upstream := range upstreams {
		header, err := readHeaders(upstream, secrets)
		faults = append(faults, err)
		wanted := newSettings(addressOf(upstream), upstream.Timeout.Duration, header)
		wanted.unreadable, wanted.shared = err != nil, upstream.MCP != nil && upstream.MCP.Session == v1alpha1.SessionShared
		if kept := before[upstream.Name]; kept != nil && kept.address == addressOf(upstream) {
			kept.configure(wanted)
			after[upstream.Name] = kept
		} else {
			after[upstream.Name] = p.start(upstream.Name, addressOf(upstream), wanted)
		}
	}
	p.servers.Store(&after)
	for name, server := range before {
		if after[name] != server {
			server.retire()
		}
	}
	return errors.Join(faults...)
}

// CheckHeaders says which of the upstreams' headers cannot be read.
func CheckHeaders(upstreams []v1alpha1.Upstream, secrets func(v1alpha1.SecretKeyRef) (string, error)) error {
	var faults []error
	for _, upstream := range upstreams {
		_, err := readHeaders(upstream, secrets)
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

func readHeaders(upstream v1alpha1.Upstream, secrets func(v1alpha1.SecretKeyRef) (string, error)) (http.Header, error) {
	var faults []error
	header := http.Header{}
	for _, wanted := range upstream.Headers {
		ref := wanted.SecretKeyRef
		value, err := secrets(ref)
		value = strings.TrimSpace(value)
		if err == nil && (value == "" || !httpguts.ValidHeaderFieldValue(value)) {
			err = fmt.Errorf("key %q of Secret %q must hold one line of text", ref.Key, ref.Name)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("header %s of upstream %q: %w", wanted.Name, upstream.Name, err))
		}
		header.Add(wanted.Name, value)
	}
	return header, errors.Join(faults...)
}

// Call makes one call, within its server's timeout.
func (p *Pool) Call(ctx context.Context, request toolcall.Request) toolcall.Result {
	servers := *p.servers.Load()
	for _, server := range servers {
		server.noteActivity(request.Owner)
	}
	server := servers[request.Upstream]
	if server == nil {
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: errNoSuchUpstream.Error()}
	}
	return server.call(ctx, request)
}

// Schema gives a tool's last known input schema. It waits briefly for a server that has never
// listed its tools.
func (p *Pool) Schema(ctx context.Context, upstream, tool string) (*inputschema.Schema, error) {
	server := (*p.servers.Load())[upstream]
	if server == nil {
		return nil, errNoSuchUpstream
	}
	list := server.tools.await(ctx)
	if list.byName == nil {
		return nil, fmt.Errorf("its tool server has not listed its tools: %s", list.failure)
	}
	found := list.byName[tool]
	if found == nil {
		server.tools.hurry(missingToolGap)
		return nil, toolcall.ErrNoSuchTool
	}
	if found.about.AppOnly {
		return nil, toolcall.ErrAppOnly
	}
	return found.schema()
}

// Status says, without asking them, what is known of the plan's tool servers and what they lack.
func (p *Pool) Status(served *plan.Plan) ([]status.Upstream, []status.MissingTool) {
	servers, lists := *p.servers.Load(), map[string]*toolList{}
	upstreams, missing := []status.Upstream{}, []status.MissingTool{}
	for _, upstream := range served.Spec.Upstreams {
		if server := servers[upstream.Name]; server != nil {
			list := server.tools.known.Load()
			lists[upstream.Name] = list
			upstreams = append(upstreams, status.Upstream{
				Name: upstream.Name, Reachable: list.failure == "", Listed: list.byName != nil,
				Tools: len(list.byName), Message: list.failure,
			})
		}
	}
	for _, skill := range served.Skills {
		missing = append(missing, missingTools(skill, lists)...)
	}
	return upstreams, missing
}

func missingTools(skill *plan.Skill, lists map[string]*toolList) []status.MissingTool {
	var missing []status.MissingTool
	reported := map[[2]string]bool{}
	for i, call := range skill.Calls() {
		list, key := lists[call.Upstream], [2]string{call.Upstream, call.Tool}
		if list == nil || list.byName == nil || reported[key] {
			continue
		}
		report := func(reason, message string) {
			reported[key] = true
			missing = append(missing, status.MissingTool{
				Skill: skill.Name, Upstream: call.Upstream, Tool: call.Tool, Reason: reason, Message: message,
			})
		}
		if found := list.byName[call.Tool]; found == nil {
			report(status.ToolNotListed, fmt.Sprintf("upstream %q does not list the tool %q", call.Upstream, call.Tool))
		} else if found.about.AppOnly && i >= len(skill.Lookups) { // A lookup is the gateway's own call.
			report(status.ToolAppOnly, fmt.Sprintf("upstream %q offers the tool %q only to its own app, so the skill is not given to models: remove it",
				call.Upstream, call.Tool))
		} else if skill.Input == nil && call == skill.Passthrough() {
			if _, err := found.schema(); err != nil {
				report(status.SchemaUnusable, fmt.Sprintf("tool %q of upstream %q: %s; give the skill an input of its own",
					call.Tool, call.Upstream, shorten(err.Error())))
			}
		}
	}
	return missing
}

// Close ends the sessions that only this process knows. Call it once no call is in flight.
func (p *Pool) Close() {
	p.applying.Lock()
	p.end()
	p.applying.Unlock()
	p.workers.Wait()
}
