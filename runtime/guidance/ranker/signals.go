package ranker

import (
	"math"
	"slices"
)

// Signals holds the measurements of one text against one candidate. Each is roughly between 0 and 1, and none
// depends on the language or the subject.
type Signals [SignalCount]float32

const (
	linearSignal      = iota // the output of the candidate's SVM
	nearestSignal            // the cosine with the candidate's nearest text
	secondSignal             // the cosine with its second nearest text
	centroidSignal           // the cosine with the mean of its texts
	describedSignal          // the largest share of one of its descriptions that the text contains
	stemsSignal              // the share of the text's stems that occur in the candidate's texts
	sensesSignal             // the same for senses
	gramsSignal              // the same for character n-grams
	sizeSignal               // the number of texts that the candidate has
	cohesionSignal           // how similar those texts are to each other
	noneLinearSignal         // the output of the "none" class's SVM
	noneNearestSignal        // the cosine with the nearest text of the "none" class
	noneSizeSignal           // the number of texts that the station has labelled "none"
	knownSignal              // the share of the text that the model has seen before
	lengthSignal             // the number of words in the text

	// SignalCount is the length of Signals.
	SignalCount
)

// overlapSignals lists the signals that count shared terms, with the kind of term that each counts.
var overlapSignals = [...]struct {
	kind   kind
	signal int
}{{stemKind, stemsSignal}, {senseKind, sensesSignal}, {gramKind, gramsSignal}}

// Each class keeps a limited number of its texts as neighbours, so that scoring does not slow down as labels
// arrive. Its SVM is trained on all of them.
const (
	maxNeighbours     = 64
	maxNoneNeighbours = 512
)

// modelData is what a model keeps from its training rows. The last class is "none".
type modelData struct {
	space      featureSpace
	linear     index // a vector for each class
	neighbours index
	// classTerms has a vector for each class, with a 1 for each term that overlapSignals counts and that occurs
	// in the class's neighbours.
	classTerms index
	// descriptions has a vector for each description, with the share of each of its character n-grams.
	descriptions index
	// The class of each neighbour, and of each description.
	neighbourClasses, descriptionClasses []uint32
	// For each class: its size and cohesion signals, and the length of the sum of its neighbours.
	sizes, cohesions, lengths []float32
}

// saturate maps a count to the range 0 to 1. It caps the count at the largest value that the built-in
// calibrator was fitted on.
func saturate(count, limit int) float32 {
	return float32(math.Log1p(float64(min(count, limit))) / math.Log1p(float64(limit)))
}

// storeNeighbours keeps the neighbours of each class. The rows must be sorted by class.
func (m *modelData) storeNeighbours(rows []row, vectors [][]term, none int) {
	kept := make([][][]term, none+1)
	counts := make([]int, none+1)
	var all, descriptions [][]term
	for i, r := range rows {
		if r.origin != background {
			counts[r.class]++
		}
		if n := len(kept[r.class]); n >= maxNoneNeighbours || n >= maxNeighbours && r.class != none {
			continue
		}
		kept[r.class], all = append(kept[r.class], vectors[i]), append(all, vectors[i])
		m.neighbourClasses = append(m.neighbourClasses, uint32(r.class))
		if r.origin == description {
			m.descriptionClasses, descriptions = append(m.descriptionClasses, uint32(r.class)), append(descriptions, m.space.shares(vectors[i], gramKind))
		}
	}
	m.descriptions, m.classTerms = newIndex(descriptions, m.space.size()), m.space.classTerms(kept)
	m.neighbours = newIndex(all, m.space.size())

	sum := make([]float32, m.space.size())
	for class, vectors := range kept {
		square, n := squareOfSum(vectors, sum), float32(len(vectors))
		size := saturate(counts[class], maxNeighbours)
		if class == none {
			size = saturate(counts[class], maxNoneNeighbours)
		}
		m.sizes = append(m.sizes, size)
		m.cohesions = append(m.cohesions, (square-n)/max(1, n*(n-1)))
		m.lengths = append(m.lengths, max(1, float32(math.Sqrt(float64(square)))))
	}
}

