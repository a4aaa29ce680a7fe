package compiler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/manifest"
)

// FuzzCompile compiles an arbitrary extra skill and playbook. The result must be deterministic, name a field for
// each refusal, and not depend on the order of the objects.
func FuzzCompile(f *testing.F) {
	f.Add(`kinds: [{name: m}, {name: n}], dependsOn: [a], params: [{name: p}], submit: [{name: go, tool: t, args: {x: $params.p}}]`,
		`tasks: [{name: a, skill: a}, {name: b, skill: b, required: false, when: "'a' in $selection.kinds"}, {name: j, allOf: [a, b]},
		{name: c, after: [a], choose: rule, oneOf: [{name: m, skill: c, kind: m, when: "'b' in $selection.kinds"},
		{name: n, skill: c, kind: n, params: {p: "$submitted[a.go].id"}}]}]`)
	f.Add(`autoTrigger: p, immediate: true, kinds: [{name: c, label: $item.x}], lookups: [{name: l, tool: t}], invoke: {tool: t},
		guards: [{check: $lookup.l.ok, message: m}], remember: [{name: f, value: $response.f}],
		submit: [{name: go, tool: t, keep: {id: $response.id}}, {name: on, tool: t, groupBy: $item.g, args: {x: $kept.go.id}}]`,
		`activation: {when: $memory.f, events: [e], exclusiveSkills: [c]}, submitGuards: [{check: "true", message: m}],
		tasks: [{name: c, skill: c}, {name: a, skill: a, after: [c], guards: [{check: $args.x > 1, message: m}]}]`)
	f.Fuzz(func(t *testing.T, skill, playbook string) {
		const plain = "station: s, cognitive: {objective: o}, kinds: [{name: %s}], submit: [{name: go, tool: t, keep: {id: $response.id}}]"
		object := func(kind, name, spec string) string {
			return fmt.Sprintf("{apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}\n---\n", kind, name, spec)
		}
		objects := []string{
			object("Station", "s", `upstreams: [{name: u, mcp: {url: "http://u"}}]`),
			object("Skill", "a", fmt.Sprintf(plain, "a")), object("Skill", "b", fmt.Sprintf(plain, "b")),
			object("Skill", "c", "station: s, cognitive: {objective: o}, "+skill), object("Playbook", "p", "station: s, "+playbook),
		}
		compile := func() (accepted []*manifest.Station, findings string) {
			result, _ := manifest.Parse("a.yaml", []byte(strings.Join(objects, ""))).Compile()
			for _, finding := range slices.Concat(result.Refusals, result.Warnings) {
				if finding.Code == "" || finding.Path == "" || finding.Message == "" || strings.Contains(finding.Message, "%!") && !strings.Contains(skill+playbook, "%") {
					t.Fatalf("a finding is malformed: %+v", finding)
				}
			}
			return result.Stations, fmt.Sprint(result.Refusals, result.Warnings)
		}
		accepted, findings := compile()
		if _, again := compile(); again != findings {
			t.Fatalf("got\n%s\nthen\n%s", findings, again)
		}
		for _, station := range accepted {
			slices.Reverse(station.Input.Skills)
			if compiled, report := compiler.Compile(station.Input); compiled == nil {
				t.Fatalf("with the skills reversed: %v", report.Refusals)
			}
		}
	})
}
