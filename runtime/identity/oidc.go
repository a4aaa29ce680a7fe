package identity

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"k8s.io/utils/lru"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
)

// reserved starts the names that Kubernetes gives to its own users and groups.
const reserved = "system:"

// provider verifies the tokens of a station's OpenID Connect issuer.
type provider struct {
	verifier
	spec v1alpha1.OIDC
}

func newProvider(spec v1alpha1.OIDC, logger *slog.Logger) *provider {
	return &provider{spec: spec, verifier: verifier{
		audience: spec.Audience, client: pacedClient(nil), logger: logger, known: lru.New(verifiedTokens),
		discover: func(ctx context.Context) (discovery, error) { return discover(ctx, spec.Issuer) },
	}}
}

// claims reports whether a token says that it is this issuer's. That only picks who verifies it.
// A cluster's own issuer may be the station's too, and its service accounts stay what they are.
func (p *provider) claims(token string) bool {
	var said struct{ Iss, Sub string }
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	return err == nil && json.Unmarshal(payload, &said) == nil && said.Iss == p.spec.Issuer && !strings.HasPrefix(said.Sub, reserved)
}

// caller refuses a subject that is another caller's id, since it would get their rooms and profiles.
func (p *provider) caller(ctx context.Context, token string, staticNames []string) (protocol.Caller, error) {
	caller, err := p.verify(ctx, token)
	if err != nil {
		return caller, err
	}
	if !protocol.IsID(caller.ID) || caller.ID == Anonymous || strings.HasPrefix(caller.ID, reserved) || slices.Contains(staticNames, caller.ID) {
		return protocol.Caller{}, fmt.Errorf("%w: its subject is missing, malformed, or the name of another kind of caller", ErrBadToken)
	}
	if caller.GroupsUnknown = p.leftOutGroups(caller.Claims); caller.GroupsUnknown {
		return caller, nil
	}
	groups := claimAt(caller.Claims, p.spec.GroupsClaim)
	list, isList := groups.([]any)
	if !isList {
		list = []any{groups}
	}
	for _, group := range list {
		if name, isName := group.(string); isName && !strings.HasPrefix(name, reserved) {
			caller.Groups = append(caller.Groups, name)
		}
	}
	return caller, nil
}

// leftOutGroups reports whether a token says that its groups are elsewhere, as Entra's do for a user
// with too many. To take that for no groups would pass a rule such as "not a contractor".
func (p *provider) leftOutGroups(claims map[string]any) bool {
	elsewhere, _ := claims["_claim_names"].(map[string]any)
	outer, _, _ := strings.Cut(p.spec.GroupsClaim, ".")
	if elsewhere[p.spec.GroupsClaim] != nil || elsewhere[outer] != nil {
		return true
	}
	// Entra writes this instead in a token that must fit in a URL.
	return p.spec.GroupsClaim == "groups" && claims["groups"] == nil && (claims["hasgroups"] == true || claims["hasgroups"] == "true")
}

// claimAt reads the claim of that name, else follows its dots into objects.
func claimAt(claims map[string]any, name string) any {
	outer, inner, dotted := strings.Cut(name, ".")
	if value, found := claims[name]; found || !dotted {
		return value
	}
	object, _ := claims[outer].(map[string]any)
	return claimAt(object, inner)
}
