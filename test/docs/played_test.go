package docs

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/scenario/scenariotest"
)

// TestProcedurePatterns plays each pattern as the page tells a reader to. The page's first block is the station, and each
// section then has a block of Playbooks and a scenario.
func TestProcedurePatterns(t *testing.T) {
	p := readPage(t, "docs/procedure-patterns.md")
	station, examples, patterns := p.blocks[0], p.blocks[1:], p.headings[1:]
	NewWithT(t).Expect(examples).To(And(Not(BeEmpty()), HaveLen(2*len(patterns))))
	for i, pattern := range patterns {
		t.Run(pattern, func(t *testing.T) {
			g, folder := NewWithT(t), t.TempDir()
			resources, scenario := filepath.Join(folder, "ops.yaml"), filepath.Join(folder, "scenario.yaml")
			text := []byte(station.text + "---\n" + examples[2*i].text)
			g.Expect(os.WriteFile(resources, text, 0o600)).To(Succeed())
			g.Expect(os.WriteFile(scenario, []byte(examples[2*i+1].text), 0o600)).To(Succeed())
			g.Expect(manifest.Parse("ops.yaml", text).Station()).To(HaveField("Warnings", BeEmpty()))
			scenariotest.Play(t, resources, scenario)
		})
	}
}
