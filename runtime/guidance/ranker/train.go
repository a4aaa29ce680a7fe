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
	// A station corrects the built-in calibrator once it has minLabels labels. Cross-validation holds out one
	// fold after another, until it has enoughSamples samples.
	minLabels     = 50
	folds         = 5
	enoughSamples = 900
	maxSamples    = 2000
)

// Train builds a model. The same input produces the same model, in whatever order the labels are. A label that
// names no candidate is ignored, since its playbook may just have been renamed. embeddings must be nil, or have
// a vector for each text that Texts returns.
func Train(ctx context.Context, candidates []similarity.Candidate, labelled []Example, embeddings Embeddings) (*Model, error) {
	m := &Model{calibrator: builtIn, correction: uncorrected, twins: similarity.FirstAlike(candidates)}
	for _, c := range candidates {
		m.names = append(m.names, c.Name)
	}
	if err := m.indexNames(); err != nil {
		return nil, err
	}
	rows := buildRows(candidates, labelled)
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
	if m.data, err = fitModelData(ctx, rows, m.twins, centre); err != nil {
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

func fitModelData(ctx context.Context, rows []row, twins []uint32, centre []float32) (modelData, error) {
	none := len(twins)
	m := modelData{space: newFeatureSpace(rows, none)}
	m.space.centre = centre
	vectors := make([][]term, len(rows))
	for i, r := range rows {
		vectors[i] = m.space.vector(r.features, r.embedding)
	}
	m.storeNeighbours(rows, vectors, none)

	weights := make([][]term, none+1)
	trainer := newSVMTrainer(rows, vectors, m.space.size(), none)
	for class := range weights {
		if err := ctx.Err(); err != nil {
			return modelData{}, err
		}
		weights[class] = trainer.fit(class, func(r *row) bool {
			return class == none || r.class == none || twins[r.class] != twins[class]
		})
	}
	m.linear = newIndex(weights, m.space.size())
	return m, nil
}

// crossValidate fits the station's correction. Each label is scored by a model that was not trained on it.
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
	var samples []validationSample
	for fold := uint32(0); fold < folds && len(samples) < enoughSamples; fold++ {
		heldOut := func(r row) bool { return r.origin == label && r.hash%folds == fold }
		partial, err := fitModelData(ctx, slices.DeleteFunc(slices.Clone(rows), heldOut), m.twins, centre)
		if err != nil {
			return correction{}, err
		}
		stride := uint32(labels/folds/maxSamples + 1)
		for _, r := range rows {
			if heldOut(r) && r.hash/folds%stride == 0 {
				samples = append(samples, m.validate(&partial, r))
			}
		}
	}
	return fitCorrection(samples, maxCorrection(len(m.names), nones)), nil
}

func (m *Model) validate(partial *modelData, r row) validationSample {
	t := validationSample{none: r.class == len(m.names)}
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
