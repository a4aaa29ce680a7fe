package similarity

import (
	"slices"
	"strings"
)

// Alike returns the pairs of candidates that the ranker cannot tell apart: they
// are described in the same words, or have the same examples. Of several that
// are alike, each is paired with the first. It needs no training.
func Alike(candidates []Candidate) [][2]string {
	var pairs [][2]string
	for i, first := range Twins(candidates) {
		if int(first) != i {
			pairs = append(pairs, [2]string{candidates[first].Name, candidates[i].Name})
		}
	}
	return pairs
}

// sharedExamples is how many examples make twins of candidates that have the same ones.
const sharedExamples = 3

// Twins gives, for each candidate, the first one that is alike, which may be
// itself. Twins are not trained against each other, and are not rivals.
func Twins(candidates []Candidate) []uint32 {
	first := make([]uint32, len(candidates))
	root := func(i uint32) uint32 {
		for first[i] != i {
			i = first[i]
		}
		return i
	}
	unite := func(a, b uint32) {
		a, b = root(a), root(b)
		first[max(a, b)] = min(a, b)
	}
	claim := func(owners map[string]uint32, key string, i uint32) {
		if owner, taken := owners[key]; taken {
			unite(owner, i)
		} else if key != "" {
			owners[key] = i
		}
	}

	described, exemplified := map[string]uint32{}, map[string]uint32{}
	for i, c := range candidates {
		first[i] = uint32(i)
		claim(described, gist(c.Descriptions...), uint32(i))
		if len(c.Examples) >= sharedExamples {
			claim(exemplified, strings.Join(slices.Sorted(slices.Values(c.Examples)), "\n"), uint32(i))
		}
	}
	// All that is said of one candidate may be just the goal, or the intent, of another.
	for i, c := range candidates {
		for _, text := range c.Descriptions {
			if owner, taken := described[gist(text)]; taken {
				unite(owner, uint32(i))
			}
		}
	}
	for i := range first {
		first[i] = root(uint32(i))
	}
	return first
}

var fillers = strings.Fields("a an the my your their of for to and " +
	"un une le la les l de des du d mon ma mes son sa ses votre vos pour et")

// gist is the set of the texts' words, without fillers or plurals. One different
// word is enough to tell candidates apart, as in "lock" and "unlock".
func gist(texts ...string) string {
	var kept []string
	for _, text := range texts {
		all := Words(text)
		for i, word := range all {
			// The "a" of "plan A" is a name.
			if !slices.Contains(fillers, word) || i == len(all)-1 {
				kept = append(kept, word[:1]+strings.TrimSuffix(word[1:], "s"))
			}
		}
	}
	slices.Sort(kept)
	return strings.Join(slices.Compact(kept), " ")
}
