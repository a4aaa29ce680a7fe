package server

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"convoy.dev/convoy/runtime/protocol/status"
)

const missingToolsInterval = time.Second

// logMissingTools logs each skill that its tool servers cannot serve as it is written, once for as long as that lasts.
func (s *Server) logMissingTools(ctx context.Context) {
	var logged []status.MissingTool
	wait.Until(func() {
		revision := s.revision.Load()
		if revision == nil {
			return
		}
		_, missing := s.upstreams.Status(revision.Plan)
		for _, tool := range missing {
			if !slices.Contains(logged, tool) {
				s.options.Logger.Warn("A skill does not match its tool server", "skill", tool.Skill, "reason", tool.Reason, "problem", tool.Message)
			}
		}
		logged = missing
	}, missingToolsInterval, ctx.Done())
}
