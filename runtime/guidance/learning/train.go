package learning

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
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
	// challengers holds the newest model of each target, by key, if it has not replaced the serving model. Its id
	// is the fingerprint of its training data.
	challengers map[string]*model
	scorer      scorer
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
// assesses each serving model again and trains a challenger. Calls must not overlap, so do not call Learn while
// Run is running.
func (l *Learner) Learn(ctx context.Context) error {
	config := l.config.Load()
	err := l.learnTargets(ctx, config)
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
	return snap.models[config.playbooks.key].record.Choices == config.choicesKey && !slices.ContainsFunc(config.targets(), func(t *Target) bool {
		stored := snap.models[t.key]
		record := stored.record
		return stored.model == nil || record.Edition < snap.edition || record.Bands != t.bandKey || record.Settings != config.settings ||
			!maps.EqualFunc(record.Alarms, t.ownAlarms(snap.alarms), time.Time.Equal)
	})
}

func (l *Learner) learnTargets(ctx context.Context, config *config) error {
	if l.snap.Load().isUpToDate(config) {
		return nil
	}
	// After a restart, this loads the stored models without waiting for the lease.
	if snap, err := l.refresh(ctx); err != nil || snap.isUpToDate(config) {
		return err
	}
	ctx, release, err := l.acquireLease(ctx, config)
	if release == nil {
		return err
	}
	defer release()
	began := l.Now()
	snap, err := l.refresh(ctx)
	if err != nil || !snap.config.sameModels(config) {
		return err
	}
	models, err := l.selectModels(ctx, config, snap)
	if err != nil {
		return err
	}
	now := l.Now()
	if err := l.Store.PutModel(ctx, models[0], l.trainer.holder, now.Add(min(leaseDuration, pauseFactor*now.Sub(began))), models[1:]...); err != nil {
		return err
	}
	_, err = l.refresh(ctx)
	return err
}

// acquireLease takes the training lease and renews it until release is called. release is nil if another
// replica holds the lease.
func (l *Learner) acquireLease(ctx context.Context, config *config) (_ context.Context, release func(), _ error) {
	renew := func() (bool, error) {
		return l.Store.AcquireTrainingLease(ctx, config.playbooks.key, l.trainer.holder, l.Now(), l.Now().Add(leaseDuration))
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

// selectModels returns the model that should serve each target, in the order of config.targets.
func (l *Learner) selectModels(ctx context.Context, config *config, snap *snapshot) ([]store.Model, error) {
	decisions, err := l.loadDecisions(ctx, config)
	if err != nil {
		return nil, err
	}
	defer l.trainer.scorer.evictUnused()
	targets := config.targets()
	maps.DeleteFunc(l.trainer.challengers, func(key string, _ *model) bool {
		return !slices.ContainsFunc(targets, func(t *Target) bool { return t.key == key })
	})
	models := make([]store.Model, len(targets))
	for i, t := range targets {
		if models[i], err = l.trainer.selectModel(ctx, config, snap, t, decisions[t]); err != nil {
			return nil, err
		}
	}
	return models, nil
}

// selectModel assesses a target's serving model and a challenger trained on the current labels, and returns the
// one that should serve.
func (tr *trainer) selectModel(ctx context.Context, config *config, snap *snapshot, t *Target, decisions []protocol.Decision) (_ store.Model, err error) {
	examples := trainingExamples(t, decisions)
	assess := func(m *model, previous calibration.Assessment) (calibration.Assessment, error) {
		rescored, err := tr.scorer.score(ctx, config, m, decisions)
		return calibration.Assess(config.settings, t.doors, byDoor(rescored), t.ownAlarms(snap.alarms), previous), err
	}

	serving := snap.models[t.key]
	next := serving.record
	next.Edition, next.Bands, next.Settings = snap.edition, t.bandKey, config.settings
	if t == config.playbooks {
		next.Choices = config.choicesKey
	}
	stored := store.Model{Key: t.key, ID: serving.model.storedID()}
	if serving.model != nil {
		var previous calibration.Assessment
		if serving.record.Bands == t.bandKey {
			previous = serving.record.Assessment
		}
		if next.Assessment, err = assess(serving.model, previous); err != nil {
			return store.Model{}, err
		}
	}
	if id := fingerprint(t.key, examples); next.TrainedOn != id {
		challenger := tr.challengers[t.key]
		if challenger == nil || challenger.id != id {
			trained, err := tr.scorer.train(ctx, config, t.Candidates, examples)
			if err != nil {
				return store.Model{}, err
			}
			challenger = &model{trained, id}
			tr.challengers[t.key] = challenger
		}
		assessment, err := assess(challenger, calibration.Assessment{})
		if err == nil && assessment.CanReplace(config.settings, next.Assessment) {
			next.Assessment, next.Labels, next.TrainedOn = assessment, len(examples), id
			stored.Bytes, err = challenger.MarshalBinary()
			stored.ID = fingerprint(sha256.Sum256(stored.Bytes))
			delete(tr.challengers, t.key) // The next refresh loads it from the store, as on every other replica.
		}
		if err != nil {
			return store.Model{}, err
		}
	}
	stored.Record, err = json.Marshal(next)
	return stored, err
}
