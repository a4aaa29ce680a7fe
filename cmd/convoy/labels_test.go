package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

const stationWithChoice = deskStation + `---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: refund}, spec: {station: desk, cognitive: {objective: refund}, kinds: [{name: refund}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: swap}, spec: {station: desk, cognitive: {objective: swap}, kinds: [{name: swap}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: return}, spec: {station: desk, tasks: [{name: settle, choose: clm, oneOf: [
  {name: money, skill: refund, intent: get my money back, examples: [i want my money back, refund my card]},
  {name: copy, skill: swap, intent: get another copy, examples: [send me another copy, replace this damaged copy]}]}]}}
`

// page returns a page of the admin port.
func (r *running) page(path string) string {
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.adminURL+path, nil)
	r.Expect(err).NotTo(HaveOccurred())
	response, err := bearer("admin").RoundTrip(request)
	r.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(response.StatusCode).To(Equal(http.StatusOK), string(body))
	return string(body)
}

func TestAnAdminReviewsAndImportsTheLabelsOfAChoice(t *testing.T) {
	r := startRun(t, stationWithChoice)
	r.Expect(r.call("a", "seek_guidance", map[string]any{"request": "i want my money back"})).Error().To(Succeed())
	r.Expect(r.call("a", "start_playbook", map[string]any{"playbook": "return"})).To(HaveField("Journey.Playbook", "return"))
	r.Eventually(r.page).WithArguments("/console/labels").Should(And(
		ContainSubstring("at method:return/settle"), ContainSubstring(`value="money" data-key="1"`), ContainSubstring(`<option value="copy">`)))
	r.Expect(r.admin(newLabelsCommand(), "orenewal\n1", "review")).To(And(
		ContainSubstring("The choice return/settle is in observe"), ContainSubstring("[1] money"),
		ContainSubstring("Method (money, copy): "), ContainSubstring(`return/settle has no method "renewal"`), ContainSubstring("Labelled 1 of 1")))
	r.Expect(r.page("/admin/decisions")).To(MatchJSON("[]"))

	var past strings.Builder
	past.WriteString("text,label\n")
	for i := range 100 {
		fmt.Fprintf(&past, "i want my money back for order %d,money\nsend me another copy of order %d,copy\n", i, i)
	}
	r.Expect(r.admin(newLabelsCommand(), past.String(), "import", "-")).Error().To(MatchError(ContainSubstring(`no playbook "money"`)))
	r.Expect(r.admin(newLabelsCommand(), past.String(), "import", "--choice", "return/settle", "-")).To(HavePrefix("Imported 200"))
	r.Eventually(r.page).WithArguments("/metrics").Should(ContainSubstring(`convoy_choice_mode{choice="return/settle",mode="enforce",station="desk"} 1`))
	r.Expect(r.page("/console/calibration?door=method:return/settle")).To(And(
		ContainSubstring(`aria-current="page">Method of return/settle`), ContainSubstring("would pick a method"), ContainSubstring(`<th scope="row">money</th>`)))
	r.Expect(r.page("/console/calibration?door=method:absent")).To(And(ContainSubstring("The model opens playbooks"), Not(ContainSubstring("absent"))))
}

func TestRankTriesTheMethodsOfAChoice(t *testing.T) {
	g, file, output := NewWithT(t), filepath.Join(t.TempDir(), "desk.yaml"), gbytes.NewBuffer()
	g.Expect(os.WriteFile(file, []byte(stationWithChoice), 0o600)).To(Succeed())
	rank := func(choice string) error {
		return invoke(t.Context(), newRankCommand(), `{"text": "another copy please", "label": "copy"}`, output, "-f", file, "--choice", choice, "-")
	}
	g.Expect(rank("return/settle")).To(Succeed())
	g.Expect(string(output.Contents())).To(And(HavePrefix(`{"method":"copy",`), ContainSubstring("1 of 1 requests for a method rank it first")))
	g.Expect(rank("renewal/it")).To(MatchError(ContainSubstring(`no task "renewal/it" under choose: clm`)))
}
