package editorschema_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"convoy.dev/convoy/config/samples"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/manifest/editorschema"
	"convoy.dev/convoy/internal/yamldoc"
)

func checker(t *testing.T, schema map[string]any) func(content []byte) error {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("convoy:///schema", schema); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("convoy:///schema")
	return func(content []byte) error {
		documents, err := yamldoc.Parse(content)
		for i := 0; i < len(documents) && err == nil; i++ {
			value, _ := exactjson.Decode(documents[i].JSON())
			err = compiled.Validate(value)
		}
		return err
	}
}

func TestEverySamplePasses(t *testing.T) {
	check := checker(t, editorschema.ForAll())
	files, _ := fs.Glob(samples.Files, "*/*.yaml")
	if len(files) == 0 {
		t.Fatal("there is no sample")
	}
	for _, file := range files {
		content, _ := samples.Files.ReadFile(file)
		if err := check(content); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestAFreeFormFieldTakesAnyValueButItsNeighboursAreChecked(t *testing.T) {
	const playbook = `{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: a}, spec: {station: b, undoOn: [leave],
  values: [{name: v, value: ANY}], result: {r: ANY},
  tasks: [{name: t, playbook: c, forEach: ANY, subject: {s: ANY}}, {name: u, read: d, onOpen: {args: {a: ANY}, interval: 5s}}]}}`
	check := checker(t, editorschema.ForAll())
	for _, value := range []string{"$each", "3", "[a, {b: c}]", "{b: [true]}"} {
		written := strings.ReplaceAll(playbook, "ANY", value)
		if err := check([]byte(written)); err != nil {
			t.Error(err)
		}
		for right, wrong := range map[string]string{"interval:": "every:", "5s": "soon", "leave": "never"} {
			if check([]byte(strings.Replace(written, right, wrong, 1))) == nil {
				t.Errorf("%q for %q passes", wrong, right)
			}
		}
	}
}

func TestMistakesAreMarked(t *testing.T) {
	const playbook = `{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: a}, spec: {station: b, tasks: [{name: entrée, skill: c}]}}`
	for _, schema := range []map[string]any{editorschema.ForAll(), editorschema.For("Playbook")} {
		check := checker(t, schema)
		if err := check([]byte(playbook)); err != nil {
			t.Error(err)
		}
		for right, wrong := range map[string]string{"skill:": "skil:", "Playbook": "Playbok", "entrée": "a b", "station: b,": "", "v1alpha1": "v1"} {
			if check([]byte(strings.Replace(playbook, right, wrong, 1))) == nil {
				t.Errorf("%q for %q passes", wrong, right)
			}
		}
	}
}
