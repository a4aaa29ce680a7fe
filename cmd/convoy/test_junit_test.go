package main

import (
	"encoding/xml"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

func TestJUnitKeepsNamesAsText(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	const scenarios = "- name: \"]]></testcase>&\\\"\\0\"\n  steps: [{call: lend}]\n- name: wrong\n  steps: [{call: lend, expect: {lines: []}}]\n"
	g.Expect(os.WriteFile("s.yaml", []byte(scenarios), 0o600)).To(Succeed())
	g.Expect(invoke(t.Context(), newTestCommand(), lendingStation, gbytes.NewBuffer(), "-f", "-", "s.yaml", "--junit", "out.xml")).To(MatchError(errReported))
	content, err := os.ReadFile("out.xml")
	g.Expect(err).NotTo(HaveOccurred())
	var got junitSuites
	g.Expect(xml.Unmarshal(content, &got)).To(Succeed())
	const message = `lines: expected [], got ["loan"]`
	g.Expect(got.Suites).To(Equal([]*junitSuite{{junitCounts{Name: "s.yaml", Tests: 2, Failures: 1}, []junitCase{
		{Name: "]]></testcase>&\"\ufffd", Class: "s.yaml", File: "s.yaml", Line: 1},
		{Name: "wrong", Class: "s.yaml", File: "s.yaml", Line: 3, Failure: &junitFailure{message, "s.yaml:4: step 1: " + message}},
	}}}))
}
