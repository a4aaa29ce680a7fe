package store

import (
	"context"
	"database/sql"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
)

// keptModels is how many models are stored, so that undoing an edit restores the earlier model and its promotion record.
const keptModels = 3

// Model is the model that is in use for one set of playbooks.
type Model struct {
	PlaybookKey string
	// Record is the encoded record of what the model has proved.
	Record []byte
	ID     string
	// Bytes is nil if the stored model has this ID already.
	Bytes []byte
}

// Model reads the model that is in use. Bytes is nil if its ID is knownID, and ID is "" if there is no model.
func (s *Store) Model(ctx context.Context, playbookKey, knownID string) (Model, error) {
	model := Model{PlaybookKey: playbookKey}
	err := s.scan(ctx, []any{&model.Record, &model.ID, &model.Bytes},
		`SELECT standing, model_id, CASE WHEN model_id <> $3 THEN model END FROM models WHERE station = $1 AND ranked = $2`,
		s.station, playbookKey, knownID)
	return model, err
}

// AcquireTrainingLease takes or renews the lease that lets one replica train, and reports whether holder has it.
func (s *Store) AcquireTrainingLease(ctx context.Context, playbookKey, holder string, now, until time.Time) (held bool, err error) {
	return s.execChanged(ctx, `INSERT INTO models (station, ranked, holder, held_until) VALUES ($1, $2, $3, $4)
		ON CONFLICT (station, ranked) DO UPDATE SET holder = $3, held_until = $4 WHERE models.holder = $3 OR models.held_until <= $5`,
		s.station, playbookKey, holder, until.UnixMilli(), now.UnixMilli())
}

// PutModel stores a model and makes the lease expire at until. It returns ErrConflict if another replica has taken the lease.
func (s *Store) PutModel(ctx context.Context, model Model, holder string, until time.Time) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if model.Bytes != nil { // A change to the record alone, such as a demotion, is stored on a full volume too.
			if err := s.checkSpace(ctx, tx, len(model.Bytes)); err != nil {
				return err
			}
		}
		err := conflictIfUnchanged(tx.ExecContext(ctx, `UPDATE models SET held_until = $4, standing = $5, model_id = $6,
			model = CASE WHEN model_id = $6 THEN model ELSE $7 END WHERE station = $1 AND ranked = $2 AND holder = $3`,
			s.station, model.PlaybookKey, holder, until.UnixMilli(), model.Record, model.ID, model.Bytes))
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM models WHERE station = $1 AND ranked <> $2 AND ranked NOT IN
			(SELECT ranked FROM models WHERE station = $1 AND ranked <> $2 ORDER BY held_until DESC LIMIT $3)`, s.station, model.PlaybookKey, keptModels-1)
		return err
	})
}

// Alarms returns the time of the last drift alarm for each door that has had one.
func (s *Store) Alarms(ctx context.Context) (map[calibration.Door]time.Time, error) {
	alarms := map[calibration.Door]time.Time{}
	_, err := collect(ctx, s.reader, func(rows *sql.Rows, door *calibration.Door) error {
		var at int64
		err := rows.Scan(door, &at)
		alarms[*door] = time.UnixMilli(at).UTC()
		return err
	}, `SELECT door, rang_at FROM alarms WHERE station = $1`, s.station)
	return alarms, err
}

// RecordAlarm records a drift alarm, unless another replica has recorded one since last.
func (s *Store) RecordAlarm(ctx context.Context, door calibration.Door, last, now time.Time) error {
	return s.exec(ctx, `INSERT INTO alarms (station, door, rang_at) VALUES ($1, $2, $3)
		ON CONFLICT (station, door) DO UPDATE SET rang_at = $3 WHERE alarms.rang_at = $4`, s.station, door, now.UnixMilli(), last.UnixMilli())
}
