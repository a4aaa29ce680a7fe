//go:build interop && linux

package interop_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	tipGuard = "  guards: [{check: '($args.order.tip ?? 0) < 100', message: that tip is a mistake}]\n"
	meal     = `---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: meal}, spec: {station: fronted,
  tasks: [{name: price, read: price}, {name: order, skill: place-order, after: [price]}, {name: wipe, skill: wipe-table, after: [order]}]}}
`
	delivery = `place_order {"order": ` + order + `"handover": {"kind": "delivery"}`
	// hostPatience is in seconds, and is less than simmer takes.
	hostPatience = "7"
)

// strictCalls has calls, and the texts that each result must contain.
var strictCalls = [][]string{
	{delivery + `}}`, `"structuredContent":{"order":`, `"next":2`},
	{`place_order {"order": {}}`, `"code":"InvalidArguments"`, `"isError":true`},
	{`price {"dish": "soup", "count": 0}`, `"code":"InvalidArguments"`},
	{delivery + `, "tip": 500}}`, `"refusal":{`, "that tip is a mistake"},
	{`simmer {"pot": "stock", "seconds": 9}`, `"structuredContent":{"result":"done"}`},
	{`start_playbook {"playbook": "meal"}`, `"next":`},
	{`price {"dish": "tea"}`, `"result":0.75`, `"convoy.dev/guidance":`},
	// In a journey, a write gets Convoy's own answer, whose next is a text where the tool's is a number.
	{delivery + `, "tip": 1}}`, `"next":2`, `"next":"`},
}

func TestHostsThatCheckOutputSchemasAndTimeOutGetEveryAnswer(t *testing.T) {
	t.Parallel()
	resources := scaffold(t, libraries["sdk-2"].listen(t)+"/stateful-sse/mcp")
	url := serve(t, edit(t, resources, "  name: place-order\nspec:\n", "  name: place-order\nspec:\n"+tipGuard)+meal, nil)
	if tools := awaitSchemas(t, dial(t, url), "price"); tools["price"].OutputSchema == nil || tools["place_order"].OutputSchema == nil {
		t.Fatalf("the hosts would have nothing to check: %s", encode(tools))
	}
	var hosts sync.WaitGroup // They mostly wait, so they share one of the places for parallel tests.
	defer hosts.Wait()
	for name, program := range map[string][]string{
		"typescript-sdk-1":                  {"node", "validating.ts"},
		"python-sdk-2," + sessionProtocol:   {python, "python/host.py", "legacy"},
		"python-sdk-2," + statelessProtocol: {python, "python/host.py", statelessProtocol},
	} {
		hosts.Go(func() {
			t.Run(name, func(t *testing.T) { playStrictCalls(t, slices.Concat(program, []string{url, hostPatience})) })
		})
	}
}

func playStrictCalls(t *testing.T, program []string) {
	for _, call := range strictCalls {
		program = append(program, call[0])
	}
	results := slices.Collect(strings.Lines(output(t, command(t, program[0], program[1:]...))))
	if len(results) != len(strictCalls) {
		t.Fatalf("the host printed %q", results)
	}
	for i, call := range strictCalls {
		for _, want := range call[1:] {
			if !strings.Contains(results[i], want) {
				t.Errorf("%s: got %s, want %s", call[0], results[i], want)
			}
		}
	}
}
