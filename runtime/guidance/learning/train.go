package learning

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/store"
)

const (
	leaseDuration = 10 * time.Second
	// pauseFactor limits training to a quarter of one core, no matter how fast labels arrive.
	pauseFactor = 3
	// retryDelay is the pause after a failed round.
	retryDelay = 5 * time.Second
)

// trainer is the state that a replica keeps between training rounds. Only Learn uses it.
type trainer struct {
	holder string
	// challenger is the newest model, if it has not replaced the serving model. Its id is the fingerprint of
	// its training data.
	challenger *model
	scorer     scorer
}

// train runs training rounds until ctx ends. A change of plan interrupts both a round and the pause after it.
func (l *Learner) train(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-l.planChanged:
	}
	for ctx.Err() == nil {
		round, cancel := context.WithCancel(ctx)
		go func() {
			select {
			case <-l.planChanged:
				cancel()
			case <-round.Done():
			}
		}()
		began, pause := time.Now(), retryDelay
		if err := l.Learn(round); err == nil {
			pause = max(refreshInterval/2, pauseFactor*time.Since(began))
		} else if round.Err() == nil {
			l.Logger.Error("Training the model failed", "error", err)
		}
		select {
		case <-round.Done():
		case <-time.After(pause):
		}
		cancel()
	}
}

// Learn runs one training round. If the evidence or the plan has changed and no other replica is training, it
// assesses the serving model again and trains a challenger. Calls must not overlap, so do not call Learn while
// Run is running.
func (l *Learner) Learn(ctx context.Context) error {
	config := l.config.Load()
	err := l.learnPlaybooks(ctx, config)
	if err == nil {
		err = l.learnSkills(ctx, config)
	}
	if err == nil {
		l.lastError.Store(nil)
	} else if ctx.Err() == nil {
		l.lastError.Store(new(err.Error()))
	}
	return err
}

// learnSkills trains the model that ranks skills. That model uses no labels and needs no proof, so each replica
// trains its own.
func (l *Learner) learnSkills(ctx context.Context, config *config) error {
	if known := l.skills.Load(); known != nil && known.id == config.skillKey {
		return nil
	}
	trained, err := (&scorer{}).train(ctx, config, skills(config.Plan), nil)
	if err == nil {
		l.skills.Store(&model{trained, config.skillKey})
	}
	return err
}

func (snap *snapshot) isUpToDate(config *config) bool {
	record := snap.record
	return snap.model != nil && record.Edition >= snap.edition && record.Bands == config.bandKey && record.Settings == config.settings &&
		maps.EqualFunc(record.Alarms, snap.alarms, time.Time.Equal)
}

func (l *Learner) learnPlaybooks(ctx context.Context, config *config) error {
	snap := l.snap.Load()
	if snap != nil && snap.playbookKey == config.playbookKey && snap.isUpToDate(config) {
		return nil
	}
	// After a restart, this loads the stored model without waiting for the lease.
	if snap, err := l.refresh(ctx); err != nil || snap.isUpToDate(config) {
		return err
	}
	ctx, release, err := l.acquireLease(ctx, config)
	if release == nil {
		return err
	}
	defer release()
	began := l.Now()
	if snap, err = l.refresh(ctx); err != nil || snap.playbookKey != config.playbookKey {
		return err
	}
	stored, err := l.selectModel(ctx, config, snap)
	if err != nil {
		return err
	}
	now := l.Now()
	if err := l.Store.PutModel(ctx, stored, l.trainer.holder, now.Add(min(leaseDuration, pauseFactor*now.Sub(began)))); err != nil {
		return err
	}
	_, err = l.refresh(ctx)
	return err
}

// acquireLease takes the training lease and renews it until release is called. release is nil if another
// replica holds the lease.
func (l *Learner) acquireLease(ctx context.Context, config *config) (_ context.Context, release func(), _ error) {
	renew := func() (bool, error) {
		return l.Store.AcquireTrainingLease(ctx, config.playbookKey, l.trainer.holder, l.Now(), l.Now().Add(leaseDuration))
	}
	if held, err := renew(); !held {
		return nil, nil, err
	}
	leaseCtx, cancel := context.WithCancelCause(ctx)
	go func() {
		for {
			select {
			case <-leaseCtx.Done():
				return
			case <-time.After(leaseDuration / 3):
				if held, err := renew(); !held && err == nil {
					cancel(errors.New("another replica has taken over the training"))
				}
			}
		}
	}()
	return leaseCtx, func() { cancel(nil) }, nil
}

// selectModel assesses the serving model and a challenger trained on the current labels, and returns the one
// that should serve.
func (l *Learner) selectModel(ctx context.Context, config *config, snap *snapshot) (store.Model, error) {
	decisions, err := l.loadDecisions(ctx)
	if err != nil {
		return store.Model{}, err
	}
	t, examples := &l.trainer, trainingExamples(config, decisions)
	defer t.scorer.evictUnused()
	assess := func(m *model, previous calibration.Assessment) (calibration.Assessment, error) {
		rescored, err := t.scorer.score(ctx, config, m, decisions)
		return calibration.Assess(config.settings, byDoor(rescored), snap.alarms, previous), err
	}

	serving, next := snap.model, snap.record
	next.Edition, next.Bands, next.Settings = snap.edition, config.bandKey, config.settings
	stored := store.Model{PlaybookKey: config.playbookKey}
	if serving != nil {
		stored.ID = serving.id
		var previous calibration.Assessment
		if snap.record.Bands == config.bandKey {
			previous = snap.record.Assessment
		}
		if next.Assessment, err = assess(serving, previous); err != nil {
			return store.Model{}, err
		}
	}
	if id := fingerprint(config.playbookKey, examples); next.TrainedOn != id {
		if t.challenger == nil || t.challenger.id != id {
			trained, err := t.scorer.train(ctx, config, Playbooks(config.Plan), examples)
			if err != nil {
				return store.Model{}, err
			}
			t.challenger = &model{trained, id}
		}
		assessment, err := assess(t.challenger, calibration.Assessment{})
		if err == nil && assessment.CanReplace(config.settings, next.Assessment) {
			next.Assessment, next.Labels, next.TrainedOn = assessment, len(examples), id
			stored.Bytes, err = t.challenger.MarshalBinary()
			stored.ID = fingerprint(sha256.Sum256(stored.Bytes))
			t.challenger = nil // The next refresh loads it from the store, as on every other replica.
		}
		if err != nil {
			return store.Model{}, err
		}
	}
	stored.Record, err = json.Marshal(next)
	return stored, err
}
