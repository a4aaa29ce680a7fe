package identity

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"k8s.io/apimachinery/pkg/util/cache"

	"convoy.dev/convoy/runtime/protocol"
)

// ServiceAccounts verifies Kubernetes service account tokens. A pod often cannot reach the issuer's own URL, so
// the issuer's name and keys are read from the API server.
type ServiceAccounts struct {
	verifier
	operator string
}

// NewServiceAccounts returns a verifier for one audience. client must be authenticated to the API server. operator
// is the name of the operator's own service account.
func NewServiceAccounts(apiServer string, client *http.Client, audience, operator string, logger *slog.Logger) *ServiceAccounts {
	apiServer = strings.TrimSuffix(apiServer, "/")
	return &ServiceAccounts{operator: operator, verifier: verifier{
		audience: audience, client: rateLimitedClient(client.Transport), logger: logger, known: cache.NewLRUExpireCache(tokenCacheSize),
		discover: func(ctx context.Context) (discovery, error) {
			// The document names the issuer, which need not be the URL that it was read from.
			document, err := discover(oidc.InsecureIssuerURLContext(ctx, apiServer), apiServer)
			document.Keys = apiServer + "/openid/v1/jwks"
			return document, err
		},
	}}
}

// CheckOperator returns an error unless the token is the operator's and was issued for this station.
func (s *ServiceAccounts) CheckOperator(ctx context.Context, token string) error {
	caller, _, err := s.account(ctx, token)
	if err == nil && caller.ID != s.operator {
		return ErrBadToken
	}
	return err
}

func (s *ServiceAccounts) account(ctx context.Context, token string) (caller protocol.Caller, namespace string, err error) {
	if caller, err = s.verify(ctx, token); err != nil {
		return caller, "", err
	}
	account, isAccount := strings.CutPrefix(caller.ID, "system:serviceaccount:")
	namespace, name, _ := strings.Cut(account, ":")
	if !isAccount || name == "" {
		return protocol.Caller{}, "", ErrBadToken
	}
	caller.Groups = []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"}
	return caller, namespace, nil
}
