// Package similarity finds playbooks and skills whose descriptions are too alike to be told apart. The
// compiler warns about them, and the ranker does not train them against each other.
package similarity

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Candidate is a playbook or a skill.
type Candidate struct {
	Name string
	// Descriptions are a playbook's goal and intent, or a skill's objective.
	Descriptions []string
	Examples     []string
}

// maxBytes limits the work that one text can cause. The rest of the text is ignored.
const maxBytes = 4096

var ligatures = strings.NewReplacer("œ", "oe", "æ", "ae", "ß", "ss")

// Words splits a text into lowercase words, without accents or punctuation.
func Words(text string) []string {
	text = strings.ToLower(norm.NFKD.String(text[:min(len(text), maxBytes)]))
	text = strings.Map(func(r rune) rune {
		switch {
		case r == 'ʼ': // an apostrophe that Unicode counts as a letter
			return ' '
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return r
		case unicode.IsMark(r) || unicode.Is(unicode.Cf, r):
			return -1
		default:
			return ' '
		}
	}, text)
	return strings.Fields(ligatures.Replace(text))
}
