package station_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// fare answers each lookup with the price that it points to, and each write with {}.
func fare(price *int) func(toolcall.Request) toolcall.Result {
	return func(toolcall.Request) toolcall.Result {
		return answered(fmt.Sprintf(`{"price": %d, "id": "r-1"}`, *price))
	}
}

const priced = `lookups: [{name: fare, tool: fare, args: {id: $args.id}}], values: [{name: fee, value: $lookup.fare.price * 2}], `

// sentArgs lists the arguments of the writes that were sent.
func (env *testEnv) sentArgs() string {
	var all []string
	for _, request := range env.got {
		if request.Key != "" {
			all = append(all, string(request.Args))
		}
	}
	return strings.Join(all, " ")
}

func TestWhichChangesOfAValueStopASubmit(t *testing.T) {
	t.Parallel()
	const plain = `kinds: [{name: pay}], submit: [{name: pay, tool: pay}]`
	for name, c := range map[string]struct{ spec, code, sent string }{
		"sent":           {`kinds: [{name: pay}], submit: [{name: pay, tool: pay, args: {fee: $values.fee}}]`, "SelectionChanged", `{"fee":60}`},
		"in the data":    {`kinds: [{name: pay, item: {id: $args.id, bill.fee: $values.fee}}], submit: [{name: pay, tool: pay}]`, "SelectionChanged", `{"bill":{"fee":60},"id":1}`},
		"with a lookup":  {`kinds: [{name: pay, item: {fee: $values.fee, net: $lookup.fare.price}}], submit: [{name: pay, tool: pay}]`, "SelectionChanged", `{"fee":60,"net":30}`},
		"with a draft":   {`invoke: {tool: draft}, kinds: [{name: pay, item: {ref: $response.id + string($values.fee)}}], submit: [{name: pay, tool: pay}]`, "SelectionChanged", `{"ref":"r-160"}`},
		"in the label":   {`kinds: [{name: pay, label: $values.fee}], submit: [{name: pay, tool: pay}]`, "SelectionChanged", `{"id":1}`},
		"in the text":    {`confirm: {by: agent, text: "$($lookup.fare.price)"}, ` + plain, "SelectionChanged", `{"id":1}`},
		"asks a person":  {`confirm: {when: $values.fee > 50}, ` + plain, "SelectionChanged", ``},
		"needs approval": {`approval: {profiles: [chief], when: $values.fee > 50}, ` + plain, "SelectionChanged", ``},
		"only checked":   {`guards: [{check: $values.fee < 99, message: m}], ` + plain, "", `{"id":1}`},
		"only in undo":   {`kinds: [{name: pay}], submit: [{name: pay, tool: pay, undo: {tool: back, args: {fee: $values.fee}}}]`, "", `{"id":1}`},
	} {
		s, price := bank(t, "Skill pay: "+priced+c.spec), 10
		s.answer = fare(&price)
		s.call("pay", `{"id": 1}`)
		digest := s.digest()
		price = 30
		equal(t, name, code(s.call(plan.SubmitSelection, digest)), c.code)
		equal(t, name+", with the old digest again", code(s.call(plan.SubmitSelection, digest)), c.code)
		s.submit()
		equal(t, name, s.sentArgs(), c.sent)
	}
}

func TestOneRefusalRevisesEveryLine(t *testing.T) {
	t.Parallel()
	s, price := bank(t, "Skill pay: "+priced+`confirm: {by: agent, text: "Pay $($values.fee)"}, kinds: [{name: pay}], submit: [{name: pay, tool: pay}]`), 10
	s.answer = fare(&price)
	s.call("pay", `{"id": 1}`)
	s.call("pay", `{"id": 2}`)

	s.answer = always(toolcall.Result{Outcome: toolcall.Unreached, Reason: "down"})
	equal(t, "during an outage", code(s.submit()), "UpstreamUnavailable")
	equal(t, "the text after it", s.call(plan.GetSelection).Selection.Lines[0].Confirm, "Pay 20")

	s.answer, price = fare(&price), 11
	refused := s.submit()
	equal(t, "texts", refused.Selection.Lines[0].Confirm+", "+refused.Selection.Lines[1].Confirm, "Pay 22, Pay 22")
	equal(t, "state", s.submit().Submit.State, protocol.Complete)
}

func TestALineIsHeldIfAnEarlierLineChangesItsPrice(t *testing.T) {
	t.Parallel()
	s, price := bank(t, "Skill pay: "+priced+`kinds: [{name: pay}], submit: [{name: pay, tool: pay, args: {fee: $values.fee}}]`), 10
	s.answer = func(request toolcall.Request) toolcall.Result {
		if request.Key != "" {
			price = 40
		}
		return fare(&price)(request)
	}
	s.call("pay", `{"id": 1}`)
	s.call("pay", `{"id": 2}`)
	equal(t, "the second call", s.submit().Submit.Calls[1].State, protocol.Held)
	s.replica().submit()
	equal(t, "sent", s.sentArgs(), `{"fee":20} {"fee":80}`)
}

