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
