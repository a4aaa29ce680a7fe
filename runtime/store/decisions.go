package store

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
)

const (
	decisionPage = 1000
	// harvestBatch is more than a station decides between two harvests.
	harvestBatch = 10_000
)

// insertDecision lets a text that is imported again change its label, but not its date: it is no new evidence.
const insertDecision = `INSERT INTO decisions (station, id, door, caller, room, made_at, request, skill, left_out, mode, opened, label, source, settled)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
	ON CONFLICT (station, id, door) DO UPDATE SET label = excluded.label WHERE decisions.source = 'import'`

func (s *Store) putDecisions(ctx context.Context, tx *sql.Tx, decisions []protocol.Decision, lessons []protocol.LabelUpdate) error {
	for _, d := range decisions {
		if _, err := tx.ExecContext(ctx, insertDecision, s.station, d.ID, d.Door, d.Caller, d.Room, d.At.UnixMilli(), []byte(d.Text),
			d.Skill, strings.Join(d.Excluded, " "), d.Mode, d.Opened, d.Label, d.Source, d.Settled); err != nil {
			return err
		}
	}
	for _, lesson := range lessons {
		statement := `UPDATE decisions SET was_left = TRUE, fresh = TRUE WHERE station = $1 AND id = $2 AND door = $3`
		args := []any{s.station, lesson.Decision, lesson.Door}
		if !lesson.Left {
			statement = `UPDATE decisions SET label = $4, source = $5, fresh = fresh OR settled
				WHERE station = $1 AND id = $2 AND door = $3 AND source <> 'admin'`
			args = append(args, lesson.Label, lesson.Source)
		}
		if _, err := tx.ExecContext(ctx, statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// Import stores decisions, all or none.
func (s *Store) Import(ctx context.Context, decisions []protocol.Decision) error {
	return s.writeAtLength(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := s.admit(ctx, tx, sizeOfDecisions(decisions)); err != nil {
			return err
		}
		if err := s.putDecisions(ctx, tx, decisions, nil); err != nil {
			return err
		}
		return s.nextEdition(ctx, tx) // Last, as everywhere, so that no two transactions wait for each other.
	})
}

// Label gives a decision an admin's label, and reports whether there is such a decision.
func (s *Store) Label(ctx context.Context, id string, door calibration.Door, label string) (found bool, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		changed, err := affected(tx.ExecContext(ctx, `UPDATE decisions SET label = $4, source = 'admin', settled = TRUE, fresh = TRUE
			WHERE station = $1 AND id = $2 AND door = $3`, s.station, id, door, label))
		found = changed > 0
		return err
	})
	return found, err
}

// Harvest settles the decisions of rooms that have been quiet since then, and deletes some of those
// made before expiry. It returns the edition, which rises whenever the evidence has changed.
func (s *Store) Harvest(ctx context.Context, quietSince, expiry time.Time) (edition int64, err error) {
	_, err = s.writeBatch(ctx, harvestBatch, func(ctx context.Context, tx *sql.Tx, batch int64) error {
		var changed int64
		for _, step := range []struct {
			change, where string
			args          []any
		}{
			{`UPDATE decisions SET settled = TRUE`, `NOT settled AND made_at <= $3 AND NOT EXISTS (SELECT 1 FROM rooms r
				WHERE r.station = $1 AND r.caller = d.caller AND r.room = d.room AND r.uid = d.id AND r.active_at > $3)`, []any{quietSince.UnixMilli()}},
			{`UPDATE decisions SET fresh = FALSE`, `fresh`, nil},
			{`DELETE FROM decisions`, `made_at < $3`, []any{expiry.UnixMilli()}},
		} {
			rows, err := affected(tx.ExecContext(ctx, step.change+` WHERE (station, id, door) IN
				(SELECT station, id, door FROM decisions d WHERE station = $1 AND `+step.where+` LIMIT $2`+s.skipLocked+`)`,
				append([]any{s.station, batch}, step.args...)...))
			if err != nil {
				return err
			}
			changed += rows
		}
		if changed > 0 {
			if err := s.nextEdition(ctx, tx); err != nil {
				return err
			}
		}
		return tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(edition), 0) FROM editions WHERE station = $1`, s.station).Scan(&edition)
	})
	return edition, err
}

func (s *Store) nextEdition(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO editions (station, edition) VALUES ($1, 1)
		ON CONFLICT (station) DO UPDATE SET edition = editions.edition + 1`, s.station)
	return err
}

const selectDecisions = `SELECT id, door, caller, room, made_at, %s, skill, left_out, mode, opened, was_left, label, source, settled FROM decisions`

func scanDecision(rows *sql.Rows, d *protocol.Decision) error {
	var at int64
	var excluded string
	err := rows.Scan(&d.ID, &d.Door, &d.Caller, &d.Room, &at, &d.Text, &d.Skill, &excluded, &d.Mode, &d.Opened, &d.Left, &d.Label, &d.Source, &d.Settled)
	d.At, d.Excluded = time.UnixMilli(at).UTC(), strings.Fields(excluded)
	return err
}

// SettledDecisions yields the decisions that count, newest first, a page at a time.
func (s *Store) SettledDecisions(ctx context.Context) iter.Seq2[protocol.Decision, error] {
	query := fmt.Sprintf(selectDecisions, "request") + ` WHERE station = $1 AND settled AND (made_at, id, door) < ($2, $3, $4)
		ORDER BY made_at DESC, id DESC, door DESC LIMIT $5`
	return func(yield func(protocol.Decision, error) bool) {
		for at, id, door := int64(math.MaxInt64), "", calibration.Door(""); ; {
			page, err := collect(ctx, s.reader, scanDecision, query, s.station, at, id, door, decisionPage)
			if err != nil {
				yield(protocol.Decision{}, err)
				return
			}
			for _, d := range page {
				if !yield(d, nil) {
					return
				}
				at, id, door = d.At.UnixMilli(), d.ID, d.Door
			}
			if len(page) < decisionPage {
				return
			}
		}
	}
}

// Openings lists, newest first and without their texts, the last decisions since then on which the
// model opened a playbook at a door.
func (s *Store) Openings(ctx context.Context, door calibration.Door, since time.Time, limit int) ([]protocol.Decision, error) {
	return collect(ctx, s.reader, scanDecision, fmt.Sprintf(selectDecisions, "''")+` WHERE station = $1 AND door = $2 AND opened <> '' AND made_at > $3
		ORDER BY made_at DESC, id DESC LIMIT $4`, s.station, door, since.UnixMilli(), limit)
}
