package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/manifest"
)

func compiled(t *testing.T, text string) manifest.Result {
	t.Helper()
	result, err := parse(text).Compile()
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func refusedWith(message string) OmegaMatcher {
	return ConsistOf(And(HaveField("Code", compiler.Invalid), HaveField("Message", ContainSubstring(message))))
}

func TestConstantsThatYAMLVersionsReadDifferentlyAreRefused(t *testing.T) {
	g := NewWithT(t)
	for _, constant := range strings.Fields("NO yes On y 01234 -017 089 0o17 0b11 1_000 1_000.5 -0x1F 12:30 17:00:00 1e3 12e45") {
		for _, value := range []string{constant, "{a: [" + constant + "]}"} {
			g.Expect(compiled(t, edited("$item.card", value)).Refusals).To(refusedWith("write '"+constant+"' for a string"), value)
		}
		g.Expect(compiled(t, edited("$item.card", "'"+constant+"'")).Refusals).To(BeEmpty(), constant)
	}
	for _, constant := range strings.Fields("false True null 0 0.5 -12 1234 0x1F 1e+06 1.5e-7 2026-03-01 09:30 1.2.3 1_a non") {
		g.Expect(compiled(t, edited("$item.card", constant)).Refusals).To(BeEmpty(), constant)
	}
	inSchema := edited("  kinds:", "  input: {type: object, properties: {country: {enum: [SE, NO]}}}\n  kinds:")
	g.Expect(compiled(t, inSchema).Refusals).To(ConsistOf(HaveField("Path", "spec.input.properties.country.enum[1]")))
}

func TestEveryFreeFormFieldOfAProcedureIsChecked(t *testing.T) {
	const object = "---\n{apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: other}, spec: {station: s, %s}}\n"
	for path, written := range map[string][2]string{
		"spec.values[0].value":             {"Playbook", "values: [{name: a, value: NO}]"},
		"spec.result.a":                    {"Playbook", "result: {a: NO}"},
		"spec.tasks[0].forEach[1]":         {"Playbook", "tasks: [{name: t, forEach: [SE, NO]}]"},
		"spec.tasks[0].subject.a":          {"Playbook", "tasks: [{name: t, subject: {a: NO}}]"},
		"spec.tasks[0].oneOf[0].subject.a": {"Playbook", "tasks: [{name: t, oneOf: [{name: m, subject: {a: NO}}]}]"},
		"spec.tasks[0].onOpen.args.a":      {"Playbook", "tasks: [{name: t, onOpen: {args: {a: NO}}}]"},
		"spec.kinds[0].key":                {"Skill", "kinds: [{name: k, key: NO}]"},
		"spec.submit[0].undo.args.a":       {"Skill", "submit: [{name: c, tool: t, undo: {args: {a: NO}}}]"},
	} {
		NewWithT(t).Expect(compiled(t, station+fmt.Sprintf(object, written[0], written[1])).Refusals).To(
			ContainElement(And(HaveField("Path", path), HaveField("Message", ContainSubstring("write 'NO' for a string")))), path)
	}
}

func TestJSONHasNoAmbiguousNumbers(t *testing.T) {
	text := strings.Replace(skillJSON, `"$item.card"`, "1e3", 1)
	g := NewWithT(t)
	g.Expect(text).To(ContainSubstring("1e3"))
	g.Expect(compiled(t, "["+stationJSON+","+text+"]").Refusals).To(BeEmpty())
}

func TestKeysThatKubectlWouldRewrite(t *testing.T) {
	g := NewWithT(t)
	g.Expect(compiled(t, edited("$item.card", "{NO: 25}")).Refusals).To(refusedWith("write 'NO'"))
	g.Expect(compiled(t, edited("body.card", "on")).Refusals).To(refusedWith("write 'on'"))
	g.Expect(compiled(t, edited("$item.card", "{x: 1, y: 2, 'n': 3}"))).To(And(
		HaveField("Refusals", BeEmpty()), HaveField("Warnings", ConsistOf(HaveField("Code", compiler.AmbiguousKey)))))
}

func TestAnAnchorOfAnotherDocumentIsRefused(t *testing.T) {
	text := "{apiVersion: v1, kind: ConfigMap, data: &shared {a: b}}\n---\n" + edited("$item.card", "*shared")
	NewWithT(t).Expect(compiled(t, text).Refusals).To(refusedWith("the anchor &shared is in another document, on line 1"))
}

func TestAMisspeltGroupIsNotSkipped(t *testing.T) {
	for _, group := range []string{"convoy.io", "convy.dev"} {
		text := station + "---\n" + strings.Replace(skill, "convoy.dev", group, 1)
		NewWithT(t).Expect(compiled(t, text).Refusals).To(refusedWith("write apiVersion: convoy.dev/v1alpha1"), group)
	}
}
