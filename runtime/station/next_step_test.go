package station_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/station"
)

const (
	payKind = "kinds: [{name: pay}], submit: [{name: pay, tool: pay}]"
	onlyPay = "Playbook p: tasks: [{name: pay, label: Payment, skill: pay}]"
	whoIsIt = "Skill identify: invoke: {tool: who}, remember: [{name: user, value: $args.id}]"
)

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestTheNextStepNamesWhatAStepNeedsFirst(t *testing.T) {
	const needsIdentify = "Next: call identify, which pay needs first."
	for name, c := range map[string]struct{ rules, next string }{
		"a dependency":             {`dependsOn: [identify]`, needsIdentify},
		"a dependency's own":       {`dependsOn: [balance]`, needsIdentify},
		"a missing fact":           {`guards: [{check: "$memory?.user != nil", message: m}]`, needsIdentify},
		"a fact through a value":   {`values: [{name: who, value: $memory.user}], guards: [{check: "$values.who != ''", message: m}]`, needsIdentify},
		"a missing answer":         {`guards: [{check: "$read[identify].ok", message: m}]`, needsIdentify},
		"an empty history":         {`guards: [{check: "len($history[identify]) > 0", message: m}]`, needsIdentify},
		"a guard on the arguments": {`guards: [{check: "$args.user == $memory.user", message: m}]`, "Next: call pay."},
		"a guard that no read helps": {`guards: [{check: "'chief' in profiles", message: only a chief may pay}]`,
			"Next: tell the person that pay cannot be used now: only a chief may pay. If the playbook cannot be finished, call abandon_playbook."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := bank(t, whoIsIt, "Skill balance: invoke: {tool: balance}, dependsOn: [identify]", "Skill pay: "+c.rules+", "+payKind, onlyPay)
			equal(t, "next", s.start("p").Next, c.next)
		})
	}
}

func TestARefusalNamesTheCallThatHelps(t *testing.T) {
	t.Parallel()
	s := bank(t, whoIsIt, `Skill pay: guards: [{check: "$memory?.user != nil", message: m}], `+payKind, onlyPay+", activation: {exclusiveSkills: [pay]}",
		"Skill close: autoTrigger: q, kinds: [{name: close}]", "Playbook q: tasks: [{name: close, skill: close}]")
	equal(t, "after the guard", s.call("pay").Next, "Next: call identify.")
	s.call("identify", `{"id": "ana"}`)
	equal(t, "after ExclusiveSkill", s.call("pay").Next, `Next: call start_playbook with {"playbook":"p"}.`)
	s.start("p")
	equal(t, "after PlaybookOpen", s.call("close").Next, "Next: call pay. To drop it instead, call abandon_playbook.")
	s.call("pay")
	equal(t, "with a digest that was given", s.call("close").Text, `Refused (PlaybookOpen): p is open — submit or abandon it first
Next: once the person agrees, call submit_selection with the same digest. To drop it instead, call abandon_playbook.`)
	equal(t, "after leaving", s.call(plan.AbandonPlaybook).Text, "You have left playbook p.\nThese lines were dropped: “pay” (l1).\nNext: nothing is pending.")
}

func TestADigestThatWasNeverGivenIsNotCalledTheSame(t *testing.T) {
	t.Parallel()
	s := bank(t, whoIsIt, "Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay, args: {to: $memory.user}}]")
	s.call("pay")
	s.call("identify", `{"id": "ana"}`)
	refused := s.call(plan.RemoveFromSelection, `{"line": "l9"}`)
	contains(t, refused.Text, "- l1 pay", "with digest "+refused.Selection.Digest)
}

func TestARejectedLineIsNotAskedForAgain(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill pay: approval: {profiles: [chief]}, "+payKind, onlyPay)
	s.start("p")
	s.call("pay")
	contains(t, s.call(plan.GetSelection).Text, "Payment (awaiting approval, not sent)")
	must(t, s.DecideApproval(t.Context(), chief, s.waiting()[0].ID, station.ApprovalDecision{Decision: station.Reject}))
	contains(t, s.call(plan.GetSelection).Text, "Payment (rejected, not sent)", "call remove_from_selection with line l1")
	contains(t, s.call(plan.RemoveFromSelection, `{"line": "l1"}`).Next, "an approver has rejected Payment. Call pay only if")
}

