package station_test

import (
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
)

func staleLines(answer protocol.Answer) string {
	var lines []string
	for _, blocker := range answer.Selection.Blockers {
		if blocker.Code == "LineStale" {
			lines = append(lines, blocker.Line)
		}
	}
	return strings.Join(lines, " ")
}

func TestALineGoesStaleWhenALineThatItWaitsForHasGone(t *testing.T) {
	const pay, file = "{name: pay, skill: pay}", "{name: file, skill: file, after: [pay]}"
	for name, c := range map[string]struct {
		playbooks []string
		stale     string
	}{
		"directly":          {[]string{"p: tasks: [" + pay + ", " + file + ", {name: tell, skill: tell, after: [pay], restage: true}]"}, "l3"},
		"indirectly":        {[]string{"p: tasks: [" + pay + ", " + file + ", {name: tell, skill: tell, after: [file], restage: true}]"}, "l3"},
		"through a join":    {[]string{"p: tasks: [" + pay + ", {name: file, skill: file}, {name: both, allOf: [pay, file]}, {name: tell, skill: tell, after: [both], restage: true}]"}, "l3"},
		"through dependsOn": {[]string{"p: tasks: [" + pay + ", " + file + ", {name: tell, skill: tell, dependsOn: [pay], restage: true}]"}, "l3"},
		"into a sub-playbook": {[]string{
			"p: tasks: [" + pay + ", " + file + ", {name: rest, playbook: q, after: [file]}]", "q: tasks: [{name: tell, skill: tell, restage: true}]"}, "l3"},
		"out of a sub-playbook": {[]string{
			"p: tasks: [{name: first, playbook: q}, {name: tell, skill: tell, after: [first], restage: true}]", "q: tasks: [" + pay + ", " + file + "]"}, "l3"},
		"not without restage": {[]string{"p: tasks: [" + pay + ", " + file + ", {name: tell, skill: tell, after: [pay]}]"}, ""},
		"not without waiting": {[]string{"p: tasks: [" + pay + ", " + file + ", {name: tell, skill: tell, restage: true}]"}, ""},
	} {
		for how, objects := range map[string][]string{
			"replaced by key":  {"Skill pay: kinds: [{name: pay, key: $args.ticket}]"},
			"replaced by part": {"Station bank: selection: {parts: [{name: money, kinds: [pay], maxItems: 1}]}", "Skill pay: kinds: [{name: pay}]"},
			"removed":          {"Skill pay: kinds: [{name: pay}]"},
		} {
			t.Run(name+"/"+how, func(t *testing.T) {
				t.Parallel()
				objects = append(objects, "Skill file: kinds: [{name: file}]", "Skill tell: kinds: [{name: tell, key: all}]")
				for _, playbook := range c.playbooks {
					objects = append(objects, "Playbook "+playbook)
				}
				s := bank(t, objects...)
				s.start("p")
				s.call("pay", `{"ticket": 1, "sum": 40}`)
				s.call("file")
				equal(t, "at first", staleLines(s.call("tell", `{"sum": 40}`)), "")
				if how == "removed" {
					s.call(plan.RemoveFromSelection, `{"line": "l1"}`)
				}
				equal(t, "after the change", staleLines(s.replica().call("pay", `{"ticket": 1, "sum": 15}`)), c.stale)
				s.call("tell", `{"sum": 15}`)
				equal(t, "once it is written again", code(s.submit()), "")
			})
		}
	}
}

func TestAReplacedLineAndThoseWrittenForItAreNamed(t *testing.T) {
	t.Parallel()
	s := bank(t, `Skill pay: kinds: [{name: pay, key: all, label: "$('Refund of ' + string($item.sum))"}]`, "Skill tell: kinds: [{name: tell, label: $item.text}]",
		"Playbook p: tasks: [{name: pay, skill: pay}, {name: tell, skill: tell, after: [pay], restage: true}]")
	s.start("p")
	s.call("pay", `{"sum": 40}`)
	s.call("tell", `{"text": "You get 40 back"}`)
	equal(t, "text", s.call("pay", `{"sum": 15}`).Text, `“Refund of 40” (l1) was replaced.
Check the lines that were written for it: “You get 40 back” (l2).
Staged, not sent:
- l2 You get 40 back
- l3 Refund of 15
Blocked: “You get 40 back” (l2) was written for line l1, which has been replaced or removed — remove it, and write it again
Next: call remove_from_selection with line l2.`)
}
