package upstream

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"sync/atomic"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
)

// ErrNoTools is returned by Discover when the server responds but lists no tools.
var ErrNoTools = errors.New("the tool server lists no tool")

// Probe makes single requests to a tool server, in the same way as a gateway.
type Probe struct {
	Spec   v1alpha1.Upstream
	Values Values
	// Caller is the caller whose credential is used, if the upstream has one for each.
	Caller protocol.Caller
	// Logger receives what a stdio server writes to its standard error.
	Logger *slog.Logger

	redirect atomic.Pointer[url.URL]
}

// Redirect returns the last URL that the server has redirected to, whether or not that was followed, or nil.
func (p *Probe) Redirect() *url.URL { return p.redirect.Load() }

func (p *Probe) use(ctx context.Context, act func(context.Context, *server) error) error {
	p.redirect.Store(nil)
	t := newToolServer(p.Spec, newSessionConfig(Options{Logger: p.Logger, RunsProcesses: true, Redirected: func(to url.URL) { p.redirect.Store(&to) }}))
	if _, err := t.configure(p.Spec, p.Values); err != nil {
		return err
	}
	s := t.newServer(p.Caller)
	defer t.release()
	defer s.close(true)
	ctx, cancel := context.WithTimeout(ctx, p.Spec.Timeout.Duration)
	defer cancel()
	return act(ctx, s)
}

// Discovery is what an MCP server offers.
type Discovery struct {
	// Tools is sorted by name.
	Tools                    []Tool
	HasResources, HasPrompts bool
}

// Discover lists an MCP server's tools.
func (p *Probe) Discover(ctx context.Context) (found Discovery, err error) {
	err = p.use(ctx, func(ctx context.Context, s *server) error {
		if _, err := s.sessionOf(ctx, listOwner); err != nil { // The listing would keep only the text of this error.
			return err
		}
		byName, err := s.list(ctx)
		if err != nil {
			return err
		}
		if len(byName) == 0 {
			return ErrNoTools
		}
		current, err := s.authorized(ctx)
		if err != nil {
			return err
		}
		found.HasResources, found.HasPrompts = s.greeting.Load().hasResources, s.greeting.Load().hasPrompts
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			info := byName[name].info
			info.Description = current.secrets.redact(info.Description)
			if _, err := byName[name].schema(); err != nil {
				info.SchemaError = current.secrets.sanitize(err.Error())
			}
			found.Tools = append(found.Tools, info)
		}
		return nil
	})
	return found, err
}

// FetchDocument gets a REST server's OpenAPI document.
func (p *Probe) FetchDocument(ctx context.Context) ([]byte, error) {
	var got answer
	err := p.use(ctx, func(ctx context.Context, s *server) (err error) {
		got, _, err = s.fetchDocument(ctx, "")
		return err
	})
	return got.body, err
}
