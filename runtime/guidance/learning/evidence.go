package learning

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"convoy.dev/convoy/internal/similarity"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/ranker"
	"convoy.dev/convoy/runtime/protocol"
)

// A round reads the newest decisions, up to these bounds.
const (
	maxDecisions     = 50_000
	maxDecisionBytes = 8 << 20
)

func (l *Learner) evidence(ctx context.Context) ([]protocol.Decision, error) {
	var decisions []protocol.Decision
	size := 0
	for decision, err := range l.Store.SettledDecisions(ctx) {
		if err != nil {
			return nil, err
		}
		if size += len(decision.Text); size > maxDecisionBytes || len(decisions) == maxDecisions {
			break
		}
		decisions = append(decisions, decision)
	}
	return decisions, nil
}

// lessons are the labelled requests of the half that the ranker learns from, in a fixed order.
func lessons(subject *subject, decisions []protocol.Decision) []ranker.Example {
	var examples []ranker.Example
	for _, d := range decisions {
		if d.Source != calibration.Unlabelled && !calibration.Judges(d.ID) && (d.Label == "" || subject.PlaybookByName[d.Label] != nil) {
			examples = append(examples, ranker.Example{Text: d.Text, Label: d.Label})
		}
	}
	slices.SortFunc(examples, func(a, b ranker.Example) int {
		return cmp.Or(cmp.Compare(a.Text, b.Text), cmp.Compare(a.Label, b.Label))
	})
	return examples
}

// scored is a stored decision, made again by the model under test.
type scored struct {
	stored *protocol.Decision
	calibration.Decision
	// top holds the best few scores, best first.
	top []ranker.Score
}

const topScores = 5

func byDoor(all []scored) map[calibration.Door][]calibration.Decision {
	doors := map[calibration.Door][]calibration.Decision{}
	for _, d := range all {
		doors[d.stored.Door] = append(doors[d.stored.Door], d.Decision)
	}
	return doors
}

// scorer runs the ranker over many texts. It keeps their vectors from one round to the next.
type scorer struct {
	// ranked tells when the embeddings server may have changed.
	ranked  string
	vectors ranker.Embeddings
	used    map[string]bool
}

func (s *scorer) embed(ctx context.Context, subject *subject, texts func() []string) error {
	if s.ranked != subject.ranked || subject.embedder == nil {
		*s = scorer{ranked: subject.ranked, vectors: ranker.Embeddings{}, used: map[string]bool{}}
	}
	if subject.embedder == nil {
		return nil
	}
	wanted := texts()
	for _, text := range wanted {
		s.used[text] = true
	}
	return subject.embedder.Fill(ctx, s.vectors, wanted)
}

// sweep forgets the vectors that the round did not ask for.
func (s *scorer) sweep() {
	maps.DeleteFunc(s.vectors, func(text string, _ []float32) bool { return !s.used[text] })
	clear(s.used)
}

func (s *scorer) train(ctx context.Context, subject *subject, candidates []similarity.Candidate, examples []ranker.Example) (*ranker.Model, error) {
	if err := s.embed(ctx, subject, func() []string { return ranker.Texts(candidates, examples) }); err != nil {
		return nil, err
	}
	return ranker.Train(ctx, candidates, examples, s.vectors)
}

// score makes each decision again, as activation would with no cap on the band.
func (s *scorer) score(ctx context.Context, subject *subject, m *model, decisions []protocol.Decision) ([]scored, error) {
	if err := s.embed(ctx, subject, func() (texts []string) {
		for _, d := range decisions {
			texts = append(texts, d.Text)
		}
		return texts
	}); err != nil {
		return nil, err
	}
	all := make([]scored, 0, len(decisions))
	for i := range decisions {
		d := &decisions[i]
		scores, err := m.Score(ranker.Query{Text: d.Text, Embedding: s.vectors[d.Text]}, subject.field(d))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if len(scores) == 0 {
			continue
		}
		again := scored{stored: d, top: slices.Clone(scores[:min(len(scores), topScores)])}
		probabilities := make([]float64, len(again.top))
		for i, score := range again.top {
			probabilities[i] = score.Probability
		}
		_, band := activation.Best(probabilities, subject.Spec.Guidance)
		again.Decision = calibration.Decision{
			Room: d.ID, At: d.At, Mode: d.Mode, Opened: d.Opened != "", Label: d.Label, Source: d.Source,
			Enforces: band == calibration.Enforce && subject.PlaybookByName[scores[0].Name].OpensByModel(),
		}
		if scores[0].Probability > 0 { // Otherwise it is first only by its name.
			again.Best = scores[0].Name
		}
		all = append(all, again)
	}
	return all, nil
}
