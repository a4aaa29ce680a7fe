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
	lease = 10 * time.Second
	// restFactor keeps training to a quarter of one core, however fast labels come.
	restFactor = 3
	// faultRest is the pause after a round that failed.
	faultRest = 5 * time.Second
)

// trainer is what one replica remembers from round to round. Only Learn touches it.
type trainer struct {
	holder string
	// challenger is the newest model, if it has not taken over. Its id is that of what it learnt from.
	challenger *model
	scorer     scorer
}

// train runs rounds until ctx ends. An edit cuts short both a round and the rest after it.
func (l *Learner) train(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-l.edited:
	}
	for ctx.Err() == nil {
		round, cancel := context.WithCancel(ctx)
		go func() {
			select {
			case <-l.edited:
				cancel()
			case <-round.Done():
			}
		}()
		began, rest := time.Now(), faultRest
		if err := l.Learn(round); err == nil {
			rest = max(lookEvery/2, restFactor*time.Since(began))
		} else if round.Err() == nil {
			l.Logger.Error("Training the model failed", "error", err)
		}
		select {
		case <-round.Done():
		case <-time.After(rest):
		}
		cancel()
	}
}

// Learn is one round: if the evidence or the plan has changed, and no other replica is at it, it
// judges the model in service again and trains a successor. Rounds must not overlap, and Run makes its own.
func (l *Learner) Learn(ctx context.Context) error {
	subject := l.subject.Load()
	err := l.learnPlaybooks(ctx, subject)
	if err == nil {
		err = l.learnSkills(ctx, subject)
	}
	if err == nil {
		l.fault.Store(nil)
	} else if ctx.Err() == nil {
		l.fault.Store(new(err.Error()))
	}
	return err
}

// learnSkills has no labels to learn from and nothing to prove, so each replica trains its own.
func (l *Learner) learnSkills(ctx context.Context, subject *subject) error {
	if known := l.skills.Load(); known != nil && known.id == subject.skillsRanked {
		return nil
	}
	trained, err := (&scorer{}).train(ctx, subject, skills(subject.Plan), nil)
	if err == nil {
		l.skills.Store(&model{trained, subject.skillsRanked})
	}
	return err
}

func (seen *snapshot) isJudged(subject *subject) bool {
	judged := seen.record
	return seen.model != nil && judged.Edition >= seen.edition && judged.Bands == subject.bands && judged.Settings == subject.settings &&
		maps.EqualFunc(judged.Alarms, seen.alarms, time.Time.Equal)
}

func (l *Learner) learnPlaybooks(ctx context.Context, subject *subject) error {
	seen := l.seen.Load()
	if seen != nil && seen.ranked == subject.ranked && seen.isJudged(subject) {
		return nil
	}
	// A restart finds its model here, without waiting for a lease.
	if seen, err := l.look(ctx); err != nil || seen.isJudged(subject) {
		return err
	}
	ctx, release, err := l.hold(ctx, subject)
	if release == nil {
		return err
	}
	defer release()
	began := l.Now()
	if seen, err = l.look(ctx); err != nil || seen.ranked != subject.ranked {
		return err
	}
	stored, err := l.contest(ctx, subject, seen)
	if err != nil {
		return err
	}
	now := l.Now()
	if err := l.Store.PutModel(ctx, stored, l.trainer.holder, now.Add(min(lease, restFactor*now.Sub(began)))); err != nil {
		return err
	}
	_, err = l.look(ctx)
	return err
}

// hold takes the trainer's lease, and renews it until release. If another has it, release is nil.
func (l *Learner) hold(ctx context.Context, subject *subject) (_ context.Context, release func(), _ error) {
	renew := func() (bool, error) {
		return l.Store.HoldModel(ctx, subject.ranked, l.trainer.holder, l.Now(), l.Now().Add(lease))
	}
	if held, err := renew(); !held {
		return nil, nil, err
	}
	holding, lose := context.WithCancelCause(ctx)
	go func() {
		for {
			select {
			case <-holding.Done():
				return
			case <-time.After(lease / 3):
				if held, err := renew(); !held && err == nil {
					lose(errors.New("another replica has taken over the training"))
				}
			}
		}
	}()
	return holding, func() { lose(nil) }, nil
}

// contest judges the model in service and one trained on today's labels, and gives the one to serve.
func (l *Learner) contest(ctx context.Context, subject *subject, seen *snapshot) (store.Model, error) {
	decisions, err := l.evidence(ctx)
	if err != nil {
		return store.Model{}, err
	}
	t, examples := &l.trainer, lessons(subject, decisions)
	defer t.scorer.sweep()
	judge := func(m *model, earned calibration.Standing) (calibration.Standing, error) {
		scored, err := t.scorer.score(ctx, subject, m, decisions)
		return calibration.Judge(subject.settings, byDoor(scored), seen.alarms, earned), err
	}

	serving, next := seen.model, seen.record
	next.Edition, next.Bands, next.Settings = seen.edition, subject.bands, subject.settings
	if serving != nil {
		var earned calibration.Standing
		if seen.record.Bands == subject.bands {
			earned = seen.record.Standing
		}
		if next.Standing, err = judge(serving, earned); err != nil {
			return store.Model{}, err
		}
	}
	stored := store.Model{Ranked: subject.ranked}
	if serving != nil {
		stored.ID = serving.id
	}
	if id := fingerprint(subject.ranked, examples); next.Learnt != id {
		if t.challenger == nil || t.challenger.id != id {
			trained, err := t.scorer.train(ctx, subject, Playbooks(subject.Plan), examples)
			if err != nil {
				return store.Model{}, err
			}
			t.challenger = &model{trained, id}
		}
		standing, err := judge(t.challenger, calibration.Standing{})
		if err == nil && standing.Succeeds(subject.settings, next.Standing) {
			next.Standing, next.Labels, next.Learnt = standing, len(examples), id
			stored.Bytes, err = t.challenger.MarshalBinary()
			stored.ID = fingerprint(sha256.Sum256(stored.Bytes))
			t.challenger = nil // The next look reads it back, as every replica does.
		}
		if err != nil {
			return store.Model{}, err
		}
	}
	stored.Standing, err = json.Marshal(next)
	return stored, err
}
