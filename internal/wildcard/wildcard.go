// Package wildcard matches text against patterns in which * stands for any text, including slashes.
package wildcard

import "strings"

// Match reports whether the whole text matches the pattern.
func Match(pattern, text string) bool {
	first, rest, hasStar := strings.Cut(pattern, "*")
	text, matches := strings.CutPrefix(text, first)
	if !hasStar {
		return matches && text == ""
	}
	parts := strings.Split(rest, "*")
	for i := 0; matches && i < len(parts)-1; i++ {
		_, text, matches = strings.Cut(text, parts[i])
	}
	return matches && strings.HasSuffix(text, parts[len(parts)-1])
}
