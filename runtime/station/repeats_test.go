package station_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/station"
)

const (
	payNow   = `Skill pay: immediate: true, kinds: [{name: pay}], submit: [{name: pay, tool: pay}]`
	payLater = `Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay}]`
	noteNow  = `Skill note: immediate: true, kinds: [{name: note}], submit: [{name: note, tool: note}]`
	balance  = `Skill balance: invoke: {tool: balance}`
	seven    = `{"order": 7}`
)

func pay(args string) protocol.Request { return protocol.Request{Tool: "pay", Arguments: []byte(args)} }

func keyed(request protocol.Request, key string) protocol.Request {
	request.IdempotencyKey = key
	return request
}

// closed returns the request with a connection that the host has already closed.
func closed(request protocol.Request) protocol.Request {
	connection, disconnect := context.WithCancel(context.Background())
	disconnect()
	request.Connection = connection
	return request
}

func saysRepeat(answer protocol.Answer) bool {
	return strings.Contains(string(answer.Raw)+answer.Text, "repeats an earlier one")
}

// stall blocks the first call of a tool until release is called. arrived is closed when that call arrives.
func (env *testEnv) stall(tool string) (arrived <-chan struct{}, release func()) {
	reached, released, then := make(chan struct{}), make(chan struct{}), env.answer
	var once sync.Once
	env.answer = func(request toolcall.Request) toolcall.Result {
		first := false
		if request.Tool == tool {
			once.Do(func() { first = true })
		}
		if first {
			close(reached)
			<-released
		}
		if then != nil {
			return then(request)
		}
		return answered(`{"id":"r-1"}`)
	}
	return reached, sync.OnceFunc(func() { close(released) })
}

func inBackground(call func() protocol.Answer) <-chan protocol.Answer {
	answered := make(chan protocol.Answer, 1)
	go func() { answered <- call() }()
	return answered
}

// replicaAfterClockReads returns a replica, and a channel that is closed once the replica has read the clock count times. A
// waiting call reads the clock each time that it polls.
func (env *testEnv) replicaAfterClockReads(count int64) (testStation, <-chan struct{}) {
	reached := make(chan struct{})
	var readings atomic.Int64
	return env.replicaWithClock(func() time.Time {
		if readings.Add(1) == count {
			close(reached)
		}
		return env.now()
	}), reached
}

func TestARepeatOfARunningWriteWaitsForIt(t *testing.T) {
	s := bank(t, payNow)
	arrived, release := s.stall("pay")
	request := pay(seven)
	request.Connection = t.Context()
	first := inBackground(func() protocol.Answer { return s.send(request) })
	<-arrived
	equal(t, "the line's state", s.call(plan.GetSelection).Selection.Lines[0].State, protocol.Sending)
	other, waits := s.replicaAfterClockReads(8)
	repeat := inBackground(func() protocol.Answer { return other.call("pay", `{"order": 7.0}`) })
	<-waits
	release()
	equal(t, "the first answer says so", saysRepeat(<-first), false)
	answer := <-repeat
	equal(t, "the repeat has the result, and says so", strings.Contains(string(answer.Raw), "r-1") && saysRepeat(answer), true)
	equal(t, "calls", s.called(), "pay")
}

func TestALostAnswerMakesTheNextEqualCallARepeat(t *testing.T) {
	for name, given := range map[string]struct {
		between func(testStation)
		want    string
	}{
		"nothing":                 {func(testStation) {}, "pay"},
		"a read":                  {func(s testStation) { s.call("balance") }, "pay balance"},
		"a repeat that is lost":   {func(s testStation) { s.send(closed(pay(seven))) }, "pay"},
		"nine minutes":            {func(s testStation) { s.advanceClock(9 * time.Minute); must(t, s.Maintain(t.Context())) }, "pay"},
		"ten minutes":             {func(s testStation) { s.advanceClock(10 * time.Minute) }, "pay pay"},
		"an answered repeat":      {func(s testStation) { s.call("pay", seven) }, "pay pay"},
		"another write":           {func(s testStation) { s.call("note") }, "pay note pay"},
		"another write, lost too": {func(s testStation) { s.send(closed(protocol.Request{Tool: "note"})) }, "pay note pay"},
	} {
		s := bank(t, payNow, noteNow, balance)
		s.send(closed(pay(seven)))
		given.between(s)
		s.replica().call("pay", seven)
		equal(t, "calls, with "+name+" in between", s.called(), given.want)
	}
}

func TestOnlyAnEqualCallInTheSameRoomIsARepeat(t *testing.T) {
	s := bank(t, payNow)
	s.send(closed(pay(seven)))
	s.send(protocol.Request{Tool: "pay", Arguments: []byte(seven), Room: "other"})
	s.send(keyed(pay(seven), "k"))
	s.call("pay", `{"order": 8}`)
	equal(t, "calls", s.called(), "pay pay pay pay")
}

