package learning

import (
	"context"
	"slices"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
)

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
	if current.model == nil {
		return nil, nil
	}
	decisions, err := l.loadDecisions(ctx)
	if err != nil {
		return nil, err
	}
	decisions = slices.DeleteFunc(decisions, func(d protocol.Decision) bool {
		return !calibration.IsHeldOut(d.ID) || !d.At.After(current.assessment.Alarms[d.Door])
	})
	all, err := (&scorer{}).score(ctx, current.config, current.model, decisions)
	var evidence []ScoredDecision
	for _, d := range slices.Backward(all) {
		if !d.IsEvidence() {
			continue
		}
		scored := ScoredDecision{Decision: d.Decision, Door: d.stored.Door, Opens: current.PlaybookByName[d.top[0].Name].OpensByModel()}
		for _, score := range d.top[:min(len(d.top), 2)] {
			scored.Scores = append(scored.Scores, score.Probability)
		}
		evidence = append(evidence, scored)
	}
	return evidence, err
}
