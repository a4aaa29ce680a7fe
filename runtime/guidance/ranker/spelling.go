package ranker

import (
	"iter"
	"slices"
	"unicode"
)

const (
	// A shorter word is one slip away from too many others.
	shortestRespelt = 5
	// These bound the work that one text can ask for.
	longestRespelt = 20
	maxRespelt     = 8
)

// respell replaces, in place, each unknown word that is one slip away from a word that the model has learnt.
func (s *space) respell(words []string) []string {
	tried := 0
	for i, word := range words {
		letters := []rune(word)
		if len(letters) < shortestRespelt || len(letters) > longestRespelt ||
			slices.ContainsFunc(letters, unicode.IsDigit) || s.knows(letters) || lemma(word) != "" {
			continue
		}
		if tried++; tried > maxRespelt {
			break
		}
		for mended := range mendings(letters) {
			if s.knows(mended) {
				words[i] = string(mended)
				break
			}
		}
	}
	return words
}

func (s *space) knows(word []rune) bool {
	_, found := slices.BinarySearch(s.hashes, featureHash(wordKind, hashRunes(word)))
	return found
}

// mendings undoes two swapped letters, then a missing, an extra and a wrong one. It leaves
// the first letter, which people seldom get wrong. What it yields is valid until the next one.
func mendings(word []rune) iter.Seq[[]rune] {
	return func(yield func([]rune) bool) {
		buffer, more := make([]rune, 0, len(word)+1), true
		replace := func(from, to int, with ...rune) {
			more = more && yield(append(append(append(buffer, word[:from]...), with...), word[to:]...))
		}
		for at := 1; at+1 < len(word); at++ {
			replace(at, at+2, word[at+1], word[at])
		}
		for at := 1; at <= len(word); at++ {
			for letter := 'a'; letter <= 'z'; letter++ {
				replace(at, at, letter)
			}
		}
		for at := 1; at < len(word); at++ {
			replace(at, at+1)
		}
		for at := 1; at < len(word); at++ {
			for letter := 'a'; letter <= 'z'; letter++ {
				replace(at, at+1, letter)
			}
		}
	}
}
