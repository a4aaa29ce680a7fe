package station_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store/storetest"
)

var chief = protocol.Caller{ID: "chief"}

// bankPlan compiles a station from lines of "Kind name: spec". The first may add to the Station's own spec.
func bankPlan(t testing.TB, objects ...string) *plan.Plan {
	t.Helper()
	stationSpec := ""
	if spec, found := strings.CutPrefix(objects[0], "Station bank: "); found {
		stationSpec, objects = spec+", ", objects[1:]
	}
	text := `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: bank}, spec: {` + stationSpec + `upstreams: [{name: core, mcp: {url: "http://core.invalid"}}],
		profiles: [{name: chief, when: "$caller.id in ['chief', 'anonymous']"}]}}`
	for _, object := range objects {
		head, spec, _ := strings.Cut(object, ": ")
		kind, name, _ := strings.Cut(head, " ")
		if kind == "Skill" {
			spec = "cognitive: {objective: bank}, " + spec
		}
		text += fmt.Sprintf("\n---\n{apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {station: bank, %s}}", kind, name, spec)
	}
	compiled, err := manifest.Parse("bank.yaml", []byte(strings.ReplaceAll(text, "\t", " "))).Station()
	must(t, err)
	return compiled.Plan
}

func bank(t testing.TB, objects ...string) testStation {
	t.Helper()
	return (&testEnv{t: t, store: storetest.New(t), plan: bankPlan(t, objects...)}).replica()
}

func (s testStation) waiting() []rooms.Approval {
	list, err := s.replica().Approvals(s.t.Context(), chief)
	must(s.t, err)
	return list
}

func (s testStation) approve(list ...rooms.Approval) {
	for _, approval := range list {
		must(s.t, s.replica().DecideApproval(s.t.Context(), chief, approval.ID, station.ApprovalDecision{Decision: station.Approve}))
	}
}

func TestAnApprovalHoldsOnlyForWhatWasShown(t *testing.T) {
	for name, args := range map[string]string{"shown": `$memory.account`, "worked out at submit": `"$($memory.account + string($now.Year()))"`} {
		t.Run(name, func(t *testing.T) {
			s := bank(t, "Skill choose: invoke: {tool: account}, remember: [{name: account, value: $args.id}]",
				"Skill pay: approval: {profiles: [chief]}, kinds: [{name: pay}], submit: [{name: pay, tool: pay, args: {sum: $item.sum, to: "+args+"}}]")
			s.call("choose", `{"id": "honest"}`)
			s.call("pay", `{"sum": 9007199254740993}`)
			first := s.waiting()
			shown := string(exactjson.Encode(first[0].Calls))
			equal(t, shown, strings.Contains(shown, `"sum":9007199254740993`) && strings.Contains(shown, `"to"`), true)
			s.approve(first...)

			s.call("choose", `{"id": "thief"}`)
			equal(t, "after a change", code(s.submit()), "ApprovalPending")
			equal(t, "the old id", errors.Is(s.DecideApproval(t.Context(), chief, first[0].ID, station.ApprovalDecision{Decision: station.Approve}), protocol.ErrNotFound), true)
			s.approve(s.waiting()...)
			equal(t, "approved again", s.submit().Submit.State, protocol.Complete)
			equal(t, "calls", s.called(), "account account pay")
		})
	}
}

func TestALineThatJoinsAnApprovedCallVoidsItsApproval(t *testing.T) {
	s := bank(t, `Skill pay: approval: {when: $item.sum > 100, profiles: [chief]}, kinds: [{name: pay}],
		submit: [{name: pay, tool: pay, groupBy: all, args: {sum: "$(sum($items, .sum))"}}]`)
	s.call("pay", `{"sum": 500}`)
	s.approve(s.waiting()...)
	s.call("pay", `{"sum": 99}`)
	equal(t, "refusal", code(s.submit()), "ApprovalPending")
	equal(t, "shown", string(exactjson.Encode(s.waiting()[0].Calls[0].Args)), `{"sum":599}`)
}

