// Package identity says who is calling.
package identity

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
)

// Anonymous is the id of a caller with no token, where a station admits one.
const Anonymous = protocol.Anonymous

// Why a request has no caller. Each is fit to show to whoever sent it.
var (
	ErrNoToken  = errors.New("a bearer token is required")
	ErrBadToken = errors.New("the bearer token is not accepted")
	// ErrUnavailable is no verdict on the token.
	ErrUnavailable = errors.New("tokens cannot be checked at the moment")
)

// Authenticator holds a station's auth. It is safe for concurrent use.
type Authenticator struct {
	namespace string
	accounts  *ServiceAccounts
	logger    *slog.Logger
	rules     atomic.Pointer[rules]
}

type rules struct {
	// callers is keyed by a hash, so the time that a lookup takes tells nothing of any token.
	callers    map[[sha256.Size]byte]protocol.Caller
	names      []string
	provider   *provider
	namespaces []string
	anonymous  bool
	// pending, if set, must admit each caller too.
	pending *rules
}

// New returns the Authenticator of a station in that namespace. It admits nobody before Apply.
// Outside a cluster, accounts is nil.
func New(namespace string, accounts *ServiceAccounts, logger *slog.Logger) *Authenticator {
	return &Authenticator{namespace: namespace, accounts: accounts, logger: logger}
}

// IsUnwritten reports whether auth names no way in, and so has the default one.
func IsUnwritten(auth v1alpha1.Auth) bool {
	return auth.ServiceAccounts == nil && auth.OIDC == nil && len(auth.Tokens) == 0 && !auth.Anonymous
}

// Apply puts auth in force, with its tokens as they read now. An error names the tokens that admit
// nobody. The rest is in force all the same: a change that takes rights away must not wait.
//
// pending is set for a station that has stopped compiling. It is the auth that the station has now,
// and a caller must be admitted by both.
func (a *Authenticator) Apply(auth v1alpha1.Auth, pending *v1alpha1.Auth, secrets func(v1alpha1.SecretKeyRef) (string, error)) error {
	next, err := a.newRules(auth, secrets)
	if pending != nil {
		next.pending, _ = a.newRules(*pending, secrets) // A token that cannot be read admits nobody, and is not in service yet.
	}
	a.rules.Store(next)
	return err
}

func (a *Authenticator) newRules(auth v1alpha1.Auth, secrets func(v1alpha1.SecretKeyRef) (string, error)) (*rules, error) {
	callers, err := readTokens(auth, secrets)
	next := &rules{callers: callers, anonymous: auth.Anonymous}
	for _, token := range auth.Tokens {
		next.names = append(next.names, token.Name)
	}
	if auth.OIDC != nil {
		next.provider = a.providerFor(*auth.OIDC)
	}
	switch {
	case auth.ServiceAccounts != nil && len(auth.ServiceAccounts.Namespaces) > 0:
		next.namespaces = auth.ServiceAccounts.Namespaces
	case auth.ServiceAccounts != nil || IsUnwritten(auth):
		next.namespaces = []string{a.namespace}
	}
	return next, err
}

// providerFor keeps a provider that is in use, since it holds the issuer's keys.
func (a *Authenticator) providerFor(spec v1alpha1.OIDC) *provider {
	for before := a.rules.Load(); before != nil; before = before.pending {
		if before.provider != nil && before.provider.spec == spec {
			return before.provider
		}
	}
	return newProvider(spec, a.logger)
}

// CheckTokens says which of auth's tokens would admit nobody.
func CheckTokens(auth v1alpha1.Auth, secrets func(v1alpha1.SecretKeyRef) (string, error)) error {
	_, err := readTokens(auth, secrets)
	return err
}

func readTokens(auth v1alpha1.Auth, secrets func(v1alpha1.SecretKeyRef) (string, error)) (map[[sha256.Size]byte]protocol.Caller, error) {
	var faults []error
	callers, firstOwner := map[[sha256.Size]byte]protocol.Caller{}, map[[sha256.Size]byte]string{}
	for _, token := range auth.Tokens {
		value, err := secrets(token.SecretKeyRef)
		value = strings.TrimSpace(value)
		hash := sha256.Sum256([]byte(value))
		switch {
		case err != nil:
		case value == "" || strings.ContainsAny(value, "\r\n"):
			err = fmt.Errorf("key %q of Secret %q must hold one line of text", token.SecretKeyRef.Key, token.SecretKeyRef.Name)
		case token.Name == Anonymous && auth.Anonymous:
			err = errors.New("it would share its rooms with every request that has no token: rename it")
		case firstOwner[hash] != "":
			delete(callers, hash)
			err = fmt.Errorf("caller %q has the same token, so it admits neither: give each its own", firstOwner[hash])
		default:
			callers[hash], firstOwner[hash] = protocol.Caller{ID: token.Name, Groups: token.Groups}, token.Name
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("token of caller %q: %w", token.Name, err))
		}
	}
	return callers, errors.Join(faults...)
}

// Caller returns who sent a request with these headers.
func (a *Authenticator) Caller(ctx context.Context, header http.Header) (protocol.Caller, error) {
	rules := a.rules.Load()
	if rules == nil {
		return protocol.Caller{}, ErrUnavailable
	}
	caller, err := a.callerUnder(ctx, rules, header)
	if err != nil || rules.pending == nil {
		return caller, err
	}
	other, err := a.callerUnder(ctx, rules.pending, header)
	switch {
	case err != nil:
		return protocol.Caller{}, err
	case other.ID != caller.ID:
		return protocol.Caller{}, ErrBadToken
	}
	return withAgreedGroups(caller, other), nil
}

// withAgreedGroups keeps the groups that both auths give. One that only one gives is uncertain, and not
// just left out: a rule may deny something to a group.
func withAgreedGroups(caller, other protocol.Caller) protocol.Caller {
	before, after := sets.New(caller.Groups...), sets.New(other.Groups...)
	caller.Groups = slices.DeleteFunc(slices.Clone(caller.Groups), func(group string) bool { return !after.Has(group) })
	caller.UncertainGroups = sets.List(before.SymmetricDifference(after))
	caller.GroupsUnknown = caller.GroupsUnknown || other.GroupsUnknown
	return caller
}

func (a *Authenticator) callerUnder(ctx context.Context, rules *rules, header http.Header) (protocol.Caller, error) {
	token, err := Bearer(header)
	if errors.Is(err, ErrNoToken) && rules.anonymous {
		return protocol.Caller{ID: Anonymous}, nil
	}
	if err != nil {
		return protocol.Caller{}, err
	}
	if caller, found := rules.callers[sha256.Sum256([]byte(token))]; found {
		return caller, nil
	}
	if rules.provider != nil && rules.provider.claims(token) {
		return rules.provider.caller(ctx, token, rules.names)
	}
	if a.accounts == nil || len(rules.namespaces) == 0 {
		return protocol.Caller{}, ErrBadToken
	}
	caller, namespace, err := a.accounts.account(ctx, token)
	switch {
	case err != nil:
		return protocol.Caller{}, err
	case caller.ID == a.accounts.operator:
		// The operator shows this token to the tenant's pod, so it must be worth nothing more.
		return protocol.Caller{}, fmt.Errorf("%w: the operator's token only reads the status", ErrBadToken)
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

// Refuse answers a request that has no caller, for one of this package's errors. The
// parameters join the challenge.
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
