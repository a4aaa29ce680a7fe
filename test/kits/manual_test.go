//go:build interop && linux

package kits_test

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var example = regexp.MustCompile("(?s)```(?:python|ts)\n(.*?)```")

// The manual has one example for each kit, in the order of the list of kits.
func TestTheManualShowsTheLinesThatTheHostsRun(t *testing.T) {
	g := NewWithT(t)
	examples := example.FindAllStringSubmatch(readFile(t, "../../docs/host-kits.md"), -1)
	g.Expect(examples).To(HaveLen(len(kits)))
	for i, k := range kits {
		rest := readFile(t, k.host)
		for line := range strings.Lines(examples[i][1]) {
			var found bool
			_, rest, found = strings.Cut(rest, strings.TrimLeft(line, " \n"))
			g.Expect(found).To(BeTrue(), "%s does not run %q at that point", k.host, line)
		}
	}
}
