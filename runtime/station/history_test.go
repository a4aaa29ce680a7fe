package station_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/station"
)

// showing is a read that is always refused, with the value of an expression as its message.
func showing(source string) string {
	return `Skill show: invoke: {tool: show}, guards: [{check: "false", message: "$(` + source + `)"}]`
}

func (s testStation) shown() string { return s.call("show").Refusal.Message }

const payWithID = `Skill pay: values: [{name: twice, value: $args.n * 2}], remember: [{name: last, value: $kept.pay.id + string($values.twice)}],
	kinds: [{name: pay}], submit: [{name: pay, tool: pay, keep: {id: $response.id}, undo: {tool: back}}]`

func TestAnEntryOfAWrite(t *testing.T) {
	t.Parallel()
	s := bank(t, payWithID, showing(`$history[pay]`))
	s.answer = always(answered(`{"id": "r"}`))
	s.call("pay", `{"n": 1}`)
	equal(t, "while staged", s.shown(), `[]`)
	s.advanceClock(time.Minute)
	s.submit()
	equal(t, "once sent", s.shown(), `[{"args":{"n":1},"item":{"n":1},"kept":{"pay":{"id":"r"}},"state":"sent","time":"2030-05-01T12:01:00Z","values":{"twice":2}}]`)
	s.advanceClock(s.plan.Spec.Rooms.IdleTimeout.Duration)
	equal(t, "in the next conversation", s.shown(), `[]`)
}

func TestHistoryAndFactsSurviveACrashDuringASubmit(t *testing.T) {
	t.Parallel()
	show := showing(`[map($history[pay], .state), $memory.last]`)
	s, restored := bank(t, payWithID, show), bank(t, payWithID, show)
	for n := range 3 {
		s.call("pay", fmt.Sprintf(`{"n": %d}`, n+1))
	}
	s.answer = func(request toolcall.Request) toolcall.Result {
		if string(request.Args) == `{"n":3}` {
			s.copyStoreTo(restored)
		}
		return answered(`{"id": "r"}`)
	}
	s.submit()
	restored.advanceClock(rooms.Lease)
	equal(t, "after the crash", restored.shown(), `[["sent","sent","unknown"],"r4"]`)

	settle := func(response any) error {
		return restored.Settle(t.Context(), station.SettleRequest{RoomKey: theRoom, Settlement: journey.Settlement{Line: "l3", Outcome: protocol.Sent, Response: response}})
	}
	equal(t, "settling without the fact's output", errors.Is(settle(nil), journey.ErrOutputsMissing), true)
	must(t, settle(map[string]any{"id": "found"}))
	equal(t, "once settled", restored.shown(), `[["sent","sent","sent"],"found6"]`)
}

func TestAWriteThatDidNotArriveLeavesTheHistory(t *testing.T) {
	t.Parallel()
	s := bank(t, payWithID, showing(`map($history[pay], .state)`))
	s.answer = always(toolcall.Result{Reason: "it timed out"})
	s.call("pay", `{"n": 1}`)
	s.submit()
	equal(t, "unknown", s.shown(), `["unknown"]`)
	must(t, s.Settle(t.Context(), station.SettleRequest{RoomKey: theRoom, Settlement: journey.Settlement{Line: "l1", Outcome: protocol.Failed}}))
	equal(t, "settled as failed", s.shown(), `[]`)
}

func TestAWriteStandsUntilItsUndoIsSent(t *testing.T) {
	t.Parallel()
	s := bank(t, payWithID, showing(`map($history[pay], .state)`), `Skill mail: kinds: [{name: mail}]`,
		`Playbook order: undoOn: [leave], tasks: [{name: pay, skill: pay}, {name: look, read: show, after: [pay]}]`)
	s.answer = func(request toolcall.Request) toolcall.Result {
		if request.Tool == "back" && string(request.Args) == `{"n":1}` {
			return toolcall.Result{Outcome: toolcall.Refused}
		}
		return answered(`{"id": "r"}`)
	}
	s.call(plan.StartPlaybook, `{"playbook": "order"}`)
	s.call("pay", `{"n": 1}`)
	s.call("pay", `{"n": 2}`)
	s.submit()
	s.call(plan.AbandonPlaybook)
	equal(t, "states", s.shown(), `["sent","undone"]`)
}

