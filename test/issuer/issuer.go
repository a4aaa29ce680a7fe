// Package issuer runs ZITADEL's OpenID provider on loopback, for tests.
package issuer

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
)

// Issuer issues a token to any client that asks.
type Issuer struct {
	URL string
	// Down makes it answer every request with an error.
	Down     atomic.Bool
	t        testing.TB
	provider atomic.Pointer[op.Provider]
}

// Start runs an issuer until the test ends.
func Start(t testing.TB) *Issuer {
	i := &Issuer{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if i.Down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		i.provider.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	i.URL = server.URL
	i.Rotate()
	return i
}

// Rotate replaces the signing key, and retires the old one.
func (i *Issuer) Rotate() {
	provider, err := op.NewProvider(&op.Config{}, anyClient{storage.NewStorage(storage.NewUserStore(i.URL))}, op.StaticIssuer(i.URL), op.WithAllowInsecure())
	if err != nil {
		i.t.Fatal(err)
	}
	i.provider.Store(provider)
}

// Token gets an access token by the client credentials grant. Its groups are in the claim realm.roles.
func (i *Issuer) Token(subject, audience string, lifetime time.Duration, groups ...string) string {
	response, err := http.PostForm(i.URL+"/oauth/token", url.Values{
		"grant_type": {"client_credentials"}, "client_id": {subject}, "client_secret": {"any"},
		"scope": {audience + " " + lifetime.String() + " groups:" + strings.Join(groups, ",")},
	})
	if err != nil {
		i.t.Fatal(err)
	}
	defer response.Body.Close()
	var grant struct {
		Token string `json:"access_token"`
	}
	if err := json.NewDecoder(response.Body).Decode(&grant); err != nil || grant.Token == "" {
		i.t.Fatalf("the issuer answered %s: %v", response.Status, err)
	}
	return grant.Token
}

// anyClient accepts every client, and takes a token's audience, lifetime and groups from the requested scopes.
type anyClient struct{ *storage.Storage }

type machineClient struct{ *storage.Client }

func (machineClient) GrantTypes() []oidc.GrantType {
	return []oidc.GrantType{oidc.GrantTypeClientCredentials}
}
func (machineClient) AccessTokenType() op.AccessTokenType { return op.AccessTokenTypeJWT }

func (anyClient) ClientCredentials(_ context.Context, id, secret string) (op.Client, error) {
	return machineClient{storage.WebClient(id, secret)}, nil
}

func (anyClient) ClientCredentialsTokenRequest(_ context.Context, id string, scopes []string) (op.TokenRequest, error) {
	return &oidc.JWTTokenRequest{Subject: id, Audience: scopes[:1], Scopes: scopes}, nil
}

func (anyClient) CreateAccessToken(_ context.Context, request op.TokenRequest) (string, time.Time, error) {
	lifetime, err := time.ParseDuration(request.GetScopes()[1])
	return "id", time.Now().Add(lifetime), err
}

func (anyClient) GetPrivateClaimsFromScopes(_ context.Context, _, _ string, scopes []string) (map[string]any, error) {
	groups := strings.FieldsFunc(strings.TrimPrefix(scopes[2], "groups:"), func(r rune) bool { return r == ',' })
	return map[string]any{"realm": map[string]any{"roles": groups}}, nil
}
