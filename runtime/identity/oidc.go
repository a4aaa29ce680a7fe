package identity

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/cache"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/trust"
	"convoy.dev/convoy/runtime/protocol"
)

// reservedPrefix is the prefix that Kubernetes reserves for its own users and groups.
const reservedPrefix = "system:"

// provider verifies the tokens of a station's OpenID Connect issuer.
type provider struct {
	verifier
	spec v1alpha1.OIDC
	// authorities is the PEM text of spec.CARef, and authoritiesErr is set if that is unusable.
	authorities    string
	authoritiesErr error
}

func newProvider(spec v1alpha1.OIDC, authorities string, logger *slog.Logger) *provider {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	p := &provider{spec: spec, authorities: authorities, verifier: verifier{
		audience: spec.Audience, client: rateLimitedClient(transport), logger: logger, known: cache.NewLRUExpireCache(tokenCacheSize),
		discover: func(ctx context.Context) (discovery, error) { return discover(ctx, spec.Issuer) },
	}}
	if spec.CARef != nil {
		transport.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12}
		transport.TLSClientConfig.RootCAs, p.authoritiesErr = trust.Roots(authorities)
	}
	if spec.Proxy != "" {
		transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(spec.Proxy) }
	}
	return p
}

// matches reports whether a token names this issuer. It does not verify the token, and only selects the verifier.
// The station's issuer may also be the cluster's, so service account tokens never match.
func (p *provider) matches(token string) bool {
	var unverified struct{ Iss, Sub string }
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	return err == nil && json.Unmarshal(payload, &unverified) == nil && unverified.Iss == p.spec.Issuer && !strings.HasPrefix(unverified.Sub, reservedPrefix)
}

// caller verifies a token and returns its caller. It rejects a subject that is the ID of another kind of caller,
// because the subject would get that caller's rooms and profiles.
func (p *provider) caller(ctx context.Context, token string, static []v1alpha1.Token) (protocol.Caller, error) {
	caller, err := p.verify(ctx, token)
	if err != nil {
		return caller, err
	}
	isStatic := slices.ContainsFunc(static, func(other v1alpha1.Token) bool { return other.Name == caller.ID })
	if !protocol.IsID(caller.ID) || caller.ID == protocol.Anonymous || strings.HasPrefix(caller.ID, reservedPrefix) || isStatic {
		return protocol.Caller{}, fmt.Errorf("%w: its subject is missing, malformed, or the name of another kind of caller", ErrBadToken)
	}
	caller.Token = token
	if caller.GroupsUnknown = p.omitsGroups(caller.Claims); caller.GroupsUnknown {
		return caller, nil
	}
	groups := claimAt(caller.Claims, p.spec.GroupsClaim)
	list, isList := groups.([]any)
	if !isList {
		list = []any{groups}
	}
	for _, group := range list {
		if name, isName := group.(string); isName && !strings.HasPrefix(name, reservedPrefix) {
			caller.Groups = append(caller.Groups, name)
		}
	}
	return caller, nil
}

// omitsGroups reports whether a token says that its groups are stored elsewhere, as Entra tokens do for a user
// with too many groups. Treating that as "no groups" would satisfy a rule such as "not a contractor".
func (p *provider) omitsGroups(claims map[string]any) bool {
	distributed, _ := claims["_claim_names"].(map[string]any)
	outer, _, _ := strings.Cut(p.spec.GroupsClaim, ".")
	if distributed[p.spec.GroupsClaim] != nil || distributed[outer] != nil {
		return true
	}
	// Entra sets hasgroups instead in a token that must fit in a URL.
	return p.spec.GroupsClaim == "groups" && claims["groups"] == nil && (claims["hasgroups"] == true || claims["hasgroups"] == "true")
}

// claimAt returns the claim with that exact name. If there is none, it treats the name as a dotted path.
func claimAt(claims map[string]any, name string) any {
	outer, inner, dotted := strings.Cut(name, ".")
	if value, found := claims[name]; found || !dotted {
		return value
	}
	object, _ := claims[outer].(map[string]any)
	return claimAt(object, inner)
}
