package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"convoy.dev/convoy/internal/similarity"
	"convoy.dev/convoy/runtime/guidance/ranker"
)

type intent struct {
	Name, Goal string
	Examples   []string
}

type dataSet struct {
	intents []intent
	traffic []ranker.Example
}

func load(folder string) (set dataSet, err error) {
	if set.intents, err = readLines[intent](filepath.Join(folder, "intents.jsonl")); err != nil {
		return set, err
	}
	set.traffic, err = readLines[ranker.Example](filepath.Join(folder, "traffic.jsonl"))
	return set, err
}

func readLines[T any](path string) ([]T, error) {
	data, err := os.ReadFile(path) //nolint:gosec // The user names the folder.
	if err != nil {
		return nil, err
	}
	var values []T
	for lines := json.NewDecoder(bytes.NewReader(data)); lines.More(); {
		var value T
		if err := lines.Decode(&value); err != nil {
			return nil, fmt.Errorf("%s, record %d: %w", path, len(values)+1, err)
		}
		values = append(values, value)
	}
	return values, nil
}

// A shape describes a station to sample from a data set.
type shape struct {
	playbooks int
	// examples is the number of examples that each playbook has, or the constant uneven.
	examples int
	// labelledShare is the share of the traffic that is labelled. The rest is ranked.
	labelledShare float64
}

const uneven = -1

// shapes returns stations that range from one playbook with only a goal to a large, busy station.
func shapes(intents int) []shape {
	var all []shape
	for playbooks, repeats := range []int{1: 24, 2: 16, 4: 8, 8: 6, 24: 2} {
		for range repeats {
			all = append(all, shape{playbooks, 0, 0}, shape{playbooks, 2, 0}, shape{playbooks, uneven, 0},
				shape{playbooks, 10, 0}, shape{playbooks, 10, 0}, shape{playbooks, uneven, 0.2}, shape{playbooks, 10, 0.7})
		}
	}
	for _, playbooks := range []int{intents * 3 / 4, intents} {
		all = append(all, shape{playbooks, 0, 0}, shape{playbooks, uneven, 0}, shape{playbooks, 10, 0},
			shape{playbooks, 10, 0}, shape{playbooks, 10, 0.3}, shape{playbooks, 10, 0.7}, shape{playbooks, 10, 0.8})
	}
	return all
}

func shuffled[T any](values []T, rng *rand.Rand) []T {
	values = slices.Clone(values)
	rng.Shuffle(len(values), func(a, b int) { values[a], values[b] = values[b], values[a] })
	return values
}

// station samples playbooks and their traffic. Requests for the other intents count as unrelated, and make up
// at most half of the traffic.
func (d dataSet) station(s shape, rng *rand.Rand) (candidates []similarity.Candidate, traffic []ranker.Example) {
	served := map[string]bool{}
	for _, i := range shuffled(d.intents, rng)[:min(s.playbooks, len(d.intents))] {
		examples, n := shuffled(i.Examples, rng), s.examples
		if n == uneven {
			n = max(0, rng.IntN(14)-3)
		}
		c := similarity.Candidate{Name: i.Name, Descriptions: []string{i.Goal}, Examples: examples[:min(n, len(examples))]}
		// The data sets' goals are two or three words, but people also write whole sentences.
		if n < len(examples) && rng.IntN(2) == 0 {
			c.Descriptions = append(c.Descriptions[:rng.IntN(2)], examples[n])
		}
		candidates, served[i.Name] = append(candidates, c), true
	}
	var unrelated []ranker.Example
	for _, e := range shuffled(d.traffic, rng) {
		if served[e.Label] {
			traffic = append(traffic, e)
		} else {
			unrelated = append(unrelated, ranker.Example{Text: e.Text})
		}
	}
	return candidates, shuffled(append(traffic, unrelated[:min(len(traffic), len(unrelated))]...), rng)
}

// A sample is one request at one station.
type sample struct {
	options []option
	// wanted is the index of the right option, or -1 for none.
	wanted int
}

// An option stands for count candidates.
type option struct {
	signals ranker.Signals
	count   float64
}

const requestsPerStation = 1500

func (d dataSet) samples(ctx context.Context, rng *rand.Rand) ([]sample, error) {
	var samples []sample
	for _, s := range shapes(len(d.intents)) {
		candidates, traffic := d.station(s, rng)
		cut := int(s.labelledShare * float64(len(traffic)))
		labelled, requests := traffic[:cut], traffic[cut:]
		if rng.IntN(4) == 0 { // At some stations nobody labels unrelated requests.
			labelled = slices.DeleteFunc(labelled, func(e ranker.Example) bool { return e.Label == "" })
		}
		model, err := ranker.Train(ctx, candidates, labelled, nil)
		if err != nil {
			return nil, err
		}
		for _, e := range requests[:min(len(requests), requestsPerStation)] {
			signals, err := model.Signals(ranker.Query{Text: e.Text})
			if err != nil {
				return nil, err
			}
			samples = append(samples, newSample(signals, slices.Index(model.Names(), e.Label), rng))
		}
	}
	return samples, nil
}

// newSample keeps the wanted candidate and its closest rivals. Two of the remaining candidates, drawn at
// random, represent all the rest.
func newSample(signals []ranker.Signals, wanted int, rng *rand.Rand) sample {
	const closest, drawn = 6, 2
	s := sample{wanted: -1}
	if wanted >= 0 {
		s = sample{options: []option{{signals[wanted], 1}}}
		signals = slices.Delete(signals, wanted, wanted+1)
	}
	// The first two signals are the SVM's value and the nearest text's cosine.
	slices.SortFunc(signals, func(a, b ranker.Signals) int { return cmp.Compare(b[0]+b[1], a[0]+a[1]) })
	for _, rival := range signals[:min(closest, len(signals))] {
		s.options = append(s.options, option{rival, 1})
	}
	if others := len(signals) - closest; others > 0 {
		for range drawn {
			s.options = append(s.options, option{signals[closest+rng.IntN(others)], float64(others) / drawn})
		}
	}
	return s
}
