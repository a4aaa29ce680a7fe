package scenario_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/scenario"
)

const library = `
{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: library}, spec: {upstreams: [{name: desk, mcp: {url: "http://desk"}}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: lend-book}, spec: {station: library, cognitive: {objective: lend},
  guards: [{check: "$args?.days != 99", message: too long}], kinds: [{name: loan}], submit: [{name: lend, tool: lend}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: borrow}, spec: {station: library, tasks: [{name: take, skill: lend-book}]}}
`

func newPlayer(t *testing.T) *scenario.Player {
	t.Helper()
	station, err := manifest.Parse("library.yaml", []byte(library)).Station()
	if err != nil {
		t.Fatal(err)
	}
	return scenario.NewPlayer(station.Plan)
}

func play(t *testing.T, player *scenario.Player, steps ...string) string {
	t.Helper()
	scenarios, err := scenario.Parse("s.yaml", []byte("steps:\n- "+strings.Join(steps, "\n- ")))
	if err != nil {
		t.Fatal(err)
	}
	failures, err := player.Play(t.Context(), scenarios[0])
	if err != nil {
		t.Fatal(err)
	}
	return strings.Trim(fmt.Sprint(failures), "[]")
}

func TestEachExpectationCanFail(t *testing.T) {
	player := newPlayer(t)
	for step, want := range map[string]string{
		`{call: lend_book, args: {days: 99}}`:                          `refusal: expected none, got GuardFailed: too long`,
		`{call: lend_book, expect: {refusal: NotAllowed}}`:             `refusal: expected NotAllowed, got none`,
		`{call: abandon_playbook, expect: {refusal: NotAllowed}}`:      `refusal: expected NotAllowed, got NoPlaybookOpen`,
		`{call: lend_book, expect: {message: long}}`:                   `message: expected a message containing "long", got ""`,
		`{call: lend_book, expect: {playbook: borrow}}`:                `playbook: expected "borrow", got null`,
		`{call: lend_book, expect: {steps: {take: done}}}`:             `steps: expected {"take":"done"}, got {}`,
		`{call: lend_book, expect: {lines: []}}`:                       `lines: expected [], got ["loan","loan"`,
		`{submit: true, expect: {blockers: []}}`:                       `blockers: expected [], got ["EmptySelection"`,
		`{call: lend_book, expect: {band: suggest}}`:                   `band: expected "suggest", got null`,
		`{call: lend_book, expect: {candidates: [borrow]}}`:            `candidates: expected ["borrow"], got `,
		`{submit: true, fail: [lend], expect: {calls: {lend: sent}}}`:  `calls: expected {"lend":"sent"}, got {"lend":"failed"}`,
		`{submit: true, expect: {sent: []}}`:                           `sent: expected [], got [{"tool":"lend","args":{"answer":"no"}}`,
		`{submit: true, expect: {sent: [{tool: lend, args: {}}]}}`:     `sent: expected [{"tool":"lend","args":{}}], got`,
		`{call: lend_book, expect: {shown: [loan, overdue]}}`:          `shown: the answer does not show "overdue"`,
		`{call: lend_book, args: {a: 'x"y'}, expect: {hidden: [x"y]}}`: `hidden: the answer shows "x\"y"`,
		`{call: lend-book}`:                     `unknown tool: lend-book: that skill's tool is lend_book`,
		`{call: lend_book, caller: eve}`:        `caller: the station has no token "eve"`,
		`{call: lend_book, scores: {buy: 0.5}}`: `scores: the station has no playbook or skill "buy"`,
		`{remove: fine}`:                        `the selection has no pending line of kind "fine"`,
		`{pick: 0}`:                             `there is no offer 0`,
		`{event: book.due}`:                     `nobody could post this event`,
	} {
		if got := play(t, player, `{call: lend_book, args: {answer: "no"}}`, step, `{remove: never}`); !strings.HasPrefix(got, "s.yaml:3: step 2: "+want) || strings.Contains(got, "step 3") {
			t.Errorf("%s\ngot  %s\nwant %s", step, got, want)
		}
	}
}

func TestUnexercised(t *testing.T) {
	player := newPlayer(t)
	play(t, player, `{call: lend_book}`)
	if got := player.Unexercised(); !slices.Equal(got, []string{"Skill/lend-book spec.guards[0]: too long", "Playbook/borrow task take"}) {
		t.Errorf("got %q", got)
	}
	play(t, player, `{call: start_playbook, args: {playbook: borrow}}`, `{call: lend_book}`, `{call: lend_book, args: {days: 99}}`)
	if got := player.Unexercised(); got != nil {
		t.Errorf("got %q", got)
	}
}

func TestMalformedFiles(t *testing.T) {
	for text, want := range map[string]string{
		"steps:\n- call: a\n  args: {zip: 01234}":      "3: YAML 1.1 and 1.2 read the unquoted 01234 differently",
		"name: a\nstep: []":                            "2: a scenario has no field step",
		"name: a":                                      "1: the scenario has no steps",
		"mode: on\nsteps: [{call: a}]":                 `1: there is no mode "on"`,
		"name: a\nnow: noon":                           "2: now takes a time",
		"name: a\ntools: [b]":                          "2: tools takes a mapping",
		"just text":                                    "1: a scenario must be a mapping",
		"steps:\n\t- a":                                "2: this is not valid YAML",
		"steps:\n- call: a\n  expect:\n    Refusal: b": "4: a step has no field expect.Refusal",
		"steps:\n- call: a\n  expect: {sent: [{args_: {}}]}": "3: a step has no field expect.sent[0].args_",
		"steps:\n- call: a\n  expect:\n    lines: loan":      "4: expect.lines takes a list",
		"steps:\n- call: a\n  expect:\n    lines:":           "4: expect.lines has no value",
		"steps:\n- call: a\n  submit: true":                  "2: a step must have exactly one of",
		"steps:\n- submit: false":                            "2: a step must have exactly one of",
		"steps:\n- submit: true\n  args: {}":                 "3: submit takes no args",
		"steps:\n- call: a\n  scores: {b: 90}":               "3: a score must be from 0 to 1",
		"steps:\n- {call: a, caller: {name: b}}":             "2: a caller must be the name",
		"steps:\n- wait: 2 days":                             "2: time: unknown unit",
		"steps:\n-":                                          "2: a step must be a mapping",
		library:                                              "2: this is a Kubernetes object",
	} {
		if _, err := scenario.Parse("s.yaml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), "s.yaml:"+want) {
			t.Errorf("%q\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestAFolderMayHoldResourcesButMustHoldAScenario(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("library.yaml", library)
	write("README.md", "# Library")
	if _, err := scenario.Load(folder); err == nil || !strings.Contains(err.Error(), "holds no scenario") {
		t.Errorf("got %v", err)
	}
	write("loans.yml", "\ufeffsteps: [{call: a}]\r\n---\r\n- steps: [{call: b}]\r\n- steps: [{call: c}]\r\n")
	if all, err := scenario.Load(folder); err != nil || len(all) != 3 {
		t.Errorf("got %d scenarios and %v", len(all), err)
	}
}
