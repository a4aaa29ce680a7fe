// Package identity authenticates the callers of a station.
package identity

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
)

// Authentication errors. Each is safe to show to the client.
var (
	ErrNoToken  = errors.New("a bearer token is required")
	ErrBadToken = errors.New("the bearer token is not accepted")
	// ErrUnavailable means that the token could not be checked. It may still be valid.
	ErrUnavailable = errors.New("tokens cannot be checked at the moment")
)

// Authenticator authenticates requests according to a station's auth settings. It is safe for concurrent use.
type Authenticator struct {
	namespace string
	accounts  *ServiceAccounts
	logger    *slog.Logger
	rules     atomic.Pointer[rules]
}

type rules struct {
	// callers is keyed by the token's hash, so that the time of a lookup reveals nothing about any token.
	callers    map[[sha256.Size]byte]protocol.Caller
	tokens     []v1alpha1.Token
	provider   *provider
	namespaces []string
	anonymous  bool
	// pending, if set, must also accept each caller.
	pending *rules
}

// New returns an Authenticator for a station in the given namespace. It rejects every request until Apply is
// called. Outside a cluster, accounts is nil.
func New(namespace string, accounts *ServiceAccounts, logger *slog.Logger) *Authenticator {
	return &Authenticator{namespace: namespace, accounts: accounts, logger: logger}
}

// IsUnset reports whether auth configures no authentication method, in which case the default applies.
func IsUnset(auth v1alpha1.Auth) bool {
	return auth.ServiceAccounts == nil && auth.OIDC == nil && len(auth.Tokens) == 0 && !auth.Anonymous
}

// Values reads what a station's auth keeps outside its spec. CA is needed only for an issuer with a caRef.
type Values struct {
	Secret func(v1alpha1.SecretKeyRef) (string, error)
	CA     func(v1alpha1.CARef) (string, error)
}

// Apply switches to auth, and reads the current values of its tokens and authorities. The error lists those that are
// unusable. The rest takes effect anyway, because a change that revokes access must not be delayed.
//
// pending is set for a station that no longer compiles. It is the station's latest auth, and a caller must be
// accepted by both.
func (a *Authenticator) Apply(auth v1alpha1.Auth, pending *v1alpha1.Auth, values Values) error {
	next, err := a.newRules(auth, values)
	if pending != nil {
		next.pending, _ = a.newRules(*pending, values) // Its unreadable tokens are rejected, but not reported: it is not in service yet.
	}
	a.rules.Store(next)
	return err
}

func (a *Authenticator) newRules(auth v1alpha1.Auth, values Values) (*rules, error) {
	callers, err := readTokens(auth, values.Secret)
	next := &rules{callers: callers, tokens: auth.Tokens, anonymous: auth.Anonymous}
	if auth.OIDC != nil {
		var issuerErr error
		next.provider, issuerErr = a.providerFor(*auth.OIDC, values)
		err = errors.Join(err, issuerErr)
	}
	switch {
	case auth.ServiceAccounts != nil && len(auth.ServiceAccounts.Namespaces) > 0:
		next.namespaces = auth.ServiceAccounts.Namespaces
	case auth.ServiceAccounts != nil || IsUnset(auth):
		next.namespaces = []string{a.namespace}
	}
	return next, err
}

// providerFor reuses a current provider with the same settings, because it has cached the issuer's keys. If the private
// authorities are unusable, it returns the error with a provider that trusts only the public ones.
func (a *Authenticator) providerFor(spec v1alpha1.OIDC, values Values) (found *provider, err error) {
	var authorities string
	if spec.CARef != nil {
		authorities, err = values.CA(*spec.CARef)
	}
	for before := a.rules.Load(); before != nil && found == nil; before = before.pending {
		if before.provider != nil && before.provider.authorities == authorities && reflect.DeepEqual(before.provider.spec, spec) {
			found = before.provider
		}
	}
	if found == nil {
		found = newProvider(spec, authorities, a.logger)
	}
	if err = cmp.Or(err, found.authoritiesErr); err != nil {
		err = fmt.Errorf("certificate authority of the OIDC issuer: %w", err)
	}
	return found, err
}

// Check returns an error that lists the unusable tokens and authorities in auth.
func Check(auth v1alpha1.Auth, values Values) error {
	return New("", nil, nil).Apply(auth, nil, values)
}