func TestTimeAloneChangesNoValueButGuardsSeeIt(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill pay: values: [{name: minute, value: $now.Minute()}], guards: [{check: $values.minute < 10, message: late}],
		kinds: [{name: pay}], submit: [{name: pay, tool: pay, args: {at: $values.minute}}]`)
	s.call("pay", `{"n": 1}`)
	s.advanceClock(6 * time.Minute)
	equal(t, "in time", code(s.submit()), "")
	equal(t, "sent", s.sentArgs(), `{"at":0}`)
	s.call("pay", `{"n": 2}`)
	s.advanceClock(6 * time.Minute)
	equal(t, "too late", code(s.submit()), "GuardFailed")
}

func TestATotalFollowsTheSelection(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill buy: kinds: [{name: good}], submit: [{name: buy, tool: buy}]`,
		`Skill pay: values: [{name: total, value: "$(sum(filter($selection.items, .kind == 'good'), .item.price))"}], confirm: {by: agent, text: "Pay $($values.total)"},
		kinds: [{name: pay}], submit: [{name: pay, tool: pay, args: {sum: $values.total}}]`)
	s.call("buy", `{"price": 3}`)
	s.call("pay")
	added := s.call("buy", `{"price": 4}`)
	equal(t, added.Text, strings.Contains(added.Text, "Pay 7"), true)
	equal(t, "the submit", code(s.call(plan.SubmitSelection, `{"digest": "`, added.Selection.Digest, `"}`)), "")
	equal(t, "sent", s.sentArgs(), `{"price":3} {"sum":7} {"price":4}`)
}

func TestAValueThatIsSentMustHaveAValue(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill pay: values: [{name: fee, value: $args.bags * 2}], kinds: [{name: pay}], submit: [{name: pay, tool: pay, args: {fee: "$values.fee ?? 0"}}]`)
	refused := s.call("pay")
	equal(t, "code", code(refused), "InvalidArguments")
	equal(t, refused.Refusal.Message, strings.Contains(refused.Refusal.Message, "$args.bags is absent"), true)
}

func TestThePersonIsAskedAgainIfThePriceChangesWhileTheyRead(t *testing.T) {
	t.Parallel()
	s, price := bank(t, "Skill pay: "+priced+`immediate: true, confirm: {text: "Pay $($values.fee)?"}, kinds: [{name: pay}], submit: [{name: pay, tool: pay}]`), 10
	s.answer = fare(&price)
	pay := func(agreed *protocol.Prompt) protocol.Answer {
		request := protocol.Request{Tool: "pay", Arguments: []byte(`{"id": 1}`), CanAsk: true}
		if agreed != nil {
			request.Consent = &protocol.Consent{Secret: agreed.Secret, Given: true}
		}
		return s.send(request)
	}
	first := pay(nil).Prompt
	equal(t, first.Message, strings.Contains(first.Message, "Pay 20?"), true)
	price = 30
	equal(t, "the old answer", code(pay(first)), "SelectionChanged")
	equal(t, "the old answer again", code(pay(first)) == "" && s.sentArgs() != "", false)
	second := pay(nil).Prompt
	equal(t, second.Message, strings.Contains(second.Message, "Pay 60?"), true)
	pay(second)
	equal(t, "sent", s.sentArgs(), `{"id":1}`)
}

func TestAMessageMakesItsOwnLookupsAndItsValuesStayOutOfTheLog(t *testing.T) {
	t.Parallel()
	const skill = "Skill pay: " + priced + `guards: [{check: $args.id < 5, message: "$($args.id) costs $($values.fee)"}], kinds: [{name: pay}]`
	for station, logged := range map[string]string{"language: en": "$($args.id) costs $($values.fee)", "audit: {arguments: true}": "7 costs 20"} {
		s := bank(t, "Station bank: "+station, skill)
		s.answer = fare(new(10))
		s.call("pay", `{"id": 1}`)
		equal(t, "lookups for a guard that holds", s.called(), "")
		equal(t, "message", s.call("pay", `{"id": 7}`).Refusal.Message, "7 costs 20")
		equal(t, "logged", s.log()[1].Reason, logged)
		s.answer = always(toolcall.Result{Outcome: toolcall.Unreached})
		equal(t, "with no answer", s.call("pay", `{"id": 8}`).Refusal.Message, "8 costs ?")
	}
}

func TestARuleSetInAuditModeCountsForItsSkill(t *testing.T) {
	t.Parallel()
	s := bank(t, `Station bank: ruleSets: [{name: small, guards: [{check: $args.sum < 5, message: m, enforcement: audit}]}]`, `Skill pay: ruleSets: [small], kinds: [{name: pay}]`)
	equal(t, "code", code(s.call("pay", `{"sum": 9}`)), "")
	entry := s.log()[slices.IndexFunc(s.log(), func(entry protocol.LogEntry) bool { return entry.Event == protocol.EventWouldRefuse })]
	equal(t, "entry", entry.Auditing+": "+entry.Rule, "Skill/pay: Skill/pay spec.ruleSets[small].guards[0]")
}

func TestASkillCanAddATextAndLeaveTheConfirmationToItsStation(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{"agent": "", "person": "ConfirmationNeeded"} {
		s := bank(t, "Station bank: selection: {confirmation: "+setting+"}", `Skill pay: confirm: {by: station, text: Pay it}, kinds: [{name: pay}]`)
		equal(t, "text", s.call("pay").Selection.Lines[0].Confirm, "Pay it")
		equal(t, setting, code(s.submit()), want)
	}
}

func TestLinesShareACallOnlyIfTheySendTheSameValues(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill pay: values: [{name: fee, value: $args.n * 5}], kinds: [{name: pay}],
		submit: [{name: pay, tool: pay, groupBy: all, args: {fee: $values.fee, count: "$(len($items))"}}]`)
	for _, args := range []string{`{"n": 1}`, `{"n": 20}`, `{"n": 1, "again": true}`} {
		s.call("pay", args)
	}
	s.submit()
	equal(t, "sent", s.sentArgs(), `{"count":2,"fee":5} {"count":1,"fee":100}`)
}

