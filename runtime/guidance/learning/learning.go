// Package learning serves a station's model, and keeps it true to the evidence: it retrains as labels
// come, has calibration judge each model, and watches for drift. All of that runs off the request
// path, and its results are in the store, so every replica serves the same model.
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

// Options are what a Learner works with.
type Options struct {
	Store  *store.Store
	Logger *slog.Logger
	// Token gives the embeddings server's bearer token as it reads now, or "".
	Token func() (string, error)
	Now   func() time.Time
}

// Permit is what, besides its own proof, lets a model act.
type Permit struct {
	// Ceiling is the mode in the Station's status. With none, the controller's rule is applied here.
	Ceiling *calibration.Mode
	// Approved says that the Station bears the annotation which promotion: approved waits for.
	Approved bool
}

// Learner is a station.Guide. It needs a plan before any other use.
type Learner struct {
	Options
	subject atomic.Pointer[subject]
	// seen is what the store held at the last look. It is nil before the first.
	seen   atomic.Pointer[snapshot]
	skills atomic.Pointer[model]
	// fault is why the last round failed, or nil.
	fault atomic.Pointer[string]

	looking sync.Mutex
	// edited wakes the trainer.
	edited  chan struct{}
	trainer trainer
}

// model is a trained ranker.
type model struct {
	*ranker.Model
	id string
}

// New returns a Learner. Run keeps it learning.
func New(options Options) *Learner {
	return &Learner{Options: options, edited: make(chan struct{}, 1), trainer: trainer{holder: rand.Text()}}
}

// Apply puts a plan in force. From now on, no model that was trained on other descriptions acts.
func (l *Learner) Apply(p *plan.Plan, permit Permit) {
	before, server := l.subject.Load(), p.Spec.Ranker.Embeddings
	var embedder *embeddings.Client
	if before != nil && reflect.DeepEqual(before.Spec.Ranker.Embeddings, server) {
		embedder = before.embedder
	} else if server != nil {
		embedder = embeddings.New(*server, l.Token)
	}
	after := newSubject(p, permit, embedder)
	l.subject.Store(after)
	if before == nil || before.ranked != after.ranked || before.skillsRanked != after.skillsRanked ||
		before.bands != after.bands || before.settings != after.settings {
		select {
		case l.edited <- struct{}{}:
		default:
		}
	}
}

// state is the model that may serve a subject, with what it has proved for it.
type state struct {
	*subject
	// model is nil if none is trained yet.
	model    *model
	standing calibration.Standing
	labels   int
	// judged is false while the standing waits to be worked out under this subject.
	judged bool
}

// staleAfter is how long a replica that cannot read the store trusts its proof: an alarm may have rung.
const staleAfter = 30 * time.Second

func (l *Learner) state() state {
	now, seen := state{subject: l.subject.Load()}, l.seen.Load()
	if seen == nil {
		seen = &snapshot{}
	}
	if seen.ranked == now.ranked && seen.model != nil {
		now.model, now.labels = seen.model, seen.record.Labels
		if now.judged = seen.record.Bands == now.bands && l.Now().Sub(seen.at) < staleAfter; now.judged {
			now.standing = seen.record.Standing
		}
	}
	now.standing = now.standing.Since(now.settings, seen.alarms)
	return now
}

func (s state) promotion() calibration.Promotion {
	return calibration.Promotion(s.Spec.Calibration.Promotion)
}

// verdict is the station's mode: what the evidence allows, under the status's ceiling.
func (s state) verdict() (calibration.Verdict, []calibration.Condition) {
	conditions := calibration.Conditions(s.settings, s.standing.Doors)
	verdict := calibration.InForce(conditions, calibration.Mode(s.Spec.Guidance.MaxMode), s.promotion(), s.Approved || s.Ceiling != nil)
	if s.Ceiling != nil && !s.Ceiling.AtLeast(verdict.Mode) {
		verdict = calibration.Verdict{
			Mode: calibration.Lower(*s.Ceiling, verdict.Mode), Reason: calibration.ReasonCeiling,
			Message: "the Station's status.guidance.maxMode is " + string(*s.Ceiling),
		}
	}
	return verdict, conditions
}

// Report fills in what a status says of the model.
func (l *Learner) Report(report *status.Report) {
	now := l.state()
	verdict, conditions := now.verdict()
	report.Mode, report.Reason, report.Message = verdict.Mode, verdict.Reason, verdict.Message
	report.Conditions, report.Doors = conditions, now.standing.Doors
	report.Model = status.Model{Labels: now.labels, Openable: append([]string{}, now.standing.Openable...), Pending: !now.judged}
	if now.model != nil {
		report.Model.ID = now.model.id
	}
	if fault := l.fault.Load(); fault != nil {
		report.Model.Fault = *fault
	}
}

// Rank scores a request, unless its room or its door is in observe: the evidence is scored later.
func (l *Learner) Rank(ctx context.Context, question activation.Question) activation.Ranking {
	now := l.state()
	mode := calibration.AtDoor(calibration.Enforce, now.promotion(), now.settings, now.standing.At(question.Door))
	if mode != calibration.Observe {
		verdict, _ := now.verdict()
		mode = verdict.Mode
	}
	if mode == calibration.Observe || now.model == nil || calibration.InControl(question.Room, now.Spec.Calibration.Control) {
		return activation.Ranking{}
	}
	ranking := activation.Ranking{Mode: mode, Proved: now.standing.Openable}
	if now.promotion() == calibration.Unchecked {
		ranking.Proved = question.Playbooks
	}
	query := ranker.Query{Text: question.Text}
	var err error
	if now.embedder != nil {
		query.Embedding, err = now.embedder.One(ctx, question.Text)
	}
	if err == nil {
		ranking.Playbooks, err = now.model.scores(query, question.Playbooks)
	}
	if skills := l.skills.Load(); err == nil && skills != nil && skills.id == now.skillsRanked && len(question.Skills) > 0 {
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
