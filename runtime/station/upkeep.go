package station

import (
	"context"
	"errors"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	upkeepEvery = 30 * time.Second
	expiryBatch = 500
)

// Run keeps the store from growing for ever, until ctx ends.
func (s *Station) Run(ctx context.Context) {
	ticker := time.NewTicker(upkeepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.reads.Clear() // They soon lapse, and would stay until others took their place.
			if err := s.Maintain(ctx); err != nil && ctx.Err() == nil {
				s.Logger.Error("Expiring rooms and old records failed", "error", err)
			}
		}
	}
}

// Maintain ends the submits of dead senders, expires idle rooms and applies retention.
func (s *Station) Maintain(ctx context.Context) error {
	served := s.served.Load()
	if served == nil {
		return nil
	}
	idleSince := s.Now().Add(-served.Spec.Rooms.IdleTimeout.Duration)
	_, err := s.Unsettled(ctx)
	s.forgetRepairedRooms(ctx)
	return errors.Join(err,
		s.expireRooms(ctx, idleSince),
		s.Store.PruneReceipts(ctx, idleSince),
		s.Store.PruneUnanswered(ctx, s.Now().Add(-repeatWindow)),
		s.Store.PruneLocks(ctx, s.Now()),
		s.endTrials(ctx, served),
		s.Store.PruneRateLimitSlots(ctx, s.Now().Add(-served.longestWindow())),
		s.Store.PruneSkillSequences(ctx, s.Now().Add(-trailDays)),
		s.Store.PruneEvents(ctx, idleSince),
		s.Store.PruneLog(ctx, s.Now().Add(-served.Spec.Audit.Retention.Duration)))
}

func (s *Station) expireRooms(ctx context.Context, idleSince time.Time) error {
	for passedOver := map[protocol.RoomKey]bool{}; ; {
		limit := expiryBatch + len(passedOver)
		keys, err := s.Store.IdleRooms(ctx, idleSince, limit)
		for _, key := range slices.DeleteFunc(slices.Clone(keys), func(key protocol.RoomKey) bool { return passedOver[key] }) {
			if failure := s.expireRoom(ctx, key); cannotOpen(failure) {
				passedOver[key] = true
			} else {
				err = errors.Join(err, failure)
			}
		}
		if err != nil || len(keys) < limit {
			return err
		}
	}
}

func (s *Station) expireRoom(ctx context.Context, key protocol.RoomKey) error {
	return s.decide(ctx, key, false, func(v *visit) error {
		v.essential = true
		// A room that has expired is left with no activity. Any other has just been used.
		if v.version == 0 || !v.Room.Active.IsZero() || len(v.Room.Unsettled()) > 0 {
			return v.settle(ctx, false)
		}
		v.logChanges()
		err := s.Store.DeleteRoom(ctx, key, v.version, v.entries)
		if err == nil {
			s.publish(v.entries...)
			s.endSessions(ctx, toolcall.Owner{Caller: key.Caller, Room: key.Room})
		}
		return err
	})
}

// longestWindow is at least a day, so that a limit which is lengthened, or is missing from one revision, keeps its count.
func (p *served) longestWindow() time.Duration {
	longest := 24 * time.Hour
	for _, skill := range p.Skills {
		for _, limit := range skill.Limits {
			longest = max(longest, limit.Per)
		}
	}
	return longest
}
