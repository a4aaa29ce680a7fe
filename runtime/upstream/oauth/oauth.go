// Package oauth gets and caches the access tokens that the gateway sends to a tool server.
package oauth

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"
	"k8s.io/utils/lru"

	"convoy.dev/convoy/api/v1alpha1"
)

const (
	exchangeGrant   = "urn:ietf:params:oauth:grant-type:token-exchange"
	accessTokenType = "urn:ietf:params:oauth:token-type:access_token"

	maxCachedTokens = 10_000
	// defaultLifetime is how long a token is used if its issuer does not say when it expires.
	defaultLifetime = 5 * time.Minute
	// renewalMargin is how long before its expiry a token is replaced, unless that is more than half of its life.
	renewalMargin = 30 * time.Second
	// fetchTimeout limits one request for a token. renewalTimeout limits the wait for it if the old one still works.
	fetchTimeout, renewalTimeout = 10 * time.Second, time.Second
)

// ErrUnusable is returned for a token that the issuer has sent, but that no tool server could accept.
var ErrUnusable = errors.New("the token has already expired, or cannot be sent in a header")

// Source gets the tokens of one OAuth client. It is safe for concurrent use.
type Source struct {
	spec   v1alpha1.OAuthClient
	secret string
	client *http.Client
	now    func() time.Time
	// secretInBody is true once the issuer has accepted the secret in the request's body, and not in its header.
	secretInBody atomic.Bool

	// tokens maps the hash of each subject token to its *token.
	tokens   *lru.Cache
	fetching singleflight.Group
}

type token struct {
	value            string
	renewAt, expires time.Time
}

// NewSource returns a source that makes its requests with transport. It follows no redirect, which would take the
// client secret to another URL.
func NewSource(spec v1alpha1.OAuthClient, secret string, transport http.RoundTripper, now func() time.Time) *Source {
	return &Source{spec: spec, secret: secret, now: now, tokens: lru.New(maxCachedTokens), client: &http.Client{
		Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func cacheKey(subject string) string {
	hash := sha256.Sum256([]byte(subject))
	return string(hash[:])
}

func (s *Source) cached(key string) *token {
	if found, isCached := s.tokens.Get(key); isCached {
		return found.(*token)
	}
	return &token{}
}

// Token returns an access token. If subject is "", it is the client's own. Otherwise it is exchanged for subject,
// and is returned for no other. A refusal by the issuer is an *oauth2.RetrieveError.
func (s *Source) Token(ctx context.Context, subject string) (string, error) {
	key := cacheKey(subject)
	old := s.cached(key)
	if s.now().Before(old.renewAt) {
		return old.value, nil
	}
	detached := context.WithoutCancel(ctx) // Other calls may be waiting for the same token.
	fetched := s.fetching.DoChan(key, func() (any, error) {
		if known := s.cached(key); s.now().Before(known.renewAt) { // Another call has just fetched it.
			return known.value, nil
		}
		ctx, cancel := context.WithTimeout(detached, fetchTimeout)
		defer cancel()
		fresh, err := s.fetch(ctx, subject)
		if err == nil {
			s.tokens.Add(key, fresh)
		}
		return fresh.value, err
	})
	if s.now().Add(renewalTimeout).Before(old.expires) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, renewalTimeout)
		defer cancel()
	}
	var result singleflight.Result
	select {
	case result = <-fetched:
	case <-ctx.Done():
		result.Err = ctx.Err()
	}
	switch {
	case result.Err == nil:
		return result.Val.(string), nil
	case s.now().Before(old.expires): // A short outage of the issuer need not fail a call.
		return old.value, nil
	default:
		return "", result.Err
	}
}

// Discard forgets a token that a tool server has rejected, unless it has already been replaced.
func (s *Source) Discard(subject, rejected string) {
	if key := cacheKey(subject); s.cached(key).value == rejected {
		s.tokens.Remove(key)
	}
}

func (s *Source) fetch(ctx context.Context, subject string) (*token, error) {
	ctx, inBody := context.WithValue(ctx, oauth2.HTTPClient, s.client), s.secret == "" || s.secretInBody.Load()
	issued, err := s.request(subject, inBody).Token(ctx)
	// The library's own detection of where the secret goes would repeat every request that fails, for any reason, and
	// would report only the second error.
	if refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err); isRefusal && !inBody && mayRejectHeader(refusal) {
		if second, secondErr := s.request(subject, true).Token(ctx); secondErr == nil {
			s.secretInBody.Store(true)
			issued, err = second, nil
		}
	}
	if err != nil {
		return &token{}, err
	}
	lifetime := defaultLifetime
	if !issued.Expiry.IsZero() {
		lifetime = time.Until(issued.Expiry)
	}
	if lifetime <= 0 || !httpguts.ValidHeaderFieldValue(issued.AccessToken) {
		return &token{}, ErrUnusable
	}
	expires := s.now().Add(lifetime)
	return &token{value: issued.AccessToken, expires: expires, renewAt: expires.Add(-min(renewalMargin, lifetime/2))}, nil
}

func mayRejectHeader(refusal *oauth2.RetrieveError) bool {
	status := refusal.Response.StatusCode
	return status == http.StatusUnauthorized || status == http.StatusForbidden ||
		status == http.StatusBadRequest && refusal.ErrorCode != "invalid_grant" && refusal.ErrorCode != "invalid_scope"
}

func (s *Source) request(subject string, secretInBody bool) *clientcredentials.Config {
	params := url.Values{}
	if subject != "" {
		params = url.Values{
			"grant_type": {exchangeGrant}, "subject_token": {subject}, "subject_token_type": {accessTokenType}, "requested_token_type": {accessTokenType},
		}
	}
	for name, value := range map[string]string{"audience": s.spec.Audience, "resource": s.spec.Resource} {
		if value != "" {
			params.Set(name, value)
		}
	}
	config := &clientcredentials.Config{
		ClientID: s.spec.ClientID, ClientSecret: s.secret, TokenURL: s.spec.TokenURL, Scopes: s.spec.Scopes, EndpointParams: params, AuthStyle: oauth2.AuthStyleInHeader,
	}
	if secretInBody {
		config.AuthStyle = oauth2.AuthStyleInParams
	}
	return config
}
