// Package learning serves a station's models and keeps them up to date. One model ranks the playbooks, and each task
// under choose: clm has one that ranks its methods. The package retrains them as labels arrive, evaluates them with
// package calibration, and watches for drift. This work runs in the background and its results are saved in the
// store, so every replica serves the same models.
package learning

import (
	"context"
	"crypto/rand"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/embeddings"
	"convoy.dev/convoy/runtime/guidance/ranker"
	"convoy.dev/convoy/runtime/store"
)

// Options are the dependencies of a Learner.
type Options struct {
	Store  *store.Store
	Logger *slog.Logger
	// Token returns the current bearer token for the embeddings server, or "".
	Token func() (string, error)
	Now   func() time.Time
}

// ModeLimits holds what limits the model's mode, apart from the evidence.
type ModeLimits struct {
	// Ceiling is the mode in the Station's status. If it is nil, the Learner applies the controller's rule
	// itself.
	Ceiling *calibration.Mode
	// ChoiceCeilings holds the mode of each choice in the Station's status, and applies if Ceiling is set. A
	// choice that it lacks is in observe mode.
	ChoiceCeilings map[string]calibration.Mode
	// Approved is true if the Station has the annotation that "promotion: approved" requires.
	Approved bool
}

// Learner ranks requests for a station and trains its models. Call Apply before any other method.
type Learner struct {
	Options
	config atomic.Pointer[config]
	// snap is what the store held at the last refresh.
	snap   atomic.Pointer[snapshot]
	skills atomic.Pointer[model]
	// lastError is the error of the last training round, or nil if it succeeded.
	lastError atomic.Pointer[string]

	refreshMutex sync.Mutex
	// planChanged wakes the training loop.
	planChanged chan struct{}
	trainer     trainer
}

// model is a trained ranker.
type model struct {
	*ranker.Model
	id string
}

// storedID returns the model's id, or "" if m is nil.
func (m *model) storedID() string {
	if m == nil {
		return ""
	}
	return m.id
}

// New returns a Learner. Call Run to start training.
func New(options Options) *Learner {
	l := &Learner{Options: options, planChanged: make(chan struct{}, 1), trainer: trainer{holder: rand.Text(), challengers: map[string]*model{}}}
	l.snap.Store(&snapshot{})
	return l
}

// Apply switches to a new plan. A model that was trained on different descriptions stops acting at once.
func (l *Learner) Apply(p *plan.Plan, limits ModeLimits) {
	before, server := l.config.Load(), p.Spec.Ranker.Embeddings
	var embedder *embeddings.Client
	if before != nil && reflect.DeepEqual(before.Spec.Ranker.Embeddings, server) {
		embedder = before.embedder
	} else if server != nil {
		embedder = embeddings.New(*server, l.Token)
	}
	after := newConfig(p, limits, embedder)
	l.config.Store(after)
	if before == nil || !before.sameModels(after) || before.skillKey != after.skillKey ||
		before.playbooks.bandKey != after.playbooks.bandKey || before.settings != after.settings {
		select {
		case l.planChanged <- struct{}{}:
		default:
		}
	}
}

// Rank scores a request. It returns an empty ranking if the room or the door is in observe mode, because
// evidence is scored later, in the background.
func (l *Learner) Rank(ctx context.Context, question activation.Question) activation.Ranking {
	config, door, among := l.config.Load(), question.Door, question.Playbooks
	if door == calibration.Method {
		door, among = calibration.ChoiceDoor(question.Task.Choice()), question.Methods
	}
	if config.byDoor[door] == nil {
		return activation.Ranking{}
	}
	current := l.state(config, config.byDoor[door])
	mode := calibration.ModeAtDoor(calibration.Enforce, current.promotion(), current.settings, current.assessment.At(door))
	if mode != calibration.Observe {
		effective, _ := current.effectiveMode()
		mode = effective.Mode
	}
	if mode == calibration.Observe || current.model == nil || calibration.InControl(question.Room, current.Spec.Calibration.Control) {
		return activation.Ranking{}
	}
	ranking := activation.Ranking{Mode: mode, Proved: current.assessment.Openable}
	if current.promotion() == calibration.Unchecked {
		ranking.Proved = among
	}
	query := ranker.Query{Text: question.Text}
	var err error
	if current.embedder != nil {
		query.Embedding, err = current.embedder.Embed(ctx, question.Text)
	}
	if err == nil && question.Door == calibration.Method {
		ranking.Methods, err = current.model.scores(query, among)
	} else if err == nil {
		ranking.Playbooks, err = current.model.scores(query, among)
	}
	if skills := l.skills.Load(); err == nil && skills != nil && skills.id == current.skillKey && len(question.Skills) > 0 {
		ranking.Skills, err = skills.scores(query, question.Skills)
	}
	if err != nil {
		l.Logger.Warn("A request was not ranked, so its band is observe", "error", err)
		return activation.Ranking{}
	}
	return ranking
}

func (m *model) scores(query ranker.Query, among []string) (map[string]float64, error) {
	scores, err := m.Score(query, among)
	byName := make(map[string]float64, len(scores))
	for _, score := range scores {
		byName[score.Name] = score.Probability
	}
	return byName, err
}
