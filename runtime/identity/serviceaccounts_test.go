package identity_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/identity"
)

const (
	audience = "convoy.dev/shop/desk"
	agent    = "system:serviceaccount:shop:agent"
	operator = "system:serviceaccount:convoy-system:operator"
	// issuerName is not a reachable URL, as is the case in many clusters.
	issuerName = "https://issuer.invalid"
)

// issuer is a fake API server, which can sign tokens that a real one would not.
type issuer struct {
	key      atomic.Pointer[jose.JSONWebKey]
	down     atomic.Bool
	accounts *identity.ServiceAccounts
}

func newIssuer(t *testing.T) *issuer {
	t.Helper()
	i := new(issuer)
	i.rotate(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case i.down.Load():
			w.WriteHeader(http.StatusInternalServerError)
		case r.URL.Path == "/openid/v1/jwks":
			_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.key.Load().Public()}})
		default:
			_, _ = fmt.Fprintf(w, `{"issuer": %q, "jwks_uri": "%[1]s/keys"}`, issuerName)
		}
	}))
	t.Cleanup(server.Close)
	i.accounts = identity.NewServiceAccounts(server.URL, server.Client(), audience, operator, slog.New(slog.DiscardHandler))
	return i
}

func (i *issuer) rotate(t *testing.T) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	i.key.Store(&jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(jose.ES256)})
}

func (i *issuer) token(t *testing.T, subject string, changes ...func(*jwt.Claims)) string {
	t.Helper()
	claims := jwt.Claims{Issuer: issuerName, Subject: subject, Audience: jwt.Audience{audience}, Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour))}
	for _, change := range changes {
		change(&claims)
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: i.key.Load()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func (i *issuer) callers(auth v1alpha1.Auth) *identity.Authenticator {
	callers := identity.New("shop", i.accounts, slog.New(slog.DiscardHandler))
	_ = callers.Apply(auth, nil, secrets{"ana": "of-ana"}.values())
	return callers
}

func TestOnlyAGoodTokenOfThisStationIsAdmitted(t *testing.T) {
	i := newIssuer(t)
	callers := i.callers(v1alpha1.Auth{})
	expect(t, callers, agent, "Bearer "+i.token(t, agent))
	for _, change := range []func(*jwt.Claims){
		func(c *jwt.Claims) { c.Audience = jwt.Audience{"convoy.dev/shop/other"} },
		func(c *jwt.Claims) { c.Audience = nil },
		func(c *jwt.Claims) { c.Expiry = jwt.NewNumericDate(time.Now().Add(-time.Second)) },
		func(c *jwt.Claims) { c.Expiry = nil },
		func(c *jwt.Claims) { c.Issuer = "https://other.invalid" },
		func(c *jwt.Claims) { c.Subject = "shop:agent" },
	} {
		expect(t, callers, identity.ErrBadToken, "Bearer "+i.token(t, agent, change))
	}
	expect(t, callers, identity.ErrBadToken, "Bearer "+newIssuer(t).token(t, agent))
}

func TestAuthSelectsTheAdmittedNamespaces(t *testing.T) {
	i := newIssuer(t)
	const stranger = "system:serviceaccount:lab:agent"
	no := identity.ErrBadToken
	for _, c := range []struct {
		auth       v1alpha1.Auth
		own, other any
	}{
		{v1alpha1.Auth{}, agent, no},
		{v1alpha1.Auth{ServiceAccounts: &v1alpha1.ServiceAccounts{}}, agent, no},
		{v1alpha1.Auth{ServiceAccounts: &v1alpha1.ServiceAccounts{Namespaces: []string{"lab"}}}, no, stranger},
		{v1alpha1.Auth{Anonymous: true}, no, no},
		{tokensOf("ana"), no, no},
	} {
		expect(t, i.callers(c.auth), c.own, "Bearer "+i.token(t, agent))
		expect(t, i.callers(c.auth), c.other, "Bearer "+i.token(t, stranger))
	}
}

func TestOperatorAndCallerTokensAreNotInterchangeable(t *testing.T) {
	i := newIssuer(t)
	callers := i.callers(v1alpha1.Auth{ServiceAccounts: &v1alpha1.ServiceAccounts{Namespaces: []string{"convoy-system"}}})
	expect(t, callers, identity.ErrBadToken, "Bearer "+i.token(t, operator))
	if err := i.accounts.CheckOperator(t.Context(), i.token(t, operator)); err != nil {
		t.Error(err)
	}
	otherStation := func(c *jwt.Claims) { c.Audience = jwt.Audience{"convoy.dev/lab/desk"} }
	for _, token := range []string{i.token(t, agent), i.token(t, operator, otherStation)} {
		if err := i.accounts.CheckOperator(t.Context(), token); !errors.Is(err, identity.ErrBadToken) {
			t.Errorf("got %v", err)
		}
	}
}

func TestKeysRotateAndTheAPIServerMayBeDown(t *testing.T) {
	i := newIssuer(t)
	callers, old := i.callers(v1alpha1.Auth{}), "Bearer "+i.token(t, agent)
	i.down.Store(true)
	expect(t, callers, identity.ErrUnavailable, old)
	i.down.Store(false)
	expect(t, callers, agent, old)
	expect(t, callers, agent, old)

	i.down.Store(true)
	i.rotate(t)
	expect(t, callers, agent, old)
	// go-oidc may answer from a fetch that has just ended, so a change can show one request late.
	g, callWithNewToken := NewWithT(t), func() (string, error) {
		caller, err := callers.Caller(t.Context(), http.Header{"Authorization": {"Bearer " + i.token(t, agent)}})
		return caller.ID, err
	}
	g.Eventually(func() error { _, err := callWithNewToken(); return err }, time.Minute).Should(MatchError(identity.ErrUnavailable))
	i.down.Store(false)
	g.Eventually(callWithNewToken, time.Minute).Should(Equal(agent))
}
