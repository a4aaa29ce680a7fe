package station_test

import (
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// failing answers one tool with the outcome, and every other with an id.
func failing(tool string, outcome toolcall.Outcome) func(toolcall.Request) toolcall.Result {
	return func(request toolcall.Request) toolcall.Result {
		if request.Tool == tool {
			return toolcall.Result{Outcome: outcome, Reason: "no"}
		}
		return answered(`{"id": "a", "flagged": true}`)
	}
}

func TestTheNextStepNamesNoImmediateWriteThatOnlyAnApprovalWouldLetWait(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill sign: immediate: true, approval: {profiles: [chief]}, kinds: [{name: sign}], submit: [{name: sign, tool: sign}]",
		`Skill pay: immediate: true, approval: {profiles: [chief], when: "($item?.sum ?? 0) > 100"}, `+payKind,
		`Playbook p: tasks: [{name: sign, skill: sign}, {name: pay, skill: pay, after: [sign]}]`)
	s.start("p")
	s.call("sign")
	equal(t, "advice", s.call(plan.GetSelection).NextStep.Advice, protocol.AdviseLater)
	equal(t, "the call", code(s.call("pay")), "TaskWaiting")
}

func TestTheNextStepOpensThePlaybookThatADependencyNeeds(t *testing.T) {
	t.Parallel()
	s := bank(t, whoIsIt, "Skill pay: autoTrigger: p, dependsOn: [identify], "+payKind,
		"Playbook p: tasks: [{name: who, read: identify}, {name: pay, skill: pay}], activation: {exclusiveSkills: [identify]}")
	equal(t, "next", s.call("pay").Next, `Next: call start_playbook with {"playbook":"p"}.`)
	equal(t, "once it is open", s.start("p").Next, "Next: call identify.")
}

func TestADependencyThatGotAnErrorIsNotUrgedAgain(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill sign: kinds: [{name: sign}], submit: [{name: sign, tool: sign}]", "Skill pay: dependsOn: [sign], "+payKind,
		"Playbook p: tasks: [{name: pay, skill: pay}, {name: sign, skill: sign}]")
	s.answer = failing("sign", toolcall.Errored)
	equal(t, "at first", s.start("p").Next, "Next: call sign, which pay needs first.")
	s.call("sign")
	s.call("pay")
	s.submit()
	s.call(plan.RemoveFromSelection, `{"line": "l2"}`)
	contains(t, s.call(plan.RemoveFromSelection, `{"line": "l1"}`).Next, "Call sign only if the person wants another try")
}

func TestADependencyWithAnUnknownOutcomeIsNotNamed(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill sign: kinds: [{name: sign}], submit: [{name: sign, tool: sign}]", "Skill pay: dependsOn: [sign], "+payKind,
		"Playbook p: tasks: [{name: pay, skill: pay}]")
	s.answer = failing("sign", toolcall.Unknown)
	s.call("sign")
	s.submit()
	s.advanceClock(25 * time.Hour)
	s.start("p")
	contains(t, s.call("pay").Next, "tell the person")
	equal(t, "the call", code(s.call("sign")), "OutcomeUnknown")
}

const twoCalls = "kinds: [{name: pay}], submit: [{name: hold, tool: hold}, {name: pay, tool: pay}]"

func TestAPlaybookThatWouldOpenAtTheSubmitComesBeforeARetry(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill check: invoke: {tool: check}, remember: [{name: flagged, value: $response.flagged}]", "Skill pay: "+twoCalls,
		"Skill note: kinds: [{name: note}]", "Skill sign: kinds: [{name: sign}]",
		`Playbook p: tasks: [{name: note, skill: note}, {name: sign, skill: sign}], activation: {when: "$memory?.flagged ?? false"}`)
	s.answer = failing("pay", toolcall.Errored)
	s.call("pay")
	s.submit()
	s.call("note")
	s.call("check")
	equal(t, "next", s.call(plan.GetSelection).Next, `Next: call start_playbook with {"playbook":"p"}.`)
}

func TestWhatWouldRefuseARetryComesBeforeIt(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill sign: kinds: [{name: sign}], submit: [{name: sign, tool: sign, keep: {id: $response.id}}]", "Skill pay: params: [{name: id}], "+twoCalls,
		`Playbook p: tasks: [{name: sign, skill: sign}, {name: pay, skill: pay, params: {id: "$submitted[sign.sign].id"}}]`)
	s.answer = failing("pay", toolcall.Errored)
	s.start("p")
	s.call("sign", `{"n": 1}`)
	s.call("pay")
	s.submit()
	contains(t, s.call("sign", `{"n": 2}`).Next, "Next: call remove_from_selection with line l3.")
}

func TestARetryThatAGuardWouldRefuseIsLeftToAnAdmin(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill pay: "+twoCalls, `Playbook p: tasks: [{name: pay, skill: pay, guards: [{check: "$args.sum < 10", message: too much}]}]`)
	s.answer = failing("pay", toolcall.Errored)
	s.call("pay", `{"sum": 20}`)
	equal(t, "with no playbook", s.submit().NextStep.Advice, protocol.AdviseCheck)
	answer := s.start("p")
	equal(t, "under its guard", answer.NextStep.Advice, protocol.AdviseAdmin)
	contains(t, answer.Text, "too much")
}

func TestTheNextStepNamesNoWriteThatNeedsTheOutputOfASkippedTask(t *testing.T) {
	for argument, next := range map[string]string{"$params.id": "pay cannot be used now", "$params?.id ?? 'none'": "Next: call pay."} {
		t.Run(argument, func(t *testing.T) {
			t.Parallel()
			s := bank(t, "Skill sign: suspend: true, kinds: [{name: sign}], submit: [{name: sign, tool: sign, keep: {id: $response.id}}]",
				"Skill note: kinds: [{name: note}]", "Skill seal: kinds: [{name: seal}], submit: [{name: sign, tool: seal, keep: {id: $response.id}}]",
				`Skill pay: params: [{name: id}], kinds: [{name: pay}], submit: [{name: pay, tool: pay, args: {id: "$(`+argument+`)"}}]`,
				`Playbook p: tasks: [{name: sign, choose: rule, oneOf: [{name: sign, skill: sign, when: "'note' not in $selection.kinds"}, {name: seal, skill: seal}]},
					{name: pay, skill: pay, params: {id: "$submitted[sign.sign].id"}}]`)
			contains(t, s.start("p").Next, next)
		})
	}
}

func TestADependencyThatWouldReplaceAPartlySentLineIsNotNamed(t *testing.T) {
	t.Parallel()
	s := bank(t, "Station bank: selection: {parts: [{name: one, kinds: [pay, sign], maxItems: 1}]}", "Skill pay: "+twoCalls,
		"Skill sign: kinds: [{name: sign}]", "Skill note: dependsOn: [sign], kinds: [{name: note}]")
	equal(t, "with no line", s.call("note").Next, "Next: call sign.")
	s.answer = failing("pay", toolcall.Unreached)
	s.call("pay")
	s.submit()
	equal(t, "advice", s.call("note").NextStep.Advice, protocol.AdviseTell)
	equal(t, "the call", code(s.call("sign")), "PartlySent")
}
