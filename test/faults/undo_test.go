//go:build linux

package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/test/rig"
)

// undosOfFailedB are sent if the upgrade of b fails. The last two belong to a finished run.
var undosOfFailedB = []string{"uncordon b", "downgrade a", "uncordon a"}

// failB has the tool server reject the upgrade of b, after it has called meanwhile.
func (ro *rollout) failB(meanwhile func()) {
	ro.t.Helper()
	ro.drainB()
	ro.onNext("upgrade b", func(w http.ResponseWriter, r *http.Request) { meanwhile(); reject(w, r) })
	callAsync(ro.replicas[0], onNode("upgrade", "b"))
}

func (ro *rollout) awaitWrites(count int) {
	ro.t.Helper()
	if err := rig.Await(fmt.Sprint(count, " writes"), func() bool { return len(ro.tools.Writes()) >= count }); err != nil {
		ro.t.Fatalf("%v, and got %v", err, ro.tools.Writes())
	}
}

// expectUndone waits until the room has nothing left to send or to settle, and then checks that each undo has arrived once.
func (ro *rollout) expectUndone(replica *rig.Replica, undos []string) {
	ro.t.Helper()
	var view station.RoomView
	if err := rig.Await("the undo to end", func() bool {
		view = station.RoomView{}
		body, err := replica.Admin(http.MethodGet, "/admin/room?caller="+rig.Caller+"&room="+room, nil)
		return err == nil && exactjson.DecodeInto(body, &view) == nil && view.Journey == nil && len(view.Stranded) == 0 && !view.Submitting
	}); err != nil {
		ro.t.Fatalf("%v, and the room is %s", err, exactjson.Encode(view))
	}
	ro.expectWrites(upToB, undos)
	if lines := ro.unsettled(replica); len(lines) > 0 {
		ro.t.Errorf("the admin's list still has %s", exactjson.Encode(lines))
	}
}

// awaitUnknownUndo waits until the admin's list has the undo, and reports whether its unknown call reached the tool server.
func (ro *rollout) awaitUnknownUndo(replica *rig.Replica) (undo station.UnsettledLine, arrived bool) {
	ro.t.Helper()
	var lines []station.UnsettledLine
	rig.Must(ro.t, rig.Await("the admin's list to have a line", func() bool { lines = ro.unsettled(replica); return len(lines) > 0 }))
	call := lines[0].Line.CallToSettle("")
	if len(lines) != 1 || lines[0].Line.Undo == nil || call == nil || call.State != unknown {
		ro.t.Fatalf("want one undo with an unknown call, got %s", exactjson.Encode(lines))
	}
	return lines[0], slices.ContainsFunc(ro.tools.Writes(), func(write rig.Call) bool { return write.Key == call.Key })
}

func (ro *rollout) settle(replica *rig.Replica, undo station.UnsettledLine, outcome protocol.State) {
	ro.t.Helper()
	_, err := replica.Convoy("room", "settle", rig.Caller, room, undo.Line.ID, string(outcome), "--attempt", strconv.Itoa(undo.Attempt))
	rig.Must(ro.t, err)
}

func TestAnUndoInFlightAtACrashWaitsForTheAdmin(t *testing.T) {
	t.Parallel()
	for i, inFlight := range undosOfFailedB {
		t.Run(inFlight, func(t *testing.T) {
			t.Parallel()
			ro := newRollout(t, "5m")
			killed := ro.killDuring(inFlight)
			ro.failB(func() {})
			successor := ro.awaitSuccessor(killed)
			undo, arrived := ro.awaitUnknownUndo(successor)
			if !arrived {
				t.Errorf("the unknown call is not the one that was in flight: %s", exactjson.Encode(undo))
			}
			// An agent's call does any work that is due in its room, so this would send the rest if anything could.
			call(t, successor, selection(room))
			ro.expectWrites(upToB, undosOfFailedB[:i+1])

			ro.settle(successor, undo, sent)
			ro.expectUndone(successor, undosOfFailedB)
		})
	}
}

func TestACrashBeforeTheFirstUndoNeedsNoAdmin(t *testing.T) {
	t.Parallel()
	ro := newRollout(t, "5m")
	unblock := make(chan func(), 1)
	ro.failB(func() { unblock <- ro.blockIntents() })
	ro.awaitLogged(ro.replicas[0], protocol.EventUndone, 1)
	ro.replicas[0].Kill()
	ro.expectWrites(upToB)

	(<-unblock)()
	successor := ro.successorOf(0)
	ro.awaitWrites(len(upToB) + len(undosOfFailedB))
	ro.expectUndone(successor, undosOfFailedB)
}

// The outcome of one undo is stored with the intent of the next, so an undo rests between two calls only after a settlement.
func TestACrashBetweenTwoUndosNeedsNoAdmin(t *testing.T) {
	t.Parallel()
	ro := newRollout(t, "5m")
	ro.onNext(undosOfFailedB[0], rig.Drop)
	ro.failB(func() {})
	undo, _ := ro.awaitUnknownUndo(ro.replicas[0])
	unblock := ro.blockIntents()
	ro.settle(ro.replicas[0], undo, sent)
	ro.replicas[0].Kill()
	ro.expectWrites(upToB, undosOfFailedB[:1])

	unblock()
	successor := ro.successorOf(0)
	ro.awaitWrites(len(upToB) + len(undosOfFailedB))
	ro.expectUndone(successor, undosOfFailedB)
}

func TestKillOnEachSideOfEachCommitOfAnUndo(t *testing.T) {
	t.Parallel()
	needPostgres(t)
	// The first commit stores the failure and ends the journey, the next three store the intents, and the fifth ends the undo.
	for _, step := range []struct {
		commit int32
		action rig.CommitAction
		// settlement is what the admin must find out, or empty if no admin may be needed.
		settlement protocol.State
	}{
		{1, rig.Deliver, ""}, {2, rig.LoseCommit, ""},
		{2, rig.Deliver, failed}, {3, rig.LoseCommit, sent},
		{3, rig.Deliver, failed}, {4, rig.LoseCommit, sent},
		{4, rig.Deliver, failed}, {5, rig.LoseCommit, sent},
		{5, rig.Deliver, ""},
	} {
		t.Run(fmt.Sprint(map[rig.CommitAction]string{rig.LoseCommit: "before ", rig.Deliver: "after "}[step.action], step.commit), func(t *testing.T) {
			t.Parallel()
			ro := newRollout(t, "5m")
			var commits atomic.Int32
			killed := make(chan int, 1)
			ro.failB(func() {
				for i, link := range ro.links {
					link.OnCommit(func() rig.CommitAction {
						if commits.Add(1) != step.commit {
							return rig.Deliver
						}
						ro.replicas[i].Kill()
						killed <- i
						return step.action
					})
				}
			})
			successor := ro.awaitSuccessor(killed)
			if step.settlement != "" {
				undo, arrived := ro.awaitUnknownUndo(successor)
				if arrived != (step.settlement == sent) {
					t.Fatalf("the unknown call must be settled as %s, but the tool server has %v", step.settlement, ro.tools.Writes())
				}
				ro.settle(successor, undo, step.settlement)
			}
			ro.awaitWrites(len(upToB) + len(undosOfFailedB))
			ro.expectUndone(successor, undosOfFailedB)
		})
	}
}
