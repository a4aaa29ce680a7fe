package ranker

import (
	"iter"
	"slices"
	"unicode"
)

const (
	// A shorter word is one typo away from too many other words.
	minTypoLength = 5
	// These limit the work that one text can cause.
	maxTypoLength = 20
	maxTypoWords  = 8
)

// fixTypos replaces, in place, each unknown word that is one typo away from a word that the model knows.
func (s *featureSpace) fixTypos(words []string) []string {
	tried := 0
	for i, word := range words {
		letters := []rune(word)
		if len(letters) < minTypoLength || len(letters) > maxTypoLength ||
			slices.ContainsFunc(letters, unicode.IsDigit) || s.knows(letters) || lemma(word) != "" {
			continue
		}
		if tried++; tried > maxTypoWords {
			break
		}
		for candidate := range singleEdits(letters) {
			if s.knows(candidate) {
				words[i] = string(candidate)
				break
			}
		}
	}
	return words
}

func (s *featureSpace) knows(word []rune) bool {
	_, found := slices.BinarySearch(s.hashes, featureHash(wordKind, hashRunes(word)))
	return found
}

// singleEdits yields the words that undo one typo: first two swapped letters, then a missing, an extra and a
// wrong letter. It never changes the first letter, which people seldom get wrong. Each slice is valid only
// until the next one is yielded.
func singleEdits(word []rune) iter.Seq[[]rune] {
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
