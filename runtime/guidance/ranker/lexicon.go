package ranker

import (
	_ "embed"
	"strings"
	"sync"
)

// Each line holds English and French words that have about the same meaning, or the same topic. They let a
// request with "purchase" match an example with "buy". Change FormatVersion after any edit.
var (
	//go:embed synonyms.txt
	synonymsText string
	//go:embed topics.txt
	topicsText string
)

// A lexicon maps a word to the hashes of the lines that contain it.
type lexicon map[string][]uint32

var (
	synonyms = sync.OnceValue(func() lexicon { return newLexicon(synonymsText) })
	topics   = sync.OnceValue(func() lexicon { return newLexicon(topicsText) })
)

func newLexicon(text string) lexicon {
	l := lexicon{}
	for line := range strings.Lines(text) {
		sense := hashRunes([]rune(strings.TrimSpace(line)))
		for word := range strings.FieldsSeq(line) {
			l[word] = append(l[word], sense)
		}
	}
	return l
}

// endings maps the ending of an inflected word to the ending of the form that a lexicon lists.
var endings = []struct{ inflected, listed string }{
	{"s", ""}, {"es", ""}, {"x", ""}, {"ies", "y"}, {"ied", "y"}, {"ly", ""},
	{"ed", "e"}, {"ed", ""}, {"ing", "e"}, {"ing", ""},
	{"pped", "p"}, {"pping", "p"}, {"lled", "l"}, {"lling", "l"}, {"rred", "r"}, {"rring", "r"}, {"tted", "t"}, {"tting", "t"},
	{"e", "er"}, {"es", "er"}, {"ee", "er"}, {"ees", "er"}, {"ez", "er"}, {"ons", "er"}, {"ent", "er"}, {"ais", "er"}, {"ait", "er"},
	{"i", "ir"}, {"is", "ir"}, {"ie", "ir"}, {"u", "re"}, {"ue", "u"}, {"ues", "u"},
}

func isListed(word string) bool { return synonyms()[word] != nil || topics()[word] != nil }

// lemma returns the form of a word that a lexicon lists, or "" if there is none.
func lemma(word string) string {
	const shortest = 3
	if isListed(word) {
		return word
	}
	for _, ending := range endings {
		if root, cut := strings.CutSuffix(word, ending.inflected); cut && len(root)+len(ending.listed) >= shortest && isListed(root+ending.listed) {
			return root + ending.listed
		}
	}
	return ""
}
