package main

import (
	"context"
	"os"
	"slices"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/server"
)

const pollInterval = 250 * time.Millisecond

// watchFiles polls the paths, and calls load whenever their fingerprint differs from served. Polling also works
// with editors that replace files, and with mounted folders. It applies the result only if the files were unchanged
// before and during the load. A half-saved set of files could be a valid station that lacks a playbook.
func watchFiles(ctx context.Context, paths []string, served string, load func() (apply func())) {
	if slices.ContainsFunc(paths, isPipe) {
		return
	}
	for last := served; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
		now := manifest.Fingerprint(paths)
		if now == last && now != served {
			if apply := load(); manifest.Fingerprint(paths) == now {
				apply()
				served = now
			}
		}
		last = now
	}
}

// isPipe reports whether a path can be read only once. A reload would find it empty.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// servedFiles is what convoy run serves. lastGood is the last valid revision, and current is that revision with
// its auth restricted by later, invalid files.
type servedFiles struct{ lastGood, current server.Revision }

// restrictAuth handles files that cannot be served. Callers must then satisfy the auth and the tokens in those
// files as well as the last valid auth. Anything that cannot be read from the files keeps its last known value.
// restrictAuth reports whether the files' auth could be read.
func (s *servedFiles) restrictAuth(set *manifest.Set, localAuth v1alpha1.Auth) (authIsKnown bool) {
	if set == nil {
		return false
	}
	access := set.Access(s.lastGood.Plan.Namespace, s.lastGood.Plan.Name)
	switch {
	case access.Auth == nil:
	case identity.IsUnset(*access.Auth) && !access.AuthRefused:
		s.current.PendingAuth = &localAuth
	default:
		s.current.PendingAuth = access.Auth
	}
	s.current.Secrets = s.withNewTokens(access)
	return access.Auth != nil
}

// withNewTokens reads callers' tokens from the new files, so that a rotated or removed token stops working at
// once, as it would in a cluster. The Secrets of tool servers still come from the last valid revision.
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
		ref, read := token.SecretKeyRef, secretsOf(access.Secrets)
		// If the files have no Station, they are probably in the middle of being replaced.
		if _, found := access.Secrets[ref.Name]; isLocalToken(ref) || !found && (access.Incomplete || access.Auth == nil) {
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