func TestAWriteThatWasMeantTwiceIsSentTwice(t *testing.T) {
	s := bank(t, payNow)
	request := pay(seven)
	request.Connection = t.Context()
	for _, replica := range []testStation{s, s, s.replica()} {
		replica.send(request).Written()
		t.Cleanup(replica.Drain)
	}
	equal(t, "calls", s.called(), "pay pay pay")
}

// loseAnswer makes a call whose host disconnects while the tool server is running it.
func (s testStation) loseAnswer(request protocol.Request) {
	var disconnect context.CancelFunc
	request.Connection, disconnect = context.WithCancel(s.t.Context())
	request.ID, s.answer = "lost", func(toolcall.Request) toolcall.Result { disconnect(); return answered(`{}`) }
	s.roomless(request)
}

func TestACallAfterARepeatsAnswerIsANewWriteAtAnyReplica(t *testing.T) {
	for _, room := range []string{"r", ""} {
		first := bank(t, stateless, payNow)
		for _, next := range []testStation{first, first.replica()} {
			t.Cleanup(next.Drain)
			before, request := len(first.got), protocol.Request{Room: room, Tool: "pay", Connection: t.Context()}
			first.loseAnswer(request)
			for i, replica := range []testStation{first, next, next} {
				replica.roomless(request).Written()
				equal(t, "calls in the room "+room, len(first.got)-before, i+1)
			}
		}
	}
}

func TestAnAnswerThatACrashKeptFromTheHostIsLost(t *testing.T) {
	t.Parallel()
	s := bank(t, payNow)
	request := pay(seven)
	request.Connection = t.Context()
	s.send(request) // The replica dies before it writes the answer.
	equal(t, "the repeat says so", saysRepeat(s.replica().call("pay", seven)), true)
	equal(t, "calls", s.called(), "pay")
}

func TestACancellationAtAnyReplicaMakesARepeat(t *testing.T) {
	s := bank(t, payNow)
	for i, cancelled := range []string{"1", "2"} {
		s.answer = func(toolcall.Request) toolcall.Result {
			must(t, s.replica().Cancel(t.Context(), visitor, cancelled))
			return answered(`{}`)
		}
		request := pay(fmt.Sprintf(`{"order": %d}`, i))
		request.ID = "1"
		s.send(request)
		s.advanceClock(time.Second)
		s.answer = nil
		equal(t, "a repeat, once request "+cancelled+" was cancelled", saysRepeat(s.send(request)), cancelled == request.ID)
		s.advanceClock(time.Second)
	}
	equal(t, "calls", s.called(), "pay pay pay")
}

func TestACancelledAnswerDoesNotCountForARepeatThatWasNeverAnswered(t *testing.T) {
	t.Parallel()
	for _, room := range []string{"r", ""} {
		s := bank(t, stateless, payNow)
		t.Cleanup(s.Drain)
		from := func(id string) protocol.Request {
			return protocol.Request{ID: id, Room: room, Tool: "pay", Connection: t.Context()}
		}
		first := s.roomless(from("1"))
		must(t, s.Cancel(t.Context(), visitor, "1"))
		s.replica().roomless(from("2")) // That replica dies before it writes the answer.
		first.Written()
		s.roomless(from("3"))
		equal(t, "calls in the room "+room, s.called(), "pay")
	}
}

func TestALostAnswerStagesOneLine(t *testing.T) {
	s := bank(t, payLater)
	s.send(closed(pay(seven)))
	repeat := s.call("pay", seven)
	equal(t, "lines", len(repeat.Selection.Lines), 1)
	equal(t, "the repeat shows the line, and says so", repeat.Line.ID == "l1" && saysRepeat(repeat), true)
	equal(t, "lines, once it was answered", len(s.call("pay", seven).Selection.Lines), 2)
	s.send(closed(pay(`{}`)))
	s.submit()
	equal(t, "lines, once the agent has submitted", len(s.call("pay", `{}`).Selection.Lines), 1)
}

func TestACallThatItsOwnRepeatHasOvertakenDoesNothing(t *testing.T) {
	for _, skill := range []string{payNow, payLater} {
		s := bank(t, skill)
		s.call("pay", seven)
		s.send(closed(pay(seven))) // A stalled replica reads the first call only now.
		s.submit()
		equal(t, "calls", s.called(), "pay")
	}
	s := bank(t, stateless, payNow)
	s.roomless(pay(seven))
	s.roomless(closed(pay(seven)))
	equal(t, "calls with no room", s.called(), "pay")
}

