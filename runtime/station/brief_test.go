package station_test

import (
	"fmt"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

func TestADigestComesWithWhatItCovers(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill bags: values: [{name: fee, value: "$(50 * $args.quantity)"}], confirm: {by: agent, text: "Charge $($values.fee) USD?"},
		kinds: [{name: bags, label: "$('Bags for ' + $item.trip)"}], submit: [{name: add, tool: add, args: {fee: $values.fee}}]`, "Skill pay: "+payKind)
	s.call("bags", `{"trip": "T-1", "quantity": 2, "weight": 23, "remark": "fragile"}`)
	answer := s.call("pay")
	contains(t, answer.Text, `- l1 Bags for T-1 {"quantity":2,"weight":23} {"fee":100} “Charge 100 USD?”`, answer.Selection.Digest)
	equal(t, "structured", exactjson.Text(answer.Brief.Selection.Lines[0]),
		`{"id":"l1","kind":"bags","label":"Bags for T-1","state":"pending","main":{"quantity":2,"weight":23},"values":{"fee":100},"confirm":"Charge 100 USD?"}`)
}

func TestStepsAreShownWhenTheyChangeAndAreSentOnlyOnceSent(t *testing.T) {
	t.Parallel()
	s := bank(t, getAccount, "Skill pay: "+payKind, "Playbook p: tasks: [{name: pay, skill: pay}, {name: check, read: get, after: [pay]}]")
	shows := func(answer protocol.Answer) string {
		return fmt.Sprint(strings.Contains(answer.Text, "Playbook p:"), answer.Brief.Journey.Steps != nil, answer.Journey.Steps[0].Sent)
	}
	equal(t, "at the start", shows(s.start("p")), "true true false")
	equal(t, "once its own step is staged", shows(s.call("pay")), "false false false")
	equal(t, "at a refusal", shows(s.replica().call(plan.RemoveFromSelection, `{"line": "l9"}`)), "false false false")
	whole := s.call(plan.GetSelection)
	contains(t, whole.Text, "Pay (staged, not sent)")
	equal(t, "get_selection is not shortened", whole.Brief, nil)
	sent := s.submit()
	equal(t, "once it is sent", shows(sent), "true true true")
	contains(t, sent.Text, "Pay (done)")
}

func TestAResultIsGivenOnce(t *testing.T) {
	t.Parallel()
	s := bank(t, holdFunds, moveFunds, "Playbook p: tasks: [{name: hold, skill: hold}, {name: move, skill: move}]")
	s.answer = always(answered(`{"receipt": "R-77"}`))
	s.start("p")
	answer := s.call("hold")
	equal(t, answer.Text, strings.Count(answer.Text, "R-77"), 1)
	equal(t, exactjson.Text(answer.Brief), strings.Count(exactjson.Text(answer.Brief), "R-77"), 1)
}

func TestGuidanceLeavesAToolsOwnFieldsAlone(t *testing.T) {
	for own, want := range map[string]string{
		`{"content":[],"structuredContent":{"next":"page-2"}}`: `"next":"Next: call hold."},"next":"page-2"}}`,
		`{"content":[],"structuredContent":[1]}`:               `call hold.","type":"text"}],"structuredContent":[1]}`,
		`{"content":[{"type":"text","text":"7"}]}`:             `call hold.","type":"text"}]}`,
	} {
		s := bank(t, getAccount, holdFunds, "Playbook p: tasks: [{name: look, read: get}, {name: hold, skill: hold, after: [look]}]")
		s.answer = always(toolcall.Result{Outcome: toolcall.Answered, Raw: []byte(own)})
		s.start("p")
		got := string(s.call("get").Raw)
		equal(t, got, strings.HasSuffix(got, want), true)
	}
}

func TestAStationOfImmediateWritesSaysSo(t *testing.T) {
	t.Parallel()
	s := bank(t, holdFunds)
	tools := s.Tools(t.Context(), visitor, "")
	contains(t, s.Instructions(t.Context(), visitor), "takes effect at once")
	contains(t, tools[len(tools)-1].Description, "take effect at once")
}
