package learning

import (
	"cmp"
	"context"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/ranker"
	"convoy.dev/convoy/runtime/protocol"
)

// The reasons why an admin should label a decision, from the most useful to the least.
const (
	// CountsAsWrong marks a held-out decision in the enforce band. It counts as wrong until it has a label.
	CountsAsWrong = "CountsAsWrong"
	// WouldBeEvidence marks a decision made after promotion. It counts only if an admin labels it.
	WouldBeEvidence = "WouldBeEvidence"
	// PlaybookUnproved marks a decision for a playbook that has too few right decisions to be opened.
	PlaybookUnproved = "PlaybookUnproved"
	// MethodUnproved marks a decision for a method that has too few right decisions to be picked.
	MethodUnproved = "MethodUnproved"
)

var reasonsByPriority = []string{CountsAsWrong, WouldBeEvidence, PlaybookUnproved, MethodUnproved}

// PendingDecision is a decision that is waiting for a label.
type PendingDecision struct {
	ID   string           `json:"id"`
	Door calibration.Door `json:"door"`
	At   time.Time        `json:"at"`
	Text string           `json:"text"`
	Why  string           `json:"why"`
	// Guesses are the playbooks or the methods that the model ranks highest, best first.
	Guesses []Guess `json:"guesses"`
	// Methods lists the labels that a decision at a choice can have. It is empty at any other door.
	Methods []string `json:"methods,omitempty"`
}

// Guess is a playbook or a method that a request may have wanted. Both use the same keys, so that a client can
// label every decision in the same way.
type Guess struct {
	Name string `json:"playbook"`
	// Purpose is a playbook's goal, or a method's intent.
	Purpose string  `json:"goal"`
	Score   float64 `json:"score"`
}

// rescore scores the stored decisions of each target with its serving model, except those that skip selects, and
// passes them to visit, newest first. It leaves out a target that has no model yet.
func (l *Learner) rescore(ctx context.Context, config *config, skip func(state, *protocol.Decision) bool, visit func(state, rescored)) error {
	decisions, err := l.loadDecisions(ctx, config)
	if err != nil {
		return err
	}
	var scorer scorer
	for _, t := range config.targets() {
		current := l.state(config, t)
		if current.model == nil {
			continue
		}
		all, err := scorer.score(ctx, config, current.model, slices.DeleteFunc(decisions[t], func(d protocol.Decision) bool { return skip(current, &d) }))
		if err != nil {
			return err
		}
		for _, d := range all {
			visit(current, d)
		}
	}
	return nil
}

func (s state) pending(d rescored, why string) PendingDecision {
	pending := PendingDecision{ID: d.stored.ID, Door: d.stored.Door, At: d.At, Text: d.stored.Text, Why: why}
	for _, score := range d.top {
		pending.Guesses = append(pending.Guesses, Guess{score.Name, s.target.options[score.Name].purpose, score.Probability})
	}
	if s.target.choice != "" {
		pending.Methods = s.target.names
	}
	return pending
}

// Review returns the decisions whose labels would help to prove the serving models, most useful first.
func (l *Learner) Review(ctx context.Context, limit int) ([]PendingDecision, error) {
	config, queue := l.config.Load(), []PendingDecision{}
	err := l.rescore(ctx, config, func(_ state, d *protocol.Decision) bool { return d.Source.IsTrusted() }, func(current state, d rescored) {
		if why := current.reviewReason(d); why != "" {
			queue = append(queue, current.pending(d, why))
		}
	})
	if err != nil {
		return nil, err
	}
	nearest := calibration.StrongestDoor(config.settings, l.state(config, config.playbooks).assessment.Doors).Door
	rank := func(p PendingDecision) int {
		rank := 2 * slices.Index(reasonsByPriority, p.Why)
		if p.Door != nearest && p.Door.Choice() == "" {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(queue, func(a, b PendingDecision) int {
		// Decisions that a label would turn into evidence stay in time order. Labelling the highest scores
		// first would bias the evidence in the model's favour.
		if rank(a) != rank(b) || a.Why == WouldBeEvidence {
			return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.At.UnixMilli(), a.At.UnixMilli()))
		}
		return cmp.Compare(b.Guesses[0].Score, a.Guesses[0].Score)
	})
	return queue[:min(len(queue), limit)], nil
}

func (s state) reviewReason(d rescored) string {
	door := d.stored.Door
	counts := d.Enforces && calibration.IsHeldOut(d.Room) && d.At.After(s.assessment.Alarms[door])
	_, openable := slices.BinarySearch(s.assessment.Openable, d.Best)
	switch {
	case counts && d.AwaitsLabel():
		return CountsAsWrong
	case counts && !d.IsEvidence():
		return WouldBeEvidence
	case d.Source != calibration.Unlabelled || d.Opened || openable || d.top[0].Probability < s.Spec.Guidance.Suggest ||
		!s.target.options[d.Best].mayAct:
		return ""
	case s.target.choice != "":
		return MethodUnproved
	default:
		return PlaybookUnproved
	}
}

// ScoredDecision is a decision that counts as evidence, as scored by the serving model. It holds no text.
type ScoredDecision struct {
	calibration.Decision
	Door calibration.Door
	// Scores holds the best two scores, or one if there was only one candidate.
	Scores []float64
	// Opens is true if Best is a method, or a playbook that a model may open.
	Opens bool
}

// ScoredEvidence returns the decisions that the status counts as evidence. Those of each door are oldest first.
func (l *Learner) ScoredEvidence(ctx context.Context) ([]ScoredDecision, error) {
	var evidence []ScoredDecision
	err := l.rescore(ctx, l.config.Load(), func(current state, d *protocol.Decision) bool {
		return !isHeldOut(d) || !d.At.After(current.assessment.Alarms[d.Door])
	}, func(current state, d rescored) {
		if d.IsEvidence() {
			scores := ranker.Probabilities(d.top[:min(len(d.top), 2)])
			evidence = append(evidence, ScoredDecision{d.Decision, d.stored.Door, scores, current.target.options[d.top[0].Name].mayAct})
		}
	})
	slices.Reverse(evidence)
	return evidence, err
}
