package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
)

// RateLimitSlots holds the changes that a commit makes to rate limit counters.
type RateLimitSlots struct {
	At       time.Time
	Taken    []journey.RateLimitSlot
	Released []string
}

// putRateLimitSlots returns a *journey.RateLimitError if taking a slot would exceed its limit.
func (s *Store) putRateLimitSlots(ctx context.Context, tx *sql.Tx, slots RateLimitSlots) error {
	for _, id := range slots.Released {
		if _, err := tx.ExecContext(ctx, `DELETE FROM places WHERE station = $1 AND place = $2`, s.station, id); err != nil {
			return err
		}
	}
	// A fixed order prevents deadlocks.
	taken := slices.SortedFunc(slices.Values(slots.Taken), func(a, b journey.RateLimitSlot) int { return cmp.Compare(a.Counter, b.Counter) })
	for _, slot := range taken {
		if err := s.serializeOn(ctx, tx, slot.Counter); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO places (station, place, tally, made_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (station, place, tally) DO UPDATE SET made_at = $4`, s.station, slot.ID, slot.Counter, slots.At.UnixMilli()); err != nil {
			return err
		}
	}
	var exceeded *journey.RateLimitError
	for _, slot := range taken {
		// Find the newest line that is over the limit. The slot could be granted once that line has left the window.
		var at int64
		err := tx.QueryRowContext(ctx, `SELECT made_at FROM places WHERE station = $1 AND tally = $2 AND made_at > $3
			ORDER BY made_at DESC LIMIT 1 OFFSET $4`, s.station, slot.Counter, slots.At.Add(-slot.Per).UnixMilli(), slot.Max).Scan(&at)
		switch until := time.UnixMilli(at).Add(slot.Per); {
		case errors.Is(err, sql.ErrNoRows):
		case err != nil:
			return err
		case countLines(taken, slot.Counter) > slot.Max:
			return &journey.RateLimitError{RateLimitSlot: slot}
		case exceeded == nil || until.After(exceeded.Until):
			exceeded = &journey.RateLimitError{RateLimitSlot: slot, Until: until}
		}
	}
	if exceeded != nil {
		return exceeded
	}
	return nil
}

// serializeOn makes the transactions that pass the same name run one at a time. In SQLite, all transactions do.
func (s *Store) serializeOn(ctx context.Context, tx *sql.Tx, name string) error {
	return execIfAny(ctx, tx, s.advisoryLock, s.station+" "+name)
}

func countLines(taken []journey.RateLimitSlot, counter string) int {
	lines := map[string]bool{}
	for _, slot := range taken {
		if slot.Counter == counter {
			lines[slot.ID] = true
		}
	}
	return len(lines)
}

// PruneRateLimitSlots deletes the slots that were taken before the given time.
func (s *Store) PruneRateLimitSlots(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, "places", "place, tally", `made_at < $2`)
}