func TestAWhenThatCannotBeEvaluatedNeedsAnApprovalAndARetryAsksOnce(t *testing.T) {
	s := bank(t, "Skill pay: approval: {when: $item.sum > 100, profiles: [chief]}, immediate: true, kinds: [{name: pay}], submit: [{name: pay, tool: pay}]")
	for range 2 {
		answer := s.send(protocol.Request{Tool: "pay", IdempotencyKey: "k"})
		equal(t, answer.Text, strings.Contains(answer.Text, "“pay” (l1) awaits the approval of chief") && strings.Contains(answer.Text, "Later, call submit_selection"), true)
	}
	list := s.waiting()
	equal(t, "requests", len(list), 1)
	err := s.DecideApproval(t.Context(), protocol.Caller{ID: protocol.Anonymous}, list[0].ID, station.ApprovalDecision{Decision: station.Approve})
	equal(t, "a caller with no token", errors.Is(err, protocol.ErrForbidden), true)
	s.advanceClock(25 * time.Hour)
	must(t, s.Maintain(t.Context()))
	equal(t, "once the room has expired", len(s.waiting()), 0)
	equal(t, "calls", s.called(), "")
}

func TestARateLimitHoldsLinesAndCountsAnUnknownOne(t *testing.T) {
	s := bank(t, `Skill pay: limits: [{max: 2, per: 1h, key: $item.to}, {max: 3, per: 24h}], kinds: [{name: pay}], submit: [{name: pay, tool: pay}]`)
	states := func(room string, lines ...string) (got string) {
		var answer protocol.Answer
		for _, line := range lines {
			answer = s.send(protocol.Request{Room: room, Tool: "pay", Arguments: []byte(line)})
		}
		for _, call := range s.send(protocol.Request{Room: room, Tool: plan.SubmitSelection, Arguments: []byte(`{"digest": "` + answer.Selection.Digest + `"}`)}).Submit.Calls {
			got += string(call.State) + " "
		}
		return got
	}
	s.answer = always(toolcall.Result{Outcome: toolcall.Unknown})
	equal(t, "first", states("a", `{"to": 1}`), "unknown ")
	s.answer = nil
	equal(t, "one key, however written", states("b", `{"to": 1.0}`, `{"to": "1"}`), "sent held ")
	equal(t, "no key", states("b2", `{}`), "held ")
	equal(t, "other keys", states("b3", `{"to": 2}`, `{"to": 3}`), "sent held ")
	must(t, s.Settle(t.Context(), station.SettleRequest{RoomKey: protocol.RoomKey{Caller: visitor.ID, Room: "a"}, Settlement: journey.Settlement{Line: "l1", Outcome: protocol.Failed}}))
	equal(t, "once it is known to have failed", states("c", `{"to": 1}`, `{"to": 4}`), "sent held ")
	equal(t, "calls", s.called(), "pay pay pay pay")
}

func TestAGroupTakesAllOfItsRateLimitSlotsOrNone(t *testing.T) {
	s := bank(t, `Skill pay: limits: [{max: 2, per: 1h}], kinds: [{name: pay}], submit: [{name: pay, tool: pay, groupBy: all, args: {all: $items}}, {name: tell, tool: tell}]`)
	for range 3 {
		s.call("pay")
	}
	equal(t, "reason", strings.Contains(s.submit().Submit.Calls[0].Reason, "remove some"), true)
	s.call(plan.RemoveFromSelection, `{"line": "l1"}`)
	equal(t, "state", s.submit().Submit.State, protocol.Complete)
	equal(t, "calls", s.called(), "pay tell tell")
}

func TestASupervisorEndsAnotherCallersJourney(t *testing.T) {
	s := bank(t, "Skill pay: kinds: [{name: pay}], autoTrigger: payment", "Playbook payment: abandon: {profiles: [chief]}, tasks: [{name: pay, skill: pay}]")
	s.call("pay")
	abandon := func(by protocol.Caller, key protocol.RoomKey) error {
		return s.Abandon(t.Context(), by, station.AbandonRequest{RoomKey: key, Reason: "fraud"})
	}
	equal(t, "with no profile", errors.Is(abandon(visitor, theRoom), protocol.ErrForbidden), true)
	equal(t, "no such room", errors.Is(abandon(chief, protocol.RoomKey{Caller: "a", Room: "b"}), protocol.ErrForbidden), true)
	must(t, abandon(chief, theRoom))
	equal(t, "lines", len(s.call(plan.GetSelection).Selection.Lines), 0)
	equal(t, "log", s.events(), "opened/autoTrigger added abandoned/chief")
}

func TestAGroupThatWouldMakeItsRoomTooLargeIsHeld(t *testing.T) {
	s := bank(t, `Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay, groupBy: all, args: {all: $items}}]`)
	for range 10 {
		s.call("pay", `{"memo": "`+strings.Repeat("a", 100<<10)+`"}`)
	}
	equal(t, "reason", strings.Contains(s.submit().Submit.Calls[0].Reason, "limit of 8 MiB"), true)
	equal(t, "calls", s.called(), "")
}