// squareOfSum returns the squared length of the sum of the vectors. sum is a scratch buffer, which must be all
// zero and is left all zero.
func squareOfSum(vectors [][]term, sum []float32) (square float32) {
	for _, vector := range vectors {
		for _, t := range vector {
			sum[t.id] += t.value
		}
	}
	for _, vector := range vectors {
		for _, t := range vector {
			square += sum[t.id] * sum[t.id]
			sum[t.id] = 0
		}
	}
	return square
}

// signals measures a text against each candidate.
func (m *modelData) signals(words []string, embedding []float32) []Signals {
	query := m.space.vector(features(m.space.fixTypos(words)), embedding)
	all := make([]Signals, len(m.sizes))
	for v, cosine := range m.neighbours.dots(query, len(m.neighbourClasses)) {
		s := &all[m.neighbourClasses[v]]
		s[centroidSignal] += cosine
		if cosine > s[secondSignal] {
			s[nearestSignal], s[secondSignal] = max(s[nearestSignal], cosine), min(s[nearestSignal], cosine)
		}
	}
	known := m.overlaps(query, all)
	for class, dot := range m.linear.dots(query, len(all)) {
		all[class][linearSignal] = dot / 2
	}

	none, lengthValue := len(all)-1, saturate(len(words), 30)
	for class := range none {
		s := &all[class]
		s[centroidSignal] /= m.lengths[class]
		s[sizeSignal], s[cohesionSignal] = m.sizes[class], min(1, 3*m.cohesions[class])
		s[noneLinearSignal], s[noneNearestSignal] = all[none][linearSignal], all[none][nearestSignal]
		s[noneSizeSignal], s[knownSignal], s[lengthSignal] = m.sizes[none], known, lengthValue
	}
	return all[:none]
}

// overlaps fills in the signals that count shared terms, and returns the share of the text's character n-grams
// that the model knows.
func (m *modelData) overlaps(query []term, all []Signals) (known float32) {
	var grams []term
	for _, overlap := range overlapSignals {
		var shares []term
		whole := float32(kindShares[overlap.kind] * m.space.lexicalShare())
		for _, t := range query {
			if m.space.kind(t.id) != overlap.kind {
				continue
			}
			share := t.value * t.value / whole
			shares = append(shares, term{t.id, share})
			if overlap.kind == gramKind {
				grams, known = append(grams, term{t.id, 1}), known+share
			}
		}
		for class, held := range m.classTerms.dots(shares, len(all)) {
			// A single word has no pairs, so its other kinds of term can exceed their share.
			all[class][overlap.signal] = min(1, held)
		}
	}
	for v, held := range m.descriptions.dots(grams, len(m.descriptionClasses)) {
		s := &all[m.descriptionClasses[v]]
		s[describedSignal] = max(s[describedSignal], held)
	}
	return min(1, known)
}

// shares returns each term's share of the squared length of all the terms of kind k.
func (s *featureSpace) shares(vector []term, k kind) []term {
	var shares []term
	var whole float32
	for _, t := range vector {
		if s.kind(t.id) == k {
			shares, whole = append(shares, term{t.id, t.value * t.value}), whole+t.value*t.value
		}
	}
	for i := range shares {
		shares[i].value /= whole
	}
	return shares
}

func (s *featureSpace) classTerms(classes [][][]term) index {
	var counted [kinds + 1]bool
	for _, overlap := range overlapSignals {
		counted[overlap.kind] = true
	}
	held := make([][]term, len(classes))
	lastHolder := slices.Repeat([]int{-1}, s.size())
	for class, vectors := range classes {
		for _, t := range slices.Concat(vectors...) {
			if counted[s.kind(t.id)] && lastHolder[t.id] != class {
				held[class], lastHolder[t.id] = append(held[class], term{t.id, 1}), class
			}
		}
	}
	return newIndex(held, s.size())
}
