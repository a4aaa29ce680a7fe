package identity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/station"
)

// keysLifetime bounds how long a key that the cluster has retired is still trusted.
const keysLifetime = time.Hour

// ServiceAccounts verifies Kubernetes service account tokens. The issuer's own URL is often out of
// a pod's reach, so its name and keys are read from the API server.
type ServiceAccounts struct {
	apiServer          string
	client             *http.Client
	audience, operator string
	logger             *slog.Logger

	discovery singleflight.Group
	issuer    atomic.Pointer[issuer]
}

type issuer struct {
	name    string
	keys    oidc.KeySet
	expires time.Time
}

// NewServiceAccounts verifies tokens for one audience. The client must be one that the API server
// knows, and operator is the name of the operator's own service account.
func NewServiceAccounts(apiServer string, client *http.Client, audience, operator string, logger *slog.Logger) *ServiceAccounts {
	return &ServiceAccounts{
		apiServer: strings.TrimSuffix(apiServer, "/"), audience: audience, operator: operator, logger: logger,
		client: &http.Client{
			Timeout:   10 * time.Second,
			Transport: paced{cmp.Or(client.Transport, http.DefaultTransport), rate.NewLimiter(2, 10)},
		},
	}
}

// paced keeps forged tokens, each of which makes go-oidc fetch the keys, from loading the API server.
type paced struct {
	next    http.RoundTripper
	limiter *rate.Limiter
}

func (p paced) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := p.limiter.Wait(request.Context()); err != nil {
		return nil, err
	}
	return p.next.RoundTrip(request)
}

// CheckOperator fails unless the token is the operator's, made for this station.
func (s *ServiceAccounts) CheckOperator(ctx context.Context, token string) error {
	caller, _, err := s.verify(ctx, token)
	if err == nil && caller.ID != s.operator {
		return ErrBadToken
	}
	return err
}

func (s *ServiceAccounts) verify(ctx context.Context, token string) (caller station.Caller, namespace string, err error) {
	if strings.Count(token, ".") != 2 {
		return caller, "", ErrBadToken
	}
	from, err := s.currentIssuer()
	if err != nil {
		return caller, "", ErrUnavailable
	}
	keys := &watchedKeys{KeySet: from.keys}
	verified, err := oidc.NewVerifier(from.name, keys, &oidc.Config{
		SkipClientIDCheck:    true, // Checked below, where the error can say which audience to ask for.
		SupportedSigningAlgs: []string{oidc.RS256, oidc.ES256, oidc.ES384, oidc.ES512},
	}).Verify(ctx, token)
	switch {
	case keys.unavailable != nil:
		s.logger.Warn("cannot read the service account keys from the API server", "error", keys.unavailable)
		return caller, "", ErrUnavailable
	case errors.As(err, new(*oidc.TokenExpiredError)):
		return caller, "", fmt.Errorf("%w: it has expired", ErrBadToken)
	case err != nil:
		return caller, "", ErrBadToken
	case !slices.Contains(verified.Audience, s.audience):
		return caller, "", fmt.Errorf("%w: its audience must be %s", ErrBadToken, s.audience)
	}
	return accountOf(verified)
}

// watchedKeys tells a failure to fetch the keys from a bad signature, which the verifier does not.
type watchedKeys struct {
	oidc.KeySet
	unavailable error
}

func (k *watchedKeys) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	payload, err := k.KeySet.VerifySignature(ctx, token)
	k.unavailable = errors.Unwrap(err) // RemoteKeySet wraps only the errors of fetching.
	return payload, err
}

func accountOf(token *oidc.IDToken) (caller station.Caller, namespace string, err error) {
	account, isAccount := strings.CutPrefix(token.Subject, "system:serviceaccount:")
	namespace, name, _ := strings.Cut(account, ":")
	var claims json.RawMessage
	if !isAccount || name == "" || token.Claims(&claims) != nil || expression.DecodeInto(claims, &caller.Claims) != nil {
		return station.Caller{}, "", ErrBadToken
	}
	caller.ID = token.Subject
	caller.Groups = []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"}
	return caller, namespace, nil
}

// currentIssuer waits for the API server only the first time. Later, the keys in hand serve while
// new ones are sought.
func (s *ServiceAccounts) currentIssuer() (*issuer, error) {
	known := s.issuer.Load()
	if known != nil && time.Now().Before(known.expires) {
		return known, nil
	}
	found := s.discovery.DoChan("", func() (any, error) {
		err := s.discover()
		if err != nil {
			s.logger.Warn("cannot read the service account issuer from the API server", "error", err)
		}
		return nil, err
	})
	if known != nil {
		return known, nil
	}
	err := (<-found).Err
	return s.issuer.Load(), err
}

func (s *ServiceAccounts) discover() error {
	ctx := oidc.ClientContext(context.Background(), s.client)
	// The document names the issuer, which need not be the URL that it was read from.
	provider, err := oidc.NewProvider(oidc.InsecureIssuerURLContext(ctx, s.apiServer), s.apiServer)
	if err != nil {
		return err
	}
	var document struct {
		Issuer string `json:"issuer"`
	}
	if err := provider.Claims(&document); err != nil {
		return err
	}
	if document.Issuer == "" {
		return errors.New("its discovery document names no issuer")
	}
	s.issuer.Store(&issuer{
		name: document.Issuer, keys: oidc.NewRemoteKeySet(ctx, s.apiServer+"/openid/v1/jwks"), expires: time.Now().Add(keysLifetime),
	})
	return nil
}