func TestAHistoryThatDoesNotFitCannotBeRead(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fits   int
		answer string
	}{"too many": {journey.MaxHistory, `{}`}, "too large": {3, `{"text": "` + strings.Repeat("x", 3<<20) + `"}`}} {
		s := bank(t, `Station bank: perCaller: {callsPerSecond: 1000}`, `Skill look: invoke: {tool: look}`, showing(`len($history[look] ?? [])`))
		s.answer = always(answered(c.answer))
		for range c.fits {
			s.call("look")
		}
		equal(t, name, s.shown(), strconv.Itoa(c.fits))
		equal(t, name+": the read that does not fit", code(s.call("look")), "")
		equal(t, name, s.shown(), "?")
	}
}

func TestHistoryFollowsARenamedSkill(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill look: invoke: {tool: look}`, showing(`len($history[look])`))
	s.call("look")
	s.Apply(bankPlan(t, `Skill view: toolName: look, invoke: {tool: look}`, showing(`len($history[view])`)), "r2")
	equal(t, "entries", s.shown(), "1")
}

func TestSaidKeepsTheLastFiftyMessages(t *testing.T) {
	t.Parallel()
	s := bank(t, `Station bank: perCaller: {callsPerSecond: 1000}`, showing(`[len($said), $said[0], $said[-1]]`))
	for n := range 2 * 60 {
		s.send(protocol.Request{Tool: plan.GetSelection, Words: fmt.Sprint("message ", n/2)})
	}
	equal(t, "said", s.shown(), `[50,"message 10","message 59"]`)
}

func TestAFactThatMayNotChangeStopsTheLineBeforeItIsSent(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill pay: remember: [{name: payee, value: $args.to, once: true}], kinds: [{name: pay}], submit: [{name: pay, tool: pay}]`)
	s.call("pay", `{"to": "a"}`)
	s.call("pay", `{"to": "b"}`)
	s.submit()
	equal(t, "sent", s.sentArgs(), `{"to":"a"}`)
	equal(t, "a new line", code(s.call("pay", `{"to": "c"}`)), "MemoryConflict")
}

func TestRulesSeeTheClockOffsetAndTheLogDoesNot(t *testing.T) {
	t.Parallel()
	s := bank(t, showing(`$now`))
	s.Station = station.New(station.Options{Store: s.store, Upstreams: tools{s.testEnv}, Now: s.now, ClockOffset: -48 * time.Hour})
	s.Apply(s.plan, "r1")
	equal(t, "$now", s.shown(), "2030-04-29T12:00:00Z")
	equal(t, "the log's time", s.log()[0].Time.Equal(s.now()), true)
}

func TestLinesThatShareACallSeeTheLinesBeforeThem(t *testing.T) {
	t.Parallel()
	for _, rule := range []string{
		`guards: [{check: "sum($history[pay], .args.n) + $args.n <= 10", message: m}]`,
		`remember: [{name: paid, value: "$(($memory.paid ?? 0) + $args.n)"}], guards: [{check: "($memory.paid ?? 0) + $args.n <= 10", message: m}]`,
	} {
		s := bank(t, `Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay, groupBy: all, args: {all: "$(map($items, .n))"}}], `+rule)
		for _, n := range []string{"3", "4", "5"} {
			s.call("pay", `{"n": `+n+`}`)
		}
		s.submit()
		equal(t, rule, s.sentArgs(), `{"all":[3,4]}`)
	}
}

func TestTheHistoryOfAnErroredCallDoesNotBlockItsOwnRetry(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill pay: kinds: [{name: pay}], guards: [{check: "none($history[pay], .state == 'errored')", message: m}], submit: [{name: pay, tool: pay, groupBy: all, args: {}}]`,
		`Playbook once: submitGuards: [{check: "len($history[pay]) == 0", message: m}], tasks: [{name: pay, skill: pay}]`)
	s.call(plan.StartPlaybook, `{"playbook": "once"}`)
	s.call("pay", `{"n": 1}`)
	s.call("pay", `{"n": 2}`)
	s.answer = always(toolcall.Result{Outcome: toolcall.Errored})
	s.submit()
	s.answer = nil
	retried := s.call(plan.SubmitSelection, strings.Replace(s.digest(), "}", `, "retry": ["l1", "l2"]}`, 1))
	equal(t, retried.Text, retried.Submit != nil && retried.Submit.State == protocol.Complete, true)
}

func TestAnEntryDoesNotHoldTheEntriesBeforeIt(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill pay: immediate: true, values: [{name: earlier, value: "$history[pay]"}, {name: count, value: "$(len($values.earlier))"}],
		kinds: [{name: pay}], submit: [{name: pay, tool: pay}]`, showing(`last($history[pay]).values`))
	for n := range 20 {
		s.call("pay", fmt.Sprintf(`{"n": %d}`, n))
	}
	equal(t, "values", s.shown(), `{"count":19}`)
}
