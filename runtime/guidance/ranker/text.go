package ranker

import (
	"cmp"
	"math"
	"slices"
	"unicode"
)

// A feature is a hash of a piece of text, with its kind in the low bits. Models store these hashes and never
// the texts.
type feature struct {
	hash   uint32
	weight float32
}

type kind uint32

const (
	wordKind kind = iota
	stemKind
	senseKind  // a line of a lexicon, or the stem of a word with no synonym
	bigramKind // two meanings side by side
	pairKind   // two meanings near each other, in any order
	gramKind   // three to five letters of one word
	kinds

	kindBits = 3
)

func featureHash(k kind, hash uint32) uint32 { return (hash^hash>>16)<<kindBits | uint32(k) }

func kindOf(hash uint32) kind { return kind(hash & (1<<kindBits - 1)) }

const (
	stemLength = 4
	pairWindow = 8
	// unlistedWeight is the weight of a stem that is used as the sense of a word with no synonyms.
	unlistedWeight = 0.6
)

// hashRunes computes FNV-1a, one rune at a time.
func hashRunes(runes []rune) uint32 {
	h := uint32(2166136261)
	for _, r := range runes {
		h = (h ^ uint32(r)) * 16777619
	}
	return h
}

func combineHashes(a, b uint32) uint32 { return a*0x9e3779b1 + (b ^ a>>15) }

// stem hashes a word's first letters, which its inflections share in English and in French. All numbers have
// the same stem.
func stem(word []rune) uint32 {
	if unicode.IsDigit(word[0]) {
		return 0
	}
	return hashRunes(word[:min(len(word), stemLength)])
}

// features returns the distinct features of the words, sorted by hash.
func features(words []string) []feature {
	var out []feature
	add := func(k kind, hash uint32, weight float32) { out = append(out, feature{featureHash(k, hash), weight}) }
	// A word's meaning is its first line of synonyms, or else its stem.
	meanings := make([]uint32, len(words))
	for i, word := range words {
		padded := []rune(" " + word + " ")
		letters, listed := padded[1:len(padded)-1], lemma(word)
		add(wordKind, hashRunes(letters), 1)
		add(stemKind, stem(letters), 1)
		for _, sense := range slices.Concat(synonyms()[listed], topics()[listed]) {
			add(senseKind, sense, 1)
		}
		if senses := synonyms()[listed]; len(senses) > 0 {
			meanings[i] = senses[0]
		} else {
			meanings[i] = stem(letters)
			add(senseKind, meanings[i], unlistedWeight)
		}
		if i > 0 {
			add(bigramKind, combineHashes(meanings[i-1], meanings[i]), 1)
		}
		for _, earlier := range meanings[max(0, i-pairWindow):i] {
			add(pairKind, combineHashes(min(earlier, meanings[i]), max(earlier, meanings[i])), 1)
		}
		// A long word has many n-grams, which would otherwise outweigh the short words.
		weight := float32(1 / math.Sqrt(math.Sqrt(float64(len(letters)))))
		for n := 3; n <= 5; n++ {
			for at := 0; at+n <= len(padded); at++ {
				add(gramKind, hashRunes(padded[at:at+n]), weight)
			}
		}
	}
	slices.SortFunc(out, func(a, b feature) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return cmp.Compare(b.weight, a.weight)
	})
	return slices.Clone(slices.CompactFunc(out, func(a, b feature) bool { return a.hash == b.hash }))
}
