package procedures

import (
	"context"
	"testing"
	"time"

	"pgregory.net/rapid"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/test/model/internal/harness"
)

const fullRun = 150

func TestMain(m *testing.M) {
	harness.SetDefaults(fullRun, 40)
	m.Run()
}

// requiredCoverage lists the situations that a run must reach. Without them, passing would prove little.
var requiredCoverage = []string{
	"BindingAmbiguous", "DependencyMissing", "GuardFailed", "InvalidArguments", "MethodRuledOut", "MethodUnavailable", "NotAllowed",
	"OutsidePlaybook", "RequiredTaskMissing", "RuleUnreadable", "SubjectMismatch", "TaskDone", "TaskSkipped", "TaskWaiting",
	"completed", "exited", "undone", "abandoned", "replaced", "expired",

	"a read is too early", "a read is about another subject", "a read is stale", "a read opens a step again", "a read meets a frozen answer",
	"finishWhen ends a branch", "a wait ends well", "a wait times out", "a wait goes on in the background",

	"a write goes out after a read step", "a write goes out after an until", "a write goes out after a guarded read",
	"a write goes out after an onOpen", "a write goes out after a choice of reads", "a write goes out after a read from before the journey",
	"a write goes out about the subject of a read", "a write goes out with a method's subject",
	"a write goes out on a condition on a read", "a write goes out on a condition on a result", "a write goes out on a condition on a value",
	"a write goes out on a condition on the subject", "a write goes out on a condition on a total",
	"a write goes out with a param from a read", "a write goes out with a param from a result", "a write goes out with a param from a value",
	"a write goes out with a param from the subject", "a write goes out with a guard on a read step", "a write goes out with a task's dependsOn",
	"a write goes out for a task with again", "a write goes out in a sub-playbook", "a write goes out in a sub-playbook of a sub-playbook",
	"a write goes out in a later run of a forEach", "a write goes out for an exit task", "a write goes out for an exit method",

	"a submit leaves a required task for later", "a line calls for a task in front of itself", "a key replaces a line", "a journey adopts a line",
	"a run is finished", "an exit drops other lines", "the ranker picks a method", "the fallback is picked", "a tool is hidden",
	"a journey completes at a read", "a journey completes when it is left",

	"an undo follows a failed call", "an undo follows a timeout", "an undo follows the caller's leaving", "an undo follows an expiry or an admin's end",
	"an undo has several calls", "an undo covers a finished run", "an undo leaves the calls of another playbook", "a failure cannot be undone",
	"a journey starts afresh", "an admin is told of a journey that could not be undone",
	"an admin settles an undo as sent", "an admin settles an undo as failed", "an admin settles an undo as dropped",

	"a follower ends a journey that it has started", "a follower ends a journey that a hostile agent has left",
	"a follower reads again", "a follower waits for an admin",
	"the next step is call", "the next step is optional", "the next step is retry", "the next step is reread", "the next step is check",
	"the next step is admin", "a rehearsal takes the way out",
}

func TestTheEngineMatchesTheModel(t *testing.T) {
	harness.Check(t, fullRun, requiredCoverage, func(w *harness.World) {
		d := stationModels.Draw(w.T, "station")
		server := &toolServer{World: w, weather: harness.Seeded(w.T, 0)}
		choices := &chooser{words: harness.Pick(server.weather, requests)}
		choices.mode = harness.Pick(server.weather, []calibration.Mode{calibration.Enforce, calibration.Enforce, calibration.Suggest, calibration.Observe})
		w.Start(station.Options{Upstreams: server, Ranker: choices, Sleep: func(_ context.Context, d time.Duration) { w.Now = w.Now.Add(d) }})
		w.Must(w.Serve(d))
		c := newConversation(server, "first", d, choices)
		c.follow("that it has started", c.start(c.main(), false))
		c.pass(10 * time.Minute)

		c = newConversation(server, "hostile", d, choices)
		moves := 0
		w.T.Repeat(map[string]func(*rapid.T){"move": func(t *rapid.T) {
			moves++
			c.act(harness.Seeded(t, moves))
		}})
		w.Reached["moves"] += moves
		c.handOver()
	})
}
