package inputschema_test

import (
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
)

const definitions = `"$defs": {
	"row": {"type": "object", "required": ["unit"], "properties": {"count": {"type": "integer"}, "unit": {"$ref": "#/$defs/unit"}, "note": {"type": "string"}}},
	"unit": {"type": "string", "default": "kg"},
	"tree": {"anyOf": [{"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}, {"type": "object", "required": ["in"], "properties": {"in": {"$ref": "#/$defs/tree"}}}]},
	"loop": {"anyOf": [{"$ref": "#/$defs/loop"}, {"type": "null"}]},
	"endless": {"type": "object", "required": ["a", "b"], "default": {}, "properties": {"a": {"$ref": "#/$defs/endless"}, "b": {"$ref": "#/$defs/endless"}}}}`

const row = `{"$ref": "#/$defs/row"}`

// prepared returns the prepared value of the argument v under a schema, or the error.
func prepared(t *testing.T, schemaOfV, v string) string {
	t.Helper()
	schema, err := inputschema.Compile([]byte(`{"type": "object", "properties": {"v": ` + schemaOfV + `}, ` + definitions + `}`))
	if err != nil {
		t.Fatal(err)
	}
	given, err := exactjson.Decode([]byte(`{"v": ` + v + `}`))
	if err != nil {
		t.Fatal(err)
	}
	before := exactjson.Text(given)
	result, err := schema.Prepare(given.(map[string]any))
	if exactjson.Text(given) != before {
		t.Errorf("the given arguments were changed to %.200s", exactjson.Text(given))
	}
	if err != nil {
		return "error: " + err.Error()
	}
	if value, found := result["v"]; found {
		return string(exactjson.Encode(value))
	}
	return "dropped"
}

func TestPrepareRepairs(t *testing.T) {
	const tagged = `{"oneOf": [
		{"type": "object", "required": ["by"], "properties": {"by": {"const": "name"}, "is": {"type": "string"}}},
		{"type": "object", "required": ["by", "exact"], "properties": {"by": {"const": "id"}, "is": {"type": "integer"}, "exact": {"default": true}}}]}`
	for _, c := range []struct{ schema, given, want string }{
		{`{"type": "integer"}`, `"9007199254740993"`, `9007199254740993`},
		{`{"type": "number"}`, `"0.10"`, `0.10`},
		{`{"type": "boolean"}`, `"false"`, `false`},
		{`{"type": ["integer", "null"]}`, `"null"`, `null`},
		{`{"enum": [1, 2, "auto"]}`, `"2"`, `2`},
		{`{"anyOf": [{"type": "integer"}, {"const": "auto"}]}`, `"2"`, `2`},
		{`{"type": "array", "items": {"type": "integer"}}`, `"[\"1\", 2]"`, `[1,2]`},
		{`{"prefixItems": [{"type": "string"}], "items": {"type": "boolean"}}`, `["true", "true"]`, `["true",true]`},
		{`{"additionalProperties": {"type": "integer"}, "patternProperties": {"^s": {"type": "string"}}}`, `{"a": "1", "s": "1"}`, `{"a":1,"s":"1"}`},
		{row, `"{\"count\": \"2\", \"note\": null}"`, `{"count":2,"unit":"kg"}`},
		{`{"anyOf": [{"type": "array", "items": ` + row + `}, {"type": "null"}]}`, `[{"count": "2"}]`, `[{"count":2,"unit":"kg"}]`},
		{`{"allOf": [{"required": ["a"]}, {"properties": {"a": {"default": 1}, "b": {"default": 2}}}]}`, `{}`, `{"a":1}`},
		{tagged, `{"by": "id", "is": "7"}`, `{"by":"id","exact":true,"is":7}`},
		{`{"$ref": "#/$defs/tree"}`, `{"in": {"in": {"n": "1"}}}`, `{"in":{"in":{"n":1}}}`},
		{`{"if": {"required": ["a"]}, "then": {"properties": {"b": {"type": "integer"}}}}`, `{"a": 0, "b": "1"}`, `{"a":0,"b":1}`},
		{`{"dependentSchemas": {"a": {"properties": {"b": {"type": "integer"}}}}}`, `{"a": 0, "b": "1"}`, `{"a":0,"b":1}`},
		{`{"type": "string"}`, `null`, `dropped`},
		{`{"enum": ["a"]}`, `null`, `dropped`},
		{`{"additionalProperties": false}`, `{"a": null}`, `{}`},

		// Values that the schema accepts are unchanged.
		{`{"type": "string"}`, `"75001"`, `"75001"`},
		{`{}`, `"5"`, `"5"`},
		{`{"type": ["integer", "string"]}`, `"5"`, `"5"`},
		{`{"anyOf": [{"type": "string"}, {"type": "null"}]}`, `"null"`, `"null"`},
		{`{"anyOf": [{"type": "string"}, {"type": "null"}]}`, `null`, `null`},
		{tagged, `{"by": "name", "is": "7"}`, `{"by":"name","is":"7"}`},
		{`{"properties": {"id": {}, "ID": {}}}`, `{"ID": 1, "other": null}`, `{"ID":1,"other":null}`},
	} {
		if got := prepared(t, c.schema, c.given); got != c.want {
			t.Errorf("%s under %s: got %s, want %s", c.given, c.schema, got, c.want)
		}
	}
}

func TestPrepareRefuses(t *testing.T) {
	for _, c := range []struct{ schema, given, want string }{
		{`{"type": "integer"}`, `"five"`, "got string, want integer"},
		{`{"type": "integer"}`, `"007"`, "got string, want integer"},
		{`{"type": "integer"}`, `"5.5"`, "want integer"},
		{`{"type": "integer"}`, `"1e999999999"`, "got string, want integer"},
		{`{"type": "integer", "maximum": 3}`, `"5"`, "maximum"},
		{`{"type": "boolean"}`, `"1"`, "got string, want boolean"},
		{`{"type": "string"}`, `5`, "got number, want string"},
		{`{"type": "array"}`, `"` + strings.Repeat("[", 2000) + strings.Repeat("]", 2000) + `"`, "got string, want array"},
		{`{"items": {"type": "string"}}`, `[null]`, "got null, want string"},
		{row, `{"unit": null}`, "got null, want string"},
		{`{"$ref": "#/$defs/loop"}`, `{}`, "want null"},
		{`{"$ref": "#/$defs/endless"}`, `{}`, "exceed the limit of 4 MiB"},

		{row, `{"Unit": "g"}`, `at '/v': "Unit" is not an argument: write "unit"`},
		{row, `"{\"no_te\": 1}"`, `write "note"`},
		{`{"items": {"anyOf": [{}, ` + row + `]}}`, `[1, {"count": 1, "-count": 9}]`, `at '/v/1': "-count" is not an argument`},
		{`{"required": ["orderId"]}`, `{"orderId": 1, "order_id": 2}`, `write "orderId"`},
		{`{"properties": {"task": {}}}`, `{"taſ\u212a": 1}`, `write "task"`},
	} {
		if got := prepared(t, c.schema, c.given); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, c.want) {
			t.Errorf("%.80s under %s: got %.200s, want an error with %s", c.given, c.schema, got, c.want)
		}
	}
}

func TestPrepareRepairsALongList(t *testing.T) {
	const rows = 50_000
	list := func(row string) string { return "[" + strings.Repeat(row+",", rows-1) + row + "]" }
	if got := prepared(t, `{"items": `+row+`}`, list(`{"count":"2"}`)); got != list(`{"count":2,"unit":"kg"}`) {
		t.Errorf("got %.200s", got)
	}
}