func readTokens(auth v1alpha1.Auth, secrets func(v1alpha1.SecretKeyRef) (string, error)) (map[[sha256.Size]byte]protocol.Caller, error) {
	var errs []error
	callers, firstOwner := map[[sha256.Size]byte]protocol.Caller{}, map[[sha256.Size]byte]string{}
	for _, token := range auth.Tokens {
		value, err := secrets(token.SecretKeyRef)
		value = strings.TrimSpace(value)
		hash := sha256.Sum256([]byte(value))
		switch {
		case err != nil:
		case value == "" || strings.ContainsAny(value, "\r\n"):
			err = fmt.Errorf("key %q of Secret %q must hold one line of text", token.SecretKeyRef.Key, token.SecretKeyRef.Name)
		case token.Name == protocol.Anonymous && auth.Anonymous:
			err = errors.New("this caller would share its rooms with every request that has no token: rename the caller")
		case firstOwner[hash] != "":
			delete(callers, hash)
			err = fmt.Errorf("caller %q has the same token, so both are rejected: give each caller its own token", firstOwner[hash])
		default:
			callers[hash], firstOwner[hash] = protocol.Caller{ID: token.Name, Groups: token.Groups}, token.Name
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("token of caller %q: %w", token.Name, err))
		}
	}
	return callers, errors.Join(errs...)
}

// Caller returns the caller that sent a request with these headers.
func (a *Authenticator) Caller(ctx context.Context, header http.Header) (protocol.Caller, error) {
	rules := a.rules.Load()
	if rules == nil {
		return protocol.Caller{}, ErrUnavailable
	}
	caller, err := a.authenticate(ctx, rules, header)
	if err != nil || rules.pending == nil {
		return caller, err
	}
	other, err := a.authenticate(ctx, rules.pending, header)
	switch {
	case err != nil:
		return protocol.Caller{}, err
	case other.ID != caller.ID:
		return protocol.Caller{}, ErrBadToken
	}
	return withCommonGroups(caller, other), nil
}

// withCommonGroups keeps the groups that the caller has under both auth settings. A group that only one of them
// grants is marked as uncertain instead of being dropped, because a rule may deny something to that group.
func withCommonGroups(caller, other protocol.Caller) protocol.Caller {
	before, after := sets.New(caller.Groups...), sets.New(other.Groups...)
	caller.Groups = slices.DeleteFunc(slices.Clone(caller.Groups), func(group string) bool { return !after.Has(group) })
	caller.UncertainGroups = sets.List(before.SymmetricDifference(after))
	caller.GroupsUnknown = caller.GroupsUnknown || other.GroupsUnknown
	return caller
}

func (a *Authenticator) authenticate(ctx context.Context, rules *rules, header http.Header) (protocol.Caller, error) {
	token, err := Bearer(header)
	if errors.Is(err, ErrNoToken) && rules.anonymous {
		return protocol.Caller{ID: protocol.Anonymous}, nil
	}
	if err != nil {
		return protocol.Caller{}, err
	}
	if caller, found := rules.callers[sha256.Sum256([]byte(token))]; found {
		return caller, nil
	}
	if rules.provider != nil && rules.provider.matches(token) {
		return rules.provider.caller(ctx, token, rules.tokens)
	}
	if a.accounts == nil || len(rules.namespaces) == 0 {
		return protocol.Caller{}, ErrBadToken
	}
	caller, namespace, err := a.accounts.account(ctx, token)
	switch {
	case err != nil:
		return protocol.Caller{}, err
	case caller.ID == a.accounts.operator:
		// The operator sends this token to the tenant's pod, so the token must grant no other access.
		return protocol.Caller{}, fmt.Errorf("%w: the operator's token can only be used to read the status", ErrBadToken)
	case !slices.Contains(rules.namespaces, namespace):
		return protocol.Caller{}, fmt.Errorf("%w: the station does not admit service accounts of namespace %s", ErrBadToken, namespace)
	}
	return caller, nil
}

// Bearer returns a request's bearer token.
func Bearer(header http.Header) (string, error) {
	values := header.Values("Authorization")
	if len(values) == 0 {
		return "", ErrNoToken
	}
	scheme, token, _ := strings.Cut(values[0], " ")
	if token = strings.TrimSpace(token); len(values) > 1 || !strings.EqualFold(scheme, "Bearer") || token == "" {
		return "", fmt.Errorf("%w: send one header, Authorization: Bearer <token>", ErrBadToken)
	}
	return token, nil
}

// Refuse responds to a request that failed authentication with one of this package's errors. The parameters are
// added to the WWW-Authenticate challenge.
func Refuse(w http.ResponseWriter, err error, parameters ...string) {
	if errors.Is(err, ErrUnavailable) {
		w.Header().Set("Retry-After", "1")
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	challenge := `Bearer realm="convoy"`
	if !errors.Is(err, ErrNoToken) {
		challenge += `, error="invalid_token"`
	}
	w.Header().Set("WWW-Authenticate", strings.Join(append([]string{challenge}, parameters...), ", "))
	http.Error(w, err.Error(), http.StatusUnauthorized)
}
