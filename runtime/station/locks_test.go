package station_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
)

// guarded adds a guard that lets each ticket be refunded only once.
const guarded = `, lookups: [{name: ticket, tool: ticket, args: {id: $args.ticket}}], guards: [{check: not $lookup.ticket.refunded, message: refunded}]`

// tickets returns a fake tool server that remembers which tickets were refunded.
func tickets() func(toolcall.Request) toolcall.Result {
	var paid sync.Map
	return func(request toolcall.Request) toolcall.Result {
		var args struct{ ID, Ticket any }
		_ = exactjson.DecodeInto(request.Args, &args)
		if request.Key != "" {
			paid.Store(exactjson.Text(args.Ticket), true)
		}
		_, refunded := paid.Load(exactjson.Text(args.ID))
		return answered(fmt.Sprintf(`{"refunded": %t}`, refunded))
	}
}

func (s testStation) in(room, tool, args string) protocol.Answer {
	return s.send(protocol.Request{Room: room, Tool: tool, Arguments: []byte(args)})
}

func (s testStation) submitIn(room string) protocol.Answer {
	return s.in(room, plan.SubmitSelection, fmt.Sprintf(`{"digest": %q}`, s.in(room, plan.GetSelection, "").Selection.Digest))
}

func (env *testEnv) writes() (writes []string) {
	env.mutex.Lock()
	defer env.mutex.Unlock()
	for _, request := range env.got {
		if request.Key != "" {
			writes = append(writes, string(request.Args))
		}
	}
	return writes
}

func TestRoomsThatRaceForOneLookupPassItsGuardOnce(t *testing.T) {
	t.Parallel()
	for _, skill := range []string{payNow, payLater} {
		s := bank(t, skill+guarded)
		s.answer = tickets()
		var group sync.WaitGroup
		for n := range 12 {
			group.Go(func() {
				// Staged lines name two tickets in both orders, which must not make the rooms wait for each other.
				replica, room := s.replica(), fmt.Sprint("room-", n)
				replica.in(room, "pay", []string{`{"ticket": 1}`, `{"ticket": "2"}`}[n%2])
				replica.in(room, "pay", []string{`{"ticket": 2}`, `{"ticket": "1"}`}[n%2])
				if refused := code(replica.submitIn(room)); refused == "RoomBusy" {
					t.Errorf("%s was kept waiting", room)
				}
			})
		}
		group.Wait()
		equal(t, "writes", len(s.writes()), 2)
	}
}

func TestALockAddsNoLookupAndBlocksOnlyEqualLookups(t *testing.T) {
	s := bank(t, payNow+guarded, `Skill quote: invoke: {tool: quote}`+guarded,
		noteNow+strings.Replace(guarded, "tool: ticket", "tool: ticket, lock: false", 1))
	s.answer = tickets()
	arrived, release := s.stall("pay")
	first := inBackground(func() protocol.Answer { return s.in("a", "pay", `{"ticket": 1}`) })
	<-arrived
	equal(t, "another ticket", code(s.in("b", "pay", `{"ticket": 2}`)), "")
	equal(t, "a read", code(s.in("c", "quote", `{"ticket": 1}`)), "")
	equal(t, "a lookup with lock: false", code(s.in("d", "note", `{"ticket": 1}`)), "")
	release()
	<-first
	equal(t, "calls", s.called(), "ticket pay ticket pay ticket quote ticket note")
}

func TestWritesThatWaitForALockAreServedInOrder(t *testing.T) {
	s := bank(t, payNow+guarded)
	s.answer = always(answered(`{"refunded": false}`))
	arrived, release := s.stall("pay")
	answers := []<-chan protocol.Answer{inBackground(func() protocol.Answer { return s.in("0", "pay", `{"n":0,"ticket":1}`) })}
	<-arrived
	want := []string{`{"n":0,"ticket":1}`}
	for n := 1; n < 5; n++ {
		s.advanceClock(time.Millisecond)
		args := fmt.Sprintf(`{"n":%d,"ticket":1}`, n)
		replica, waits := s.replicaAfterClockReads(8)
		answers, want = append(answers, inBackground(func() protocol.Answer { return replica.in(fmt.Sprint(n), "pay", args) })), append(want, args)
		<-waits
	}
	release()
	for _, answer := range answers {
		equal(t, "refusal", code(<-answer), "")
	}
	equal(t, "writes", fmt.Sprint(s.writes()), fmt.Sprint(want))
}

