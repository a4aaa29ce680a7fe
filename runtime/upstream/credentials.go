package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/apimachinery/pkg/util/validation"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/upstream/oauth"
)

var (
	errNoCallerToken = errors.New("the tool server needs the caller's OIDC token, and the gateway has none for this caller")
	errTokenExpired  = errors.New("the caller's token has expired, so it cannot be exchanged for one that the tool server accepts")
)

const hashedKeyPrefix = "sha256-"

// SecretKeyOf returns the key of a caller's credential in the Secret of perCaller. No two ids have the same key.
func SecretKeyOf(caller string) string {
	if len(validation.IsConfigMapKey(caller)) == 0 && !strings.HasPrefix(caller, hashedKeyPrefix) {
		return caller
	}
	return fmt.Sprintf("%s%x", hashedKeyPrefix, sha256.Sum256([]byte(caller)))
}

// authorized returns the settings for a request on behalf of a caller, with the credential among the headers and
// the secrets. The error is safe to show to that caller.
func (c *settings) authorized(ctx context.Context, caller protocol.Caller, now time.Time) (*settings, error) {
	auth := c.spec.Auth
	if c.unusable != nil || auth.Header() == "" {
		return c, c.unusable
	}
	own := *c
	var value string
	var err error
	if auth.PerCaller != nil {
		key := SecretKeyOf(caller.ID)
		if value, err = readLine(c.readSecret, v1alpha1.SecretKeyRef{Name: auth.PerCaller.SecretName, Key: key}); err != nil {
			return nil, fmt.Errorf("this caller has no credential for the tool server: an admin must put one line of UTF-8 text under the key %s of the Secret %s",
				key, auth.PerCaller.SecretName)
		}
	} else {
		if own.token, err = c.accessToken(ctx, caller, now); err != nil {
			return nil, err
		}
		value = "Bearer " + own.token
	}
	own.header, own.secrets = c.header.Clone(), c.secrets.with(credentialIn(value))
	own.header.Set(auth.Header(), value)
	return &own, nil
}

// subjectOf returns the token to exchange, or "" if the upstream exchanges none.
func (c *settings) subjectOf(caller protocol.Caller) string {
	if c.spec.Auth.TokenExchange == nil {
		return ""
	}
	return caller.Token
}

func (c *settings) accessToken(ctx context.Context, caller protocol.Caller, now time.Time) (string, error) {
	if c.spec.Auth.TokenExchange != nil {
		if caller.Token == "" { // The source would take an empty subject as a request for the gateway's own token.
			return "", errNoCallerToken
		}
		if hasExpired(caller, now) {
			return "", errTokenExpired
		}
	}
	token, err := c.tokens.Token(ctx, c.subjectOf(caller))
	if err != nil {
		return "", fmt.Errorf("the gateway got no token for the tool server: %s", c.secrets.with(caller.Token).sanitize(whyNoToken(err)))
	}
	return token, nil
}

// expiryOf returns when a caller's token expires, in Unix seconds.
func expiryOf(caller protocol.Caller) float64 {
	expiry, _ := caller.Claims["exp"].(json.Number)
	if seconds, err := expiry.Float64(); err == nil {
		return seconds
	}
	return math.Inf(1)
}

func hasExpired(caller protocol.Caller, now time.Time) bool {
	return expiryOf(caller) <= float64(now.Unix())
}

// whyNoToken leaves out the text of a connection's error, which has the address, and an answer's body.
func whyNoToken(err error) string {
	const issuer = "the token issuer"
	refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case isRefusal && refusal.ErrorCode != "":
		return strings.TrimSuffix(fmt.Sprintf("%s refused the request with %s: %s", issuer, refusal.ErrorCode, refusal.ErrorDescription), ": ")
	case isRefusal:
		return fmt.Sprintf("%s answered HTTP %d %s", issuer, refusal.Response.StatusCode, http.StatusText(refusal.Response.StatusCode))
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return issuer + " did not answer in time"
	case errors.As(err, new(*url.Error)):
		return reasonNotConnected(issuer, err)
	case errors.Is(err, oauth.ErrUnusable):
		return err.Error()
	default:
		return issuer + "'s answer has no access token"
	}
}

type callerKey struct{}

// callerIn returns the caller that a request is made for. Work that no call waits for, such as listing the tools, uses
// the longest-lived token that the server's own caller has presented.
func (s *server) callerIn(ctx context.Context) protocol.Caller {
	if caller, _ := ctx.Value(callerKey{}).(protocol.Caller); caller.Token != "" && caller.ID == s.caller.Load().ID {
		return caller
	}
	return *s.caller.Load()
}

// following returns the context for a request that only follows a call that has begun. If the call's own token has
// expired meanwhile, the same caller's newer one serves.
func (s *server) following(ctx context.Context) context.Context {
	if hasExpired(s.callerIn(ctx), s.config.Now()) {
		return context.WithValue(ctx, callerKey{}, protocol.Caller{})
	}
	return ctx
}

// authorized returns the settings for one request to the server.
func (s *server) authorized(ctx context.Context) (*settings, error) {
	current := s.settings.Load()
	if current.spec.Auth == nil {
		return current, current.unusable
	}
	return current.authorized(ctx, s.callerIn(ctx), s.config.Now())
}

// discardToken makes the next request get a new token, if the server has rejected this one. It reports whether it did.
func (s *server) discardToken(ctx context.Context, used *settings, status int) bool {
	if status != http.StatusUnauthorized || used.token == "" {
		return false
	}
	used.tokens.Discard(used.subjectOf(s.callerIn(ctx)), used.token)
	return true
}
