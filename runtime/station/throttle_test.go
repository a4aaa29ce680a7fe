package station_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
)

func TestACallerOverItsRateLimitIsRefusedAndLoggedOnce(t *testing.T) {
	s := open(t, "  audit:", "  perCaller: {callsPerSecond: 2}\n  audit:")
	for range 10 {
		equal(t, "within the burst", code(s.call(plan.GetSelection)), "")
	}
	for range 10 {
		answer := s.call(plan.GetSelection)
		equal(t, "over the limit", code(answer) == "LimitExceeded" && strings.Contains(answer.Text, "2 calls a second"), true)
	}
	equal(t, "the log", s.events(), "refused")
	equal(t, "another caller", code(s.send(protocol.Request{Caller: protocol.Caller{ID: "other"}, Tool: plan.GetSelection})), "")
	s.advanceClock(time.Second)
	equal(t, "a second later", code(s.call(plan.GetSelection)), "")
}

func TestTheLimitOnACallersRoomsHoldsAcrossReplicas(t *testing.T) {
	s := open(t, "  audit:", "  perCaller: {rooms: 40}\n  audit:")
	replicas := []testStation{s, s.replica(), s.replica()}
	enter := func(n int) string {
		return code(replicas[n%3].send(protocol.Request{Room: fmt.Sprint(n), Tool: plan.GetSelection, Words: "hello"}))
	}
	refused := 0
	for n := range 100 {
		if enter(n) == "LimitExceeded" {
			refused++
		}
	}
	equal(t, "rooms refused", refused, 60)
	equal(t, "a room that it has", enter(0), "")
	s.advanceClock(25 * time.Hour)
	must(t, s.Maintain(t.Context()))
	equal(t, "once the old ones have expired", enter(100), "")
}
