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
	// sequenceShards spreads each counter over several rows, so that rooms with the same sequence do not all wait for one.
	sequenceShards = 16
	maxSequences   = 100_000
)

// SkillSequence counts how often a write was made outside a journey, after the skills in After.
type SkillSequence struct {
	Skill        string
	After        []string
	Count, Rooms int
}

func day(at time.Time) int64 { return at.Truncate(24 * time.Hour).UnixMilli() }

func (s *Store) queueSkillUses(queue *statements, uses []journey.SkillUse, at time.Time) {
	for _, use := range uses {
		rooms := 0
		if use.First {
			rooms = 1
		}
		queue.add(`INSERT INTO trails (station, day, skill, earlier, shard, calls, rooms) VALUES ($1, $2, $3, $4, $5, 1, $6)
			ON CONFLICT (station, day, skill, earlier, shard) DO UPDATE SET calls = trails.calls + 1, rooms = trails.rooms + $6`,
			s.station, day(at), use.Skill, strings.Join(use.After, " "), rand.IntN(sequenceShards), rooms)
	}
}

// SkillSequences returns the totals of the most common sequences, starting with the day that contains since.
func (s *Store) SkillSequences(ctx context.Context, since time.Time) ([]SkillSequence, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows, sequence *SkillSequence) error {
		var earlier string
		err := rows.Scan(&sequence.Skill, &earlier, &sequence.Count, &sequence.Rooms)
		sequence.After = strings.Fields(earlier)
		return err
	}, `SELECT skill, earlier, SUM(calls), SUM(rooms) FROM trails WHERE station = $1 AND day >= $2
		GROUP BY skill, earlier ORDER BY 4 DESC LIMIT $3`, s.station, day(since), maxSequences)
}

// PruneSkillSequences deletes the counts of the days before the one that contains the given time.
func (s *Store) PruneSkillSequences(ctx context.Context, before time.Time) error {
	return s.prune(ctx, time.UnixMilli(day(before)), "trails", "day, skill, earlier, shard", `day < $2`)
}
