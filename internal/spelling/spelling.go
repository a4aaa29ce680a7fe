// Package spelling suggests the intended name for a misspelled one.
package spelling

import (
	"iter"
	"strings"
)

// maxLength is the length of the longest Kubernetes name.
const maxLength = 253

// Closest returns the name of which written is probably a typo, or "" if there is none. It ignores case, and
// allows one edit for every four letters, up to two edits.
func Closest(written string, names iter.Seq[string]) string {
	if len(written) > maxLength {
		return ""
	}
	letters := []rune(strings.ToLower(written))
	closest, limit := "", min(len(letters)/4, 2)
	for name := range names {
		other := []rune(strings.ToLower(name))
		if max(len(letters)-len(other), len(other)-len(letters)) > limit {
			continue
		}
		for edits := 0; edits <= limit; edits++ {
			if within(letters, other, edits) && (closest == "" || edits < limit || name < closest) {
				closest, limit = name, edits
			}
		}
	}
	return closest
}

// within reports whether at most the given number of insertions, deletions, substitutions or swaps turn a into b.
func within(a, b []rune, edits int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case len(a) == 0 || len(b) == 0:
		return len(a)+len(b) <= edits
	case edits == 0:
		return false
	case len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && within(a[2:], b[2:], edits-1):
		return true
	default:
		return within(a[1:], b, edits-1) || within(a, b[1:], edits-1) || within(a[1:], b[1:], edits-1)
	}
}
