package gateway

import (
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// discovery returns the station's base URL for hosts, and the issuer of its tokens. The issuer is "" if OIDC is
// not configured.
func (g *gateway) discovery(r *http.Request) (base, issuer string) {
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
	if issuer == "" {
		http.NotFound(w, r)
		return
	}
	auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: base + "/mcp", AuthorizationServers: []string{issuer}, BearerMethodsSupported: []string{"header"},
	}).ServeHTTP(w, r)
}

// challengeParameters returns the extra parameters of a WWW-Authenticate challenge. The metadata URL is under the
// station's own URL, so that a proxy that routes the station's calls also routes it.
func (g *gateway) challengeParameters(r *http.Request) []string {
	base, issuer := g.discovery(r)
	if issuer == "" {
		return nil
	}
	return []string{`resource_metadata="` + base + metadataPath + `"`}
}
