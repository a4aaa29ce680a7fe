package store

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
)

// Replaced models are kept, so that undoing an edit restores the earlier model and its promotion record.
const (
	// keptModels is how many models of the playbooks are stored, including the one in use.
	keptModels = 3
	// keptChoiceModels is how many models of choices are stored besides those in use.
	keptChoiceModels = 32
)

// The key of a choice's row has a prefix. Such a row has no lease, and its holder is empty once it is out of use.
const (
	ofChoice    = `ranked LIKE '` + calibration.ChoicePrefix + `%'`
	ofPlaybooks = `NOT ` + ofChoice
	retired     = ofChoice + ` AND holder = ''`

	// deleteUnusedModels leaves the latest model of the playbooks, and that of each choice.
	deleteUnusedModels = `DELETE FROM models WHERE station = $1 AND (` + retired + ` OR ` + ofPlaybooks + ` AND
		held_until < (SELECT MAX(held_until) FROM models WHERE station = $1 AND ` + ofPlaybooks + `))`
)

// Model is the model that is in use for one set of playbooks, or for the methods of one choice.
type Model struct {
	// Key identifies what the model ranks.
	Key string
	// Record is the encoded record of what the model has proved.
	Record []byte
	ID     string
	// Bytes is nil if the stored model has this ID already.
	Bytes []byte
}

// Model reads the model of the playbooks. Bytes is nil if its ID is knownID, and ID is "" if there is no model.
func (s *Store) Model(ctx context.Context, key, knownID string) (Model, error) {
	model := Model{Key: key}
	err := s.scan(ctx, []any{&model.Record, &model.ID, &model.Bytes},
		`SELECT standing, model_id, CASE WHEN model_id <> $3 THEN model END FROM models WHERE station = $1 AND ranked = $2`,
		s.station, key, knownID)
	return model, err
}

// ChoiceModels reads the models of choices that known has keys for. It maps each key to the ID that the caller has
// already, or to "". Bytes is nil for those IDs, and a key that has no model is left out.
func (s *Store) ChoiceModels(ctx context.Context, known map[string]string) (map[string]Model, error) {
	listed, err := collect(ctx, s.reader, func(rows *sql.Rows, model *Model) error { return rows.Scan(&model.Key, &model.Record, &model.ID) },
		`SELECT ranked, standing, model_id FROM models WHERE station = $1 AND `+ofChoice, s.station)
	if err != nil {
		return nil, err
	}
	models := map[string]Model{}
	for _, model := range listed {
		key := strings.TrimPrefix(model.Key, calibration.ChoicePrefix)
		knownID, wanted := known[key]
		if !wanted {
			continue
		}
		if model.ID != knownID {
			if model, err = s.Model(ctx, model.Key, knownID); err != nil {
				return nil, err
			}
		}
		model.Key = key
		models[key] = model
	}
	return models, nil
}

// AcquireTrainingLease takes or renews the lease that lets one replica train all of a station's models, and reports
// whether holder has it.
func (s *Store) AcquireTrainingLease(ctx context.Context, playbookKey, holder string, now, until time.Time) (held bool, err error) {
	return s.execChanged(ctx, `INSERT INTO models (station, ranked, holder, held_until) VALUES ($1, $2, $3, $4)
		ON CONFLICT (station, ranked) DO UPDATE SET holder = $3, held_until = $4 WHERE models.holder = $3 OR models.held_until <= $5`,
		s.station, playbookKey, holder, until.UnixMilli(), now.UnixMilli())
}

// PutModel stores the model of the playbooks and those of all the station's choices, and makes the lease expire at
// until. It returns ErrConflict if another replica has taken the lease.
func (s *Store) PutModel(ctx context.Context, playbooks Model, holder string, until time.Time, choices ...Model) error {
	size := len(playbooks.Bytes)
	var queue statements
	for _, choice := range choices {
		size += len(choice.Bytes)
		args := []any{s.station, calibration.ChoicePrefix + choice.Key, holder, until.UnixMilli(), choice.Record, choice.ID}
		if choice.Bytes == nil { // A replica that serves other playbooks has another lease, and may have replaced the model.
			queue.add(`UPDATE models SET holder = $3, held_until = $4, standing = $5 WHERE station = $1 AND ranked = $2 AND model_id = $6`, args...)
		} else {
			queue.add(`INSERT INTO models (station, ranked, holder, held_until, standing, model_id, model) VALUES ($1, $2, $3, $4, $5, $6, $7)
				ON CONFLICT (station, ranked) DO UPDATE SET holder = $3, held_until = $4, standing = $5, model_id = $6, model = $7`, append(args, choice.Bytes)...)
		}
	}
	queue.add(`UPDATE models SET holder = '' WHERE station = $1 AND holder <> '' AND held_until <> $2 AND `+ofChoice, s.station, until.UnixMilli())
	for _, unused := range []struct {
		rows string
		kept int
	}{{ofPlaybooks, keptModels - 1}, {retired, keptChoiceModels}} {
		rows := `FROM models WHERE station = $1 AND ranked <> $2 AND ` + unused.rows
		queue.add(`DELETE `+rows+` AND ranked NOT IN (SELECT ranked `+rows+` ORDER BY held_until DESC LIMIT $3)`, s.station, playbooks.Key, unused.kept)
	}
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if size > 0 { // A change to the records alone, such as a demotion, is stored on a full volume too.
			if err := s.checkSpace(ctx, tx, size); err != nil {
				return err
			}
		}
		err := conflictIfUnchanged(tx.ExecContext(ctx, `UPDATE models SET held_until = $4, standing = $5, model_id = $6,
			model = CASE WHEN model_id = $6 THEN model ELSE $7 END WHERE station = $1 AND ranked = $2 AND holder = $3`,
			s.station, playbooks.Key, holder, until.UnixMilli(), playbooks.Record, playbooks.ID, playbooks.Bytes))
		if err != nil {
			return err
		}
		return queue.exec(ctx, tx)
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
