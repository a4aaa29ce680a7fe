package docs

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/scenario/scenariotest"
)

func TestProcedurePatterns(t *testing.T) { playSections(t, "docs/procedure-patterns.md") }

func TestRuleRecipes(t *testing.T) { playSections(t, "docs/recipes.md") }

// playSections plays each section as the page tells a reader to. The page's first block has the resources that all
// sections share, and each section then has a block of its own resources and a scenario.
func playSections(t *testing.T, name string) {
	p := readPage(t, name)
	shared, examples, sections := p.blocks[0], p.blocks[1:], p.headings[1:]
	NewWithT(t).Expect(examples).To(And(Not(BeEmpty()), HaveLen(2*len(sections))))
	for i, section := range sections {
		t.Run(section, func(t *testing.T) {
			g, folder := NewWithT(t), t.TempDir()
			resources, scenario := filepath.Join(folder, "station.yaml"), filepath.Join(folder, "scenario.yaml")
			text := []byte(shared.text + "---\n" + examples[2*i].text)
			g.Expect(os.WriteFile(resources, text, 0o600)).To(Succeed())
			g.Expect(os.WriteFile(scenario, []byte(examples[2*i+1].text), 0o600)).To(Succeed())
			g.Expect(manifest.Parse("station.yaml", text).Station()).To(HaveField("Warnings", BeEmpty()))
			scenariotest.Play(t, resources, scenario)
		})
	}
}
