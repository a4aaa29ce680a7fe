package learning

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/ranker"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

const (
	refreshInterval = time.Second
	// driftWindow is far longer than any sequence of decisions needed to fire the alarm.
	driftWindow = 2000
)

// modelRecord is the metadata that is stored with a model.
type modelRecord struct {
	calibration.Assessment
	// Labels is the number of labelled requests that the model was trained on, and TrainedOn is their
	// fingerprint.
	Labels    int    `json:"labels"`
	TrainedOn string `json:"learnt"`
	// Edition, Bands and Settings are the version of the evidence, the band key and the settings that the
	// assessment used.
	Edition  int64                `json:"edition"`
	Bands    string               `json:"bands"`
	Settings calibration.Settings `json:"settings"`
	// Choices is set in the playbooks' record only. It is the key of the choices whose models were stored with it.
	Choices string `json:"choices,omitempty"`
}

// storedModel is a model as the store holds it. model is nil if there is none.
type storedModel struct {
	model  *model
	record modelRecord
}

// alarms holds the time of each door's last drift alarm.
type alarms = map[calibration.Door]time.Time

// snapshot is the result of one refresh from the store.
type snapshot struct {
	at      time.Time
	edition int64
	alarms  alarms
	// config is the plan that it was read for. It is nil before the first refresh.
	config *config
	// models is indexed by the key of each target.
	models map[string]storedModel
}

// Run refreshes from the store and trains until ctx ends. Refreshing never waits for training, so that a drift
// alarm takes effect promptly.
func (l *Learner) Run(ctx context.Context) {
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() { l.train(ctx) })
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(refreshInterval):
		}
		if l.config.Load() == nil {
			continue
		}
		if _, err := l.refresh(ctx); err != nil && ctx.Err() == nil {
			l.Logger.Error("Reading the evidence failed", "error", err)
		}
	}
}

// refresh collects the decisions of idle rooms as evidence, checks for drift, and loads the stored model.
func (l *Learner) refresh(ctx context.Context) (*snapshot, error) {
	l.refreshMutex.Lock()
	defer l.refreshMutex.Unlock()
	config, before := l.config.Load(), l.snap.Load()
	spec, snap := config.Spec.Calibration, &snapshot{at: l.Now(), config: config}
	var err error
	if snap.edition, err = l.Store.CollectEvidence(ctx, snap.at.Add(-spec.SettleAfter.Duration), snap.at.Add(-spec.Retention.Duration)); err != nil {
		return nil, err
	}
	if before.config == nil || before.edition != snap.edition || before.config.choicesKey != config.choicesKey {
		if err := l.checkDrift(ctx, config); err != nil {
			return nil, err
		}
	}
	if snap.alarms, err = l.Store.Alarms(ctx); err != nil {
		return nil, err
	}
	if snap.models, err = l.loadModels(ctx, config, before); err != nil {
		return nil, err
	}
	l.snap.Store(snap)
	return snap, nil
}

// loadModels reads the stored model of each target. It decodes only those that have changed since before.
func (l *Learner) loadModels(ctx context.Context, config *config, before *snapshot) (map[string]storedModel, error) {
	rows, err := l.readModels(ctx, config, before)
	if err != nil {
		return nil, err
	}
	models := make(map[string]storedModel, len(rows))
	for key, row := range rows {
		if row.ID == "" {
			continue
		}
		loaded := storedModel{model: before.models[key].model}
		if row.ID != loaded.model.storedID() {
			loaded.model = &model{id: row.ID}
			if loaded.model.Model, err = ranker.Unmarshal(row.Bytes); err != nil {
				l.Logger.Warn("The stored model cannot be read, so a new one will be trained and evaluated", "error", err)
				continue
			}
		}
		if err := json.Unmarshal(row.Record, &loaded.record); err != nil {
			return nil, err
		}
		models[key] = loaded
	}
	return models, nil
}

func (l *Learner) readModels(ctx context.Context, config *config, before *snapshot) (rows map[string]store.Model, err error) {
	rows = map[string]store.Model{}
	if len(config.choices) > 0 {
		known := map[string]string{}
		for _, t := range config.choices {
			known[t.key] = before.models[t.key].model.storedID()
		}
		if rows, err = l.Store.ChoiceModels(ctx, known); err != nil {
			return nil, err
		}
	}
	key := config.playbooks.key
	rows[key], err = l.Store.Model(ctx, key, before.models[key].model.storedID())
	return rows, err
}

// checkDrift runs each door's drift detector over the decisions on which the model has acted since the last alarm.
// A playbook that is still open counts as right, so the order in which rooms end cannot fire the alarm.
func (l *Learner) checkDrift(ctx context.Context, config *config) error {
	alarms, err := l.Store.Alarms(ctx)
	if err != nil {
		return err
	}
	for door := range config.byDoor {
		openings, err := l.Store.OpeningDecisions(ctx, door, alarms[door], driftWindow)
		if err != nil {
			return err
		}
		var drift calibration.Drift
		for _, opening := range slices.Backward(openings) {
			drift = drift.After(config.settings, wasWrong(opening))
		}
		if drift.Alarm() {
			l.Logger.Warn("The drift alarm fired: too many of the decisions on which the model acted were wrong", "door", door)
			if err := l.Store.RecordAlarm(ctx, door, alarms[door], l.Now()); err != nil {
				return err
			}
		}
	}
	return nil
}

func wasWrong(opening protocol.Decision) bool {
	if opening.Source == calibration.FromAdmin {
		return opening.Label != opening.Opened
	}
	return opening.Left
}
