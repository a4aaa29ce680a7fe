//go:build interop && linux

package interop_test

import (
	"strings"
	"testing"
)

func TestEachHostCompletesAJourney(t *testing.T) {
	for host, confirmation := range map[string]string{
		"sdk-1-stdio": "person", "sdk-2": "person", "inspector": "agent", "langchain": "agent", "openai-agents": "agent",
	} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			canteen := openSample(t, "canteen")
			resources := strings.Replace(canteen.resources, "\n  selection:\n", "\n  selection:\n    confirmation: "+confirmation+"\n", 1)
			printed := output(t, command(t, "node", "agent.ts", host, serve(t, resources, map[string]string{"kitchen": canteen.toolsURL})))
			if got := canteen.written(); got != "place_order book_delivery" {
				t.Errorf("the kitchen got %q", got)
			}
			if asked := strings.Contains(printed, "The person is asked") && strings.Contains(printed, "room 12"); asked != (confirmation == "person") {
				t.Errorf("with confirmation: %s, the host said %q", confirmation, printed)
			}
		})
	}
}
