package ranker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"convoy.dev/convoy/internal/similarity"
)

const (
	// A station corrects the built-in calibrator once it has minLabels labels. It
	// holds out one fold of them after another, until it has enoughTrials.
	minLabels    = 50
	folds        = 5
	enoughTrials = 900
	maxTrials    = 2000
)

// Train builds a model. The same input gives the same model, whatever the order
// of the labels. A label that names no candidate is ignored: its playbook may
// only have been renamed. embeddings is nil, or has a vector for each of Texts.
func Train(ctx context.Context, candidates []similarity.Candidate, labelled []Example, embeddings Embeddings) (*Model, error) {
	m := &Model{calibrator: builtIn, correction: uncorrected, twins: similarity.Twins(candidates)}
	for _, c := range candidates {
		m.names = append(m.names, c.Name)
	}
	if err := m.indexNames(); err != nil {
		return nil, err
	}
	rows := gather(candidates, labelled)
	centre, err := embed(rows, embeddings)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		rows[i].features = features(strings.Fields(rows[i].key))
	}
	if m.correction, err = m.crossValidate(ctx, rows, centre); err != nil {
		return nil, err
	}
	if m.memory, err = learn(ctx, rows, m.twins, centre); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Model) indexNames() error {
	m.classes = make(map[string]int, len(m.names))
	for class, name := range m.names {
		if name == "" {
			return errors.New("a candidate has no name")
		}
		if _, taken := m.classes[name]; taken {
			return fmt.Errorf("two candidates are named %q", name)
		}
		m.classes[name] = class
	}
	return nil
}

func learn(ctx context.Context, rows []row, twins []uint32, centre []float32) (memory, error) {
	none := len(twins)
	m := memory{space: newSpace(rows, none)}
	m.space.centre = centre
	vectors := make([][]term, len(rows))
	for i, r := range rows {
		vectors[i] = m.space.vector(r.features, r.embedding)
	}
	m.remember(rows, vectors, none)

	weights := make([][]term, none+1)
	separator := newSeparator(rows, vectors, m.space.size(), none)
	for class := range weights {
		if err := ctx.Err(); err != nil {
			return memory{}, err
		}
		weights[class] = separator.fit(class, func(r *row) bool {
			return class == none || r.class == none || twins[r.class] != twins[class]
		})
	}
	m.linear = newIndex(weights, m.space.size())
	return m, nil
}

// crossValidate fits the station's correction on labels that the model scoring them never saw.
func (m *Model) crossValidate(ctx context.Context, rows []row, centre []float32) (correction, error) {
	var labels, nones int
	for _, r := range rows {
		if r.origin == label {
			labels++
			if r.class == len(m.names) {
				nones++
			}
		}
	}
	if labels < minLabels {
		return uncorrected, nil
	}
	var trials []trial
	for fold := uint32(0); fold < folds && len(trials) < enoughTrials; fold++ {
		heldOut := func(r row) bool { return r.origin == label && r.hash%folds == fold }
		partial, err := learn(ctx, slices.DeleteFunc(slices.Clone(rows), heldOut), m.twins, centre)
		if err != nil {
			return correction{}, err
		}
		stride := uint32(labels/folds/maxTrials + 1)
		for _, r := range rows {
			if heldOut(r) && r.hash/folds%stride == 0 {
				trials = append(trials, m.try(&partial, r))
			}
		}
	}
	return fitCorrection(trials, boldest(len(m.names), nones)), nil
}

func (m *Model) try(partial *memory, r row) trial {
	t := trial{none: r.class == len(m.names)}
	for class, s := range partial.signals(strings.Fields(r.key), r.embedding) {
		switch {
		case class == r.class:
			t.wanted = m.calibrator.LogOdds(&s)
		case t.none || m.twins[class] != m.twins[r.class]:
			t.rivals = append(t.rivals, m.calibrator.LogOdds(&s))
		}
	}
	return t
}
