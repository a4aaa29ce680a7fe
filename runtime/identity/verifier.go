package identity

import (
	"cmp"
	"context"
	"crypto/sha256"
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
	"k8s.io/apimachinery/pkg/util/cache"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

// keysLifetime limits how long a key is still trusted after its issuer has retired it.
const keysLifetime = 10 * time.Minute

// A token is verified again after tokenCacheTTL, so that the removal of its key soon takes effect.
const (
	tokenCacheTTL  = 5 * time.Second
	tokenCacheSize = 1024
)

// Algorithms lists the signature algorithms that a caller's token may use.
var Algorithms = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA}

// verifier checks the signed tokens of one issuer, for one audience.
type verifier struct {
	audience string
	client   *http.Client
	logger   *slog.Logger
	// discover returns the issuer's name and the URL of its keys.
	discover func(context.Context) (discovery, error)

	// known holds the callers of recently verified tokens.
	known       *cache.LRUExpireCache
	discovering singleflight.Group
	issuer      atomic.Pointer[issuer]
}

type discovery struct {
	Issuer string `json:"issuer"`
	Keys   string `json:"jwks_uri"`
}

func discover(ctx context.Context, url string) (document discovery, err error) {
	provider, err := oidc.NewProvider(ctx, url)
	if err == nil {
		err = provider.Claims(&document)
	}
	if err == nil && document.Issuer == "" {
		err = errors.New("its discovery document names no issuer")
	}
	return document, err
}

type issuer struct {
	name    string
	keys    oidc.KeySet
	expires time.Time
}

// rateLimitedClient returns a client that protects the issuer from overload. Each forged token makes go-oidc fetch
// the keys again.
func rateLimitedClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Timeout: 10 * time.Second, Transport: rateLimitedTransport{cmp.Or(transport, http.DefaultTransport), rate.NewLimiter(2, 10)}}
}

type rateLimitedTransport struct {
	next    http.RoundTripper
	limiter *rate.Limiter
}

func (p rateLimitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := p.limiter.Wait(request.Context()); err != nil {
		return nil, err
	}
	return p.next.RoundTrip(request)
}

// verify returns a caller with the token's subject and claims. The claims are shared and must not be modified.
func (v *verifier) verify(ctx context.Context, token string) (protocol.Caller, error) {
	if strings.Count(token, ".") != 2 {
		return protocol.Caller{}, ErrBadToken
	}
	key := sha256.Sum256([]byte(token))
	if known, found := v.known.Get(key); found {
		return known.(protocol.Caller), nil
	}
	checked, err := v.check(ctx, token)
	if err != nil {
		return protocol.Caller{}, err
	}
	caller := protocol.Caller{ID: checked.Subject}
	var claims json.RawMessage
	if checked.Claims(&claims) != nil || exactjson.DecodeInto(claims, &caller.Claims) != nil {
		return protocol.Caller{}, ErrBadToken
	}
	v.known.Add(key, caller, min(tokenCacheTTL, time.Until(checked.Expiry)))
	return caller, nil
}

func (v *verifier) check(ctx context.Context, token string) (*oidc.IDToken, error) {
	from, err := v.currentIssuer()
	if err != nil {
		return nil, ErrUnavailable
	}
	keys := &errorRecordingKeySet{KeySet: from.keys}
	checked, err := oidc.NewVerifier(from.name, keys, &oidc.Config{
		SkipClientIDCheck:    true, // Checked below, where the error can say which audience to ask for.
		SupportedSigningAlgs: Algorithms,
	}).Verify(ctx, token)
	switch {
	case keys.unavailable != nil:
		v.logger.Warn("cannot read the keys of the tokens' issuer", "issuer", from.name, "error", keys.unavailable)
		return nil, ErrUnavailable
	case errors.As(err, new(*oidc.TokenExpiredError)):
		return nil, fmt.Errorf("%w: it has expired", ErrBadToken)
	case err != nil:
		return nil, ErrBadToken
	case !slices.Contains(checked.Audience, v.audience):
		return nil, fmt.Errorf("%w: its audience must be %s", ErrBadToken, v.audience)
	}
	return checked, nil
}

// errorRecordingKeySet distinguishes a failure to fetch the keys from a bad signature, which go-oidc's verifier
// does not.
type errorRecordingKeySet struct {
	oidc.KeySet
	unavailable error
}

func (k *errorRecordingKeySet) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	payload, err := k.KeySet.VerifySignature(ctx, token)
	k.unavailable = errors.Unwrap(err) // RemoteKeySet wraps only the errors of fetching.
	return payload, err
}

// currentIssuer blocks only for the first discovery. After that, it returns the cached keys while new ones are
// fetched in the background.
func (v *verifier) currentIssuer() (*issuer, error) {
	known := v.issuer.Load()
	if known != nil && time.Now().Before(known.expires) {
		return known, nil
	}
	found := v.discovering.DoChan("", func() (any, error) {
		ctx := oidc.ClientContext(context.Background(), v.client)
		document, err := v.discover(ctx)
		if err != nil {
			v.logger.Warn("cannot discover the tokens' issuer", "error", err)
			return nil, err
		}
		v.issuer.Store(&issuer{name: document.Issuer, keys: oidc.NewRemoteKeySet(ctx, document.Keys), expires: time.Now().Add(keysLifetime)})
		return nil, nil
	})
	if known != nil {
		return known, nil
	}
	err := (<-found).Err
	return v.issuer.Load(), err
}
