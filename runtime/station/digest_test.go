package station_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	identify = `Skill identify: invoke: {tool: identify}, remember: [{name: who, value: $args.who}]`
	refund   = `Skill refund: kinds: [{name: refund, label: "$('Refund to ' + $memory.who)"}], submit: [{name: pay, tool: pay, args: %s}]`
)

func TestADigestCoversWhatWillBeSent(t *testing.T) {
	for _, args := range []string{`{to: $memory.who}`, `{to: [$memory.who, "$(string($now))"]}`, `{to: $memory.who}, groupBy: all`} {
		s := bank(t, identify, fmt.Sprintf(refund, args))
		s.call("identify", `{"who": "ALICE"}`)
		s.call("refund")
		shown := s.digest()
		s.advanceClock(time.Minute)
		s.call("identify", `{"who": "ALICE"}`)
		equal(t, "the digest, when only time has passed", s.digest(), shown)

		s.call("identify", `{"who": "BOB"}`)
		changed := s.call(plan.SubmitSelection, shown)
		equal(t, "after a fact has changed "+args, code(changed), "SelectionChanged")
		equal(t, "the label", changed.Selection.Lines[0].Label, "Refund to BOB")

		shown = s.digest()
		s.Apply(bankPlan(t, identify, fmt.Sprintf(refund, strings.Replace(args, "$memory.who", `"$('x' + $memory.who)"`, 1))), "r2")
		equal(t, "after an edit of "+args, code(s.call(plan.SubmitSelection, shown)), "SelectionChanged")
		equal(t, "calls", s.called(), "identify identify identify")
	}
}

func TestConfirmingAnImmediateWriteCoversWhatWillBeSent(t *testing.T) {
	s := bank(t, `Station bank: selection: {confirmation: person}`, identify, fmt.Sprintf(refund, `{to: $memory.who}`)+", immediate: true")
	s.call("identify", `{"who": "ALICE"}`)
	asked := s.ask("refund", "", nil)
	s.call("identify", `{"who": "BOB"}`)
	equal(t, "the confirmation for ALICE", code(s.ask("refund", "", yes(asked))), "SelectionChanged")
	asked = s.ask("refund", "", nil)
	equal(t, "the person is asked about BOB", strings.Contains(asked.Prompt.Message, "Refund to BOB"), true)
	s.ask("refund", "", yes(asked))
	equal(t, "writes", fmt.Sprint(s.writes()), `[{"to":"BOB"}]`)
}

func TestLinesAreSentOneByOneAndStopAtAFailure(t *testing.T) {
	const restart = `Skill restart: kinds: [{name: restart}], submit: [{name: restart, tool: restart}, {name: check, tool: check}, {name: tell, tool: tell, mode: notify}]`
	for _, objects := range [][]string{{restart}, {restart + ", autoTrigger: roll", `Playbook roll: tasks: [{name: restart, skill: restart}]`}} {
		for failing, want := range map[string]string{
			"":      "restart check tell restart check tell pay",
			"tell":  "restart check tell restart check tell pay",
			"check": "restart check pay",
		} {
			s := bank(t, append(objects, payLater)...)
			s.once(failing, toolcall.Result{Outcome: toolcall.Refused})
			s.call("restart", `{"node": "a"}`)
			s.call("restart", `{"node": "b"}`)
			s.call("pay")
			s.submit()
			equal(t, fmt.Sprintf("calls, with %d objects and %q failing", len(objects), failing), s.called(), want)
		}
	}
}

func TestAGatewayThatIsStoppingStartsNoCallThatCouldOutlastIt(t *testing.T) {
	s := bank(t, payLater, noteNow)
	s.call("pay", seven)
	s.call("pay")
	s.StopBy(s.Now().Add(40 * time.Second))
	s.answer = func(toolcall.Request) toolcall.Result {
		s.advanceClock(11 * time.Second)
		return answered(`{}`)
	}
	equal(t, "the submit, with a timeout of 30 s", states(s.submit()), "sent held")
	equal(t, "an immediate write", code(s.call("note")), "RoomBusy")
	equal(t, "at the next gateway", states(s.replica().submit()), "sent")
	equal(t, "calls", s.called(), "pay pay")
}

func TestAToolThatIsOnlyForItsServersAppIsKeptFromTheModel(t *testing.T) {
	s := bank(t, `Skill buy: input: {type: object}, immediate: true, kinds: [{name: buy}], submit: [{name: buy, tool: app-only, args: {}}]`)
	equal(t, "a call", code(s.call("buy")), "NotAllowed")
	for _, tool := range s.Tools(t.Context(), protocol.Caller{}, "") {
		equal(t, "it is listed", tool.Name == "buy", false)
	}
}
