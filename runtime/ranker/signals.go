package ranker

import "math"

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
	gramsSignal              // and of the text's grams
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
	// For each neighbour: its class, and if it is a description, the squared length of its grams.
	owners    []uint32
	described []float32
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
	var all [][]term
	for i, r := range rows {
		if r.origin != background {
			counts[r.class]++
		}
		if n := len(kept[r.class]); n >= maxNoneNeighbours || n >= maxNeighbours && r.class != none {
			continue
		}
		kept[r.class], all = append(kept[r.class], vectors[i]), append(all, vectors[i])
		var grams float32
		for _, t := range vectors[i] {
			if r.origin == description && m.space.kind(t.id) == gramKind {
				grams += t.value * t.value
			}
		}
		m.owners, m.described = append(m.owners, uint32(r.class)), append(m.described, grams)
	}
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
func (m *memory) signals(features []feature, embedding []float32) []Signals {
	query := m.space.vector(features, embedding)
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

	length := 0
	for _, f := range features {
		if kindOf(f.hash) == wordKind {
			length++
		}
	}
	none, lengthValue := len(all)-1, saturate(length, 30)
	for class := range none {
		s := &all[class]
		s[centroidSignal] /= m.lengths[class]
		s[sizeSignal], s[cohesionSignal] = m.sizes[class], min(1, 3*m.cohesions[class])
		s[noneLinearSignal], s[noneNearestSignal] = all[none][linearSignal], all[none][nearestSignal]
		s[noneSizeSignal], s[knownSignal], s[lengthSignal] = m.sizes[none], known, lengthValue
	}
	return all[:none]
}

// overlaps fills in the signals that count shared stems and grams, and returns
// the share of the text's grams that the model knows.
func (m *memory) overlaps(query []term, all []Signals) (known float32) {
	held := make([]float32, len(m.owners))
	for _, t := range query {
		k, signal := m.space.kind(t.id), stemsSignal
		if k != stemKind && k != gramKind {
			continue
		}
		share := t.value * t.value / float32(kindShares[k]*m.space.lexicalShare())
		if k == gramKind {
			signal = gramsSignal
			known += share
		}
		neighbours, values := m.neighbours.with(t.id)
		last := uint32(len(all))
		for i, v := range neighbours {
			if class := m.owners[v]; class != last {
				all[class][signal] += share
				last = class
			}
			if k == gramKind {
				held[v] += values[i] * values[i]
			}
		}
	}
	for v, whole := range m.described {
		if s := &all[m.owners[v]]; whole > 0 {
			s[describedSignal] = max(s[describedSignal], held[v]/whole)
		}
	}
	for class := range all {
		// A single word has no pairs, so its other kinds take more than their share.
		s := &all[class]
		s[stemsSignal], s[gramsSignal] = min(1, s[stemsSignal]), min(1, s[gramsSignal])
	}
	return min(1, known)
}
