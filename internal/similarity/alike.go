package similarity

import (
	"slices"
	"strings"
)

// Alike returns the pairs of candidates that the ranker cannot distinguish, because they are described in the same
// words or have the same examples. If several are alike, each is paired with the first. It needs no training.
func Alike(candidates []Candidate) [][2]string {
	var pairs [][2]string
	for i, first := range FirstAlike(candidates) {
		if int(first) != i {
			pairs = append(pairs, [2]string{candidates[first].Name, candidates[i].Name})
		}
	}
	return pairs
}

// minSharedExamples is the minimum number of examples for identical example lists to make two candidates alike.
const minSharedExamples = 3

// FirstAlike returns, for each candidate, the index of the first candidate that is alike, which may be its own index.
// Candidates that are alike are not trained against each other, and do not compete in a ranking.
func FirstAlike(candidates []Candidate) []uint32 {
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
	register := func(owners map[string]uint32, key string, i uint32) {
		if owner, taken := owners[key]; taken {
			unite(owner, i)
		} else if key != "" {
			owners[key] = i
		}
	}

	byDescription, byExamples := map[string]uint32{}, map[string]uint32{}
	for i, c := range candidates {
		first[i] = uint32(i)
		register(byDescription, signature(c.Descriptions...), uint32(i))
		if len(c.Examples) >= minSharedExamples {
			register(byExamples, strings.Join(slices.Sorted(slices.Values(c.Examples)), "\n"), uint32(i))
		}
	}
	// One candidate's whole description may match just the goal, or just the intent, of another.
	for i, c := range candidates {
		for _, text := range c.Descriptions {
			if owner, taken := byDescription[signature(text)]; taken {
				unite(owner, uint32(i))
			}
		}
	}
	for i := range first {
		first[i] = root(uint32(i))
	}
	return first
}

var stopWords = strings.Fields("a an the my your their of for to and " +
	"un une le la les l de des du d mon ma mes son sa ses votre vos pour et")

// signature returns the set of words in the texts, without stop words or plural endings. One different word is
// enough to distinguish candidates, as with "lock" and "unlock".
func signature(texts ...string) string {
	var kept []string
	for _, text := range texts {
		all := Words(text)
		for i, word := range all {
			// The "a" of "plan A" is a name.
			if !slices.Contains(stopWords, word) || i == len(all)-1 {
				kept = append(kept, word[:1]+strings.TrimSuffix(word[1:], "s"))
			}
		}
	}
	slices.Sort(kept)
	return strings.Join(slices.Compact(kept), " ")
}
