// Package upstream calls a station's tool servers, over MCP or REST. It keeps their tool lists and sessions,
// and determines whether a call that failed may have taken effect.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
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
	config *sessionConfig
	// timeoutChanged notifies sweep of a new idle timeout.
	timeoutChanged chan struct{}
	life           context.Context
	end            context.CancelFunc
	workers        sync.WaitGroup

	applying sync.Mutex
	servers  atomic.Pointer[map[string]*server]
}

// NewPool returns a pool with no tool server yet. Close releases it.
func NewPool(options Options) *Pool {
	p := &Pool{config: newSessionConfig(options), timeoutChanged: make(chan struct{}, 1)}
	p.life, p.end = context.WithCancel(context.Background())
	p.servers.Store(&map[string]*server{})
	p.workers.Go(p.sweep)
	return p
}

// Apply sets the tool servers and reads their headers. Calls in flight finish with their old settings. Apply is
// cheap when nothing has changed. The error lists the headers that cannot be read. Calls to their servers are
// Unreached until a later Apply can read them, and the other servers work normally.
func (p *Pool) Apply(upstreams []v1alpha1.Upstream, secrets func(v1alpha1.SecretKeyRef) (string, error)) error {
	p.applying.Lock()
	defer p.applying.Unlock()
	if p.life.Err() != nil {
		return nil
	}
	var errs []error
	before, after := *p.servers.Load(), make(map[string]*server, len(upstreams))
	for _, upstream := range upstreams {
		header, err := readHeaders(upstream, secrets)
		errs = append(errs, err)
		wanted := newSettings(addressOf(upstream), upstream.Timeout.Duration, header)
		wanted.secretUnreadable, wanted.shared = err != nil, upstream.MCP != nil && upstream.MCP.Session == v1alpha1.SessionShared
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
			server.stop()
		}
	}
	return errors.Join(errs...)
}

// CheckHeaders returns an error that lists the upstreams' headers that cannot be read.
func CheckHeaders(upstreams []v1alpha1.Upstream, secrets func(v1alpha1.SecretKeyRef) (string, error)) error {
	var errs []error
	for _, upstream := range upstreams {
		_, err := readHeaders(upstream, secrets)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func readHeaders(upstream v1alpha1.Upstream, secrets func(v1alpha1.SecretKeyRef) (string, error)) (http.Header, error) {
	var errs []error
	header := http.Header{}
	for _, wanted := range upstream.Headers {
		ref := wanted.SecretKeyRef
		value, err := secrets(ref)
		value = strings.TrimSpace(value)
		if err == nil && (value == "" || !httpguts.ValidHeaderFieldValue(value)) {
			err = fmt.Errorf("key %q of Secret %q must hold one line of text", ref.Key, ref.Name)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("header %s of upstream %q: %w", wanted.Name, upstream.Name, err))
		}
		header.Add(wanted.Name, value)
	}
	return header, errors.Join(errs...)
}

// Call makes one call, within its server's timeout.
func (p *Pool) Call(ctx context.Context, request toolcall.Request) toolcall.Result {
	servers := *p.servers.Load()
	for _, server := range servers {
		server.recordActivity(request.Owner)
	}
	server := servers[request.Upstream]
	if server == nil {
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: errNoSuchUpstream.Error()}
	}
	return server.call(ctx, request)
}

// Schema returns a tool's last known input schema. It waits briefly for a server that has never listed its tools.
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
		server.tools.refreshSoon(missingToolInterval)
		return nil, toolcall.ErrNoSuchTool
	}
	if found.info.AppOnly {
		return nil, toolcall.ErrAppOnly
	}
	return found.schema()
}

// Status returns the last known state of the plan's tool servers, and the tools that they lack. It does not
// contact them.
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
		switch found := list.byName[call.Tool]; {
		case found == nil:
			report(status.ToolNotListed, fmt.Sprintf("upstream %q does not list the tool %q", call.Upstream, call.Tool))
		case found.info.AppOnly && i >= len(skill.Lookups): // A lookup is the gateway's own call.
			report(status.ToolAppOnly, fmt.Sprintf("upstream %q offers the tool %q only to its own app, so the skill is hidden from models: remove the skill",
				call.Upstream, call.Tool))
		case skill.Input == nil && call == skill.Passthrough():
			if schema, err := found.schema(); err != nil {
				report(status.SchemaUnusable, fmt.Sprintf("tool %q of upstream %q: %s; set the skill's own input schema",
					call.Tool, call.Upstream, truncate(err.Error())))
			} else if i := slices.IndexFunc(skill.ExtraNames, schema.Declares); i >= 0 {
				report(status.InputNeeded, fmt.Sprintf("extraInput has %q, which is never sent although the tool takes it: declare it in the skill's input instead", skill.ExtraNames[i]))
			}
		case skill.Borrows != nil && call == skill.Borrows.From:
			if why := whyInputIsNeeded(skill.Borrows, found); why != "" {
				report(status.InputNeeded, "the skill needs an input, because "+why+", so an agent is not told what to pass")
			}
		}
	}
	return missing
}

func whyInputIsNeeded(borrowed *plan.BorrowedInput, from *tool) string {
	schema, err := from.schema()
	if err != nil {
		return "the tool's schema is unusable"
	}
	switch name, isMissing := borrowed.Missing(schema); {
	case !isMissing:
		return ""
	case name == "":
		return "it reads its arguments as a whole"
	default:
		return fmt.Sprintf("it reads the argument %q, which the tool does not have", name)
	}
}

// Close ends the sessions that only this process knows. Call it once no call is in flight.
func (p *Pool) Close() {
	p.applying.Lock()
	p.end()
	p.applying.Unlock()
	p.workers.Wait()
}
