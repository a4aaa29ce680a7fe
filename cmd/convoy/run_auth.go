package main

import (
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/server"
)

// servedFiles is what convoy run serves: the last good revision, and that revision as the files have
// narrowed it since.
type servedFiles struct{ lastGood, current server.Revision }

// narrow holds callers to the auth and the tokens of files that cannot be served, as well as to the last
// good auth. What the files no longer show stays as it was last seen. It reports whether they show an auth.
func (s *servedFiles) narrow(set *manifest.Set) (authIsKnown bool) {
	if set == nil {
		return false
	}
	access := set.Access(s.lastGood.Plan.Namespace, s.lastGood.Plan.Name)
	switch {
	case access.Auth == nil:
	case identity.IsUnwritten(*access.Auth) && !access.AuthRefused:
		s.current.PendingAuth = new(localAuth())
	default:
		s.current.PendingAuth = access.Auth
	}
	s.current.Secrets = s.withNewTokens(access)
	return access.Auth != nil
}

// withNewTokens reads callers' tokens from the new files, so that a rotated or removed one stops working
// at once, as in a cluster. The Secrets of tool servers stay those of the last good revision.
func (s *servedFiles) withNewTokens(access manifest.Access) server.Secrets {
	tokens := s.lastGood.Plan.Spec.Auth.Tokens
	if pending := s.current.PendingAuth; pending != nil {
		tokens = slices.Concat(tokens, pending.Tokens)
	}
	type reading struct {
		value string
		err   error
	}
	readings := map[v1alpha1.SecretKeyRef]reading{}
	for _, token := range tokens {
		ref, read := token.SecretKeyRef, secretsOf(access.Secrets, "")
		// Files with no Station are most likely halfway through being replaced.
		if _, found := access.Secrets[ref.Name]; ref == localToken || !found && (access.Incomplete || access.Auth == nil) {
			read = s.current.Secrets
		}
		value, err := read(ref)
		readings[ref] = reading{value, err}
	}
	others := s.lastGood.Secrets
	return func(ref v1alpha1.SecretKeyRef) (string, error) {
		if found, isToken := readings[ref]; isToken {
			return found.value, found.err
		}
		return others(ref)
	}
}
