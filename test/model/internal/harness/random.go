package harness

import (
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"
)

// Random returns a number below n. Zero is always the simplest choice, so that rapid can shrink failures.
type Random func(n int) int

// Chance is true in about that percentage of its calls.
func (d Random) Chance(percent int) bool { return d(100) >= 100-percent }

// Pick returns one element of a list.
func Pick[T any](d Random, list []T) T { return list[d(len(list))] }

// Uniform draws from rapid bit by bit. rapid's own integers are biased towards zero, so the rarer features would
// almost never be chosen.
func Uniform(t *rapid.T) Random {
	return func(n int) int {
		fraction := 0
		for range 8 {
			if fraction *= 2; rapid.Bool().Draw(t, "bit") {
				fraction++
			}
		}
		return fraction * n / 256
	}
}

// Seeded draws one seed from rapid. rapid often draws the same small number, so the salt keeps that number from
// always meaning the same choices.
func Seeded(t *rapid.T, salt int) Random {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), uint64(salt))).IntN
}

// Action is a move in a conversation of type C, with its relative frequency.
type Action[C any] struct {
	Weight int
	Do     func(C, Random)
}

// Act makes one of the moves.
func Act[C any](conversation C, d Random, actions []Action[C]) {
	total := 0
	for _, action := range actions {
		total += action.Weight
	}
	roll := d(total)
	for _, action := range actions {
		if roll -= action.Weight; roll < 0 {
			action.Do(conversation, d)
			return
		}
	}
}

// Find returns the first element that matches, or nil.
func Find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

// Filter returns a new list of the elements to keep.
func Filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(element T) bool { return !keep(element) })
}
