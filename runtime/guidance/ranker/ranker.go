// Package ranker estimates, for a text, the probability that each candidate is what the person wants. It learns
// from descriptions and labelled requests, in pure Go and without I/O. See docs/ranker.md for the method.
package ranker

import (
	"cmp"
	"fmt"
	"slices"

	"convoy.dev/convoy/internal/similarity"
)

// Example is a request and the candidate that was wanted. An empty Label means that no candidate was wanted.
type Example struct {
	Text, Label string
}

// Query is a text to rank. Only its first 4,096 bytes are read.
type Query struct {
	Text string
	// Embedding is required by a model that was trained with embeddings. Other models ignore it.
	Embedding []float32
}

// Score is the probability that the named candidate is wanted.
type Score struct {
	Name        string
	Probability float64
}

// Probabilities returns the probability of each score, in the same order.
func Probabilities(scores []Score) []float64 {
	probabilities := make([]float64, len(scores))
	for i, score := range scores {
		probabilities[i] = score.Probability
	}
	return probabilities
}

// Model is a trained ranker, from Train or Unmarshal. It is immutable and safe for concurrent use.
type Model struct {
	names   []string
	classes map[string]int
	// twins maps each class to the first class that is described almost identically. See similarity.Twins.
	twins      []uint32
	data       modelData
	calibrator Calibrator
	correction correction
}

// Names returns the model's candidates, in the order in which they were passed to Train.
func (m *Model) Names() []string { return slices.Clone(m.names) }

// Dimensions returns the length of the embedding that a Query needs, or 0 if it needs none.
func (m *Model) Dimensions() int { return len(m.data.space.centre) }

// Score ranks the candidates named in among, best first and then by name. Names
// that the model does not know are left out, and an empty among ranks nothing.
// It fails only on a missing or malformed embedding.
//
// A candidate's odds are normalised against those of "none" and of the other candidates in among. Its twins,
// the candidates that are described almost identically, are left out of that sum, so the scores need not add up
// to 1.
func (m *Model) Score(q Query, among []string) ([]Score, error) {
	signals, err := m.Signals(q)
	if err != nil {
		return nil, err
	}
	odds := make([]float64, len(m.names))
	strongest := make([]float64, len(m.names)) // the best odds in each set of twins, indexed by its first member
	eligible := make([]bool, len(m.names))
	for _, name := range among {
		class, known := m.classes[name]
		if !known {
			continue
		}
		eligible[class] = true
		// A candidate with nothing in common with the text keeps odds of 0. The calibrator's minimum would only
		// be noise.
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

// Signals returns the calibrator's inputs for each candidate, in the order of Names. It is used to fit a
// Calibrator.
func (m *Model) Signals(q Query) ([]Signals, error) {
	if m.Dimensions() > 0 {
		if err := checkEmbedding(q.Embedding, m.Dimensions()); err != nil {
			return nil, fmt.Errorf("the text to rank: %w", err)
		}
	}
	return m.data.signals(similarity.Words(q.Text), q.Embedding), nil
}
