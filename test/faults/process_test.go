//go:build linux

package faults

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/rig"
)

const (
	room = "chat"

	sent, failed, held, unknown = protocol.Sent, protocol.Failed, protocol.Held, protocol.Unknown
)

func TestKillDuringEachCallOfASubmit(t *testing.T) {
	t.Parallel()
	for i, step := range []struct {
		name string
		// calls are the states that a submit of the same digest reports afterwards.
		calls            []protocol.State
		arrived, unknown int
	}{
		{"the first lookup", []protocol.State{sent, sent, sent}, 3, 0},
		{"the first write", []protocol.State{unknown}, 1, 1},
		{"the lookup between two writes", []protocol.State{sent}, 1, 0},
		{"the second write", []protocol.State{sent, unknown}, 2, 1},
		{"the last write", []protocol.State{sent, sent, unknown}, 3, 1},
	} {
		t.Run(step.name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			replica := s.replica()
			submit := s.staged(room, replica)
			killed := s.onCall("", int32(i+1), func(rig.Call) http.HandlerFunc { replica.Kill(); return nil })
			callAsync(replica, submit)
			await(t, killed)
			rig.Must(t, replica.Start())

			expectCalls(t, s.finalAnswer(submit, replica), step.calls...)
			s.expectWrites(steps[:step.arrived]...)
			if counts := s.finishAndAudit(submit, replica); counts.unknown != step.unknown {
				t.Errorf("want %d unknown, got %+v", step.unknown, counts)
			}
		})
	}
}

// commits is the number of commits in an order's submit: three intents, the outcome before a lookup, and the final
// one.
const commits = 5

func TestKillOnEachSideOfEachCommitOfASubmit(t *testing.T) {
	t.Parallel()
	needPostgres(t)
	for nth := range int32(commits) {
		for side, action := range map[string]rig.CommitAction{"before": rig.LoseCommit, "after": rig.Deliver} {
			t.Run(fmt.Sprint(side, " ", nth+1), func(t *testing.T) {
				t.Parallel()
				s := newShop(t)
				replica, link := s.linkedReplica()
				submit := s.staged(room, replica)
				killed := onCommit(link, nth+1, func() rig.CommitAction { replica.Kill(); return action })
				callAsync(replica, submit)
				await(t, killed)
				if counts := s.finishAndAudit(submit, s.replica()); counts.unknown > 1 {
					t.Errorf("only the call in flight may be unknown: %+v", counts)
				}
			})
		}
	}
}

func TestAPausedReplicaSendsNothingMoreOnceItHasLostTheRoom(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	pausedReplica, other := s.replica(), s.replica()
	// A replica that has staged lines soon commits their delivery marks. If it were paused then, it would keep SQLite's write lock.
	submit := s.staged(room, other)
	paused := s.during("reserve", func() { _ = pausedReplica.Pause() })
	answered := callAsync(pausedReplica, submit)
	await(t, paused)
	expectCalls(t, s.finalAnswer(submit, other), unknown)

	pausedReplica.Resume()
	if answer := <-answered; !refusedWith(answer, "StateUnreadable") {
		t.Fatalf("the paused replica answered %s", answer.Raw)
	}
	s.expectWrites("reserve")
	if counts := s.finishAndAudit(submit, pausedReplica, other); counts.late != 1 {
		t.Errorf("the paused replica must report the answer that it got: %+v", counts)
	}
}

func TestAReplicaPausedInATransactionHoldsNoLock(t *testing.T) {
	t.Parallel()
	needPostgres(t)
	for nth := range int32(3) {
		t.Run(fmt.Sprint("commit ", nth+1), func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			pausedReplica, link := s.linkedReplica()
			other, paused, resumed := s.replica(), make(chan struct{}), make(chan struct{})
			submit := s.staged(room, pausedReplica)
			onCommit(link, nth+1, func() rig.CommitAction {
				_ = pausedReplica.Pause()
				close(paused)
				<-resumed
				return rig.Deliver
			})
			answered := callAsync(pausedReplica, submit)
			await(t, paused)
			s.finishAndAudit(submit, other)

			close(resumed)
			pausedReplica.Resume()
			<-answered
			s.audit(pausedReplica)
		})
	}
}

