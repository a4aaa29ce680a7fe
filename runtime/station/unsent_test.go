package station_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const unsentNotice = "were dropped and never sent: “Refund” (l1)."

func leaveUnsent(t *testing.T) testStation {
	t.Parallel()
	s := bank(t, getAccount, "Skill pay: kinds: [{name: pay, label: Refund}], submit: [{name: pay, tool: pay}]", onlyPay)
	s.call("get")
	s.start("p")
	s.call("pay", `{"iban": "secret"}`)
	s.advanceClock(25 * time.Hour)
	return s
}

func (s testStation) storedRoom() string {
	stored, _, err := s.store.Room(s.t.Context(), theRoom)
	must(s.t, err)
	return string(stored)
}

func TestAnAgentThatComesBackIsToldOnceWhatWasNeverSent(t *testing.T) {
	for _, tool := range []string{"get", plan.GetSelection} {
		for _, maintained := range []bool{false, true} {
			t.Run(fmt.Sprint(tool, " ", maintained), func(t *testing.T) {
				s := leaveUnsent(t)
				if maintained {
					must(t, s.Maintain(t.Context()))
					s.advanceClock(23 * time.Hour)
					must(t, s.Maintain(t.Context()))
					equal(t, "the notice has the line's data", strings.Contains(s.storedRoom(), "secret"), false)
				}
				first, second := s.call(tool), s.call(tool)
				contains(t, first.Text+string(first.Raw), unsentNotice, "tell the person what was never sent")
				equal(t, "it is told twice", strings.Contains(second.Text+string(second.Raw), "never sent"), false)
				counted := 0
				for _, entry := range s.log() {
					counted += entry.Unsent
				}
				equal(t, "the lines that the log counts", counted, 1)
			})
		}
	}
}

func TestTheNoticeOfUnsentLinesIsNotKeptForEver(t *testing.T) {
	s := leaveUnsent(t)
	must(t, s.Maintain(t.Context()))
	contains(t, s.storedRoom(), "Refund")
	s.advanceClock(25 * time.Hour)
	must(t, s.Maintain(t.Context()))
	equal(t, "the room", s.storedRoom(), "")
}

func TestErasureCoversTheNoticeOfUnsentLines(t *testing.T) {
	s := leaveUnsent(t)
	must(t, s.Maintain(t.Context()))
	must(t, s.Erase(t.Context(), visitor.ID))
	equal(t, "the room", s.storedRoom(), "")
}

func TestALineThatGotAnErrorIsNotSaidToBeUnsent(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill pay: "+payKind)
	s.answer = always(toolcall.Result{Outcome: toolcall.Errored, Reason: "timeout"})
	s.call("pay")
	s.submit()
	s.advanceClock(25 * time.Hour)
	equal(t, "text", s.call(plan.GetSelection).Text, "Next: nothing is pending.")
}
