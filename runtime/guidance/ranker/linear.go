package ranker

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Each class has a linear SVM with squared hinge loss, fitted by dual coordinate descent (Hsieh et al., 2008).
// The bias is fixed instead of learned, so every class rejects a text with no known feature, even when there
// are few classes.
const (
	svmBias = 1.2

	ownCost   = 8
	rivalCost = 0.8
	// A text labelled "none" has no candidate of its own to outscore the others, so it needs a higher cost to
	// push their scores down.
	noneCost = 5

	// Each sweep over all rows is followed by passes over the active rows only.
	sweeps    = 2
	passes    = 10
	tolerance = 0.1

	// Dropping smaller weights removes most of the model's size and costs no accuracy.
	smallestWeight = 0.02
)

// svmTrainer fits one class after another, reusing its buffers.
type svmTrainer struct {
	rows    []row
	none    int
	vectors [][]term
	weights []float32
	duals   []float32
	order   []int
	rng     *rand.Rand
}

func newSVMTrainer(rows []row, vectors [][]term, terms, none int) *svmTrainer {
	rng := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // Training must be repeatable.
	return &svmTrainer{rows, none, vectors, make([]float32, terms), make([]float32, len(rows)), rng.Perm(len(rows)), rng}
}

// fit returns the weights that separate a class from the rows that oppose it.
func (s *svmTrainer) fit(class int, opposes func(*row) bool) []term {
	clear(s.weights)
	clear(s.duals)
	var active []int
	for i := range s.rows {
		if s.rows[i].class == class {
			s.step(i, class)
		}
	}
	for range sweeps {
		active = active[:0]
		for _, i := range s.order {
			if r := &s.rows[i]; r.class == class || opposes(r) {
				s.step(i, class)
				active = append(active, i)
			}
		}
		for range passes {
			active = slices.DeleteFunc(active, func(i int) bool { return s.duals[i] == 0 && s.rows[i].class != class })
			s.rng.Shuffle(len(active), func(a, b int) { active[a], active[b] = active[b], active[a] })
			var worst float64
			for _, i := range active {
				worst = max(worst, s.step(i, class))
			}
			if worst < tolerance {
				break
			}
		}
	}
	var kept []term
	for id, weight := range s.weights {
		if weight > smallestWeight || weight < -smallestWeight {
			kept = append(kept, term{uint32(id), weight})
		}
	}
	return kept
}

// step optimises one row's dual variable, and returns the size of its gradient, or 0 if nothing changed.
func (s *svmTrainer) step(i, class int) float64 {
	var sign, slack float32 = -1, 0.5 / rivalCost
	switch r := &s.rows[i]; {
	case r.class == class:
		sign, slack = 1, 0.5/ownCost
	case r.class == s.none && r.origin == label:
		slack = 0.5 / noneCost
	}
	var dot float32
	weights := s.weights
	for _, t := range s.vectors[i] {
		dot += weights[t.id] * t.value
	}
	gradient := sign*(dot-svmBias) - 1 + slack*s.duals[i]
	dual := max(0, s.duals[i]-gradient/(1+slack))
	if dual == s.duals[i] {
		return 0
	}
	change := sign * (dual - s.duals[i])
	s.duals[i] = dual
	for _, t := range s.vectors[i] {
		weights[t.id] += change * t.value
	}
	return math.Abs(float64(gradient))
}
