package inputschema_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
)

func TestPrepareNamesEachError(t *testing.T) {
	schema, err := inputschema.Compile([]byte(`{"type": "object", "required": ["id"],
		"properties": {"n": {"type": "integer", "maximum": 9007199254740992}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for arguments, want := range map[string]string{
		`{"id": 1, "n": 9007199254740992}`: "",
		`{"id": 1, "n": 9007199254740993}`: "at '/n': maximum",
		`{"n": "x"}`:                       "at '/n': got string, want integer; missing property 'id'",
		`{"id": 1e999999999}`:              "a number exceeds the limit",
	} {
		value, _ := exactjson.Decode([]byte(arguments))
		_, err := schema.Prepare(value.(map[string]any))
		if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", arguments, err, want)
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for schema, want := range map[string]string{
		`{"type": "array"}`:                                 "type: object",
		`{"type": "object", "required": "id"}`:              "at '/required': got string, want array",
		`{"type": "object", "$ref": "file://` + file + `"}`: "no URLLoader",
	} {
		if _, err := inputschema.Compile([]byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
	}
}
