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
}

// snapshot is the result of one refresh from the store.
type snapshot struct {
	at          time.Time
	edition     int64
	alarms      map[calibration.Door]time.Time
	playbookKey string
	// model is nil if the store has no model for playbookKey.
	model  *model
	record modelRecord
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
	spec, snap := config.Spec.Calibration, &snapshot{at: l.Now(), playbookKey: config.playbookKey}
	var err error
	if snap.edition, err = l.Store.CollectEvidence(ctx, snap.at.Add(-spec.SettleAfter.Duration), snap.at.Add(-spec.Retention.Duration)); err != nil {
		return nil, err
	}
	if before == nil || before.edition != snap.edition {
		if err := l.checkDrift(ctx, config); err != nil {
			return nil, err
		}
	}
	if snap.alarms, err = l.Store.Alarms(ctx); err != nil {
		return nil, err
	}
	if err := l.loadModel(ctx, snap, before); err != nil {
		return nil, err
	}
	l.snap.Store(snap)
	return snap, nil
}

func (l *Learner) loadModel(ctx context.Context, snap, before *snapshot) error {
	known := &model{}
	if before != nil && before.model != nil {
		known = before.model
	}
	stored, err := l.Store.Model(ctx, snap.playbookKey, known.id)
	if err != nil || stored.ID == "" {
		return err
	}
	if stored.ID != known.id {
		known = &model{id: stored.ID}
		if known.Model, err = ranker.Unmarshal(stored.Bytes); err != nil {
			l.Logger.Warn("The stored model cannot be read, so a new one will be trained and evaluated", "error", err)
			return nil
		}
	}
	snap.model = known
	return json.Unmarshal(stored.Record, &snap.record)
}

// checkDrift runs each door's drift detector over the playbooks that the model has opened since the last alarm.
// A playbook that is still open counts as right, so the order in which rooms end cannot fire the alarm.
func (l *Learner) checkDrift(ctx context.Context, config *config) error {
	alarms, err := l.Store.Alarms(ctx)
	if err != nil {
		return err
	}
	for _, door := range calibration.Doors {
		openings, err := l.Store.OpeningDecisions(ctx, door, alarms[door], driftWindow)
		if err != nil {
			return err
		}
		var drift calibration.Drift
		for _, opening := range slices.Backward(openings) {
			drift = drift.After(config.settings, wasWrong(opening))
		}
		if drift.Alarm() {
			l.Logger.Warn("The drift alarm fired: too many playbooks that the model opened were wrong", "door", door)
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