func TestASubmitSaysHowMuchWentOutAndUrgesNoRetry(t *testing.T) {
	for outcome, summary := range map[toolcall.Outcome]string{toolcall.Refused: "Nothing was sent.", toolcall.Errored: "Nothing is known to have been sent."} {
		s := bank(t, "Skill pay: "+payKind)
		s.answer = always(toolcall.Result{Outcome: outcome, Reason: "no"})
		s.call("pay")
		answer := s.submit()
		equal(t, "text", strings.Split(answer.Text, "\n")[0], summary)
		equal(t, "notices", strings.Join(answer.Brief.Notices, " "), summary)
		equal(t, answer.Next, answer.NextStep.Advice != protocol.AdviseCall, true)
	}
}

func TestAnOptionalStepIsNotUrged(t *testing.T) {
	t.Parallel()
	const note = "{name: note, skill: note, required: false}"
	s := bank(t, "Skill note: kinds: [{name: note}]", "Skill pay: "+payKind, "Playbook p: tasks: ["+note+"]", "Playbook q: tasks: ["+note+", {name: pay, skill: pay}]")
	equal(t, "alone", s.start("p").Next, "Next: only if the person wants it, call note.")
	s.call(plan.AbandonPlaybook)
	equal(t, "next to a required step", s.start("q").Next, "Next: call pay.")
}

func TestRefusalsGiveTheirCause(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill dish: kinds: [{name: soup, label: $item.name}, {name: salad}]", "Skill hand: kinds: [{name: pickup}, {name: home-delivery}]",
		"Skill note: kinds: [{name: note}]", "Skill pay: "+payKind, `Playbook p: tasks: [{name: dish, label: Dishes, skill: dish},
			{name: hand, label: Handover, after: [dish], oneOf: [{name: pickup, skill: hand, kind: pickup},
				{name: delivery, skill: hand, kind: home-delivery, when: "'soup' not in $selection.kinds"}]},
			{name: note, label: Note, skill: note, when: "'home-delivery' in $selection.kinds"}, {name: pay, label: Payment, skill: pay, after: [hand]}]`)
	s.start("p")
	equal(t, "waiting", s.call("pay").Refusal.Message, "Payment: finish Handover first — start with Dishes")
	s.call("dish", `{"kind": "soup", "name": "Leek soup"}`)
	equal(t, "a line", s.call("hand", `{"kind": "home-delivery"}`).Refusal.Message, "delivery is not possible for Handover with this selection — because of “Leek soup” (l1)")
	equal(t, "no line", s.call("note").Refusal.Message, "Note does not apply to this selection — because it has no home delivery")
	s.call(plan.RemoveFromSelection, `{"line": "l1"}`)
	s.call("dish", `{"kind": "salad", "name": "Leek salad"}`)
	s.call("hand", `{"kind": "pickup"}`)
	contains(t, s.call("hand", `{"kind": "home-delivery"}`).Refusal.Message, "remove that line to take delivery — because of “pickup” (l3)")
	for _, entry := range s.log() {
		equal(t, "the log has a label: "+entry.Reason, strings.Contains(entry.Reason, "Leek"), false)
	}
}

func TestAnAmbiguousBindingBlamesTheSurplusLine(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay, keep: {id: $response.id}}]",
		"Skill tell: params: [{name: id}], kinds: [{name: tell}], submit: [{name: tell, tool: tell, args: {id: $params.id}}]",
		`Playbook p: tasks: [{name: pay, skill: pay}, {name: tell, skill: tell, params: {id: "$submitted[pay.pay].id"}}]`)
	s.start("p")
	s.call("pay", `{"sum": 1}`)
	s.call("pay", `{"sum": 2}`)
	contains(t, s.call("tell").Next, "Next: call remove_from_selection with line l2.")
}

