package v1alpha1

import (
	"encoding/json"
	"fmt"
)

// SecretUse is one reference to a Secret in a Station.
//
// +kubebuilder:object:generate=false
type SecretUse struct {
	Path string
	// Ref has no key if the whole Secret is used.
	Ref SecretKeyRef
	// Purpose says where the value is sent. A user who can change that could redirect the value.
	Purpose string
}

// SecretUses returns every reference to a Secret in the spec. Admission checks these references, and the
// gateway's pod mounts no other Secrets of the tenant.
func (s *StationSpec) SecretUses() []SecretUse {
	var uses []SecretUse
	for i, upstream := range s.Upstreams {
		uses = append(uses, upstream.secretUses(fmt.Sprintf("spec.upstreams[%d]", i), &s.Auth)...)
	}
	for i, token := range s.Auth.Tokens {
		uses = append(uses, SecretUse{
			Path:    fmt.Sprintf("spec.auth.tokens[%d].secretKeyRef", i),
			Ref:     token.SecretKeyRef,
			Purpose: "a caller's token",
		})
	}
	if server := s.Ranker.Embeddings; server != nil && server.SecretKeyRef != nil {
		uses = append(uses, SecretUse{
			Path:    "spec.ranker.embeddings.secretKeyRef",
			Ref:     *server.SecretKeyRef,
			Purpose: fmt.Sprintf("a bearer token to %q", server.URL),
		})
	}
	if database := s.Storage.Postgres; database != nil {
		uses = append(uses, SecretUse{Path: "spec.storage.postgres.secretKeyRef", Ref: database.SecretKeyRef, Purpose: "the store's connection string"})
	}
	return uses
}

func (u *Upstream) secretUses(path string, callers *Auth) (uses []SecretUse) {
	add := func(field string, ref *SecretKeyRef, what ...any) {
		if ref != nil {
			purpose, _ := json.Marshal(append(what, u.destination())) //nolint:errchkjson // These types can always be encoded.
			uses = append(uses, SecretUse{Path: path + "." + field, Ref: *ref, Purpose: string(purpose)})
		}
	}
	for i, header := range u.Headers {
		add(fmt.Sprintf("headers[%d].secretKeyRef", i), &header.SecretKeyRef, "header", header.Name)
	}
	for i, parameter := range u.Query {
		add(fmt.Sprintf("query[%d].secretKeyRef", i), &parameter.SecretKeyRef, "query", parameter.Name)
	}
	if u.TLS != nil && u.TLS.ClientCertSecretName != "" {
		// The certificate is also presented to the token URL.
		add("tls.clientCertSecretName", &SecretKeyRef{Name: u.TLS.ClientCertSecretName}, "client certificate", u.Auth)
	}
	if u.MCP != nil && u.MCP.Stdio != nil {
		for i, variable := range u.MCP.Stdio.Env {
			add(fmt.Sprintf("mcp.stdio.env[%d].secretKeyRef", i), variable.SecretKeyRef, "variable", variable.Name, u.MCP.Stdio.Command)
		}
	}
	if u.Auth == nil {
		return uses
	}
	if client := u.Auth.ClientCredentials; client != nil {
		add("auth.clientCredentials.clientSecretRef", client.ClientSecretRef, "client credentials", client)
	}
	if client := u.Auth.TokenExchange; client != nil {
		add("auth.tokenExchange.clientSecretRef", client.ClientSecretRef, "token exchange", client)
	}
	if own := u.Auth.PerCaller; own != nil {
		// A user who can change how callers are identified could take the name, and so the credential, of any of them.
		add("auth.perCaller.secretName", &SecretKeyRef{Name: own.SecretName}, "each caller's header", own.Header, callers)
	}
	return uses
}

// destination returns the settings that decide who receives an upstream's credentials. They include a REST server's
// document, which decides the paths and methods.
func (u *Upstream) destination() []any {
	var url string
	if u.MCP != nil {
		url = u.MCP.URL
	}
	return []any{url, u.OpenAPI, u.Proxy, u.CARef()}
}

// CARef returns the upstream's tls.caRef, or nil.
func (u *Upstream) CARef() *CARef {
	if u.TLS == nil {
		return nil
	}
	return u.TLS.CARef
}

// CARefs returns every reference to a ConfigMap of certificate authorities in the spec.
func (s *StationSpec) CARefs() (refs []CARef) {
	for _, upstream := range s.Upstreams {
		if ref := upstream.CARef(); ref != nil {
			refs = append(refs, *ref)
		}
	}
	if issuer := s.Auth.OIDC; issuer != nil && issuer.CARef != nil {
		refs = append(refs, *issuer.CARef)
	}
	return refs
}
