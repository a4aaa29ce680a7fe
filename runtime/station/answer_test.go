package station_test

import (
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/protocol"
)

func lastLine(answer protocol.Answer) string {
	return answer.Text[strings.LastIndex(answer.Text, "\n")+1:]
}

func TestALinesDataIsShownOnlyWhenTheAgentLacksIt(t *testing.T) {
	s := open(t)
	const data = `{"note":"a text with two  spaces, too long to be a main value"}`
	for _, c := range []struct {
		tool, args string
		shown      bool
	}{{"donate", data, false}, {"donate", `{}`, false}, {plan.GetSelection, `{}`, true}, {plan.SubmitSelection, `{"digest": "old"}`, true}} {
		equal(t, c.tool, strings.Contains(s.call(c.tool, c.args).Text, data), c.shown)
	}
}

func TestARefusalThatCanBeFixedSaysSo(t *testing.T) {
	s := open(t)
	equal(t, "next", lastLine(s.call("seat", `{"row": 7}`)), "Next: fix the arguments and call again.")
	equal(t, "next", lastLine(s.call("takings")), "Next: do what the refusal says, or tell the person why it cannot be done.")
}

// desk starts a station with one skill. Other resources may follow the skill's spec.
func desk(t *testing.T, skill string) testStation {
	s := open(t)
	compiled, err := manifest.Parse("desk.yaml", []byte(`
{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: desk}, spec: {upstreams: [{name: office, mcp: {url: "http://office.invalid"}}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: file}, spec: {station: desk, cognitive: {objective: file it}, `+skill+`}}`)).Station()
	must(t, err)
	s.Apply(compiled.Plan, "desk")
	return s
}

func TestAStationListsOnlyTheToolsThatItCanUse(t *testing.T) {
	const write, selection = `kinds: [{name: filed}], submit: [{name: file, tool: file}]`, " get_selection remove_from_selection submit_selection"
	for name, c := range map[string]struct {
		skill, tools string
		instructs    bool
	}{
		"a read":    {`invoke: {tool: file}`, "file", false},
		"immediate": {write + `, immediate: true`, "file" + selection, true},
		"staged":    {write, "file" + selection, true},
		"offers":    {`invoke: {tool: file}, kinds: [{name: filed, offers: $response}]`, "file get_selection add_to_selection remove_from_selection submit_selection", true},
		"a playbook": {write + "}}\n---\n{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: filing}, spec: {station: desk, tasks: [{name: file, skill: file}]",
			"file seek_guidance start_playbook abandon_playbook" + selection, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := desk(t, c.skill)
			var names []string
			for _, tool := range s.Tools(t.Context(), visitor, "") {
				names = append(names, tool.Name)
			}
			equal(t, "tools", strings.Join(names, " "), c.tools)
			equal(t, "has instructions", s.Instructions(t.Context(), visitor) != "", c.instructs)
		})
	}
}
