package docs

import (
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
)

// submatches returns the set of strings that the pattern's first group matches.
func submatches(pattern, text string) map[string]bool {
	names := map[string]bool{}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		names[match[1]] = true
	}
	return names
}

func TestRefusalsPageHasARowForEachCodeAndNoOther(t *testing.T) {
	g := NewWithT(t)
	codes := submatches(`\bcode(?:\(|: )"(\w+)"`, readFile(t, "runtime/protocol/refusal/refusal.go"))
	g.Expect(codes).To(And(HaveKey("TaskWaiting"), HaveKey("LimitExceeded")))
	g.Expect(submatches("(?m)^\\| `(\\w+)` \\|", readFile(t, "docs/refusals.md"))).To(Equal(codes))
}

func TestLoadingPageHasEachCode(t *testing.T) {
	g := NewWithT(t)
	codes, page := submatches(`Code = "(\w+)"`, readFile(t, "compiler/codes.go")), readFile(t, "docs/loading.md")
	g.Expect(codes).NotTo(BeEmpty())
	listed := submatches("`(\\w+)`(?:,| \\|)", page)
	for code := range codes {
		if !listed[code] {
			t.Errorf("docs/loading.md has no row for %s", code)
		}
	}
}
