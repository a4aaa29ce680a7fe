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
	lookEvery = time.Second
	// driftWindow is far longer than any run that rings the alarm.
	driftWindow = 2000
)

// record is what the store keeps beside a model.
type record struct {
	calibration.Standing
	// Labels is how many labelled requests the model learnt from, and Learnt names them.
	Labels int    `json:"labels"`
	Learnt string `json:"learnt"`
	// Edition, Bands and Settings are those under which it was judged.
	Edition  int64                `json:"edition"`
	Bands    string               `json:"bands"`
	Settings calibration.Settings `json:"settings"`
}

// snapshot is one look at the store.
type snapshot struct {
	at      time.Time
	edition int64
	alarms  map[calibration.Door]time.Time
	ranked  string
	// model is nil if the store has none for what is ranked.
	model  *model
	record record
}

// Run watches and trains until ctx ends. Watching never waits for training, so an alarm is prompt.
func (l *Learner) Run(ctx context.Context) {
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() { l.train(ctx) })
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookEvery):
		}
		if l.subject.Load() == nil {
			continue
		}
		if _, err := l.look(ctx); err != nil && ctx.Err() == nil {
			l.Logger.Error("Reading the evidence failed", "error", err)
		}
	}
}

// look settles the decisions that are due, sounds the alarm if it must, and takes up the stored model.
func (l *Learner) look(ctx context.Context) (*snapshot, error) {
	l.looking.Lock()
	defer l.looking.Unlock()
	subject, before := l.subject.Load(), l.seen.Load()
	spec, seen := subject.Spec.Calibration, &snapshot{at: l.Now(), ranked: subject.ranked}
	var err error
	if seen.edition, err = l.Store.Harvest(ctx, seen.at.Add(-spec.SettleAfter.Duration), seen.at.Add(-spec.Retention.Duration)); err != nil {
		return nil, err
	}
	if before == nil || before.edition != seen.edition {
		if err := l.watchDrift(ctx, subject); err != nil {
			return nil, err
		}
	}
	if seen.alarms, err = l.Store.Alarms(ctx); err != nil {
		return nil, err
	}
	if err := l.takeUp(ctx, seen, before); err != nil {
		return nil, err
	}
	l.seen.Store(seen)
	return seen, nil
}

func (l *Learner) takeUp(ctx context.Context, seen, before *snapshot) error {
	known := &model{}
	if before != nil && before.model != nil {
		known = before.model
	}
	stored, err := l.Store.Model(ctx, seen.ranked, known.id)
	if err != nil || stored.ID == "" {
		return err
	}
	if stored.ID != known.id {
		known = &model{id: stored.ID}
		if known.Model, err = ranker.Unmarshal(stored.Bytes); err != nil {
			l.Logger.Warn("The stored model cannot be read, so another is trained and judged", "error", err)
			return nil
		}
	}
	seen.model = known
	return json.Unmarshal(stored.Standing, &seen.record)
}

// watchDrift runs each door's alarm over the playbooks that the model has opened since it last rang.
// One that is still open counts as right, so the order in which rooms end cannot ring it.
func (l *Learner) watchDrift(ctx context.Context, subject *subject) error {
	alarms, err := l.Store.Alarms(ctx)
	if err != nil {
		return err
	}
	for _, door := range calibration.Doors {
		openings, err := l.Store.Openings(ctx, door, alarms[door], driftWindow)
		if err != nil {
			return err
		}
		var drift calibration.Drift
		for _, opening := range slices.Backward(openings) {
			drift = drift.After(subject.settings, wasWrong(opening))
		}
		if drift.Alarm() {
			l.Logger.Warn("The drift alarm rang: too many playbooks that the model opened were wrong", "door", door)
			if err := l.Store.Ring(ctx, door, alarms[door], l.Now()); err != nil {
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
