package docs

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/internal/manifest/editorschema"
	"convoy.dev/convoy/internal/singlefile"
	"convoy.dev/convoy/runtime/scenario"
)

type object = map[string]any

// minimalSpecs holds the smallest valid spec of each kind. A partial example is merged into it.
var minimalSpecs = map[string]object{
	v1alpha1.KindStation: {},
	v1alpha1.KindSkill: {
		"station": "example", "cognitive": object{"objective": "example"},
		"kinds": []object{{"name": "example"}}, "submit": []object{{"name": "example", "tool": "example"}},
	},
	v1alpha1.KindPlaybook: {"station": "example", "tasks": []object{{"name": "example", "skill": "example"}}},
}

func TestYAMLExamplesAreValid(t *testing.T) {
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if b.language == "yaml" || b.language == "yml" {
				if err := checkExample(b.text); err != nil {
					t.Errorf("%s:%d: %v", p.name, b.line, err)
				}
			}
		}
	}
}

func TestWrongExamplesAreCaught(t *testing.T) {
	for example, want := range map[string]string{
		"spec: {rooms: {fallbak: caller}}":              "fallbak",
		"guards: [{check: $arg.total, message: never}]": "ExpressionInvalid",
		"tasks: [{name: a, skill: a, after: [b]}]":      "UnknownTask",
		"{name: a, steps: [{cal: x}]}":                  "cal",
		"{skills: [{name: a, colour: red}]}":            "colour",
		"jobs: {}":                                      "workflow differs",
		"upstream: []":                                  "no resource has",
	} {
		NewWithT(t).Expect(checkExample(example)).To(MatchError(ContainSubstring(want)), example)
	}
}

func checkExample(example string) error {
	var top object
	switch err := yaml.UnmarshalStrict([]byte(example), &top); {
	case err != nil || top == nil:
		return err
	case top["apiVersion"] != nil:
		return checkResources([]byte(example))
	case top["jobs"] != nil:
		return checkWorkflow(example)
	case top["steps"] != nil:
		_, err := scenario.Parse("example.yaml", []byte(example))
		return err
	case top["skills"] != nil:
		_, err := singlefile.Import("example.yaml", []byte(example), "")
		return err
	}
	if spec, wrapped := top["spec"].(object); wrapped && len(top) == 1 {
		top = spec
	}
	return checkFragment(top)
}

// checkWorkflow accepts only the workflow that make lint-workflows checks.
func checkWorkflow(example string) error {
	const name = "examples/replay/workflow.yaml"
	checked, err := os.ReadFile(filepath.Join(root, name))
	if err == nil && string(checked) != example {
		return errors.New("the workflow differs from " + name)
	}
	return err
}

func checkFragment(fragment object) error {
	keys := slices.Sorted(maps.Keys(fragment))
	for _, kind := range editorschema.Kinds {
		fields := editorschema.Definition(kind).Properties["spec"].Properties
		if slices.ContainsFunc(keys, func(key string) bool { _, known := fields[key]; return !known }) {
			continue
		}
		spec := maps.Clone(minimalSpecs[kind])
		maps.Copy(spec, fragment)
		whole, err := json.Marshal(object{"apiVersion": v1alpha1.GroupVersion.String(), "kind": kind, "metadata": object{"name": "example"}, "spec": spec})
		return errors.Join(err, checkResources(whole))
	}
	return fmt.Errorf("no resource has a spec with %s", strings.Join(keys, " and "))
}

// checkResources compiles an example, and ignores the errors caused by objects that the example leaves out.
func checkResources(text []byte) error {
	result, err := manifest.Parse("example.yaml", text).Compile()
	if errors.Is(err, manifest.ErrNoObjects) {
		return nil // The example belongs to another API group.
	}
	for _, refusal := range result.Refusals {
		if refusal.Scope == compiler.ScopeObject {
			err = errors.Join(err, errors.New(refusal.String()))
		}
	}
	return err
}
