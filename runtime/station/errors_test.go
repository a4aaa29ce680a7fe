package station_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/station"
)

var (
	toolError = toolcall.Result{
		Outcome: toolcall.Errored, Reason: "timed out", Fault: &toolcall.Fault{Message: "timed out"},
		Raw: []byte(`{"isError":true,"content":[{"type":"text","text":"timed out"}]}`),
	}
	internalError = toolcall.Result{Outcome: toolcall.Unknown, Reason: "no such order", Fault: &toolcall.Fault{Code: new(int64(-32603)), Message: "no such order"}}
	noAnswer      = toolcall.Result{Outcome: toolcall.Unknown, Reason: "it timed out"}
)

// states returns the state of each call of a submit, or the code of its refusal.
func states(answer protocol.Answer) string {
	if answer.Submit == nil {
		return code(answer)
	}
	var all []string
	for _, call := range answer.Submit.Calls {
		all = append(all, string(call.State))
	}
	return strings.Join(all, " ")
}

func (s testStation) retry(line string) protocol.Answer {
	return s.call(plan.SubmitSelection, fmt.Sprintf(`{"digest": %q, "retry": [%q]}`, s.call(plan.GetSelection).Selection.Digest, line))
}

// once makes the first call of a tool end with this result. All other calls succeed.
func (env *testEnv) once(tool string, result toolcall.Result) {
	used := false
	env.answer = func(request toolcall.Request) toolcall.Result {
		if request.Tool != tool || used {
			return answered(`{"id": "r-1", "ok": true}`)
		}
		used = true
		return result
	}
}

func (s testStation) settle(settlement journey.Settlement) error {
	return s.Settle(s.t.Context(), station.SettleRequest{RoomKey: theRoom, Settlement: settlement})
}

func TestAnErroredCallIsSentAgainOnlyOnRequest(t *testing.T) {
	s := bank(t, payLater, `Skill reply: dependsOn: [pay], kinds: [{name: reply}], submit: [{name: reply, tool: reply}]`)
	s.once("pay", toolError)
	s.call("pay")
	s.call("reply")
	first := s.submit()
	equal(t, "the first submit", states(first), "errored held")
	equal(t, "the agent is not told to retry", strings.Contains(first.Text, "find out whether line l1 took effect"), true)
	equal(t, "a plain submit", states(s.submit()), "LineErrored")
	equal(t, "a retry of another line", states(s.retry("l2")), "LineErrored")
	equal(t, "a retry", states(s.retry("l1")), "sent sent")
	equal(t, "calls", s.called(), "pay pay reply")
}

func TestARetryNeedsItsGuardsAndANewRateLimitSlot(t *testing.T) {
	for _, failingTool := range []string{"hold", "pay"} {
		s := bank(t, `Skill pay: limits: [{max: 1, per: 1h}], lookups: [{name: card, tool: card, lock: false}], guards: [{check: $lookup.card.ok, message: no card}],
			kinds: [{name: pay}], submit: [{name: hold, tool: hold}, {name: pay, tool: pay}]`)
		s.once(failingTool, toolError)
		s.call("pay")
		s.submit()
		equal(t, "a retry of "+failingTool+", with the only slot taken", strings.HasPrefix(states(s.retry("l1")), "held"), true)
		equal(t, "it is still errored", states(s.submit()), "LineErrored")
		s.answer = always(answered(`{"ok": false}`))
		equal(t, "a retry of "+failingTool+" against its guard", states(s.retry("l1")), "GuardFailed")
		equal(t, "its removal", code(s.call(plan.RemoveFromSelection, `{"line": "l1"}`)), map[string]string{"hold": "", "pay": "PartlySent"}[failingTool])
	}
}

func TestAnErroredImmediateWriteKeepsItsRateLimitSlotButNoLine(t *testing.T) {
	s := bank(t, payNow+`, limits: [{max: 1, per: 1h}]`)
	s.once("pay", toolError)
	equal(t, "the answer", string(s.call("pay").Raw), string(toolError.Raw))
	again := s.call("pay")
	equal(t, "the same call again", code(again), "RateLimited")
	equal(t, "lines", len(again.Selection.Lines), 0)
}

func TestFailedWhenSaysWhichAnswersHadNoEffect(t *testing.T) {
	unavailable := toolcall.Result{Outcome: toolcall.Unknown, Fault: &toolcall.Fault{Status: http.StatusServiceUnavailable}}
	for _, given := range []struct {
		failedWhen string
		result     toolcall.Result
		want       string
	}{
		{"$response.success == false", answered(`{"success": false}`), "failed"},
		{"$response.success == false", answered(`{"success": true}`), "sent"},
		{"$response.success == false", toolError, "errored"},
		{"$error == nil", answered(`{}`), "failed"},
		{"$error.code == -32603", answered(`{}`), "sent"},
		{"$error.code == -32603", internalError, "failed"},
		{"$error.code == -32603", unavailable, "unknown"},
		{"$error.status == 503", unavailable, "failed"},
		{"$error.message contains 'timed'", toolError, "failed"},
		{"true", noAnswer, "unknown"},
	} {
		s := bank(t, fmt.Sprintf(`Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay, failedWhen: %q}]`, given.failedWhen))
		s.once("pay", given.result)
		s.call("pay")
		equal(t, fmt.Sprintf("%s, of %s%+v", given.failedWhen, given.result.Raw, given.result.Fault), states(s.submit()), given.want)
	}
}

