// Package scenariotest plays scenario files from a Go test.
package scenariotest

import (
	"testing"

	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/scenario"
)

// Play is the equivalent of convoy test -f resources scenarios, with a subtest for each scenario. The paths may be
// files or folders. It returns the tasks and guards that were never exercised.
func Play(t *testing.T, resources string, scenarios ...string) (unexercised []string) {
	t.Helper()
	set, err := manifest.Load([]string{resources}, nil)
	if err != nil {
		t.Fatal(err)
	}
	station, err := set.Station()
	if err != nil {
		t.Fatal(err)
	}
	all, err := scenario.Load(scenarios...)
	if err != nil {
		t.Fatal(err)
	}
	player := scenario.NewPlayer(station.Plan)
	for _, s := range all {
		t.Run(s.Name, func(t *testing.T) {
			failures, err := player.Play(t.Context(), s)
			if err != nil {
				t.Fatal(err)
			}
			for _, failure := range failures {
				t.Error(failure)
			}
		})
	}
	return player.Unexercised()
}
