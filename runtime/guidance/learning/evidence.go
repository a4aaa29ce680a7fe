package learning

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"convoy.dev/convoy/internal/similarity"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/ranker"
	"convoy.dev/convoy/runtime/protocol"
)

// A training round reads the newest decisions, up to these limits. They apply once to playbooks and once to
// methods, so that neither can crowd out the other.
const (
	maxDecisions     = 50_000
	maxDecisionBytes = 8 << 20
)

// loadDecisions returns the decisions that count as evidence for each target, newest first.
func (l *Learner) loadDecisions(ctx context.Context, config *config) (map[*Target][]protocol.Decision, error) {
	sources := []iter.Seq2[protocol.Decision, error]{l.Store.SettledDecisions(ctx)}
	if len(config.choices) > 0 {
		sources = append(sources, l.Store.SettledChoices(ctx))
	}
	decisions := map[*Target][]protocol.Decision{}
	for _, source := range sources {
		count, size := 0, 0
		for decision, err := range source {
			if err != nil {
				return nil, err
			}
			if count, size = count+1, size+len(decision.Text); size > maxDecisionBytes || count > maxDecisions {
				break
			}
			// If only one method applied, the rules decided and not the text. Any model would get that right.
			if t := config.byDoor[decision.Door]; t == config.playbooks || t != nil && len(config.eligible(&decision)) > 1 {
				decisions[t] = append(decisions[t], decision)
			}
		}
	}
	return decisions, nil
}

func isHeldOut(d *protocol.Decision) bool { return calibration.IsHeldOut(calibration.RoomOf(d.ID)) }

// trainingExamples returns the labelled requests that are not held out, in a deterministic order.
func trainingExamples(t *Target, decisions []protocol.Decision) []ranker.Example {
	var examples []ranker.Example
	for _, d := range decisions {
		if d.Source != calibration.Unlabelled && !isHeldOut(&d) && t.hasLabel(d.Label) {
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
	if s.playbookKey != config.playbooks.key || config.embedder == nil {
		*s = scorer{playbookKey: config.playbooks.key, vectors: ranker.Embeddings{}, used: map[string]bool{}}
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
		scores, err := m.Score(ranker.Query{Text: d.Text, Embedding: s.vectors[d.Text]}, config.eligible(d))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if len(scores) == 0 {
			continue
		}
		result := rescored{stored: d, top: slices.Clone(scores[:min(len(scores), topScores)])}
		_, band := activation.Best(ranker.Probabilities(result.top), config.Spec.Guidance)
		result.Decision = calibration.Decision{
			Room: calibration.RoomOf(d.ID), At: d.At, Mode: d.Mode, Opened: d.Opened != "", Label: d.Label, Source: d.Source,
			Enforces: band == calibration.Enforce && config.byDoor[d.Door].options[scores[0].Name].mayAct,
		}
		if scores[0].Probability > 0 { // With a score of 0, it is first only because of its name.
			result.Best = scores[0].Name
		}
		all = append(all, result)
	}
	return all, nil
}
