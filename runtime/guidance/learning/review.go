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
)

var reasonsByPriority = []string{CountsAsWrong, WouldBeEvidence, PlaybookUnproved}

// PendingDecision is a decision that is waiting for a label.
type PendingDecision struct {
	ID   string           `json:"id"`
	Door calibration.Door `json:"door"`
	At   time.Time        `json:"at"`
	Text string           `json:"text"`
	Why  string           `json:"why"`
	// Guesses are the playbooks that the model ranks highest, best first.
	Guesses []Guess `json:"guesses"`
}

// Guess is a playbook that a request may have wanted.
type Guess struct {
	Playbook string  `json:"playbook"`
	Goal     string  `json:"goal"`
	Score    float64 `json:"score"`
}

// rescore scores the stored decisions with the serving model, except those that skip selects. It returns nothing
// if there is no model yet.
func (l *Learner) rescore(ctx context.Context, current state, skip func(protocol.Decision) bool) ([]rescored, error) {
	if current.model == nil {
		return nil, nil
	}
	decisions, err := l.loadDecisions(ctx)
	if err != nil {
		return nil, err
	}
	return (&scorer{}).score(ctx, current.config, current.model, slices.DeleteFunc(decisions, skip))
}

// Review returns the decisions whose labels would help to prove the serving model, most useful first.
func (l *Learner) Review(ctx context.Context, limit int) ([]PendingDecision, error) {
	current, queue := l.state(), []PendingDecision{}
	all, err := l.rescore(ctx, current, func(d protocol.Decision) bool { return d.Source.IsTrusted() })
	if err != nil {
		return nil, err
	}
	for _, d := range all {
		if why := current.reviewReason(d); why != "" {
			pending := PendingDecision{ID: d.Room, Door: d.stored.Door, At: d.At, Text: d.stored.Text, Why: why}
			for _, score := range d.top {
				pending.Guesses = append(pending.Guesses, Guess{score.Name, current.PlaybookByName[score.Name].Goal, score.Probability})
			}
			queue = append(queue, pending)
		}
	}
	nearest := calibration.StrongestDoor(current.settings, current.assessment.Doors).Door
	rank := func(p PendingDecision) int {
		rank := 2 * slices.Index(reasonsByPriority, p.Why)
		if p.Door != nearest {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(queue, func(a, b PendingDecision) int {
		// Decisions that a label would turn into evidence stay in time order. Labelling the highest scores
		// first would bias the evidence in the model's favour.
		if rank(a) != rank(b) || a.Why == WouldBeEvidence {
			return cmp.Compare(rank(a), rank(b))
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
	case d.Source == calibration.Unlabelled && !d.Opened && !openable && d.top[0].Probability >= s.Spec.Guidance.Suggest &&
		s.PlaybookByName[d.Best].OpensByModel():
		return PlaybookUnproved
	default:
		return ""
	}
}

// ScoredDecision is a decision that counts as evidence, as scored by the serving model. It holds no text.
type ScoredDecision struct {
	calibration.Decision
	Door calibration.Door
	// Scores holds the best two scores, or one if there was only one candidate.
	Scores []float64
	// Opens is true if Best is a playbook that a model may open.
	Opens bool
}

// ScoredEvidence returns the decisions that the status counts as evidence, oldest first.
func (l *Learner) ScoredEvidence(ctx context.Context) ([]ScoredDecision, error) {
	current := l.state()
	all, err := l.rescore(ctx, current, func(d protocol.Decision) bool {
		return !calibration.IsHeldOut(d.ID) || !d.At.After(current.assessment.Alarms[d.Door])
	})
	var evidence []ScoredDecision
	for _, d := range slices.Backward(all) {
		if d.IsEvidence() {
			opens := current.PlaybookByName[d.top[0].Name].OpensByModel()
			evidence = append(evidence, ScoredDecision{d.Decision, d.stored.Door, ranker.Probabilities(d.top[:min(len(d.top), 2)]), opens})
		}
	}
	return evidence, err
}
