package ranker

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"convoy.dev/convoy/internal/similarity"
)

// backgroundText holds English and French requests that no station serves. They teach even a station with one
// playbook that phrases such as "how do I" and "je voudrais" mean little.
//
//go:embed background.txt
var backgroundText string

type origin int

const (
	description origin = iota
	example
	background
	label
)

// A row is one training text. Its class is the index of its candidate, or the number of candidates if the text
// belongs to none of them.
type row struct {
	text      string
	key       string // the text's words
	hash      uint32 // of the key
	class     int
	origin    origin
	features  []feature
	embedding []float32
}

// buildRows returns the distinct texts of each class, sorted by class and then by origin. The result does not
// depend on the order of the labels or on duplicates.
func buildRows(candidates []similarity.Candidate, labelled []Example) []row {
	type classed struct {
		key   string
		class int
	}
	var rows []row
	seen, claimed := map[classed]bool{}, map[string]bool{}
	none := len(candidates)
	add := func(text string, class int, from origin) {
		key := strings.Join(similarity.Words(text), " ")
		if key == "" || seen[classed{key, class}] || from == background && claimed[key] {
			return
		}
		seen[classed{key, class}], claimed[key] = true, true
		rows = append(rows, row{text: text, key: key, hash: hashRunes([]rune(key)), class: class, origin: from})
	}

	classes := map[string]int{"": none}
	for class, c := range candidates {
		classes[c.Name] = class
		for _, text := range c.Descriptions {
			add(text, class, description)
		}
		for _, text := range c.Examples {
			add(text, class, example)
		}
	}
	for _, e := range slices.SortedFunc(slices.Values(labelled), func(a, b Example) int { return cmp.Compare(a.Text, b.Text) }) {
		if class, known := classes[e.Label]; known {
			add(e.Text, class, label)
		}
	}
	for line := range strings.Lines(backgroundText) {
		add(strings.TrimSpace(line), none, background)
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.origin, b.origin), cmp.Compare(a.hash, b.hash))
	})
	return downsample(rows, none+1)
}

// maxLabels limits the time and memory that training takes, no matter how long a station has run.
const maxLabels = 20_000

// downsample keeps the same share of each class's labels, so that about maxLabels remain. Classes with few
// labels keep them all. The hash decides which labels are kept.
func downsample(rows []row, classes int) []row {
	total, quotas := 0, make([]int, classes)
	for _, r := range rows {
		if r.origin == label {
			total++
			quotas[r.class]++
		}
	}
	if total <= maxLabels {
		return rows
	}
	for class, count := range quotas {
		quotas[class] = max(maxNeighbours, count*maxLabels/total)
	}
	kept := rows[:0]
	for _, r := range rows {
		if r.origin == label {
			if quotas[r.class]--; quotas[r.class] < 0 {
				continue
			}
		}
		kept = append(kept, r)
	}
	return slices.Clone(kept)
}
