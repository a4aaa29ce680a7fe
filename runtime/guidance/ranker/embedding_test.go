package ranker

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const dimensions = 384

// fakeEmbedding imitates a real server: all texts lie in one narrow cone, and texts with the same meaning are
// closer still.
func fakeEmbedding(text, meaning string) []float32 {
	vector := make([]float32, dimensions)
	for _, part := range []struct {
		seed   string
		weight float64
	}{{"cone", 3}, {meaning, 1}, {text, 0.5}} {
		rng := rand.New(rand.NewPCG(uint64(hashRunes([]rune(part.seed))), 0))
		for d := range vector {
			vector[d] += float32(part.weight * rng.NormFloat64())
		}
	}
	return vector
}

func workshopEmbeddings() Embeddings {
	vectors := Embeddings{}
	for _, text := range Texts(workshop, nil) {
		vectors[text] = fakeEmbedding(text, text)
	}
	for _, c := range workshop {
		for _, text := range slices.Concat(c.Descriptions, c.Examples) {
			vectors[text] = fakeEmbedding(text, c.Name)
		}
	}
	return vectors
}

func TestEmbeddingsCarryMeaningThatWordsDoNot(t *testing.T) {
	trained, err := Train(t.Context(), workshop, nil, workshopEmbeddings())
	if err != nil {
		t.Fatal(err)
	}
	m, err := Unmarshal(marshal(t, trained))
	if err != nil || m.Dimensions() != dimensions {
		t.Fatalf("got %v", err)
	}
	const text = "mein Reifen ist platt"
	best := func(meaning string) Score {
		got, err := m.Score(Query{text, fakeEmbedding(text, meaning)}, m.Names())
		if err != nil {
			t.Fatal(err)
		}
		return got[0]
	}
	related, unrelated := best("puncture"), best("astronomy")
	if related.Name != "puncture" || related.Probability < 5*unrelated.Probability || unrelated.Probability >= suggest {
		t.Errorf("got %v, and %v for another meaning", related, unrelated)
	}
}

func TestMalformedEmbeddingsAreRefused(t *testing.T) {
	m, err := Train(t.Context(), workshop, nil, workshopEmbeddings())
	if err != nil {
		t.Fatal(err)
	}
	for want, vector := range map[string][]float32{
		"is missing":          nil,
		"has 2 dimensions":    {1, 2},
		"not a finite number": append(make([]float32, dimensions-1), float32(math.NaN())),
	} {
		if _, err := m.Score(Query{"hire", vector}, m.Names()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("scoring: got %v, want %s", err, want)
		}
		vectors := workshopEmbeddings()
		vectors["buy a saddle"] = vector
		if _, err := Train(t.Context(), workshop, nil, vectors); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("training: got %v, want %s", err, want)
		}
	}
}
