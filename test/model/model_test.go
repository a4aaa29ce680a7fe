package model

import (
	"testing"

	"pgregory.net/rapid"

	"convoy.dev/convoy/test/model/internal/harness"
)

const fullRun = 150

func TestMain(m *testing.M) {
	harness.SetDefaults(fullRun, 30)
	m.Run()
}

// requiredCoverage lists the situations that a run must reach. Without them, passing would prove little.
var requiredCoverage = []string{
	"BindingAmbiguous", "DependencyMissing", "EmptySelection", "ExclusiveSkill", "GuardFailed", "KindNotTaken", "MethodRuledOut",
	"MethodTaken", "MethodUnavailable", "NotAllowed", "OutcomeUnknown", "PartFull", "PartlySent", "PlaybookOpen",
	"RequiredTaskMissing", "SelectionChanged", "TaskSkipped", "TaskWaiting", "UnknownPlaybook",
	"opened by start", "opened by event", "opened by autoTrigger", "opened by when", "completed", "abandoned", "replaced", "expired",
	"a call carries several lines", "a call follows another task's", "a call follows the kind that its when needs",
	"a call is sent again with its key", "a call reads a binding", "a failed call is tried again", "a digest is repeated",
	"LineErrored", "an errored call is tried again",
	"a line is stranded", "a line replaces another", "a submit is partial", "an immediate line is sent",
	"an admin settles as sent", "an admin settles as failed", "an admin settles as dropped",
	"ApprovalPending", "ApprovalRejected", "RateLimited", "an approved line is sent", "a decision is refused",
	"the plan is edited under a journey", "a hostile journey is completed", "a new journey is completed",
	"the next step is call", "the next step is optional", "the next step is retry", "the next step is check", "the next step is admin",
	"the next step is later", "the next step is tell", "a rehearsal takes the way out", "a rehearsal needs an admin",
}

func TestTheEngineMatchesTheModel(t *testing.T) {
	harness.Check(t, fullRun, requiredCoverage, func(world *harness.World) {
		d, w := stationModels.Draw(world.T, "station"), newEnvironment(world)
		if !w.serve(d) {
			w.T.Skip("it does not compile")
		}
		c := w.newConversation("hostile", d, staff)
		w.T.Repeat(map[string]func(*rapid.T){"move": func(t *rapid.T) {
			c.act(harness.Seeded(t, c.tags))
			w.Reached["moves"]++
		}})
		c.finishAfterFaults()
		for _, p := range d.playbooks {
			w.completeInNewRoom(d, p)
		}
	})
}
