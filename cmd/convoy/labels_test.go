package main

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestImportErrorsUseTheFilesLineNumbers(t *testing.T) {
	r := startRun(t, deskStation)
	const export = "Ticket;Subject;Category\r\n1;\"renew it,\r\nplease\";renewal\r\n2;where is the lift;\r\n"
	imports := func(file string) (string, error) {
		return r.admin(newLabelsCommand(), file, "import", "-", "--text", "subject", "--label", "category")
	}
	_, err := imports(export + "3;one more week;renewa\r\n")
	r.Expect(err).To(MatchError(ContainSubstring(`line 5: the station has no playbook "renewa": did you mean "renewal"?`)))
	r.Expect(imports(export + "3;Where is the lift;\r\n")).To(Equal("Imported 2 distinct requests from 3 rows.\n"))

	t.Setenv(adminTokenVariable, "caller")
	_, err = imports(export)
	r.Expect(err).To(MatchError(ContainSubstring("401")))
}

func TestReviewTakesOneKeyForEachDecision(t *testing.T) {
	r := startRun(t, deskStation)
	for room := range 4 {
		r.Expect(r.call(fmt.Sprint(room), "seek_guidance", map[string]any{"request": "renew my loan\x1b"})).To(HaveField("Refusal", BeNil()))
	}
	review := func(keys string) (string, error) { return r.admin(newLabelsCommand(), keys, "review") }
	r.Eventually(review).WithArguments("q").Should(And(ContainSubstring("1 of 4"), ContainSubstring(`"renew my loan\x1b"`), ContainSubstring("[1] renewal")))
	r.Expect(review("n b 1 s orenewa\norenewal\n1")).To(And(ContainSubstring(`did you mean "renewal"?`), HaveSuffix("Labelled 3 of 4.\n")))
	r.Expect(review("")).To(HaveSuffix("Labelled 0 of 1.\n"))
}
