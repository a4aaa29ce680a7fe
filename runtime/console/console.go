// Package console serves the admin's web pages. They show what agents do at a station, what needs a person's
// attention, and how close the model is to promotion. The console never writes to the cluster.
package console

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/guidance/learning"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/status"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
)

// Root is the path prefix of every page except the overview, which is at /.
const Root = "/console/"

const contentSecurityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

//go:embed pages static
var files embed.FS

// Options are the parts of a gateway that the console shows.
type Options struct {
	Station *station.Station
	Store   *store.Store
	Learner *learning.Learner
	// Serving reports whether a plan has been applied.
	Serving func() bool
	Status  func() status.Report
	// Token returns the admin token. If it is empty, nobody can sign in.
	Token  func() string
	Logger *slog.Logger
	Now    func() time.Time
}

// Console serves the pages.
type Console struct {
	Options
	http.Handler
	codes    signInCodes
	evidence evidenceCache
}

// view is a page to render. Name selects the template, and Section is the menu entry to highlight.
type view struct {
	Name, Section, Title string
	Data                 any
	// Station, Mode and Notice are empty for someone who is not signed in.
	Station, Mode, Notice string
}

// New returns a console.
func New(options Options) *Console {
	c := &Console{Options: options, codes: signInCodes{until: map[string]time.Time{}}}
	mux := http.NewServeMux()
	for pattern, show := range map[string]func(*http.Request) (view, error){
		"/{$}":                    c.overview,
		Root + "calibration":      c.calibration,
		Root + "labels":           c.labels,
		Root + "playbooks":        c.playbooks,
		Root + "playbooks/{name}": c.playbook,
		Root + "rooms":            c.rooms,
		Root + "room":             c.room,
		Root + "attention":        c.attention,
		Root + "patterns":         c.patterns,
	} {
		mux.Handle("GET "+pattern, c.signedIn(c.page(show)))
	}
	mux.Handle("GET "+Root+"suggestions/{name}", c.signedIn(c.download))
	mux.Handle("POST "+Root+"labels", c.signedIn(formRoute(c.label, "id", "door", "label")))
	mux.Handle("POST "+Root+"settle", c.signedIn(formRoute(c.settle, "caller", "room", "line", "call", "attempt", "outcome", "response", "reason")))
	mux.Handle("POST "+Root+"end", c.signedIn(formRoute(c.end, "caller", "room", "journey", "reason")))
	mux.HandleFunc("GET "+signInPath, c.signInByCode)
	mux.HandleFunc("POST "+signInPath, c.signInByToken)
	mux.HandleFunc("POST "+Root+"sign-out", signOut)
	mux.Handle("GET "+Root+"{$}", http.RedirectHandler("/", http.StatusSeeOther))
	mux.HandleFunc("GET "+Root+"static/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, "static/"+path.Base(r.PathValue("file")))
	})
	c.Handler = sameOriginOnly(http.NewCrossOriginProtection().Handler(mux))
	return c
}

// sameOriginOnly lets another origin link to a page, but not frame it, fetch it or time it.
func sameOriginOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentSecurityPolicy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
			"Referrer-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		if site := r.Header.Get("Sec-Fetch-Site"); (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document" {
			http.Error(w, "the console does not accept requests from another origin", http.StatusForbidden)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, httpjson.MaxRequest)
		next.ServeHTTP(w, r)
	})
}

// route writes the response to a request, or returns an error.
type route func(http.ResponseWriter, *http.Request) error

func (c *Console) signedIn(serve route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !c.isSignedIn(r):
			c.askForToken(w, "")
		case !c.Serving():
			c.render(w, http.StatusServiceUnavailable, view{Name: "error", Title: "Not ready", Data: "No plan has been applied yet."})
		default:
			if err := serve(w, r); err != nil {
				c.fail(w, r, err)
			}
		}
	})
}

// notices maps the "done" query parameter to a confirmation. Text from the URL is never shown as a notice.
var notices = map[string]string{"settled": "The call is settled.", "ended": "The journey has ended.", "labelled": "The label is saved."}

func (c *Console) page(show func(*http.Request) (view, error)) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		page, err := show(r)
		if err == nil {
			page.Notice = notices[r.FormValue("done")]
			c.render(w, http.StatusOK, c.withLayout(page))
		}
		return err
	}
}

func (c *Console) withLayout(page view) view {
	served, _ := c.Station.Plan()
	page.Station, page.Mode = served.Name, string(c.Status().Mode)
	return page
}

// fail renders an error page. An error that is not the admin's mistake is only logged, because it may reveal
// the store's location.
func (c *Console) fail(w http.ResponseWriter, r *http.Request, err error) {
	code, page := http.StatusBadRequest, view{Name: "error", Title: "The request failed", Data: err.Error()}
	switch {
	case errors.Is(err, protocol.ErrInvalid):
	case errors.Is(err, protocol.ErrConflict):
		code = http.StatusConflict
	case errors.Is(err, protocol.ErrNotFound):
		code, page.Title = http.StatusNotFound, "Not found"
	default:
		c.Logger.Error("a request failed", "route", r.Pattern, "error", err)
		code, page.Title, page.Data = http.StatusServiceUnavailable, "Try again", "The station could not complete the request. See its log for the cause."
	}
	c.render(w, code, c.withLayout(page))
}

// pages are parsed on first use, because most gateways never serve one.
var pages = sync.OnceValue(parsePages)

func parsePages() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions).ParseFS(files, "pages/layout.html", "pages/parts.html"))
	names, _ := fs.Glob(files, "pages/*.html") // The pattern is well formed.
	parsed := map[string]*template.Template{}
	for _, name := range names {
		parsed[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return parsed
}

func (c *Console) render(w http.ResponseWriter, code int, page view) {
	var html bytes.Buffer
	if err := pages()[page.Name].ExecuteTemplate(&html, "layout.html", page); err != nil {
		c.Logger.Error("a page failed", "page", page.Name, "error", err)
		http.Error(w, "the page could not be rendered; see the station's log for the cause", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = html.WriteTo(w) // A failed write means that the browser has disconnected.
}
