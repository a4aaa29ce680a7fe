package main

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/test/rig"
)

const undoableStation = deskStation + `---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: hold}, spec: {station: desk, cognitive: {objective: hold a book}, immediate: true,
  kinds: [{name: hold}], submit: [{name: first, tool: write, undo: {tool: release}}, {name: second, tool: write, undo: {tool: release}}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: mail}, spec: {station: desk, cognitive: {objective: write}, immediate: true,
  kinds: [{name: mail}], submit: [{name: send, tool: write}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: reserve}, spec: {station: desk, undoOn: [leave],
  tasks: [{name: hold, skill: hold}, {name: mail, skill: mail}, {name: renew, skill: renew}]}}
`

func TestAnAdminListsAndSettlesUndos(t *testing.T) {
	tools := rig.ServeTools(t, false, "write", "release")
	tools.Intercept(func(call rig.Call) http.HandlerFunc {
		if call.Tool != "release" {
			return nil
		}
		return call.Result(`{"isError": true, "content": [{"type": "text", "text": "locked"}]}`)
	})
	r := startRunWith(t, undoableStation, "--upstream", "ils="+tools.URL)
	room := func(args ...string) (string, error) { return r.admin(newRoomCommand(), "", args...) }
	for _, skill := range []string{"hold", "mail"} {
		r.Expect(r.call(skill, "start_playbook", map[string]any{"playbook": "reserve"})).To(HaveField("Refusal", BeNil()))
		r.Expect(r.call(skill, skill, nil)).To(HaveField("Refusal", BeNil()))
		r.Expect(room("show", "local", skill)).To(MatchRegexp(`(?s)"steps":.*"task": "renew"`))
		r.Expect(room("end", "local", skill, "--reason", "stuck")).To(BeEmpty())
	}
	r.Eventually(room).WithArguments("unknown").Should(And(
		MatchRegexp(`"hold" +u2 +undo:hold +l1.second +errored +\w+ +1 +".*locked.*"\n.*u2 +undo:hold +l1.first +pending`),
		MatchRegexp(`"mail" +u2 +undo:reserve +- +impossible +- +0 +".+"`)))

	r.Expect(room("settle-all", "sent", "--caller", "local")).Error().To(MatchError("no unknown call matches"))
	tools.Intercept(nil)
	r.Expect(room("settle-all", "failed", "--skill", "undo:hold")).To(Equal(`"local" "hold" u2 l1.second failed` + "\n"))
	r.Expect(room("settle", "local", "mail", "u2", "dropped", "--attempt", "0")).To(BeEmpty())
	r.Eventually(tools.Writes).Should(HaveLen(6), "three writes, the rejected undo, and both undos")
	r.Expect(room("unknown")).To(Equal("No line is partly sent.\n"))
}