func TestARepeatResumesAnImmediateLineThatWaits(t *testing.T) {
	s := bank(t, payNow+`, approval: {profiles: [chief]}`)
	s.call("pay", seven)
	equal(t, "lines before the approval", len(s.call("pay", seven).Selection.Lines), 1)
	must(t, s.DecideApproval(t.Context(), chief, s.waiting()[0].ID, station.ApprovalDecision{Decision: station.Approve}))
	s.answer = always(toolcall.Result{Outcome: toolcall.Unknown})
	equal(t, "once it is approved", code(s.call("pay", seven)), "OutcomeUnknown")
	equal(t, "while it is unknown", code(s.call("pay", seven)), "OutcomeUnknown")
	must(t, s.Settle(t.Context(), station.SettleRequest{RoomKey: theRoom, Settlement: journey.Settlement{Line: "l1", Outcome: protocol.Failed}}))
	s.answer = nil
	equal(t, "once it is known to have failed", code(s.call("pay", seven)), "")
	equal(t, "lines left", len(s.call(plan.GetSelection).Selection.Lines), 0)
	equal(t, "calls", s.called(), "pay pay")
	equal(t, "both under one key", s.got[0].Key, s.got[1].Key)
}

func TestAKeyReplaysAStagedWriteInItsCurrentState(t *testing.T) {
	s := bank(t, payLater)
	state := func(key string) protocol.State { return s.replica().send(keyed(pay(seven), key)).Line.State }
	state("sent")
	equal(t, "staged", state("sent"), protocol.Pending)
	equal(t, "on other arguments", code(s.send(keyed(pay(`{}`), "sent"))), "InvalidArguments")
	s.submit()
	equal(t, "sent", state("sent"), protocol.Submitted)

	state("removed")
	s.call(plan.RemoveFromSelection, `{"line": "l2"}`)
	equal(t, "removed", state("removed"), protocol.Removed)

	state("failed")
	s.answer = always(toolcall.Result{Outcome: toolcall.Refused})
	s.submit()
	equal(t, "failed", state("failed"), protocol.Failed)
	s.call(plan.RemoveFromSelection, `{"line": "l3"}`)
	equal(t, "failed and removed", state("failed"), protocol.Pending)
	equal(t, "calls", s.called(), "pay pay")
}

func TestAKeyReplaysAnImmediateWriteUnlessItFailed(t *testing.T) {
	for outcome, want := range map[toolcall.Outcome]string{toolcall.Refused: "pay pay", toolcall.Errored: "pay", toolcall.Unknown: "pay"} {
		s := bank(t, payNow)
		s.answer = always(toolcall.Result{Outcome: outcome})
		first := code(s.send(keyed(pay(seven), "k")))
		equal(t, "the second answer", code(s.send(keyed(pay(seven), "k"))), first)
		equal(t, "calls", s.called(), want)
		if outcome == toolcall.Unknown {
			must(t, s.Settle(t.Context(), station.SettleRequest{RoomKey: theRoom, Settlement: journey.Settlement{Line: "l1", Outcome: protocol.Sent}}))
			equal(t, "once it is settled", s.send(keyed(pay(seven), "k")).Line.State, protocol.Submitted)
		}
	}
}

func TestAReceiptLastsAsLongAsItsRoom(t *testing.T) {
	s := bank(t, payNow, noteNow)
	s.send(keyed(pay(seven), "k"))
	for _, quiet := range []time.Duration{20 * time.Hour, 20 * time.Hour, 25 * time.Hour} {
		s.advanceClock(quiet)
		must(t, s.Maintain(t.Context()))
		s.send(keyed(pay(seven), "k"))
	}
	equal(t, "calls, of which the second came after the room had expired", s.called(), "pay pay")
}

func TestAReplayedKeyCountsAsADeliveredAnswer(t *testing.T) {
	s := bank(t, payNow)
	s.send(closed(keyed(pay(seven), "k")))
	s.send(keyed(pay(seven), "k"))
	s.call("pay", seven)
	equal(t, "calls", s.called(), "pay pay")
}

func TestAnEqualCallAfterAFailedNotifyIsANewWrite(t *testing.T) {
	for _, room := range []string{"r", ""} {
		s := bank(t, stateless, `Skill pay: immediate: true, kinds: [{name: pay}], submit: [{name: pay, tool: pay}, {name: tell, tool: tell, mode: notify}]`)
		s.once("tell", toolcall.Result{Outcome: toolcall.Refused})
		equal(t, "the agent is told to call again", strings.Contains(s.roomless(protocol.Request{Room: room, Tool: "pay"}).Text, "again"), false)
		s.roomless(protocol.Request{Room: room, Tool: "pay"})
		equal(t, "calls in the room "+room, s.called(), "pay tell pay tell")
	}
}

func TestADisconnectDoesNotDiscardAnApprovedLine(t *testing.T) {
	s := bank(t, payNow+`, approval: {profiles: [chief]}`)
	s.call("pay", seven)
	s.approve(s.waiting()...)
	s.send(closed(pay(seven)))
	equal(t, "the next call is a repeat", saysRepeat(s.call("pay", seven)), true)
	equal(t, "calls", s.called(), "pay")
}
