package ranker

import (
	"errors"
	"fmt"
	"math"

	"convoy.dev/convoy/internal/similarity"
)

// Embeddings holds a sentence-embedding vector for each text that Texts lists.
type Embeddings map[string][]float32

const (
	// embeddingTerms limits the cost of wide embeddings, which are folded down to this size.
	embeddingTerms = 256
	// embeddingShare is the embedding's share of a vector's squared length.
	embeddingShare = 0.35
)

// Texts returns the distinct texts that Train needs an embedding for. They include the ranker's built-in
// examples of unrelated requests.
func Texts(candidates []similarity.Candidate, labelled []Example) []string {
	var texts []string
	seen := map[string]bool{}
	for _, r := range buildRows(candidates, labelled) {
		if !seen[r.text] {
			seen[r.text] = true
			texts = append(texts, r.text)
		}
	}
	return texts
}

// embed sets each row's embedding, and returns the mean embedding of the background texts. Many servers put all
// texts in one narrow cone, and subtracting the mean spreads them out.
func embed(rows []row, embeddings Embeddings) ([]float32, error) {
	if len(embeddings) == 0 {
		return nil, nil
	}
	centre := make([]float32, len(embeddings[rows[0].text]))
	var count float32
	for i, r := range rows {
		rows[i].embedding = embeddings[r.text]
		if err := checkEmbedding(rows[i].embedding, len(centre)); err != nil {
			return nil, fmt.Errorf("a training text: %w", err)
		}
		if r.origin == background {
			count++
			for d, value := range rows[i].embedding {
				centre[d] += (value - centre[d]) / count
			}
		}
	}
	return centre, nil
}

func checkEmbedding(embedding []float32, dimensions int) error {
	switch {
	case len(embedding) == 0:
		return errors.New("its embedding is missing")
	case len(embedding) != dimensions:
		return fmt.Errorf("its embedding has %d dimensions, not %d", len(embedding), dimensions)
	case !finite(embedding):
		return errors.New("its embedding contains a value that is not a finite number")
	}
	return nil
}

func finite(values []float32) bool {
	for _, v := range values {
		if !(math.Abs(float64(v)) <= math.MaxFloat32) {
			return false
		}
	}
	return true
}

// appendEmbedding folds an embedding with fixed pseudo-random signs, which preserves dot products on average.
func (s *featureSpace) appendEmbedding(terms []term, embedding []float32) []term {
	var folded [embeddingTerms]float64
	for d, value := range embedding {
		sign := float64(combineHashes(combineHashes(uint32(d), 1), 1)>>31)*2 - 1
		folded[d%embeddingTerms] += sign * (float64(value) - float64(s.centre[d]))
	}
	square := 0.0
	for _, value := range folded {
		square += value * value
	}
	for d, value := range folded {
		if value != 0 {
			terms = append(terms, term{uint32(len(s.hashes) + d), float32(value * math.Sqrt(embeddingShare/square))})
		}
	}
	return terms
}
