package identity_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/protocol"
)

// openID starts an issuer. It returns the issuer's URL, and a function that builds an Authorization header for the
// subject ana with extra claims.
func openID(t *testing.T) (url string, bearer func(claims map[string]any) string) {
	server, bearer := startOpenID(t, httptest.NewServer)
	return server.URL, bearer
}

func startOpenID(t *testing.T, start func(http.Handler) *httptest.Server) (server *httptest.Server, bearer func(claims map[string]any) string) {
	t.Helper()
	keys := new(issuer)
	keys.rotate(t)
	server = start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/keys" {
			_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{keys.key.Load().Public()}})
			return
		}
		_, _ = fmt.Fprintf(w, `{"issuer": "%s://%s", "jwks_uri": "%[1]s://%s/keys"}`, map[bool]string{true: "http", false: "https"}[r.TLS == nil], r.Host)
	}))
	t.Cleanup(server.Close)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: keys.key.Load()}, nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return server, func(claims map[string]any) string {
		usual := jwt.Claims{Issuer: server.URL, Subject: "ana", Audience: jwt.Audience{"desk"}, Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour))}
		token, err := jwt.Signed(signer).Claims(usual).Claims(claims).Serialize()
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return "Bearer " + token
	}
}

func oidcAuth(issuer, audience, groupsClaim string) v1alpha1.Auth {
	return v1alpha1.Auth{OIDC: &v1alpha1.OIDC{Issuer: issuer, Audience: audience, GroupsClaim: groupsClaim}}
}

func callerOf(t *testing.T, callers *identity.Authenticator, authorization string) (protocol.Caller, error) {
	return callers.Caller(t.Context(), http.Header{"Authorization": {authorization}})
}

func TestGroupsThatWereLeftOutAreUnknown(t *testing.T) {
	url, bearer := openID(t)
	elsewhere := map[string]any{
		"_claim_names": map[string]any{"groups": "src1"}, "_claim_sources": map[string]any{"src1": map[string]any{"endpoint": url + "/groups"}},
	}
	for _, c := range []struct {
		groupsClaim string
		claims      map[string]any
		unknown     bool
	}{
		{"groups", elsewhere, true},
		{"groups", map[string]any{"hasgroups": true}, true},
		{"groups", map[string]any{}, false},
		{"roles", elsewhere, false},
	} {
		callers := identity.New("shop", nil, slog.New(slog.DiscardHandler))
		_ = callers.Apply(oidcAuth(url, "desk", c.groupsClaim), nil, identity.Values{})
		NewWithT(t).Expect(callerOf(t, callers, bearer(c.claims))).To(HaveField("GroupsUnknown", c.unknown), "%+v", c)
	}
}

func TestACallerNeedsBothAuths(t *testing.T) {
	g, cluster := NewWithT(t), newIssuer(t)
	both := func(old, pending v1alpha1.Auth) *identity.Authenticator {
		callers := cluster.callers(old)
		g.Expect(callers.Apply(old, &pending, secrets{"ana": "of-ana"}.values())).To(Succeed())
		return callers
	}

	namespaces := func(names ...string) v1alpha1.Auth {
		return v1alpha1.Auth{ServiceAccounts: &v1alpha1.ServiceAccounts{Namespaces: names}}
	}
	callers := both(namespaces("shop", "lab"), namespaces("shop", "annex"))
	expect(t, callers, agent, "Bearer "+cluster.token(t, agent))
	expect(t, callers, identity.ErrBadToken, "Bearer "+cluster.token(t, "system:serviceaccount:lab:agent"))
	expect(t, callers, identity.ErrBadToken, "Bearer "+cluster.token(t, "system:serviceaccount:annex:agent"))

	// Two auth settings with nothing in common must not fall back to the default.
	callers = both(tokensOf("ana"), v1alpha1.Auth{Anonymous: true})
	expect(t, callers, identity.ErrNoToken)
	expect(t, callers, identity.ErrBadToken, "Bearer of-ana")
	expect(t, callers, identity.ErrBadToken, "Bearer "+cluster.token(t, agent))

	url, bearer := openID(t)
	callers = both(oidcAuth(url, "desk", "groups"), oidcAuth(url, "counter", "roles"))
	expect(t, callers, identity.ErrBadToken, bearer(map[string]any{"aud": "desk"}))
	expect(t, callers, identity.ErrBadToken, bearer(map[string]any{"aud": "counter"}))
	g.Expect(callerOf(t, callers, bearer(map[string]any{"aud": []string{"desk", "counter"}, "groups": []string{"a", "b"}, "roles": []string{"b", "c"}}))).
		To(And(HaveField("Groups", []string{"b"}), HaveField("UncertainGroups", []string{"a", "c"})))

	demoted := tokensOf("ana")
	demoted.Tokens[0].Groups = nil
	g.Expect(callerOf(t, both(tokensOf("ana"), demoted), "Bearer of-ana")).To(And(HaveField("Groups", BeEmpty()), HaveField("UncertainGroups", []string{"staff"})))
}

func TestAnIssuerWithAPrivateAuthorityIsTrustedOnlyWithItsCertificate(t *testing.T) {
	g, callers := NewWithT(t), identity.New("shop", nil, slog.New(slog.DiscardHandler))
	server, bearer := startOpenID(t, httptest.NewTLSServer)
	auth := oidcAuth(server.URL, "desk", "groups")
	auth.OIDC.CARef = &v1alpha1.CARef{ConfigMap: "ca", Key: "ca.crt"}
	apply := func(authorities string) error {
		return callers.Apply(auth, nil, identity.Values{CA: func(v1alpha1.CARef) (string, error) { return authorities, nil }})
	}
	g.Expect(apply("")).To(MatchError(ContainSubstring("certificate authority of the OIDC issuer")))
	expect(t, callers, identity.ErrUnavailable, bearer(map[string]any{}))
	g.Expect(apply(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))).To(Succeed())
	expect(t, callers, "ana", bearer(map[string]any{}))
}

func TestAnIssuersKeysAreReadThroughItsProxy(t *testing.T) {
	g, callers := NewWithT(t), identity.New("shop", nil, slog.New(slog.DiscardHandler))
	url, bearer := openID(t)
	var forwarded atomic.Int32
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) { forwarded.Add(1) }})
	defer proxy.Close()
	auth := oidcAuth(url, "desk", "groups")
	auth.OIDC.Proxy = proxy.URL
	g.Expect(callers.Apply(auth, nil, identity.Values{})).To(Succeed())
	expect(t, callers, "ana", bearer(map[string]any{}))
	g.Expect(forwarded.Load()).To(BeEquivalentTo(2))
}
