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

// A training round reads the newest decisions, up to these limits.
const (
	maxDecisions     = 50_000
	maxDecisionBytes = 8 << 20
)

func (l *Learner) loadDecisions(ctx context.Context) ([]protocol.Decision, error) {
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

// trainingExamples returns the labelled requests that are not held out, in a deterministic order.
func trainingExamples(config *config, decisions []protocol.Decision) []ranker.Example {
	var examples []ranker.Example
	for _, d := range decisions {
		if d.Source != calibration.Unlabelled && !calibration.IsHeldOut(d.ID) && (d.Label == "" || config.PlaybookByName[d.Label] != nil) {
			examples = append(examples, ranker.Example{Text: d.Text, Label: d.Label})
		}
	}
	slices.SortFunc(examples, func(a, b ranker.Example) int {
		return cmp.Or(cmp.Compare(a.Text, b.Text), cmp.Compare(a.Label, b.Label))
	})
	return examples
}

// rescored is a stored decision that the model under test has scored again.
type rescored struct {
	stored *protocol.Decision
	calibration.Decision
	// top holds the best few scores, best first.
	top []ranker.Score
}

const topScores = 5

func byDoor(all []rescored) map[calibration.Door][]calibration.Decision {
	doors := map[calibration.Door][]calibration.Decision{}
	for _, d := range all {
		doors[d.stored.Door] = append(doors[d.stored.Door], d.Decision)
	}
	return doors
}

// scorer runs the ranker over many texts. It caches their embeddings between training rounds.
type scorer struct {
	// playbookKey identifies the plan that the vectors are for. When it changes, the embeddings server may have too.
	playbookKey string
	vectors     ranker.Embeddings
	used        map[string]bool
}

func (s *scorer) embed(ctx context.Context, config *config, texts func() []string) error {
	if s.playbookKey != config.playbookKey || config.embedder == nil {
		*s = scorer{playbookKey: config.playbookKey, vectors: ranker.Embeddings{}, used: map[string]bool{}}
	}
	if config.embedder == nil {
		return nil
	}
	wanted := texts()
	for _, text := range wanted {
		s.used[text] = true
	}
	return config.embedder.Fill(ctx, s.vectors, wanted)
}

// evictUnused drops the vectors that the last round did not use.
func (s *scorer) evictUnused() {
	maps.DeleteFunc(s.vectors, func(text string, _ []float32) bool { return !s.used[text] })
	clear(s.used)
}

func (s *scorer) train(ctx context.Context, config *config, candidates []similarity.Candidate, examples []ranker.Example) (*ranker.Model, error) {
	if err := s.embed(ctx, config, func() []string { return ranker.Texts(candidates, examples) }); err != nil {
		return nil, err
	}
	return ranker.Train(ctx, candidates, examples, s.vectors)
}

// score repeats each decision with the given model, as activation would if the mode did not limit the band.
func (s *scorer) score(ctx context.Context, config *config, m *model, decisions []protocol.Decision) ([]rescored, error) {
	if err := s.embed(ctx, config, func() (texts []string) {
		for _, d := range decisions {
			texts = append(texts, d.Text)
		}
		return texts
	}); err != nil {
		return nil, err
	}
	all := make([]rescored, 0, len(decisions))
	for i := range decisions {
		d := &decisions[i]
		scores, err := m.Score(ranker.Query{Text: d.Text, Embedding: s.vectors[d.Text]}, config.eligiblePlaybooks(d))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if len(scores) == 0 {
			continue
		}
		result := rescored{stored: d, top: slices.Clone(scores[:min(len(scores), topScores)])}
		_, band := activation.Best(ranker.Probabilities(result.top), config.Spec.Guidance)
		result.Decision = calibration.Decision{
			Room: d.ID, At: d.At, Mode: d.Mode, Opened: d.Opened != "", Label: d.Label, Source: d.Source,
			Enforces: band == calibration.Enforce && config.PlaybookByName[scores[0].Name].OpensByModel(),
		}
		if scores[0].Probability > 0 { // With a score of 0, it is first only because of its name.
			result.Best = scores[0].Name
		}
		all = append(all, result)
	}
	return all, nil
}