func TestSIGTERMLetsASubmitFinishAndTakesNoNewCall(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	replica := s.replica()
	submit := s.staged(room, replica)
	s.during("reserve", func() { terminate(t, replica) })
	expectCalls(t, call(t, replica, submit), sent, sent, sent)
	rig.Must(t, replica.Wait())
	rig.Must(t, replica.Start())
	if counts := s.audit(replica); counts.unknown != 0 {
		t.Errorf("%+v", counts)
	}
}

// terminate returns once the replica has closed its port.
func terminate(t *testing.T, replica *rig.Replica) {
	replica.Signal(syscall.SIGTERM)
	if err := rig.Await("the port to close", func() bool {
		conn, err := net.Dial("tcp", replica.Addr)
		return err != nil || conn.Close() != nil
	}); err != nil {
		t.Error(err)
	}
}

func TestASubmitOutlivesItsClientAndAShutdown(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	replica := s.replica()
	body := s.staged(room, replica).Body()
	client := dial(t, replica.Addr)
	s.during("reserve", func() { _ = client.Close(); terminate(t, replica) })
	_, err := fmt.Fprint(client, requestHeader("/mcp", rig.CallerToken, len(body)), string(body))
	rig.Must(t, err)
	rig.Must(t, replica.Wait())
	s.expectWrites(steps...)
	rig.Must(t, replica.Start())
	s.audit(replica)
}

func TestARetryWithItsKeySendsNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	first, second := s.replica(), s.replica()
	// The retry comes while the write is in flight, and then after a crash.
	retried := make(chan (<-chan protocol.Answer), 1)
	s.during("refund", func() { retried <- callAsync(second, refund(room)) })
	original := call(t, first, refund(room))
	overlapping := <-<-retried
	first.Kill()
	rig.Must(t, first.Start())
	for _, again := range []protocol.Answer{overlapping, call(t, first, refund(room)), call(t, second, refund(room))} {
		if original.Refusal != nil || !bytes.Equal(again.Raw, original.Raw) {
			t.Errorf("the first answer was %s, and a retry got %s", original.Raw, again.Raw)
		}
	}
	s.expectWrites("refund")
}

func TestAnImmediateWriteInterruptedByACrashIsSettledFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	first, second := s.replica(), s.replica()
	killed := s.during("refund", first.Kill)
	callAsync(first, refund(room))
	await(t, killed)
	rig.Must(t, first.Start())
	for _, replica := range []*rig.Replica{second, first} {
		if answer := s.finalAnswer(refund(room), replica); !refusedWith(answer, "OutcomeUnknown") {
			t.Errorf("a retry with the key got %s", answer.Raw)
		}
	}
	if answer := call(t, second, write(room, "refund")); !refusedWith(answer, "OutcomeUnknown") {
		t.Errorf("a retry with no key got %s", answer.Raw)
	}

	list, err := second.Convoy("room", "unknown")
	rig.Must(t, err)
	if !regexp.MustCompile(`"local" +"chat" +l1 +refund +send +unknown +` + s.tools.Writes()[0].Key).MatchString(list) {
		t.Fatalf("the list lacks the call and its key:\n%s", list)
	}
	if _, err = second.Convoy("room", "settle", rig.Caller, room, "l1", "failed", "--attempt", "2"); err == nil {
		t.Error("a settlement of another attempt was accepted")
	}
	_, err = second.Convoy("room", "settle", rig.Caller, room, "l1", "sent", "--attempt", "1", "--reason", "it is in the ledger")
	rig.Must(t, err)
	if list, _ := first.Convoy("room", "unknown"); !strings.Contains(list, "No line") {
		t.Errorf("the list still has:\n%s", list)
	}
	call(t, first, refund(room))
	s.expectWrites("refund")
}

