package model

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
)

// TestMain makes a default run repeatable. Flags and rapid's environment variables take precedence.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "checks": "150", "nofailfile": "true"} {
		if os.Getenv("RAPID_"+strings.ToUpper(name)) == "" {
			if err := flag.Set("rapid."+name, value); err != nil {
				panic(err)
			}
		}
	}
	m.Run()
}

// coverage counts the situations that the conversations have reached.
type coverage map[string]int

func (t coverage) count(what string, reached bool) {
	if reached {
		t[what]++
	}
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
}

func TestTheEngineMatchesTheModel(t *testing.T) {
	location, reached := storetest.Location(t), coverage{}
	storetest.Open(t, location, "first") // An open store stops SQLite from checkpointing its file after each sequence.
	rapid.Check(t, func(t *rapid.T) {
		d := stationModels.Draw(t, "station")
		reached["stations drawn"]++
		rooms, err := store.Open(t.Context(), location, fmt.Sprint("station-", reached["stations drawn"]))
		if err != nil {
			t.Fatal(err)
		}
		defer rooms.Close()
		w := newEnvironment(t, rooms, reached)
		if !w.serve(d) {
			t.Skip("it does not compile")
		}
		c := w.newConversation("hostile", d, staff)
		t.Repeat(map[string]func(*rapid.T){"move": func(t *rapid.T) {
			// rapid often draws the same small number, which should not always mean the same move.
			c.act(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), uint64(c.tags))).IntN)
			reached["moves"]++
		}})
		c.finishAfterFaults()
		for _, p := range d.playbooks {
			w.completeInNewRoom(d, p)
		}
		reached["sequences"]++
	})
	for _, what := range slices.Sorted(maps.Keys(reached)) {
		t.Logf("%7d %s", reached[what], what)
	}
	// A replay of one failure, or a short run, is too small to reach everything.
	for _, what := range requiredCoverage {
		if reached[what] == 0 && reached["sequences"] >= 150 {
			t.Errorf("no conversation reached: %s", what)
		}
	}
}
