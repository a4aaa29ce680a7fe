package v1alpha1

import "fmt"

// SecretUse is one reference to a Secret in a Station.
//
// +kubebuilder:object:generate=false
type SecretUse struct {
	Path string
	Ref  SecretKeyRef
	// Purpose says where the value is sent. A user who can change that could redirect the value.
	Purpose string
}

// SecretUses returns every secretKeyRef in the spec. Admission checks these references, and the
// gateway's pod mounts no other Secrets of the tenant.
func (s *StationSpec) SecretUses() []SecretUse {
	var uses []SecretUse
	for i, upstream := range s.Upstreams {
		var destination string
		if upstream.MCP != nil {
			destination = fmt.Sprintf(" to %q", upstream.MCP.URL)
		}
		if rest := upstream.OpenAPI; rest != nil {
			// The document decides which paths and methods receive the value.
			destination += fmt.Sprintf(" to %q, as described at %q", rest.URL, rest.Document)
		}
		for j, header := range upstream.Headers {
			uses = append(uses, SecretUse{
				Path:    fmt.Sprintf("spec.upstreams[%d].headers[%d].secretKeyRef", i, j),
				Ref:     header.SecretKeyRef,
				Purpose: fmt.Sprintf("header %q%s", header.Name, destination),
			})
		}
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
