package compiler_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/manifest"
)

// The station of these tests is a travel agency. A case adds objects to it, or replaces some.
const upstream = `upstreams: [{name: gds, mcp: {url: "https://gds.example/mcp"}}]`

var agency = objects{
	"Station/agency": upstream + `, profiles: [{name: manager, when: "'managers' in $caller.groups"}]`,
	"Skill/fares":    `invoke: {tool: fares}`,
	"Skill/flight":   `kinds: [{name: seat}], lookups: [{name: fare, tool: fare}], submit: [{name: book, tool: fly, keep: {ref: $response.ref}}]`,
	"Skill/train":    `kinds: [{name: berth}], submit: [{name: book, tool: ride, keep: {ref: $response.ref}}]`,
	"Skill/hotel":    `kinds: [{name: room}], submit: [{name: hold, tool: hold, keep: {ref: $response.ref}}]`,
	"Skill/transfer": `kinds: [{name: taxi}, {name: shuttle}], submit: [{name: call, tool: cab, kinds: [taxi], keep: {ref: $response.ref}}]`,
	"Skill/page":     `immediate: true, kinds: [{name: page}], submit: [{name: ring, tool: ring, keep: {ref: $response.ref}}]`,
	"Skill/invoice": `params: [{name: booking, default: none}, {name: style, default: short}], invoke: {tool: draft, args: {style: $params.style}},
		kinds: [{name: bill}], submit: [{name: mail, tool: mail, args: {booking: $params.booking}, keep: {ref: $response.ref}}]`,
}

// objects maps Kind/name to the fields of that object's spec.
type objects map[string]string

// trip returns a playbook with these tasks.
func trip(tasks string) objects { return objects{"Playbook/trip": "tasks: [" + tasks + "]"} }

func skill(spec string) objects { return objects{"Skill/visa": spec} }

func station(spec string) objects { return objects{"Station/agency": upstream + ", " + spec} }

func (o objects) and(id, spec string) objects {
	more := maps.Clone(o)
	more[id] = spec
	return more
}

func (o objects) set() *manifest.Set {
	all := maps.Clone(agency)
	maps.Copy(all, o)
	var text strings.Builder
	for _, id := range slices.Sorted(maps.Keys(all)) {
		kind, name, _ := strings.Cut(id, "/")
		common := map[string]string{"Skill": "station: agency, cognitive: {objective: travel}, ", "Playbook": "station: agency, "}[kind]
		fmt.Fprintf(&text, "---\n{apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: %q}, spec: {%s%s}}\n", kind, name, common, all[id])
	}
	return manifest.Parse("agency.yaml", []byte(text.String()))
}

func (o objects) station(t testing.TB) *manifest.Station {
	t.Helper()
	compiled, err := o.set().Station()
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

var scopes = map[compiler.Scope]string{compiler.ScopeObject: "alone", compiler.ScopeStation: "others", compiler.ScopeDeferred: "later"}

func summary(f compiler.Finding) string {
	return fmt.Sprintf("%s %s %s %s", f.Code, f.Name, strings.TrimPrefix(f.Path, "spec."), scopes[f.Scope])
}

// refusalCase expects exactly the refusals in want, each as "code object path scope", joined by "; ".
type refusalCase struct {
	name  string
	given objects
	want  string
}

func checkRefusals(t *testing.T, cases []refusalCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			result, err := c.given.set().Compile()
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, refusal := range result.Refusals {
				got = append(got, summary(refusal.Finding))
				if !strings.Contains(refusal.Message, ": ") || strings.Contains(refusal.Message, "%!") {
					t.Errorf("the message does not say how to fix the problem: %s", refusal.Message)
				}
			}
			if strings.Join(got, "; ") != c.want {
				t.Errorf("got  %s\nwant %s\n%v", strings.Join(got, "; "), c.want, result.Refusals)
			}
			if refused := len(result.Stations) == 0; refused != (c.want != "") {
				t.Errorf("refused is %v", refused)
			}
		})
	}
}
