package station_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
)

const stateless = `Station bank: rooms: {fallback: stateless}`

// roomless makes a call that names no room.
func (s testStation) roomless(request protocol.Request) protocol.Answer {
	if request.Caller.ID == "" {
		request.Caller = visitor
	}
	answer, err := s.Call(s.t.Context(), request)
	if err != nil {
		s.t.Error(err)
	}
	return answer
}

func TestACallWithNoRoomIsServedOnlyIfItNeedsNone(t *testing.T) {
	write := func(name, more string) string {
		return fmt.Sprintf("Skill %s: immediate: true, kinds: [{name: %[1]s}], submit: [{name: run, tool: %[1]s}], %s", name, more)
	}
	s := bank(t, stateless, payLater, balance,
		`Skill identify: invoke: {tool: identify}, remember: [{name: who, value: $response}]`,
		`Skill menu: immediate: true, invoke: {tool: menu}, kinds: [{name: dish, offers: $response.dishes}]`,
		write("capped", `guards: [{check: "true", message: never}], limits: [{max: 5, per: 1h}]`),
		write("audited", `guards: [{check: $memory.who == 1, message: who, enforcement: audit}], autoTrigger: dry-run`),
		write("watched", `lookups: [{name: who, tool: who, args: {id: $memory.who}}], guards: [{check: $lookup.who.ok, message: who, enforcement: audit}]`),
		write("follows", `dependsOn: [identify]`), write("vetted", `approval: {profiles: [chief]}`),
		write("own", `guards: [{check: $memory.who == 1, message: who}]`), write("counted", `limits: [{max: 1, per: 1h, key: $memory.who}]`),
		write("step", `autoTrigger: order`), `Playbook order: tasks: [{name: step, skill: step}]`,
		`Playbook dry-run: enforcement: audit, tasks: [{name: audited, skill: audited}]`)
	for _, tool := range []string{"pay", "identify", "menu", "follows", "vetted", "own", "counted", "step", plan.GetSelection, plan.StartPlaybook} {
		equal(t, tool, code(s.roomless(protocol.Request{Tool: tool})), "RoomMissing")
	}
	for _, tool := range []string{"balance", "capped", "audited", "watched"} {
		equal(t, tool, code(s.roomless(protocol.Request{Tool: tool, Words: "please"})), "")
	}
	equal(t, "calls", s.called(), "balance capped audited watched")
	_, err := s.store.RecentRooms(t.Context(), 10, func(key protocol.RoomKey, _ []byte) error { return fmt.Errorf("%v is left", key) })
	must(t, err)
	equal(t, "a host names a call's own room", code(s.in(protocol.CallRoomPrefix+"x", "balance", "")), "RoomMissing")

	s.Apply(bankPlan(t, stateless+`, selection: {confirmation: person}`, payNow), "r2")
	equal(t, "a write that the person must confirm", code(s.roomless(pay(seven))), "RoomMissing")
}

func TestWithNoRoomEqualCallsThatAreBothConnectedAreTwoWrites(t *testing.T) {
	s := bank(t, stateless, payNow)
	arrived, release := s.stall("pay")
	first := inBackground(func() protocol.Answer { return s.roomless(pay(seven)) })
	<-arrived
	s.roomless(pay(seven))
	release()
	<-first
	s.roomless(pay(seven))
	equal(t, "calls", s.called(), "pay pay pay")
}

func TestWithNoRoomAClosedCallIsRepeatedByItsCallerAlone(t *testing.T) {
	s := bank(t, stateless, payNow, noteNow)
	arrived, release := s.stall("pay")
	request := pay(seven)
	var disconnect context.CancelFunc
	request.Connection, disconnect = context.WithCancel(t.Context())
	first := inBackground(func() protocol.Answer { return s.roomless(request) })
	<-arrived
	disconnect()
	other, waits := s.replicaAfterClockReads(12)
	repeat := inBackground(func() protocol.Answer { return other.roomless(closed(pay(seven))) })
	<-waits
	release()
	<-first
	equal(t, "a repeat while it runs", saysRepeat(<-repeat), true)
	s.roomless(protocol.Request{Tool: "note"}) // This call may belong to another conversation.
	equal(t, "another caller", saysRepeat(s.roomless(protocol.Request{Caller: chief, Tool: "pay", Arguments: []byte(seven)})), false)
	equal(t, "a repeat once it has ended", saysRepeat(s.roomless(pay(seven))), true)
	equal(t, "a call after an answer", saysRepeat(s.roomless(pay(seven))), false)
	equal(t, "calls", s.called(), "pay note pay pay")
}

// closingConnection is closed from a given time. A context with a deadline waits for a timer, which may fire late.
type closingConnection struct {
	context.Context
	at time.Time
}

