package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

func TestAnApproverSeesWhatWillBeSentAndDecides(t *testing.T) {
	r := startRun(t, strings.NewReplacer(
		"calibration:", `profiles: [{name: chief, when: "true"}], auth: {tokens: [{name: clerk, secretKeyRef: {name: s, key: a}}, {name: chief, secretKeyRef: {name: s, key: b}}]}, calibration:`,
		"kinds:", "approval: {profiles: [chief]}, input: {type: object}, submit: [{name: do, tool: place_order}], kinds:",
	).Replace(deskStation)+"---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: caller, b: chief}}")
	approvals := func(token string, args ...string) (string, error) {
		t.Setenv(callerTokenVariable, token)
		output := gbytes.NewBuffer()
		err := invoke(t.Context(), newApprovalsCommand(), "", output, append(args, "--url", r.mcpURL)...)
		return string(output.Contents()), err
	}
	r.Expect(r.call("a", "renew", map[string]any{"book": "one\u202e"})).To(HaveField("Selection.Blockers", ConsistOf(HaveField("Code", "ApprovalPending"))))
	r.Expect(approvals("caller")).To(Equal("No line is waiting for your approval.\n"))
	list, err := approvals("chief", "list")
	r.Expect(list, err).To(And(ContainSubstring("asked by clerk in room a"), ContainSubstring(`sends place_order to ils: {"book":"one\u202e"}`)))

	id := strings.Fields(list)[0]
	r.Expect(approvals("caller", "approve", id)).Error().To(MatchError(ContainSubstring("403 Forbidden: forbidden: a caller cannot approve or reject their own line")))
	r.Expect(approvals("chief", "reject", id, "--reason", "overdue")).To(BeEmpty())
	r.Expect(approvals("chief", "approve", id)).Error().To(MatchError(ContainSubstring("404")))
	r.Expect(r.call("a", "get_selection", nil)).To(HaveField("Selection.Blockers", ConsistOf(HaveField("Message", "the approver rejected “renewal” (l1): overdue"))))
	r.Expect(r.admin(newLogCommand(), "")).To(MatchRegexp(`"event":"rejected".*"by":"chief","reason":"overdue"`))
}
