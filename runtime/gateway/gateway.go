// Package gateway serves the agents' port. It authenticates the caller, and translates between HTTP or MCP and the
// station, which makes every decision.
package gateway

import (
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"k8s.io/utils/lru"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/station"
)

// Station is what the gateway serves.
type Station interface {
	Call(ctx context.Context, request protocol.Request) (protocol.Answer, error)
	Cancel(ctx context.Context, caller protocol.Caller, id string) error
	Tools(ctx context.Context, caller protocol.Caller, room string) []protocol.Tool
	InputSchema(ctx context.Context, caller protocol.Caller, tool string) map[string]any
	Instructions(ctx context.Context, caller protocol.Caller) string
	HasContent(caller protocol.Caller) (resources, prompts bool)
	ListContent(ctx context.Context, from protocol.Request, list toolcall.ContentList) ([]json.RawMessage, error)
	GetContent(ctx context.Context, from protocol.Request, content toolcall.Content) (toolcall.Result, error)
	Language() string
	Discovery() (publicURL string, issuer *v1alpha1.OIDC)
	PostEvent(ctx context.Context, sender protocol.Caller, event protocol.Event) error
	Approvals(ctx context.Context, approver protocol.Caller) ([]rooms.Approval, error)
	DecideApproval(ctx context.Context, approver protocol.Caller, id string, decision station.ApprovalDecision) error
	Abandon(ctx context.Context, supervisor protocol.Caller, request station.AbandonRequest) error
	// HasHostSessions reports whether a host that names no room keeps its own sessions of stateful tool servers.
	HasHostSessions() bool
	EndHostSession(ctx context.Context, caller protocol.Caller, id string) error
}

type gateway struct {
	station Station
	callers *identity.Authenticator
	logger  *slog.Logger
	// heartbeatInterval is the longest that a host waits without getting any bytes.
	heartbeatInterval time.Duration
	// endedSessions has a key for each hostSession that was ended here.
	endedSessions *lru.Cache
}

// New returns the handler of the agents' port. Hosts show the name to their users.
func New(name string, served Station, callers *identity.Authenticator, logger *slog.Logger) http.Handler {
	g := &gateway{station: served, callers: callers, logger: logger, heartbeatInterval: heartbeatInterval, endedSessions: lru.New(maxEndedSessions)}
	mux := http.NewServeMux()
	endpoint := g.authenticate(g.direct(g.mcpHandler(name)))
	mux.Handle("/mcp", endpoint)
	mux.Handle("/mcp/{$}", endpoint)
	mux.Handle("POST /events", g.authenticate(postHandler(http.StatusAccepted, served.PostEvent)))
	mux.Handle("GET /approvals", g.authenticate(g.listApprovals))
	mux.Handle("POST /approvals/{id}", g.authenticate(g.decideApproval))
	mux.Handle("POST /abandon", g.authenticate(postHandler(http.StatusOK, served.Abandon)))
	mux.HandleFunc(metadataPath, g.resourceMetadata)
	mux.HandleFunc(metadataPath+"/", g.resourceMetadata)
	return mux
}

type callerKey struct{}

// callerOf returns the authenticated caller. It panics outside authenticate, so that no request is served without
// a caller.
func callerOf(ctx context.Context) protocol.Caller { return ctx.Value(callerKey{}).(protocol.Caller) }

// handler serves an authenticated request. It returns an error only if it has not responded.
type handler func(http.ResponseWriter, *http.Request) error

func (g *gateway) authenticate(next handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isFromWebPage(r) {
			http.Error(w, "the request has an Origin header, and requests from web pages are refused", http.StatusForbidden)
			return
		}
		caller, err := g.callers.Caller(r.Context(), r.Header)
		if err != nil {
			identity.Refuse(w, err, g.challengeParameters(r)...)
			return
		}
		if err := next(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller))); err != nil {
			httpjson.Fail(w, r, err, g.logger)
		}
	})
}

// isFromWebPage reports whether a browser sent the request on behalf of a web page. This port serves no pages, so
// an Origin that equals the Host indicates DNS rebinding, unless it is a loopback address.
func isFromWebPage(r *http.Request) bool {
	header := r.Header.Get("Origin")
	if header == "" {
		return false
	}
	origin, err := url.Parse(header)
	if err != nil || origin.Host != r.Host {
		return true
	}
	return origin.Hostname() != "localhost" && !net.ParseIP(origin.Hostname()).IsLoopback()
}

const metadataPath = "/.well-known/oauth-protected-resource"

// discovery returns the station's base URL for hosts, and the issuer of its tokens. The issuer is nil if OIDC is
// not configured.
func (g *gateway) discovery(r *http.Request) (base string, issuer *v1alpha1.OIDC) {
	base, issuer = g.station.Discovery()
	if base == "" {
		return "http://" + r.Host, issuer
	}
	return strings.TrimSuffix(strings.TrimRight(base, "/"), "/mcp"), issuer
}

// resourceMetadata tells a host where to sign in (RFC 9728). It is served under any subpath, because a proxy may
// add a prefix to the URL from which the host derives the path.
func (g *gateway) resourceMetadata(w http.ResponseWriter, r *http.Request) {
	base, issuer := g.discovery(r)
	if issuer == nil {
		http.NotFound(w, r)
		return
	}
	auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: base + "/mcp", AuthorizationServers: []string{issuer.Issuer}, ScopesSupported: issuer.Scopes, BearerMethodsSupported: []string{"header"},
	}).ServeHTTP(w, r)
}

// challengeParameters returns the extra parameters of a WWW-Authenticate challenge. The metadata URL is under the
// station's own URL, so that a proxy that routes the station's calls also routes it.
func (g *gateway) challengeParameters(r *http.Request) []string {
	base, issuer := g.discovery(r)
	if issuer == nil {
		return nil
	}
	parameters := []string{`resource_metadata="` + base + metadataPath + `"`}
	if len(issuer.Scopes) > 0 { // The schema allows no quote or backslash in a scope.
		parameters = append(parameters, `scope="`+strings.Join(issuer.Scopes, " ")+`"`)
	}
	return parameters
}
