package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

const rereadEvery = time.Second

// secrets holds the values that requests need, as they last read.
type secrets struct {
	adminToken      string
	embeddingsToken string
	embeddingsFault error
	// faults is what the log has been told already.
	faults string
}

func (s *Server) embeddingsToken() (string, error) {
	now := s.secrets.Load()
	return now.embeddingsToken, now.embeddingsFault
}

// rereadSecrets follows the Secrets as they rotate, until ctx ends.
func (s *Server) rereadSecrets(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rereadEvery):
		}
		s.applying.Lock()
		if revision := s.revision.Load(); revision != nil {
			s.readSecrets(revision)
		}
		s.applying.Unlock()
	}
}

func (s *Server) readSecrets(revision *Revision) {
	spec, next := &revision.Plan.Spec, &secrets{}
	var adminFault error
	if token, err := s.options.AdminToken(); err == nil {
		next.adminToken = token
	} else {
		adminFault = fmt.Errorf("the admin token: %w", err)
	}
	if server := spec.Ranker.Embeddings; server != nil && server.SecretKeyRef != nil {
		token, err := revision.Secrets(*server.SecretKeyRef)
		next.embeddingsToken, next.embeddingsFault = strings.TrimSpace(token), err
	}
	upstreamFault := s.upstreams.Apply(spec.Upstreams, revision.Secrets)
	if err := errors.Join(adminFault, next.embeddingsFault, upstreamFault, s.callers.Apply(spec.Auth, revision.PendingAuth, revision.Secrets)); err != nil {
		next.faults = err.Error()
	}
	if before := s.secrets.Swap(next); next.faults != "" && next.faults != before.faults {
		s.options.Logger.Error("What needs these Secrets is refused until they can be read", "error", next.faults)
	}
}
