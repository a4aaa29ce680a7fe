package store

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"strings"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
)

const (
	// trailShards keeps the rooms that follow one trail from all waiting for one row.
	trailShards = 16
	maxTrails   = 100_000
)

// Trail is how often a write was made outside a journey, after those skills.
type Trail struct {
	Skill        string
	After        []string
	Count, Rooms int
}

func day(at time.Time) int64 { return at.Truncate(24 * time.Hour).UnixMilli() }

func (s *Store) queueSkillUses(queue *statements, steps []journey.SkillUse, at time.Time) {
	for _, step := range steps {
		rooms := 0
		if step.First {
			rooms = 1
		}
		queue.add(`INSERT INTO trails (station, day, skill, earlier, shard, calls, rooms) VALUES ($1, $2, $3, $4, $5, 1, $6)
			ON CONFLICT (station, day, skill, earlier, shard) DO UPDATE SET calls = trails.calls + 1, rooms = trails.rooms + $6`,
			s.station, day(at), step.Skill, strings.Join(step.After, " "), rand.IntN(trailShards), rooms)
	}
}

// SkillSequences sums the most common trails, from the day of since on.
func (s *Store) SkillSequences(ctx context.Context, since time.Time) ([]Trail, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows, trail *Trail) error {
		var earlier string
		err := rows.Scan(&trail.Skill, &earlier, &trail.Count, &trail.Rooms)
		trail.After = strings.Fields(earlier)
		return err
	}, `SELECT skill, earlier, SUM(calls), SUM(rooms) FROM trails WHERE station = $1 AND day >= $2
		GROUP BY skill, earlier ORDER BY 4 DESC LIMIT $3`, s.station, day(since), maxTrails)
}

// PruneSkillSequences deletes the days before that of then.
func (s *Store) PruneSkillSequences(ctx context.Context, before time.Time) error {
	return s.prune(ctx, time.UnixMilli(day(before)), "trails", "day, skill, earlier, shard", `day < $2`)
}