func TestALockIsKeptWhileItsCallMayStillBeRunning(t *testing.T) {
	for name, given := range map[string]struct {
		result toolcall.Result
		then   func(testStation)
		want   string
	}{
		"four minutes":     {noAnswer, func(s testStation) { s.advanceClock(4 * time.Minute) }, "OutcomeUnknown"},
		"five minutes":     {noAnswer, func(s testStation) { s.advanceClock(5 * time.Minute) }, ""},
		"a settlement":     {noAnswer, func(s testStation) { must(t, s.settle(journey.Settlement{Line: "l1", Outcome: protocol.Failed})) }, ""},
		"dropping it":      {noAnswer, func(s testStation) { must(t, s.settle(journey.Settlement{Line: "l1", Outcome: protocol.Dropped})) }, ""},
		"a JSON-RPC error": {internalError, func(testStation) {}, ""},
		"an error result":  {toolError, func(testStation) {}, ""},
	} {
		s := bank(t, payNow+strings.Replace(guarded, "not $lookup.ticket.refunded", "$lookup.ticket.ok", 1))
		s.once("pay", given.result)
		s.call("pay", `{"ticket": 1}`)
		given.then(s)
		must(t, s.Maintain(t.Context()))
		equal(t, "another room, after "+name, code(s.replica().in("other", "pay", `{"ticket": 1}`)), given.want)
	}
}

func TestAFrozenReplicaKeepsALockOnlyIfItsCallWasSent(t *testing.T) {
	for stalled, want := range map[string][2]string{"pay": {"", "OutcomeUnknown"}, "ticket": {"RoomBusy", ""}} {
		s := bank(t, payNow+guarded)
		s.answer = always(answered(`{"refunded": false}`))
		arrived, release := s.stall(stalled)
		then := s.now()
		frozen := s.replicaWithClock(func() time.Time { return then }) // Its renewals extend nothing.
		first := inBackground(func() protocol.Answer { return frozen.in("a", "pay", `{"ticket": 1}`) })
		<-arrived
		s.advanceClock(rooms.Lease)
		second := code(s.in("b", "pay", `{"ticket": 1}`))
		release()
		equal(t, "the two refusals, when the first room froze in "+stalled, [2]string{code(<-first), second}, want)
		equal(t, "writes", len(s.writes()), 1)
	}
}

func TestARoomsOwnLockDoesNotBlockAnIdempotentResend(t *testing.T) {
	s := bank(t, `Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay, idempotent: true}]`+
		strings.Replace(guarded, "not $lookup.ticket.refunded", "$lookup.ticket.ok", 1))
	s.once("pay", noAnswer)
	s.call("pay", `{"ticket": 1}`)
	s.call("pay", `{"ticket": 1, "again": true}`)
	equal(t, "the first submit", states(s.submit()), "unknown held")
	equal(t, "the next", states(s.submit()), "sent sent")
}

func TestAnIdempotentResendWhoseLockHasEndedNeedsItsGuards(t *testing.T) {
	for want, refundedElsewhere := range map[string]bool{"unknown": true, "sent": false} {
		for _, result := range []toolcall.Result{internalError, noAnswer} {
			s := bank(t, `Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay, idempotent: true}]`+guarded)
			s.answer = func(request toolcall.Request) toolcall.Result {
				return map[string]toolcall.Result{"ticket": answered(`{"refunded": false}`), "pay": result}[request.Tool]
			}
			s.call("pay", `{"ticket": 1}`)
			s.submit()
			s.advanceClock(6 * time.Minute)
			s.answer = tickets()
			if refundedElsewhere {
				s.in("other", "pay", `{"ticket": 1}`)
				s.submitIn("other")
			}
			equal(t, "after: "+result.Reason, states(s.submit()), want)
			equal(t, "writes", len(s.writes()), 2)
		}
	}
}

func TestAnUnknownNotifyKeepsNoLock(t *testing.T) {
	s := bank(t, `Skill pay: immediate: true, kinds: [{name: pay}], submit: [{name: pay, tool: pay}, {name: tell, tool: tell, mode: notify}]`+guarded)
	s.answer = func(request toolcall.Request) toolcall.Result {
		if request.Tool == "tell" {
			return noAnswer
		}
		return answered(`{"refunded": false}`)
	}
	s.in("a", "pay", `{"ticket": 1}`)
	equal(t, "another room's write", code(s.in("b", "pay", `{"ticket": 1}`)), "")
}

func TestALineLocksWhatItsLastCheckHasRead(t *testing.T) {
	s := bank(t, payLater+`, lookups: [{name: head, tool: head, args: {id: $args.queue}}, {name: job, tool: job, args: {id: $lookup.head.id}}],
		guards: [{check: $lookup.job != nil, message: no job}]`)
	s.answer = func(toolcall.Request) toolcall.Result { return answered(fmt.Sprintf(`{"id": %d}`, len(s.writes()))) }
	s.call("pay", `{"queue": 1}`)
	s.call("pay", `{"queue": 2}`)
	s.call("pay", `{"queue": 3}`)
	equal(t, "states", states(s.submit()), "sent sent sent")
}
