//go:build interop && linux

package interop_test

import (
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/test/rig"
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

const narrowStation = `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: shop}, spec: {upstreams: [{name: tools, mcp: {url: "http://tools.invalid"}}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: pack}, spec: {station: shop, cognitive: {objective: pack}, kinds: [{name: box}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: ship}, spec: {station: shop, cognitive: {objective: ship}, kinds: [{name: parcel}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: narrow}, spec: {station: shop, tools: step,
  tasks: [{name: pack, skill: pack}, {name: ship, skill: ship, after: [pack]}]}}
`

func TestAHostListsTheToolsAgainWhenTheyAreNarrowed(t *testing.T) {
	url := serve(t, narrowStation, map[string]string{"tools": rig.ServeTools(t, false).URL})
	if tools := strings.Fields(output(t, command(t, "node", "narrowed.ts", url))); !slices.Contains(tools, "pack") || slices.Contains(tools, "ship") {
		t.Errorf("the host has the tools %v", tools)
	}
}