func TestAnotherMethodIsLeftToThePerson(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill buy: kinds: [{name: soup}]", "Skill ship: kinds: [{name: ship}]", "Skill fetch: kinds: [{name: fetch}]",
		`Playbook p: tasks: [{name: buy, skill: buy}, {name: hand, oneOf: [{name: ship, skill: ship, when: "not ('soup' in $selection.kinds)"}, {name: fetch, skill: fetch}]}]`)
	s.start("p")
	equal(t, "before the refusal", s.call("buy").Next, "Next: call fetch.")
	contains(t, s.call("ship").Next, "Next: call fetch.", "ask them first")
}

func TestAWriteOutsideThePlaybookDoesNotUrgeItsStep(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill pay: "+payKind, "Skill transfer: immediate: true, kinds: [{name: transfer}], submit: [{name: go, tool: transfer}]", onlyPay)
	s.start("p")
	contains(t, s.call("transfer").Next, "Next: call pay.", "only if the person still wants")
}

func TestTheStructuredContentSaysThatAPlaybookIsCompleted(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill pay: "+payKind, onlyPay)
	s.start("p")
	s.call("pay")
	updates := s.submit().Brief.Updates
	equal(t, "updates", len(updates), 1)
	equal(t, "update", updates[0].Type+" "+updates[0].Playbook, "completed p")
}

func TestTheNextStepNamesNoImmediateWriteThatAPendingLineWouldBlock(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill note: kinds: [{name: note}]", "Skill pay: immediate: true, "+payKind,
		`Playbook inner: tasks: [{name: pay, skill: pay}], submitGuards: [{check: "'note' not in $selection.kinds", message: no notes}]`,
		"Playbook p: tasks: [{name: inner, playbook: inner}, {name: last, skill: last, after: [inner]}]", "Skill last: kinds: [{name: last}]")
	equal(t, "with no line", s.start("p").Next, "Next: call pay.")
	contains(t, s.call("note").Next, "pay cannot be used now: no notes")
	equal(t, "the call", code(s.call("pay")), "GuardFailed")
}

func TestASubmitThatSentNothingIsNotUrgedAgain(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay, args: {to: $memory.user}}]", whoIsIt, onlyPay)
	s.start("p")
	s.call("pay")
	contains(t, s.submit().Text, "Nothing was sent.", "Only if they want another try", "call abandon_playbook")
}

func TestALineGoesToTheOpenStepAndNotToOneThatWasSkipped(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill test: invoke: {tool: test}", "Skill reboot: kinds: [{name: reboot}]", "Skill pay: "+payKind,
		`Playbook repair: tasks: [{name: test, read: test, subject: {id: $args.id}, finishWhen: $response.ok},
			{name: reboot, skill: reboot, after: [test]}, {name: pay, skill: pay, after: [reboot], subject: {id: $args.id}}]`,
		"Playbook p: tasks: [{name: repair, playbook: repair}, {name: bill, skill: pay, again: true, after: [repair]}]")
	s.answer = always(answered(`{"ok": true}`))
	s.start("p")
	equal(t, "next", s.call("test", `{"id": "a"}`).Next, "Next: call pay.")
	answer := s.call("pay", `{"id": "b"}`)
	if equal(t, "code", code(answer), ""); answer.Line != nil {
		equal(t, "task", answer.Line.Task, "bill")
	}
}

func TestTheNextStepNamesNoWriteThatTheSelectionHasNoSpaceFor(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill note: kinds: [{name: note}]", "Skill sign: kinds: [{name: sign}]", "Skill pay: dependsOn: [sign], "+payKind, onlyPay)
	equal(t, "with space", s.start("p").Next, "Next: call sign, which pay needs first.")
	var answer protocol.Answer
	for i := range journey.MaxLines {
		s.advanceClock(time.Second)
		answer = s.call("note", fmt.Sprintf(`{"n": %d}`, i))
	}
	contains(t, answer.Next, "pay cannot be used now")
}
