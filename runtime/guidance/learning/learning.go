// Package learning serves a station's model and keeps it up to date. It retrains the model as labels arrive,
// evaluates each model with package calibration, and watches for drift. This work runs in the background and
// its results are saved in the store, so every replica serves the same model.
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
	"convoy.dev/convoy/runtime/protocol/status"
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
	// Approved is true if the Station has the annotation that "promotion: approved" requires.
	Approved bool
}

// Learner ranks requests for a station and trains its model. Call Apply before any other method.
type Learner struct {
	Options
	config atomic.Pointer[config]
	// snap is what the store held at the last refresh. It is nil before the first refresh.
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

// New returns a Learner. Call Run to start training.
func New(options Options) *Learner {
	return &Learner{Options: options, planChanged: make(chan struct{}, 1), trainer: trainer{holder: rand.Text()}}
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
	if before == nil || before.playbookKey != after.playbookKey || before.skillKey != after.skillKey ||
		before.bandKey != after.bandKey || before.settings != after.settings {
		select {
		case l.planChanged <- struct{}{}:
		default:
		}
	}
}

// state is the model that may serve the current plan, with its assessment.
type state struct {
	*config
	// model is nil if no model has been trained yet.
	model      *model
	assessment calibration.Assessment
	labels     int
	// assessed is false until the model has been assessed for the current plan.
	assessed bool
}

// staleAfter is how long a replica trusts its assessment while it cannot read the store. It is short because a
// drift alarm may have fired in the meantime.
const staleAfter = 30 * time.Second

func (l *Learner) state() state {
	current, snap := state{config: l.config.Load()}, l.snap.Load()
	if snap == nil {
		snap = &snapshot{}
	}
	if snap.playbookKey == current.playbookKey && snap.model != nil {
		current.model, current.labels = snap.model, snap.record.Labels
		if current.assessed = snap.record.Bands == current.bandKey && l.Now().Sub(snap.at) < staleAfter; current.assessed {
			current.assessment = snap.record.Assessment
		}
	}
	current.assessment = current.assessment.Refresh(current.settings, snap.alarms)
	return current
}

func (s state) promotion() calibration.Promotion {
	return calibration.Promotion(s.Spec.Calibration.Promotion)
}

// effectiveMode returns the mode that the evidence allows, limited by the ceiling in the Station's status.
func (s state) effectiveMode() (calibration.ModeStatus, []calibration.Condition) {
	conditions, ceiling := calibration.Conditions(s.settings, s.assessment.Doors), s.limits.Ceiling
	effective := calibration.EffectiveMode(conditions, calibration.Mode(s.Spec.Guidance.MaxMode), s.promotion(), s.limits.Approved || ceiling != nil)
	if ceiling != nil && !ceiling.AtLeast(effective.Mode) {
		effective = calibration.ModeStatus{
			Mode: calibration.Lower(*ceiling, effective.Mode), Reason: calibration.ReasonCeiling,
			Message: "the Station's status.guidance.maxMode is " + string(*ceiling),
		}
	}
	return effective, conditions
}

// Report fills in the fields of a status report that describe the model.
func (l *Learner) Report(report *status.Report) {
	current := l.state()
	effective, conditions := current.effectiveMode()
	report.Mode, report.Reason, report.Message = effective.Mode, effective.Reason, effective.Message
	report.Conditions, report.Doors = conditions, current.assessment.Doors
	report.Model = status.Model{Labels: current.labels, Openable: append([]string{}, current.assessment.Openable...), Pending: !current.assessed}
	if current.model != nil {
		report.Model.ID = current.model.id
	}
	if lastError := l.lastError.Load(); lastError != nil {
		report.Model.Fault = *lastError
	}
}

// Rank scores a request. It returns an empty ranking if the room or the door is in observe mode, because
// evidence is scored later, in the background.
func (l *Learner) Rank(ctx context.Context, question activation.Question) activation.Ranking {
	current := l.state()
	mode := calibration.ModeAtDoor(calibration.Enforce, current.promotion(), current.settings, current.assessment.At(question.Door))
	if mode != calibration.Observe {
		effective, _ := current.effectiveMode()
		mode = effective.Mode
	}
	if mode == calibration.Observe || current.model == nil || calibration.InControl(question.Room, current.Spec.Calibration.Control) {
		return activation.Ranking{}
	}
	ranking := activation.Ranking{Mode: mode, Proved: current.assessment.Openable}
	if current.promotion() == calibration.Unchecked {
		ranking.Proved = question.Playbooks
	}
	query := ranker.Query{Text: question.Text}
	var err error
	if current.embedder != nil {
		query.Embedding, err = current.embedder.Embed(ctx, question.Text)
	}
	if err == nil {
		ranking.Playbooks, err = current.model.scores(query, question.Playbooks)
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