func TestAnUpstreamsFailedWhenIsTheDefault(t *testing.T) {
	s := open(t, `/mcp"}}]`, `/mcp"}, failedWhen: "$error.code == -32603"}]`)
	s.once("pour", internalError)
	s.call("drink")
	equal(t, "states", states(s.submit()), "failed")
}

func TestAnUnknownCallBlocksNoMoreThanItMust(t *testing.T) {
	for want, result := range map[string]toolcall.Result{"": internalError, "OutcomeUnknown": noAnswer} {
		s := bank(t, payNow)
		s.once("pay", result)
		equal(t, "the agent reads the cause", strings.Contains(s.call("pay", seven).Text, result.Reason), true)
		equal(t, "an equal call", code(s.send(keyed(pay(`{"order": 7.0}`), "k"))), "OutcomeUnknown")
		equal(t, "another call, after: "+result.Reason, code(s.call("pay", `{"order": 8}`)), want)
	}
}

func TestAStagedLineWaitsForAnUnknownOneNoLongerThanItMust(t *testing.T) {
	for want, result := range map[string]toolcall.Result{"unknown sent held": internalError, "unknown held held": noAnswer} {
		s := bank(t, payLater)
		s.once("pay", result)
		s.call("pay", seven)
		s.call("pay", `{"order": 8}`)
		s.call("pay", seven)
		equal(t, "the first submit", states(s.submit()), "unknown held held")
		equal(t, "the next, after: "+result.Reason, states(s.submit()), want)
	}
}

func TestRenamingASkillForgetsNeitherItsUnknownCallsNorItsLimits(t *testing.T) {
	const limited = `immediate: true, limits: [{max: 1, per: 1h}], kinds: [{name: pay}], submit: [{name: pay, tool: pay}]`
	for _, renamed := range []struct{ skill, tool string }{{"pay-v2", "pay"}, {"pay", "pay_out"}} {
		s := bank(t, "Skill pay: "+limited)
		s.once("pay", noAnswer)
		s.call("pay", seven)
		s.Apply(bankPlan(t, fmt.Sprintf("Skill %s: toolName: %s, %s", renamed.skill, renamed.tool, limited)), "r2")
		equal(t, "in the room", code(s.call(renamed.tool)), "OutcomeUnknown")
		equal(t, "in another", code(s.send(protocol.Request{Room: "other", Tool: renamed.tool})), "RateLimited")
		s.Apply(bankPlan(t, "Skill wire: "+limited), "r3")
		equal(t, "with both names changed", code(s.call("wire")), "OutcomeUnknown")
	}
}

func TestASettlementOfAnEarlierAttemptIsRejected(t *testing.T) {
	s := bank(t, payLater)
	s.answer = always(noAnswer)
	s.call("pay")
	s.submit()
	listed, err := s.Unsettled(t.Context())
	must(t, err)
	settlement := journey.Settlement{Line: "l1", Attempt: &listed[0].Attempt, Outcome: protocol.Failed}
	must(t, s.settle(settlement))
	s.submit()
	for _, settlement.Outcome = range []protocol.State{protocol.Failed, protocol.Sent, protocol.Dropped} {
		equal(t, "a stale "+string(settlement.Outcome), errors.Is(s.settle(settlement), protocol.ErrConflict), true)
	}
	equal(t, "the next submit", states(s.submit()), "unknown")
	equal(t, "calls", s.called(), "pay pay")
}

func TestSettlingAsSentRequiresTheOutputsThatAreRead(t *testing.T) {
	const keeps = `Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay, keep: {id: $response.id, unread: $response.unread}}`
	for reader, objects := range map[string][]string{
		"a later call": {keeps + `, {name: close, tool: close, args: {id: $kept.pay.id}}]`, `Playbook order: tasks: [{name: pay, skill: pay}]`},
		"a later task": {
			keeps + `]`, `Skill reply: params: [{name: id}], kinds: [{name: reply}], submit: [{name: reply, tool: reply, args: {id: $params.id}}]`,
			`Playbook order: tasks: [{name: pay, skill: pay}, {name: reply, skill: reply, required: false, params: {id: "$submitted[pay.pay].id"}}]`,
		},
	} {
		s := bank(t, objects...)
		s.once("pay", noAnswer)
		s.call(plan.StartPlaybook, `{"playbook": "order"}`)
		s.call("pay")
		s.submit()
		err := s.settle(journey.Settlement{Line: "l1", Outcome: protocol.Sent, Response: map[string]any{"other": 1}})
		equal(t, "with no output for "+reader, errors.Is(err, protocol.ErrInvalid) && strings.HasSuffix(err.Error(), " id"), true)
		must(t, s.settle(journey.Settlement{Line: "l1", Outcome: protocol.Sent, Response: map[string]any{"id": "r-1"}}))
	}
}