func TestGuardsJudgeTheValueThatIsSent(t *testing.T) {
	t.Parallel()
	const sendsFee = `kinds: [{name: pay}], submit: [{name: pay, tool: pay, args: {fee: $values.fee}}], `
	t.Run("at a retry", func(t *testing.T) {
		s, price := bank(t, "Skill pay: "+priced+sendsFee+`guards: [{check: $values.fee <= 2 * $lookup.fare.price, message: m}]`), 10
		s.answer = func(request toolcall.Request) toolcall.Result {
			if request.Key != "" {
				return toolcall.Result{Outcome: toolcall.Errored}
			}
			return fare(&price)(request)
		}
		s.call("pay", `{"id": 1}`)
		s.submit()
		price = 1
		equal(t, "code", code(s.call(plan.SubmitSelection, strings.Replace(s.digest(), "}", `, "retry": ["l1"]}`, 1))), "GuardFailed")
	})
	t.Run("after time has changed it", func(t *testing.T) {
		s, price := bank(t, `Skill pay: lookups: [{name: fare, tool: fare, lock: false}], values: [{name: fee, value: "$(10 - $now.Minute())"}], `+sendsFee+
			`guards: [{check: $values.fee <= $lookup.fare.price, message: m}]`), 10
		s.answer = fare(&price)
		s.call("pay")
		s.advanceClock(9 * time.Minute)
		price = 1
		equal(t, "code", code(s.submit()), "GuardFailed")
	})
	t.Run("after its invoke has remembered something", func(t *testing.T) {
		s := bank(t, `Skill pay: immediate: true, invoke: {tool: quote}, remember: [{name: price, value: $response.price}], values: [{name: fee, value: "$memory.price ?? 0"}], `+
			sendsFee+`guards: [{check: $values.fee < 10, message: m}]`)
		s.answer = fare(new(999))
		s.call("pay")
		equal(t, "sent", s.sentArgs(), `{"fee":0}`)
	})
}

func TestADeadlineBringsInThePerson(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill pay: confirm: {when: $now.Minute() > 5}, kinds: [{name: pay}], submit: [{name: pay, tool: pay}]`)
	s.call("pay")
	s.advanceClock(9 * time.Minute)
	equal(t, "codes", code(s.submit())+" "+code(s.submit()), "SelectionChanged ConfirmationNeeded")
}

func TestAKeyDoesNotReplaceALineThatMayHaveTakenEffect(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill pay: kinds: [{name: pay, key: $args.id}], submit: [{name: pay, tool: pay}]`)
	s.answer = always(toolcall.Result{Outcome: toolcall.Errored})
	s.call("pay", `{"id": 1, "sum": 5}`)
	s.submit()
	equal(t, "code", code(s.call("pay", `{"id": 1, "sum": 6}`)), "LineErrored")
}

func TestAGuardOnAKeptValueBlocksAsSoonAsTheSelectionBreaksIt(t *testing.T) {
	t.Parallel()
	s, price := bank(t, "Skill buy: kinds: [{name: buy}]", "Skill pay: "+priced+
		`guards: [{check: "len($selection.items) * 15 <= $values.fee", message: "the budget is $($values.fee)"}], `+payKind), 10
	s.answer = fare(&price)
	s.call("pay", `{"id": 1}`)
	equal(t, "blockers within the budget", len(s.call("buy", `{"n": 1}`).Selection.Blockers), 0)
	contains(t, s.call("buy", `{"n": 2}`).Text, "Blocked: the budget is 20", "Next: call remove_from_selection with line l1.")
	equal(t, "a submit with the same budget", code(s.submit()), "GuardFailed")
	price = 30
	equal(t, "a submit with a higher budget", code(s.submit()), "")
}
