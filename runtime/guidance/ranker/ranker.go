// Package ranker gives, for a text, the probability that each candidate is what
// the person wants. It learns from descriptions and labelled requests, in pure
// Go, with no I/O. docs/ranker.md says how.
package ranker

import (
	"cmp"
	"fmt"
	"slices"

	"convoy.dev/convoy/internal/similarity"
)

// Example is a request and the candidate that was wanted. An empty Label means none of them.
type Example struct {
	Text, Label string
}

// Query is a text to rank. Only its first 4,096 bytes are read.
type Query struct {
	Text string
	// Embedding is needed by a model that was trained with embeddings, and ignored by any other.
	Embedding []float32
}

// Score is the probability that the named candidate is wanted.
type Score struct {
	Name        string
	Probability float64
}

// Model is a trained ranker, from Train or Unmarshal. It never changes, and is safe for concurrent use.
type Model struct {
	names      []string
	classes    map[string]int
	twins      []uint32
	memory     memory
	calibrator Calibrator
	correction correction
}

// Names lists the model's candidates, in the order in which Train got them.
func (m *Model) Names() []string { return slices.Clone(m.names) }

// Dimensions is the length of the embedding that a Query needs, or 0 if it needs none.
func (m *Model) Dimensions() int { return len(m.memory.space.centre) }

// Score ranks the candidates named in among, best first and then by name. Names
// that the model does not know are left out, and an empty among ranks nothing.
// It fails only on a missing or malformed embedding.
//
// A candidate's odds are set against those of "none" and of its rivals in among.
// Its twins are not rivals, so scores need not sum to 1.
func (m *Model) Score(q Query, among []string) ([]Score, error) {
	signals, err := m.Signals(q)
	if err != nil {
		return nil, err
	}
	odds := make([]float64, len(m.names))
	strongest := make([]float64, len(m.names)) // of each set of twins, at its first
	eligible := make([]bool, len(m.names))
	for _, name := range among {
		class, known := m.classes[name]
		if !known {
			continue
		}
		eligible[class] = true
		// With nothing in common, the calibrator's floor would only be noise.
		if signals[class][nearestSignal] > 0 {
			odds[class] = m.correction.odds(m.calibrator.LogOdds(&signals[class]))
			strongest[m.twins[class]] = max(strongest[m.twins[class]], odds[class])
		}
	}
	total := 0.0
	for _, o := range strongest {
		total += o
	}
	scores := make([]Score, 0, len(among))
	for class, name := range m.names {
		if eligible[class] {
			rivals := total - strongest[m.twins[class]]
			scores = append(scores, Score{name, odds[class] / (1 + rivals + odds[class])})
		}
	}
	slices.SortFunc(scores, func(a, b Score) int {
		return cmp.Or(cmp.Compare(b.Probability, a.Probability), cmp.Compare(a.Name, b.Name))
	})
	return scores, nil
}

// Signals returns what the scores are made from, in the order of Names. It is
// for fitting a Calibrator.
func (m *Model) Signals(q Query) ([]Signals, error) {
	if m.Dimensions() > 0 {
		if err := checkEmbedding(q.Embedding, m.Dimensions()); err != nil {
			return nil, fmt.Errorf("the text to rank: %w", err)
		}
	}
	return m.memory.signals(similarity.Words(q.Text), q.Embedding), nil
}
