package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/manifest"
)

// In this playbook, wrap applies only with a gift, and the rule picks van only if there is furniture.
const shop = `
Skill item: kinds: [{name: book}, {name: gift}, {name: furniture}]
Skill wrap: kinds: [{name: wrap}]
Skill pay: kinds: [{name: card}, {name: cash}, {name: voucher}]
Skill van: kinds: [{name: van}]
Skill post: kinds: [{name: post}]
Playbook order: tasks: [{name: items, skill: item}, {name: wrap, skill: wrap, when: "'gift' in $selection.kinds"}, {name: ready, allOf: [items, wrap]},
	{name: pay, after: [ready], oneOf: [{name: card, skill: pay, kind: card}, {name: cash, skill: pay, kind: cash, when: "'furniture' not in $selection.kinds"}]},
	{name: ship, required: false, choose: rule, oneOf: [{name: van, skill: van, when: "'furniture' in $selection.kinds"}, {name: post, skill: post}]}]`

func compileShop(t *testing.T) *plan.Plan {
	text := `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: shop}, spec: {upstreams: [{name: tools, mcp: {url: "http://tools.invalid"}}]}}`
	for object := range strings.Lines(strings.ReplaceAll(shop[1:], "\n\t", " ")) {
		head, spec, _ := strings.Cut(strings.TrimSpace(object), ": ")
		kind, name, _ := strings.Cut(head, " ")
		if kind == "Skill" {
			spec += ", cognitive: {objective: test}, submit: [{name: send, tool: send}]"
		}
		text += fmt.Sprintf("\n---\n{apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {station: shop, %s}}", kind, name, spec)
	}
	compiled, err := manifest.Parse("shop.yaml", []byte(text)).Station()
	if err != nil {
		t.Fatal(err)
	}
	return compiled.Plan
}

func TestProgress(t *testing.T) {
	p := compileShop(t)
	for _, test := range []struct {
		// lines lists kinds. One that ends in ! has been sent. The last one is checked.
		lines                 string
		violation             plan.Violation
		requiredDone, allDone bool
	}{
		{lines: "book"},
		{lines: "card", violation: plan.TaskWaiting},
		{lines: "book card", requiredDone: true},
		{lines: "book card post", requiredDone: true, allDone: true},
		{lines: "book wrap", violation: plan.TaskSkipped},
		{lines: "gift card", violation: plan.TaskWaiting},
		{lines: "gift wrap card", requiredDone: true},
		{lines: "book voucher", violation: plan.KindNotTaken},
		{lines: "furniture cash", violation: plan.MethodUnavailable},
		{lines: "furniture cash! cash", requiredDone: true},
		{lines: "book card cash", violation: plan.MethodTaken},
		{lines: "book card! cash", violation: plan.MethodTaken, requiredDone: true},
		{lines: "book van", violation: plan.MethodRuledOut},
		{lines: "furniture van"},
		{lines: "book post! furniture post"},
	} {
		progress := &plan.Progress{Playbook: p.Playbooks[0]}
		for line := range strings.FieldsSeq(test.lines) {
			kind, sent := strings.CutSuffix(line, "!")
			skill := p.Skills[slices.IndexFunc(p.Skills, func(skill *plan.Skill) bool { return skill.Kind(kind) != nil })]
			task := progress.Playbook.TaskOf(skill.Name)
			progress.Lines = append(progress.Lines, plan.Line{Skill: skill.Name, Kind: kind, Task: task, Method: task.MethodFor(skill.Name, kind), Started: sent})
		}
		got := fmt.Sprint(progress.Check(len(progress.Lines)-1), progress.RequiredDone(), progress.AllDone())
		if want := fmt.Sprint(test.violation, test.requiredDone, test.allDone); got != want {
			t.Errorf("%s: got violation, requiredDone and allDone %s, want %s", test.lines, got, want)
		}
	}
}