func TestAnAdminEndsOnlyTheJourneyThatTheyName(t *testing.T) {
	s := bank(t, payLater, `Playbook order: tasks: [{name: pay, skill: pay}]`)
	ending := func() station.EndRequest {
		s.call(plan.StartPlaybook, `{"playbook": "order", "replace": true}`)
		room, err := s.Room(t.Context(), theRoom.Caller, theRoom.Room)
		must(t, err)
		return station.EndRequest{RoomKey: theRoom, Journey: room.Journey.ID}
	}
	stale, current := ending(), ending()
	equal(t, "an earlier journey", errors.Is(s.EndJourney(t.Context(), stale), protocol.ErrConflict), true)
	must(t, s.EndJourney(t.Context(), current))
}

func TestAGuardThatCannotBeEvaluatedSaysSo(t *testing.T) {
	s := bank(t, payNow+`, guards: [{check: $args.amount <= 100, message: too much}]`)
	equal(t, "false", s.call("pay", `{"amount": 300}`).Refusal.Message, "too much")
	equal(t, "not evaluated", s.call("pay").Refusal.Message, "too much (this rule could not be checked, so the call is refused)")
	equal(t, "the log tells them apart", fmt.Sprint(s.log()[0].Unchecked, s.log()[1].Unchecked), "false true")
}

func TestAGuardThatCannotBeEvaluatedInTheMiddleOfASubmitIsLogged(t *testing.T) {
	s := bank(t, payLater+guarded)
	s.answer = func(toolcall.Request) toolcall.Result {
		if len(s.writes()) > 0 {
			return answered(`{}`)
		}
		return answered(`{"refunded": false}`)
	}
	s.call("pay", `{"ticket": 1}`)
	s.call("pay", `{"ticket": 2}`)
	s.submit()
	var unchecked []string
	for _, entry := range s.log() {
		if entry.Unchecked {
			unchecked = append(unchecked, fmt.Sprint(entry.Event, " ", entry.Lines, " ", entry.Rule, ": ", entry.Error))
		}
	}
	equal(t, "entries", strings.Join(unchecked, "; "), "failed [l2] Skill/pay spec.guards[0]: $lookup.ticket.refunded is absent")
}

func TestAGuardFailsIfItComparesTheWrapperOfAnAnswer(t *testing.T) {
	s := bank(t, payNow+`, lookups: [{name: status, tool: status, args: {id: $args.ticket}}], guards: [{check: $lookup.status != 'closed', message: closed}]`)
	s.answer = func(toolcall.Request) toolcall.Result { return answered(`{"result": "closed"}`) }
	equal(t, "refusal", code(s.call("pay", `{"ticket": 1}`)), "GuardFailed")
	equal(t, "writes", len(s.writes()), 0)
	equal(t, "the log has the advice", strings.HasSuffix(s.log()[0].Error, "add .result"), true)
}

func TestAnErroredIdempotentGroupKeepsItsKey(t *testing.T) {
	begin := func() testStation {
		s := bank(t, `Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay, idempotent: true, groupBy: "'all'", args: {orders: $items}}]`)
		s.once("pay", toolError)
		s.call("pay", `{"n":1}`)
		s.call("pay", `{"n":2}`)
		s.submit()
		return s
	}
	s := begin()
	s.call("pay", `{"n":3}`)
	equal(t, "with a line added", states(s.submit()), "sent sent")
	equal(t, "the first call is made again", s.got[1].Key+string(s.got[1].Args), s.got[0].Key+string(s.got[0].Args))

	s = begin()
	s.call(plan.RemoveFromSelection, `{"line": "l2"}`)
	equal(t, "with a line removed", states(s.submit()), "held")
	equal(t, "and a retry", states(s.retry("l1")), "sent")
}

func TestAnErroredNotifyDoesNotUseTheRateLimitSlotOfItsWrite(t *testing.T) {
	s := bank(t, `Skill pay: limits: [{max: 1, per: 1h}], kinds: [{name: pay}], submit: [{name: tell, tool: tell, mode: notify}, {name: pay, tool: pay}]`)
	s.once("tell", toolError)
	s.call("pay")
	equal(t, "states", states(s.submit()), "errored sent")
}
