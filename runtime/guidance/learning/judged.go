package learning

import (
	"context"
	"slices"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
)

// Judged is one piece of evidence, as the model in service scores it. It holds no text.
type Judged struct {
	calibration.Decision
	Door calibration.Door
	// Scores are the best two, or the only one.
	Scores []float64
	// Opens says that Best is a playbook which a model may open.
	Opens bool
}

// Judged lists the evidence that the status counts, oldest first.
func (l *Learner) Judged(ctx context.Context) ([]Judged, error) {
	now := l.state()
	if now.model == nil {
		return nil, nil
	}
	decisions, err := l.evidence(ctx)
	if err != nil {
		return nil, err
	}
	decisions = slices.DeleteFunc(decisions, func(d protocol.Decision) bool {
		return !calibration.Judges(d.ID) || !d.At.After(now.standing.Alarms[d.Door])
	})
	all, err := (&scorer{}).score(ctx, now.subject, now.model, decisions)
	var evidence []Judged
	for _, d := range slices.Backward(all) {
		if !d.IsEvidence() {
			continue
		}
		judged := Judged{Decision: d.Decision, Door: d.stored.Door, Opens: now.PlaybookByName[d.top[0].Name].OpensByModel()}
		for _, score := range d.top[:min(len(d.top), 2)] {
			judged.Scores = append(judged.Scores, score.Probability)
		}
		evidence = append(evidence, judged)
	}
	return evidence, err
}
