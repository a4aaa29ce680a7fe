package ranker

import (
	"math"
	"slices"
)

// A term is one coordinate of a sparse vector.
type term struct {
	id    uint32
	value float32
}

// featureSpace turns texts into vectors of length 1. A term's id is its index in hashes. The coordinates of an
// embedding come after those ids.
type featureSpace struct {
	hashes  []uint32 // sorted
	weights []float32
	unseen  float32
	// centre is the mean embedding of the background texts. It is empty without embeddings.
	centre []float32
}

// kindShares is each kind's share of a vector's squared length.
var kindShares = [kinds]float64{wordKind: 0.06, stemKind: 0.07, senseKind: 0.21, bigramKind: 0.09, pairKind: 0.27, gramKind: 0.30}

const (
	// descriptionBoost favours the words that an author chose for a goal.
	descriptionBoost = 1.25
	// noneTopics is the number of classes that the "none" texts are spread over when features are weighted.
	noneTopics = 24
)

// newFeatureSpace gives a feature more weight the fewer classes it is spread over. Plain IDF would penalise a
// word for being common in the very class that it identifies.
func newFeatureSpace(rows []row, classes int) featureSpace {
	size := 0
	for _, r := range rows {
		size += len(r.features)
	}
	uses := make([]uint64, 0, size) // the hash, then the class, then one bit for "in a description"
	for _, r := range rows {
		use := uint64(r.class) << 1
		if r.class == classes {
			use += uint64(r.hash%noneTopics) << 1
		}
		if r.origin == description {
			use++
		}
		for _, f := range r.features {
			uses = append(uses, uint64(f.hash)<<32|use)
		}
	}
	slices.Sort(uses)

	weigh := func(entropy float64) float32 {
		return float32(math.Pow(1+math.Log(float64(classes+noneTopics))-entropy, 0.6))
	}
	s := featureSpace{unseen: weigh(0)}
	for len(uses) > 0 {
		same := leadingRun(uses, 32)
		s.hashes, uses = append(s.hashes, uint32(same[0]>>32)), uses[len(same):]
		weight := weigh(classEntropy(same))
		if slices.ContainsFunc(same, func(use uint64) bool { return use&1 == 1 }) {
			weight *= descriptionBoost
		}
		s.weights = append(s.weights, weight)
	}
	return s
}

// leadingRun returns the leading values that are equal when their low bits are ignored.
func leadingRun(values []uint64, lowBits int) []uint64 {
	n := 1
	for n < len(values) && values[n]>>lowBits == values[0]>>lowBits {
		n++
	}
	return values[:n]
}

func classEntropy(uses []uint64) float64 {
	total, entropy := float64(len(uses)), 0.0
	for len(uses) > 0 {
		n := len(leadingRun(uses, 1))
		entropy -= float64(n) / total * math.Log(float64(n)/total)
		uses = uses[n:]
	}
	return entropy
}

func (s *featureSpace) size() int {
	if len(s.centre) > 0 {
		return len(s.hashes) + embeddingTerms
	}
	return len(s.hashes)
}

// kind returns the kind of a term, or kinds for a coordinate of an embedding.
func (s *featureSpace) kind(id uint32) kind {
	if int(id) < len(s.hashes) {
		return kindOf(s.hashes[id])
	}
	return kinds
}

// lexicalShare returns the words' share of a vector's squared length.
func (s *featureSpace) lexicalShare() float64 {
	if len(s.centre) > 0 {
		return 1 - embeddingShare
	}
	return 1
}

// vector builds the sparse vector of a text. An unseen feature gets no term but counts towards the length, so a
// text that is mostly unknown is far from everything.
func (s *featureSpace) vector(features []feature, embedding []float32) []term {
	var squares [kinds]float64
	terms := make([]term, 0, len(features)+s.size()-len(s.hashes))
	for _, f := range features {
		value := f.weight * s.unseen
		if id, ok := slices.BinarySearch(s.hashes, f.hash); ok {
			value = f.weight * s.weights[id]
			terms = append(terms, term{uint32(id), value})
		}
		squares[kindOf(f.hash)] += float64(value * value)
	}
	present := 0.0 // a single word has no pairs
	for k, square := range squares {
		if square > 0 {
			present += kindShares[k]
		}
	}
	for i, t := range terms {
		k := s.kind(t.id)
		terms[i].value *= float32(math.Sqrt(s.lexicalShare() * kindShares[k] / present / squares[k]))
	}
	if len(s.centre) > 0 {
		terms = s.appendEmbedding(terms, embedding)
	}
	return terms
}

// index is an inverted index of sparse vectors, so that a query visits only the vectors that share a term with
// it. The entries of term t are at [starts[t], starts[t+1]), in order.
type index struct {
	starts  []uint32
	vectors []uint32
	values  []float32
}

func newIndex(vectors [][]term, terms int) index {
	x := index{starts: make([]uint32, terms+1)}
	for _, vector := range vectors {
		for _, t := range vector {
			x.starts[t.id+1]++
		}
	}
	for t := range terms {
		x.starts[t+1] += x.starts[t]
	}
	x.vectors, x.values = make([]uint32, x.starts[terms]), make([]float32, x.starts[terms])
	next := slices.Clone(x.starts)
	for v, vector := range vectors {
		for _, t := range vector {
			x.vectors[next[t.id]], x.values[next[t.id]] = uint32(v), t.value
			next[t.id]++
		}
	}
	return x
}

func (x *index) postings(id uint32) (vectors []uint32, values []float32) {
	from, to := x.starts[id], x.starts[id+1]
	return x.vectors[from:to], x.values[from:to]
}

// dots returns the dot product of a query with each of the n vectors.
func (x *index) dots(query []term, n int) []float32 {
	out := make([]float32, n)
	for _, t := range query {
		vectors, values := x.postings(t.id)
		for i, v := range vectors {
			out[v] += t.value * values[i]
		}
	}
	return out
}
