package station

import (
	"context"
	"errors"
	"sync"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
)

const maintenanceInterval = 30 * time.Second

// Run does the waits and undos that are due, and calls Maintain at regular intervals, until ctx ends.
func (s *Station) Run(ctx context.Context) {
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() { s.runDueUntilDone(ctx) })
	ticker := time.NewTicker(maintenanceInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.recentReads.Clear() // They expire soon, and would otherwise stay in memory until others replaced them.
			if err := s.Maintain(ctx); err != nil && ctx.Err() == nil {
				s.Logger.Error("Expiring rooms and old records failed", "error", err)
			}
		}
	}
}

// Maintain ends the submits of replicas that have died, expires idle rooms, sends the undos that this leaves, and applies retention.
func (s *Station) Maintain(ctx context.Context) error {
	served := s.rooms.Served()
	if served == nil {
		return nil
	}
	idleSince := s.Now().Add(-served.Spec.Rooms.IdleTimeout.Duration)
	_, listing := s.Unsettled(ctx)
	s.rooms.ForgetRepaired(ctx)
	expiring := s.rooms.Expire(ctx, idleSince, func(key protocol.RoomKey) {
		s.endSessions(ctx, toolcall.Owner{Caller: key.Caller, Room: key.Room})
	})
	return errors.Join(listing, expiring, s.RunDue(ctx),
		s.Store.PruneReceipts(ctx, idleSince),
		s.Store.PruneJournal(ctx, idleSince),
		s.Store.PruneFinishedRuns(ctx, idleSince),
		s.Store.PruneUnanswered(ctx, s.Now().Add(-rooms.RepeatWindow)),
		s.Store.PruneLocks(ctx, s.Now()),
		s.deleteAuditCounts(ctx, served),
		s.Store.PruneRateLimitSlots(ctx, s.Now().Add(-longestRateLimitWindow(served.Plan))),
		s.Store.PruneSkillSequences(ctx, s.Now().Add(-suggestionWindow)),
		s.Store.PruneEvents(ctx, idleSince),
		s.Store.PruneRecordings(ctx, s.Now().Add(-served.Spec.Audit.Retention.Duration)),
		s.Store.PruneLog(ctx, s.Now().Add(-served.Spec.Audit.Retention.Duration)))
}

// longestRateLimitWindow is at least a day, so that a limit keeps its count if it is made longer or is missing from one revision.
func longestRateLimitWindow(p *plan.Plan) time.Duration {
	longest := 24 * time.Hour
	for _, skill := range p.Skills {
		for _, limit := range skill.Limits {
			longest = max(longest, limit.Per)
		}
	}
	return longest
}
