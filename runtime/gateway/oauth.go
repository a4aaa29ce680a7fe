package gateway

import (
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// discovery gives where hosts reach the station and the issuer of its tokens, which is "" with no OIDC.
func (g *gateway) discovery(r *http.Request) (base, issuer string) {
	base, issuer = g.station.Discovery()
	if base == "" {
		return "http://" + r.Host, issuer
	}
	return strings.TrimSuffix(strings.TrimRight(base, "/"), "/mcp"), issuer
}

// resourceMetadata tells a host where to sign in (RFC 9728). It is served under any path, since a
// proxy in front may have put a prefix in the one that the host works out.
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

// metadataPointer gives the parameters that a challenge adds. The URL lies under the station's
// own, so that whatever routes its calls routes this too.
func (g *gateway) metadataPointer(r *http.Request) []string {
	base, issuer := g.discovery(r)
	if issuer == "" {
		return nil
	}
	return []string{`resource_metadata="` + base + metadataPath + `"`}
}