func (c closingConnection) Err() error {
	if time.Now().Before(c.at) {
		return nil
	}
	return context.Canceled
}

func TestWithNoRoomARepeatMayArriveBeforeTheCloseIsNoticed(t *testing.T) {
	t.Parallel()
	s := bank(t, stateless, payNow)
	arrived, release := s.stall("pay")
	request, noticed := pay(seven), time.Now().Add(400*time.Millisecond)
	request.Connection = closingConnection{t.Context(), noticed}
	first := inBackground(func() protocol.Answer { return s.roomless(request) })
	<-arrived
	repeat := inBackground(func() protocol.Answer { return s.roomless(pay(seven)) })
	time.Sleep(time.Until(noticed))
	release()
	<-first
	equal(t, "the repeat says so", saysRepeat(<-repeat), true)
	equal(t, "calls", s.called(), "pay")
}

func TestWithNoRoomACallEqualToThatOfADeadReplicaIsARepeat(t *testing.T) {
	s := bank(t, stateless, payNow)
	arrived, release := s.stall("pay")
	then := s.now()
	frozen := s.replicaWithClock(func() time.Time { return then })
	first := inBackground(func() protocol.Answer { return frozen.roomless(pay(seven)) })
	<-arrived
	other, waits := s.replicaAfterClockReads(12)
	repeat := inBackground(func() protocol.Answer { return other.roomless(pay(seven)) })
	<-waits
	s.advanceClock(rooms.Lease)
	equal(t, "the repeat", code(<-repeat), "OutcomeUnknown")
	release()
	<-first
	equal(t, "calls", s.called(), "pay")
}

func TestWithNoRoomALateRenewalDoesNotShowThatACallIsConnected(t *testing.T) {
	t.Parallel()
	s := bank(t, stateless, payNow)
	arrived, release := s.stall("pay")
	then, readings := s.now(), atomic.Int64{}
	late := s.replicaWithClock(func() time.Time { return then.Add(time.Duration(readings.Add(1)) * time.Millisecond) })
	request := pay(seven)
	var disconnect context.CancelFunc
	request.Connection, disconnect = context.WithCancel(t.Context())
	first := inBackground(func() protocol.Answer { return late.roomless(request) })
	<-arrived
	s.advanceClock(time.Second)
	other, polledAfterARenewal := s.replicaAfterClockReads(130)
	repeat := inBackground(func() protocol.Answer { return other.roomless(pay(seven)) })
	select {
	case <-polledAfterARenewal:
	case <-repeat:
		t.Fatal("the repeat was taken for another conversation's call")
	}
	disconnect()
	release()
	<-first
	equal(t, "the repeat says so", saysRepeat(<-repeat), true)
}

func TestWithNoRoomAnUnknownCallBlocksOnlyAnEqualOne(t *testing.T) {
	s := bank(t, stateless, payNow)
	s.once("pay", noAnswer)
	s.roomless(keyed(pay(seven), "k"))
	s.advanceClock(100 * time.Hour)
	must(t, s.Maintain(t.Context()))
	for _, key := range []string{"", "k", "other"} {
		equal(t, "an equal call with the key "+key, code(s.roomless(keyed(pay(seven), key))), "OutcomeUnknown")
	}
	equal(t, "other arguments", code(s.roomless(pay(`{}`))), "")
	equal(t, "another caller", code(s.roomless(protocol.Request{Caller: chief, Tool: "pay", Arguments: []byte(seven)})), "")
	listed, err := s.Unsettled(t.Context())
	must(t, err)
	must(t, s.Settle(t.Context(), station.SettleRequest{RoomKey: listed[0].RoomKey, Settlement: journey.Settlement{Line: listed[0].Line.ID, Outcome: protocol.Failed}}))
	equal(t, "once it is settled", code(s.roomless(pay(seven))), "")
	equal(t, "calls", s.called(), "pay pay pay pay")
}

func TestWithNoRoomKeysBelongToTheirCaller(t *testing.T) {
	s := bank(t, stateless, payNow)
	for _, caller := range []protocol.Caller{visitor, visitor, chief} {
		s.roomless(protocol.Request{Caller: caller, Tool: "pay", IdempotencyKey: "k"})
	}
	equal(t, "the key on another call", code(s.roomless(keyed(pay(seven), "k"))), "InvalidArguments")
	equal(t, "calls", s.called(), "pay pay")
}

