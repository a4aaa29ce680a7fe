package ranker

import (
	"math"
	"slices"
)

// Signals is what a model measures between a text and one candidate. Each is
// about 0 to 1, and none depends on the language or on the subject.
type Signals [SignalCount]float32

const (
	linearSignal      = iota // the candidate's SVM
	nearestSignal            // the cosine of its nearest text
	secondSignal             // and of the next one
	centroidSignal           // and of their mean
	describedSignal          // how much of one of its descriptions the text holds
	stemsSignal              // how many of the text's stems its texts hold
	sensesSignal             // and of its senses
	gramsSignal              // and of its grams
	sizeSignal               // how many texts it has
	cohesionSignal           // how close those are to each other
	noneLinearSignal         // the SVM of the texts that are no candidate's
	noneNearestSignal        // the cosine of the nearest of those
	noneSizeSignal           // how many of those the station has labelled
	knownSignal              // how much of the text the model has ever seen
	lengthSignal             // how many words it has

	// SignalCount is the length of Signals.
	SignalCount
)

// overlapSignals lists the signals that count shared terms, each of one kind.
var overlapSignals = [...]struct {
	kind   kind
	signal int
}{{stemKind, stemsSignal}, {senseKind, sensesSignal}, {gramKind, gramsSignal}}

// A class keeps a bounded number of its texts as neighbours, so that scoring
// does not slow down as labels come. Its SVM learns from all of them.
const (
	maxNeighbours     = 64
	maxNoneNeighbours = 512
)

// memory is what a model keeps of its rows. The last class is that of no candidate.
type memory struct {
	space      space
	linear     index // a vector for each class
	neighbours index
	// holders has a vector for each class, with a 1 for each term of overlapSignals that its neighbours hold.
	holders index
	// descriptions has a vector for each description, with the share that each of its grams takes.
	descriptions index
	// The class of each neighbour, and of each description.
	owners, described []uint32
	// For each class: its size and cohesion signals, and the length of the sum of its neighbours.
	sizes, cohesions, lengths []float32
}

// saturate maps a count onto 0 to 1, and stops at the most that the built-in
// calibrator has been fitted on.
func saturate(count, most int) float32 {
	return float32(math.Log1p(float64(min(count, most))) / math.Log1p(float64(most)))
}

// remember keeps the neighbours of each class. Rows are in order of class.
func (m *memory) remember(rows []row, vectors [][]term, none int) {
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
		m.owners = append(m.owners, uint32(r.class))
		if r.origin == description {
			m.described, descriptions = append(m.described, uint32(r.class)), append(descriptions, m.space.shares(vectors[i], gramKind))
		}
	}
	m.descriptions, m.holders = newIndex(descriptions, m.space.size()), m.space.holders(kept)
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

// squareOfSum works in sum, which it takes and leaves all zero.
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
func (m *memory) signals(words []string, embedding []float32) []Signals {
	query := m.space.vector(features(m.space.respell(words)), embedding)
	all := make([]Signals, len(m.sizes))
	for v, cosine := range m.neighbours.dots(query, len(m.owners)) {
		s := &all[m.owners[v]]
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

// overlaps fills in the signals that count shared terms, and returns the share
// of the text's grams that the model knows.
func (m *memory) overlaps(query []term, all []Signals) (known float32) {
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
		for class, held := range m.holders.dots(shares, len(all)) {
			// A single word has no pairs, so its other kinds take more than their share.
			all[class][overlap.signal] = min(1, held)
		}
	}
	for v, held := range m.descriptions.dots(grams, len(m.described)) {
		s := &all[m.described[v]]
		s[describedSignal] = max(s[describedSignal], held)
	}
	return min(1, known)
}

// shares gives the part that each term of a kind takes of that kind's squared length.
func (s *space) shares(vector []term, k kind) []term {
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

func (s *space) holders(classes [][][]term) index {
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