func TestAnIdempotentCallIsResentWithItsKeyAfterACrash(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	replica := s.replica()
	submit := submission(room, call(t, replica, write(room, "note")).Selection.Digest)
	killed := s.during("note", replica.Kill)
	callAsync(replica, submit)
	await(t, killed)
	rig.Must(t, replica.Start())
	expectCalls(t, call(t, replica, submission(room, s.finalAnswer(submit, replica).Selection.Digest)), sent)
	s.expectWrites("note", "note")
	if writes := s.tools.Writes(); writes[0].Key != writes[1].Key {
		t.Errorf("the keys differ: %v", writes)
	}
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	if storetest.Postgres() != "" {
		t.Skip("a replica on PostgreSQL writes no file")
	}
	t.Run("before a submit sends nothing", func(t *testing.T) {
		t.Parallel()
		s := newShop(t)
		replica := s.replica()
		submit := s.staged(room, replica)
		rig.Must(t, replica.FillDisk(true))
		for _, request := range []rig.Request{submit, refund("other"), write("other", "reserve")} {
			if answer := call(t, replica, request); !refusedWith(answer, "StateUnreadable") {
				t.Errorf("%s got %s", request.Tool, answer.Raw)
			}
		}
		s.expectWrites()
		rig.Must(t, replica.FillDisk(false))
		expectCalls(t, call(t, replica, submit), sent, sent, sent)
		s.audit(replica)
	})
	t.Run("during a submit stops it", func(t *testing.T) {
		t.Parallel()
		s := newShop(t)
		replica := s.replica()
		submit := s.staged(room, replica)
		s.during("reserve", func() { _ = replica.FillDisk(true) })
		if answer := call(t, replica, submit); !refusedWith(answer, "StateUnreadable") {
			t.Errorf("got %s", answer.Raw)
		}
		s.expectWrites("reserve")
		replica.Kill()
		rig.Must(t, replica.Start())
		if counts := s.finishAndAudit(submit, replica); counts.arrived != 1 {
			t.Errorf("%+v", counts)
		}
	})
}

func TestManyUnknownCallsAreSettledInOneCommand(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	replica := s.replica()
	s.tools.Intercept(func(rig.Call) http.HandlerFunc { return rig.Drop })
	for _, room := range []string{"a", "b", "c", "d"} {
		call(t, replica, refund(room))
	}
	writes := s.tools.Writes()
	settled, err := replica.Convoy("room", "settle-all", "sent", "--key", writes[0].Key+":1,"+writes[1].Key+","+writes[2].Key+":2")
	if err == nil || strings.Count(settled, "l1 send sent") != 2 || !strings.Contains(settled, "no unknown call matches the key") {
		t.Errorf("two right keys and one with a wrong attempt printed: %s", settled)
	}
	if settled, err = replica.Convoy("room", "settle-all", "failed", "--skill", "refund"); err != nil || strings.Count(settled, "l1 send failed") != 2 {
		t.Errorf("the skill's other calls printed: %s", settled)
	}
	s.tools.Intercept(nil)
	for _, room := range []string{"a", "b", "c", "d"} {
		call(t, replica, refund(room))
	}
	s.expectWrites("refund", "refund", "refund", "refund", "refund", "refund")
}

func TestADamagedRoomIsReportedAndResetWithNoRestart(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	replica := s.replica()
	call(t, replica, write(room, "note"))
	sameStore, key := storetest.Open(t, s.config.Store, "default/shop"), protocol.RoomKey{Caller: rig.Caller, Room: room}
	state, version, err := sameStore.Room(t.Context(), key)
	rig.Must(t, err)
	cut := &store.RoomState{From: version, To: store.NewVersion(), State: state[:len(state)/2], Active: time.Now(), Unsettled: true}
	rig.Must(t, sameStore.Commit(t.Context(), store.Commit{Key: key, Room: cut}))

	if answer := call(t, replica, write(room, "note")); !refusedWith(answer, "StateUnreadable") {
		t.Errorf("a call in the damaged room got %s", answer.Raw)
	}
	s.finishAndAudit(s.staged("other", replica), replica)
	if listed, err := replica.Convoy("room", "unreadable"); err != nil || !strings.Contains(listed, `"room": "chat"`) {
		t.Errorf("the list of unreadable rooms is %s: %v", listed, err)
	}
	_, err = replica.Convoy("room", "reset", rig.Caller, room, "--reason", "it is damaged")
	rig.Must(t, err)
	s.finishAndAudit(s.staged(room, replica), replica)
}
