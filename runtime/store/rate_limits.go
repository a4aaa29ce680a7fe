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

// RateLimitSlots are a commit's changes to the counts of limits.
type RateLimitSlots struct {
	At       time.Time
	Taken    []journey.RateLimitSlot
	Released []string
}

// putPlaces fails with a *journey.NoPlaceError if a claim would pass its limit.
func (s *Store) putPlaces(ctx context.Context, tx *sql.Tx, places RateLimitSlots) error {
	for _, place := range places.Released {
		if _, err := tx.ExecContext(ctx, `DELETE FROM places WHERE station = $1 AND place = $2`, s.station, place); err != nil {
			return err
		}
	}
	// In one order, so that no two commits wait for each other.
	claims := slices.SortedFunc(slices.Values(places.Taken), func(a, b journey.RateLimitSlot) int { return cmp.Compare(a.Counter, b.Counter) })
	for _, claim := range claims {
		if err := s.takeTurn(ctx, tx, claim.Counter); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO places (station, place, tally, made_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (station, place, tally) DO UPDATE SET made_at = $4`, s.station, claim.ID, claim.Counter, places.At.UnixMilli()); err != nil {
			return err
		}
	}
	var full *journey.RateLimitError
	for _, claim := range claims {
		// The newest line that does not fit. The claim could be granted once it has left the window.
		var at int64
		err := tx.QueryRowContext(ctx, `SELECT made_at FROM places WHERE station = $1 AND tally = $2 AND made_at > $3
			ORDER BY made_at DESC LIMIT 1 OFFSET $4`, s.station, claim.Counter, places.At.Add(-claim.Per).UnixMilli(), claim.Max).Scan(&at)
		switch until := time.UnixMilli(at).Add(claim.Per); {
		case errors.Is(err, sql.ErrNoRows):
		case err != nil:
			return err
		case linesOf(claims, claim.Counter) > claim.Max:
			return &journey.RateLimitError{RateLimitSlot: claim}
		case full == nil || until.After(full.Until):
			full = &journey.RateLimitError{RateLimitSlot: claim, Until: until}
		}
	}
	if full != nil {
		return full
	}
	return nil
}

// takeTurn makes the transactions that give the same name wait for each other, as SQLite's always do.
func (s *Store) takeTurn(ctx context.Context, tx *sql.Tx, name string) error {
	return execIfAny(ctx, tx, s.lockTally, s.station+" "+name)
}

func linesOf(claims []journey.RateLimitSlot, count string) int {
	lines := map[string]bool{}
	for _, claim := range claims {
		if claim.Counter == count {
			lines[claim.ID] = true
		}
	}
	return len(lines)
}

// PruneRateLimitSlots deletes the places that were taken before then.
func (s *Store) PruneRateLimitSlots(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, "places", "place, tally", `made_at < $2`)
}
