package wildcard_test

import (
	"regexp"
	"strings"
	"testing"

	"convoy.dev/convoy/internal/wildcard"
)

func words(letters string, length int) []string {
	all := []string{""}
	for i := 0; len(all[i]) < length; i++ {
		for _, letter := range letters {
			all = append(all, all[i]+string(letter))
		}
	}
	return all
}

func TestMatchAgreesWithARegularExpressionOnEveryShortInput(t *testing.T) {
	for _, pattern := range words("a/*", 5) {
		expression := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$")
		for _, text := range words("a/", 5) {
			if got := wildcard.Match(pattern, text); got != expression.MatchString(text) {
				t.Errorf("Match(%q, %q) is %t", pattern, text, got)
			}
		}
	}
}
