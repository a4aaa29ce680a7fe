package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/upstream"
)

const secretReloadInterval = time.Second

// secrets holds the most recently read values that requests need.
type secrets struct {
	adminToken      string
	embeddingsToken string
	embeddingsErr   error
	// loggedError is the last error that was logged, so that it is not logged again every second.
	loggedError string
}

func (s *Server) adminToken() string { return s.secrets.Load().adminToken }

func (s *Server) embeddingsToken() (string, error) {
	now := s.secrets.Load()
	return now.embeddingsToken, now.embeddingsErr
}

// rereadSecrets reloads the Secrets periodically until ctx ends, so that rotations take effect.
func (s *Server) rereadSecrets(ctx context.Context) {
	wait.Until(func() {
		s.applying.Lock()
		defer s.applying.Unlock()
		if revision := s.revision.Load(); revision != nil {
			s.readSecrets(revision)
		}
	}, secretReloadInterval, ctx.Done())
}

func (s *Server) readSecrets(revision *Revision) {
	spec, next := &revision.Plan.Spec, &secrets{}
	var adminErr error
	if token, err := s.options.AdminToken(); err == nil {
		next.adminToken = token
	} else {
		adminErr = fmt.Errorf("the admin token: %w", err)
	}
	if server := spec.Ranker.Embeddings; server != nil && server.SecretKeyRef != nil {
		token, err := revision.Secrets(*server.SecretKeyRef)
		next.embeddingsToken, next.embeddingsErr = strings.TrimSpace(token), err
	}
	upstreamErr := s.upstreams.Apply(spec.Upstreams, upstream.Values{Secret: revision.Secrets, CA: revision.CAs})
	callersErr := s.callers.Apply(spec.Auth, revision.PendingAuth, identity.Values{Secret: revision.Secrets, CA: revision.CAs})
	if err := errors.Join(adminErr, next.embeddingsErr, upstreamErr, callersErr); err != nil {
		next.loggedError = err.Error()
	}
	if before := s.secrets.Swap(next); next.loggedError != "" && next.loggedError != before.loggedError {
		s.options.Logger.Error("Some Secrets or ConfigMaps cannot be used, so requests that depend on them are refused", "error", next.loggedError)
	}
}