func TestWithNoRoomAnEqualCallFinishesAPartlySentLineUnlessItErrored(t *testing.T) {
	const twoCalls = `Skill pay: immediate: true, kinds: [{name: pay}], submit: [{name: hold, tool: hold}, {name: pay, tool: pay}]`
	s := bank(t, stateless, twoCalls)
	s.once("pay", toolcall.Result{Outcome: toolcall.Unreached})
	equal(t, "the agent is told how to continue", strings.Contains(s.roomless(pay(seven)).Text, "sends only what is left"), true)
	s.roomless(pay(seven))
	equal(t, "calls", s.called(), "hold pay pay")

	for _, key := range []string{"", "k"} {
		s = bank(t, stateless, twoCalls)
		s.once("pay", toolError)
		equal(t, "the agent is not told to call again", strings.Contains(s.roomless(keyed(pay(seven), key)).Text, "an admin must check"), true)
		again := s.roomless(keyed(pay(seven), key))
		equal(t, "an equal call", code(again), "LineErrored")
		equal(t, "it names a tool that needs a room", strings.Contains(again.Text, plan.SubmitSelection), false)
		listed, err := s.Unsettled(t.Context())
		must(t, err)
		must(t, s.Settle(t.Context(), station.SettleRequest{RoomKey: listed[0].RoomKey, Settlement: journey.Settlement{Line: listed[0].Line.ID, Outcome: protocol.Failed}}))
		s.roomless(keyed(pay(seven), key))
		equal(t, "calls, once it is settled", s.called(), "hold pay pay")
	}
}

func TestWithNoRoomACallCancelledDuringItsGuardsIsReplacedByItsRepeat(t *testing.T) {
	s := bank(t, stateless, payNow+`, lookups: [{name: card, tool: card, lock: false}], guards: [{check: $lookup.card != nil, message: no card}]`)
	arrived, release := s.stall("card")
	request := pay(seven)
	request.ID = "1"
	first := inBackground(func() protocol.Answer { return s.roomless(request) })
	<-arrived
	must(t, s.replica().Cancel(t.Context(), visitor, request.ID))
	s.roomless(pay(seven))
	release()
	<-first
	equal(t, "calls", s.called(), "card card pay")
}

func TestWithNoRoomAStatefulSessionNeverRepeatsAnotherSessionsCall(t *testing.T) {
	s := bank(t, stateless, payNow)
	from := func(session string) protocol.Request { return protocol.Request{Tool: "pay", HostSession: session} }
	for _, session := range []string{"first", "second"} {
		owner := toolcall.Owner{Caller: visitor.ID, HostSession: session}
		_, err := s.store.ClaimSession(t.Context(), store.Session{Owner: store.StoredOwner(owner), Upstream: s.plan.Spec.Upstreams[0].Name, ID: session, Used: s.Now()})
		must(t, err)
	}
	for _, repeating := range []string{"first", "reconnected"} {
		s.loseAnswer(from("first"))
		equal(t, "another conversation's call is a repeat", saysRepeat(s.roomless(from("second"))), false)
		equal(t, "that of the session "+repeating+" is", saysRepeat(s.roomless(from(repeating))), true)
	}
	equal(t, "calls", s.called(), "pay pay pay pay")
}

func TestEachConversationHasItsOwnSessions(t *testing.T) {
	s := bank(t, stateless, payNow+guarded, balance)
	var ended []toolcall.Owner
	s.EndSessions = func(_ context.Context, owner toolcall.Owner) error { ended = append(ended, owner); return nil }
	s.answer = tickets()
	inRoom := toolcall.Owner{Caller: visitor.ID, Room: theRoom.Room}
	s.send(protocol.Request{Tool: "pay", Arguments: []byte(`{"ticket": 1}`), HostSession: "h"})
	s.roomless(protocol.Request{Tool: "balance", HostSession: "h"})
	s.roomless(pay(`{"ticket": 2}`))
	s.roomless(protocol.Request{Tool: "balance"})
	equal(t, "a room's lookup and write", s.got[0].Owner == inRoom && s.got[1].Owner == inRoom, true)
	equal(t, "a host's session", s.got[2].Owner, toolcall.Owner{Caller: visitor.ID, HostSession: "h"})
	equal(t, "one call's lookup and write, and the next call", s.got[3].Owner == s.got[4].Owner && s.got[4].Owner != s.got[5].Owner, true)

	must(t, s.Reset(t.Context(), station.EndRequest{RoomKey: theRoom}))
	s.advanceClock(25 * time.Hour)
	must(t, s.Maintain(t.Context()))
	must(t, s.Erase(t.Context(), visitor.ID))
	equal(t, "ended", fmt.Sprint(ended), fmt.Sprint([]toolcall.Owner{s.got[3].Owner, s.got[5].Owner, inRoom, inRoom, {Caller: visitor.ID}}))

	lost := answered(`{}`)
	lost.SessionLost = true
	s.answer = always(lost)
	equal(t, "the agent is told of a lost session", strings.Contains(string(s.call("balance").Raw), "state it kept for it is gone"), true)
}
