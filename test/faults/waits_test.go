//go:build linux

package faults

import (
	"net/http"
	"slices"
	"testing"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/test/rig"
)

// killDuringWait upgrades b, which is sick, and kills the replica that makes the second read of its health.
func (ro *rollout) killDuringWait() (successor *rig.Replica) {
	ro.t.Helper()
	ro.setSick("b")
	ro.drainB()
	killed := make(chan (<-chan int), 1)
	ro.onNext("health b", func(w http.ResponseWriter, r *http.Request) {
		killed <- ro.killDuring("health b")
		reject(w, r)
	})
	callAsync(ro.replicas[0], onNode("upgrade", "b"))
	rig.Must(ro.t, rig.Await("the wait to begin", func() bool { return len(killed) > 0 }))
	return ro.awaitSuccessor(<-killed)
}

func TestAWaitOutlivesItsReplicaAndSucceeds(t *testing.T) {
	t.Parallel()
	ro := newRollout(t, "5m")
	successor := ro.killDuringWait()
	ro.setSick("")
	ro.awaitLogged(successor, protocol.EventRunFinished, 2)
	ro.expectWrites(upToB)

	if answer := ro.succeed(successor, onNode("drain", "c"), onNode("upgrade", "c")); answer.Journey != nil {
		t.Errorf("the journey is still open: %s", answer.Raw)
	}
	ro.expectWrites(upToB, []string{"drain c", "upgrade c"})
}

func TestAWaitOutlivesItsReplicaAndTimesOutIntoAnUndo(t *testing.T) {
	t.Parallel()
	ro := newRollout(t, "8s")
	successor := ro.killDuringWait()
	undos := slices.Concat([]string{"downgrade b"}, undosOfFailedB)
	ro.awaitWrites(len(upToB) + len(undos))
	ro.expectUndone(successor, undos)

	answer := ro.succeed(successor, selection(room))
	for _, update := range []string{protocol.UpdateTimedOut, protocol.UpdateUndone, protocol.UpdateUndo} {
		if !slices.ContainsFunc(answer.Updates, func(u protocol.Update) bool { return u.Type == update }) {
			t.Errorf("the agent is not told of %s: %s", update, answer.Raw)
		}
	}
}
