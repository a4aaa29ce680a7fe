package openapi_test

import (
	"testing"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
)

const components = `
components:
  schemas:
    Serial: {type: string, readOnly: true}
    Text: {type: string}
    Stamped: {properties: {serial: {readOnly: true}}}
    Strict: {required: [serial, title]}
    Shelf: {properties: {books: {items: {$ref: "#/components/schemas/Strict"}}, next: {$ref: "#/components/schemas/Shelf"}}}
    Marked: {properties: {books: {items: {$ref: "#/components/schemas/Stamped"}}, next: {$ref: "#/components/schemas/Marked"}}}
    Medium: {required: [title], properties: {serial: {readOnly: true}}, oneOf: [{$ref: "#/components/schemas/Disc"}, {$ref: "#/components/schemas/Tape"}]}
    Disc: {allOf: [{$ref: "#/components/schemas/Medium"}, {required: [serial, tracks]}]}
    Tape: {allOf: [{$ref: "#/components/schemas/Medium"}, {required: [serial, minutes]}]}`

func ref(name string) string { return `{$ref: "#/components/schemas/` + name + `"}` }

func TestAReadOnlyPropertyIsNeverRequired(t *testing.T) {
	const titled = `{"title": "a"}`
	stamped, strict := ref("Stamped"), ref("Strict")
	for _, c := range []struct{ schema, taken, refused string }{
		{`{allOf: [` + stamped + `, ` + strict + `]}`, titled, `{}`},
		{`{allOf: [` + strict + `, {allOf: [` + stamped + `]}]}`, titled, `{}`},
		{`{required: [serial, title], allOf: [` + stamped + `]}`, titled, `{}`},
		{`{properties: {serial: {readOnly: true}}, allOf: [` + strict + `]}`, titled, `{}`},
		{`{$ref: "#/components/schemas/Strict", properties: {serial: ` + ref("Serial") + `}}`, titled, `{}`},
		{`{required: [serial, title], properties: {serial: {$ref: "#/components/schemas/Text", readOnly: true}}}`, titled, `{}`},
		{`{required: [serial, title], properties: {serial: {allOf: [` + ref("Serial") + `]}}}`, titled, `{}`},
		{`{required: [serial, title], properties: {serial: {anyOf: [` + ref("Serial") + `, {type: "null"}]}}}`, titled, `{}`},
		{`{required: [serial, title], oneOf: [` + stamped + `]}`, titled, `{}`},
		{`{allOf: [` + stamped + `], anyOf: [` + strict + `, {required: [serial, isbn]}]}`, `{"isbn": 1}`, `{}`},
		{`{oneOf: [{allOf: [` + stamped + `, {required: [serial, isbn]}]}, ` + strict + `]}`, `{"isbn": 1}`, titled},
		{`{allOf: [` + stamped + `], if: {required: [title]}, then: {required: [serial]}, else: false}`, titled, `{}`},
		{`{allOf: [` + stamped + `], not: {required: [serial]}}`, titled, `{"serial": 1}`},
		{`{allOf: [` + stamped + `], dependentRequired: {isbn: [serial, title]}}`, `{"isbn": 1, "title": "a"}`, `{"isbn": 1}`},
		{`{properties: {new: {allOf: [` + strict + `, ` + stamped + `]}, old: ` + strict + `}}`, `{"new": ` + titled + `}`, `{"old": ` + titled + `}`},
		{`{items: {allOf: [` + strict + `, ` + stamped + `]}}`, `[` + titled + `]`, `[{}]`},
		{`{allOf: [` + ref("Shelf") + `, ` + ref("Marked") + `]}`, `{"books": [` + titled + `]}`, `{"books": [{}]}`},
		{ref("Medium"), `{"title": "a", "tracks": 9}`, `{"tracks": 9}`},
		{ref("Tape"), `{"title": "a", "minutes": 90}`, titled},
	} {
		written := operation(t, withBody("application/json", `{schema: `+c.schema+`}`)+components).Schema()
		schema, err := inputschema.CompileServed(written)
		if err != nil {
			t.Fatal(err)
		}
		for body, want := range map[string]bool{c.taken: true, c.refused: false} {
			value, _ := exactjson.Decode([]byte(body))
			if _, err := schema.Prepare(map[string]any{"body": value}); (err == nil) != want {
				t.Errorf("%s: %s got %v under %s", c.schema, body, err, written)
			}
		}
	}
}
