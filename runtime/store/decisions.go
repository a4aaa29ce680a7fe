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
	// evidenceBatch is more than the number of decisions that a station makes between two calls of Harvest.
	evidenceBatch = 10_000
)

const insertDecision = `INSERT INTO decisions (station, id, door, caller, room, made_at, request, skill, left_out, mode, opened, label, source, settled)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) ON CONFLICT (station, id, door) DO UPDATE SET `

const (
	// insertFirst updates the label of a text that is imported again. It keeps the date, because the text is not new evidence.
	insertFirst = insertDecision + `label = excluded.label WHERE decisions.source = 'import'`
	// insertLatest replaces a room's decision at a choice, together with the label that the older text had. It keeps a
	// decision that an admin has labelled, and one whose pick was left, which the drift alarm must still see. A
	// decision that is only repeated, as in each run of a forEach, keeps its label.
	insertLatest = insertDecision + `made_at = excluded.made_at, request = excluded.request, left_out = excluded.left_out, mode = excluded.mode,
		opened = excluded.opened, label = excluded.label, source = excluded.source, settled = excluded.settled,
		fresh = decisions.fresh OR decisions.settled WHERE decisions.source <> 'admin' AND NOT decisions.was_left AND
		(decisions.request, decisions.left_out, decisions.mode, decisions.opened) <> (excluded.request, excluded.left_out, excluded.mode, excluded.opened)`

	// atChoice selects the decisions about methods. Each is stored, and read back, with the door of its own choice.
	atChoice = `door LIKE '` + calibration.ChoicePrefix + `%'`
)

func (s *Store) queueDecisions(queue *statements, decisions []protocol.Decision, updates []protocol.LabelUpdate) {
	for _, d := range decisions {
		insert, door := insertFirst, d.Door.Of(d.ID)
		if door.Choice() != "" && d.Source != calibration.FromImport {
			insert = insertLatest
		}
		queue.add(insert, s.station, d.ID, door, d.Caller, d.Room, d.At.UnixMilli(), []byte(d.Text),
			d.Skill, strings.Join(d.Excluded, " "), d.Mode, d.Opened, d.Label, d.Source, d.Settled)
	}
	for _, update := range updates {
		if door := update.Door.Of(update.Decision); update.Left {
			queue.add(`UPDATE decisions SET was_left = TRUE, fresh = TRUE WHERE station = $1 AND id = $2 AND door = $3`, s.station, update.Decision, door)
		} else {
			// A choice whose pick was left has kept its text, so the method of a later journey may answer another request.
			queue.add(`UPDATE decisions SET label = $4, source = $5, fresh = fresh OR settled
				WHERE station = $1 AND id = $2 AND door = $3 AND source <> 'admin' AND NOT (was_left AND `+atChoice+`)`,
				s.station, update.Decision, door, update.Label, update.Source)
		}
	}
}

// Import stores decisions in one transaction.
func (s *Store) Import(ctx context.Context, decisions []protocol.Decision) error {
	return s.writeWithoutTimeout(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := s.checkSpace(ctx, tx, sizeOfDecisions(decisions)); err != nil {
			return err
		}
		var queue statements
		s.queueDecisions(&queue, decisions, nil)
		queue.add(nextEdition, s.station)
		return queue.exec(ctx, tx)
	})
}

// Label sets an admin's label on a decision, and reports whether the decision exists.
func (s *Store) Label(ctx context.Context, id string, door calibration.Door, label string) (found bool, err error) {
	return s.execChanged(ctx, `UPDATE decisions SET label = $4, source = 'admin', settled = TRUE, fresh = TRUE
		WHERE station = $1 AND id = $2 AND door = $3`, s.station, id, door.Of(id), label)
}

// CollectEvidence makes the decisions of rooms that have been idle since idleSince count as evidence, and deletes a batch
// of the decisions made before expiry. It returns the edition, which increases whenever the evidence changes.
func (s *Store) CollectEvidence(ctx context.Context, idleSince, expiry time.Time) (edition int64, err error) {
	_, err = s.writeBatch(ctx, evidenceBatch, func(ctx context.Context, tx *sql.Tx, batch int64) error {
		var changed int64
		for _, step := range []struct {
			change, where string
			args          []any
		}{
			{`UPDATE decisions SET settled = TRUE`, `NOT settled AND made_at <= $3 AND NOT EXISTS (SELECT 1 FROM rooms r
				WHERE r.station = $1 AND r.caller = d.caller AND r.room = d.room AND d.id IN (r.uid, r.uid || '/' || d.skill) AND r.active_at > $3)`, []any{idleSince.UnixMilli()}},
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
			if _, err := tx.ExecContext(ctx, nextEdition, s.station); err != nil {
				return err
			}
		}
		return tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(edition), 0) FROM editions WHERE station = $1`, s.station).Scan(&edition)
	})
	return edition, err
}

// nextEdition always runs after the changes to decisions, so that transactions lock rows in one order and cannot deadlock.
const nextEdition = `INSERT INTO editions (station, edition) VALUES ($1, 1) ON CONFLICT (station) DO UPDATE SET edition = editions.edition + 1`

const selectDecisions = `SELECT id, door, caller, room, made_at, %s, skill, left_out, mode, opened, was_left, label, source, settled FROM decisions`

func scanDecision(rows *sql.Rows, d *protocol.Decision) error {
	var at int64
	var excluded string
	err := rows.Scan(&d.ID, &d.Door, &d.Caller, &d.Room, &at, &d.Text, &d.Skill, &excluded, &d.Mode, &d.Opened, &d.Left, &d.Label, &d.Source, &d.Settled)
	d.At, d.Excluded = time.UnixMilli(at).UTC(), strings.Fields(excluded)
	return err
}

// SettledDecisions yields the decisions about playbooks that count as evidence, newest first.
func (s *Store) SettledDecisions(ctx context.Context) iter.Seq2[protocol.Decision, error] {
	return s.settled(ctx, `NOT `+atChoice)
}

// SettledChoices yields the decisions about methods that count as evidence, newest first.
func (s *Store) SettledChoices(ctx context.Context) iter.Seq2[protocol.Decision, error] {
	return s.settled(ctx, atChoice)
}

func (s *Store) settled(ctx context.Context, doors string) iter.Seq2[protocol.Decision, error] {
	query := fmt.Sprintf(selectDecisions, "request") + ` WHERE station = $1 AND settled AND ` + doors + ` AND (made_at, id, door) < ($2, $3, $4)
		ORDER BY made_at DESC, id DESC, door DESC LIMIT $5`
	return paged(protocol.Decision{At: time.UnixMilli(math.MaxInt64)}, func(last protocol.Decision) ([]protocol.Decision, bool, error) {
		page, err := collect(ctx, s.reader, scanDecision, query, s.station, last.At.UnixMilli(), last.ID, last.Door, decisionPage)
		return page, len(page) == decisionPage, err
	})
}

// OpeningDecisions lists the latest decisions after since in which the model opened a playbook or picked a method at a
// door (the point in a conversation where the model is asked). They are newest first, and have no text.
func (s *Store) OpeningDecisions(ctx context.Context, door calibration.Door, since time.Time, limit int) ([]protocol.Decision, error) {
	return collect(ctx, s.reader, scanDecision, fmt.Sprintf(selectDecisions, "''")+` WHERE station = $1 AND door = $2 AND opened <> '' AND made_at > $3
		ORDER BY made_at DESC, id DESC LIMIT $4`, s.station, door, since.UnixMilli(), limit)
}
