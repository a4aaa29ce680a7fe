package station_test

import (
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

func TestPlainReadsKeepARoomAliveAndTheirRefusalsAreLogged(t *testing.T) {
	s := bank(t, "Skill look: invoke: {tool: look}", "Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay}]")
	s.call("pay")
	s.submit()
	s.call("pay")
	for range 4 {
		s.advanceClock(10 * time.Hour)
		s.call("look")
		s.call("look")
	}
	equal(t, "lines, after the idle timeout", len(s.call(plan.GetSelection).Selection.Lines), 1)

	s.got, s.answer = nil, always(toolcall.Result{Outcome: toolcall.Unreached})
	answer := s.call("look")
	equal(t, "a refusal with its entry and its room", code(answer) == "UpstreamUnavailable" && answer.Refusal.ID != "" && len(answer.Selection.Lines) == 1, true)
	equal(t, "calls", s.called(), "look")
}
