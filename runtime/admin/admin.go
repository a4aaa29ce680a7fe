// Package admin serves the admin port: health, status, the log, labels, and the rooms that need attention.
package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/console"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/protocol/status"
)

type port struct {
	console.Options
	pages    *console.Console
	accounts *identity.ServiceAccounts
}

// route writes the response to a request, or returns an error.
type route func(http.ResponseWriter, *http.Request) error

// New returns the handler of the admin port. Its routes use the same station, store and admin token as the
// console, which does its own authentication. The routes under /admin/ return 503 until a plan has been applied,
// and refuse every token while the admin token is empty. accounts verifies the operator's token, and is nil
// outside a cluster.
func New(pages *console.Console, metrics http.Handler, accounts *identity.ServiceAccounts) http.Handler {
	p := &port{pages.Options, pages, accounts}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", p.ready)
	mux.Handle("GET /metrics", metrics)
	mux.Handle("/{$}", pages)
	mux.Handle(console.Root, pages)
	mux.Handle("GET "+status.Path, p.guard(p.adminOrOperator, p.status))
	for pattern, serve := range map[string]route{
		"POST /admin/console/link":    p.consoleLink,
		"GET /admin/log":              p.log,
		"GET /admin/recordings":       p.recordings,
		"POST /admin/labels":          p.importLabels,
		"GET /admin/decisions":        p.review,
		"POST /admin/decisions/label": action(p.label),
		"GET /admin/patterns":         listing(p.Station.Patterns),
		"GET /admin/suggestions":      listing(p.Station.Suggestions),
		"GET /admin/room":             p.room,
		"POST /admin/room/end":        endAction(p.Station.EndJourney),
		"POST /admin/room/reset":      endAction(p.Station.Reset),
		"GET /admin/unreadable":       p.unreadable,
		"POST /admin/erase":           action(p.erase),
		"GET /admin/backup":           p.backup,
		"POST /admin/restore":         p.restore,
		"GET /admin/unknown":          listing(p.Station.Unsettled),
		"POST /admin/unknown/settle":  action(p.Station.Settle),
	} {
		mux.Handle(pattern, p.guard(p.adminOnly, serve))
	}
	return mux
}

// respond writes value as JSON if err is nil. It returns err.
func respond(w http.ResponseWriter, value any, err error) error {
	if err == nil {
		httpjson.Write(w, value)
	}
	return err
}

// listing returns a route that serves a list and takes no parameters.
func listing[T any](list func(context.Context) ([]T, error)) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		all, err := list(r.Context())
		return respond(w, all, err)
	}
}

// action returns a route that passes the JSON body to do, and responds with 204 No Content.
func action[T any](do func(context.Context, T) error) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		var body T
		if err := httpjson.Read(w, r, &body); err != nil {
			return err
		}
		if err := do(r.Context(), body); err != nil {
			return err
		}
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
}

const (
	noPlanYet = "no plan has been applied yet"
	// readyTimeout is short enough for the response to arrive before the readiness probe times out.
	readyTimeout = 4 * time.Second
)

func (p *port) ready(w http.ResponseWriter, r *http.Request) {
	if !p.Serving() {
		http.Error(w, noPlanYet, http.StatusServiceUnavailable)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := p.Store.Ping(ctx); err != nil {
		p.Logger.Error("the store does not answer, or cannot commit", "error", err)
		http.Error(w, "the store does not answer, or cannot commit", http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}

func (p *port) status(w http.ResponseWriter, r *http.Request) error {
	report := p.Status()
	ctx, cancel := context.WithTimeout(r.Context(), time.Second) // The rest of the status must be served even if the store hangs.
	defer cancel()
	if counts, err := p.Station.WouldRefuse(ctx); err == nil {
		report.WouldRefuse = counts
	}
	httpjson.Write(w, report)
	return nil
}

func (p *port) guard(check func(ctx context.Context, token string) error, serve route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		token, err := identity.Bearer(r.Header)
		if err == nil {
			err = check(r.Context(), token)
		}
		switch {
		case err != nil:
			identity.Refuse(w, err)
		case !p.Serving():
			http.Error(w, noPlanYet, http.StatusServiceUnavailable)
		default:
			if err := serve(w, r); err != nil {
				httpjson.Fail(w, r, err, p.Logger)
			}
		}
	})
}

func (p *port) adminOnly(_ context.Context, token string) error {
	if !console.TokenMatches(token, p.Token()) {
		return identity.ErrBadToken
	}
	return nil
}

func (p *port) adminOrOperator(ctx context.Context, token string) error {
	err := p.adminOnly(ctx, token)
	if errors.Is(err, identity.ErrBadToken) && p.accounts != nil {
		return p.accounts.CheckOperator(ctx, token)
	}
	return err
}
