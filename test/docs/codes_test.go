package docs

import (
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
)

// found lists what the pattern's group matches, once each.
func found(pattern, text string) map[string]bool {
	names := map[string]bool{}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		names[match[1]] = true
	}
	return names
}

func TestRefusalsPageHasARowForEachCodeAndNoOther(t *testing.T) {
	g := NewWithT(t)
	codes := found(`\bcode(?:\(|: )"(\w+)"`, readFile(t, "runtime/protocol/refusal/refusal.go"))
	g.Expect(codes).To(And(HaveKey("TaskWaiting"), HaveKey("LimitExceeded")))
	g.Expect(found("(?m)^\\| `(\\w+)` \\|", readFile(t, "docs/refusals.md"))).To(Equal(codes))
}

func TestLoadingPageHasEachCode(t *testing.T) {
	g := NewWithT(t)
	codes, page := found(`Code = "(\w+)"`, readFile(t, "compiler/codes.go")), readFile(t, "docs/loading.md")
	g.Expect(codes).NotTo(BeEmpty())
	listed := found("`(\\w+)`(?:,| \\|)", page)
	for code := range codes {
		if !listed[code] {
			t.Errorf("docs/loading.md has no row for %s", code)
		}
	}
}
