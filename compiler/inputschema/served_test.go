package inputschema_test

import (
	"fmt"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
)

func served(t testing.TB, document string) *inputschema.Schema {
	t.Helper()
	schema, err := inputschema.CompileServed([]byte(document))
	if err != nil {
		t.Fatalf("%s: %v", document, err)
	}
	return schema
}

func check(t testing.TB, schema *inputschema.Schema, arguments string) error {
	t.Helper()
	value, err := exactjson.Decode([]byte(arguments))
	if err != nil {
		t.Fatalf("%s: %v", arguments, err)
	}
	_, err = schema.Prepare(value.(map[string]any))
	return err
}

// servedCase is the schema of one argument, with two JSON lists of values.
type servedCase struct{ schema, taken, refused string }

// checkServed also checks that the rest of each schema still binds. root holds further keywords, each with a comma after it.
func checkServed(t *testing.T, root string, cases []servedCase) {
	t.Helper()
	for _, c := range cases {
		schema := served(t, `{`+root+`"type": "object", "required": ["v"], "properties": {"v": `+c.schema+`}}`)
		if check(t, schema, `{}`) == nil {
			t.Errorf("%s%s: a required argument may be left out", root, c.schema)
		}
		for want, list := range map[bool]string{true: c.taken, false: c.refused} {
			var values []any
			if err := exactjson.DecodeInto([]byte(list), &values); err != nil {
				t.Fatalf("%s: %v", list, err)
			}
			for _, value := range values {
				if err := check(t, schema, exactjson.Text(map[string]any{"v": value})); (err == nil) != want {
					t.Errorf("%s%s: %s got %v", root, c.schema, exactjson.Encode(value), err)
				}
			}
		}
	}
}

func patterned(pattern string) string {
	return exactjson.Text(map[string]any{"type": "string", "pattern": pattern})
}

func TestAPatternThatGoCannotReadIsListedAndLeftToTheServer(t *testing.T) {
	for pattern, taken := range map[string]string{
		`^(?!tmp)\w+$`: "report", `(?<=#)\d+`: "#4", `^(['"]).*\1$`: "'a'", `^(?<q>a)\k<q>$`: "aa", `^(?P<q>a)(?P=q)$`: "aa",
		`^[a-z]{2,5000}$`: "abc", `^a++$`: "aa", `(?x) a b`: "ab", `^\ud83d\ude00$`: "😀", `^[a-z&&[^b]]$`: "a", `^[a[0-9]]$`: "4",
		`^\cA$`: "\x01", `^[+-\d]$`: "-", `(`: "(", `a\`: "a", `\u12`: "u12",
		`^(a)(b)(c)(d)(e)(f)(g)(h)(i)(j)\10$`: "abcdefghijj",
	} {
		checkServed(t, "", []servedCase{{patterned(pattern), exactjson.Text([]string{taken}), `[7]`}})
		listed := served(t, `{"properties": {"v": `+patterned(pattern)+`}}`).Listed()
		if got := inputschema.Resolve(listed, "#/properties/v/pattern"); got != pattern {
			t.Errorf("%s is listed as %v", pattern, got)
		}
	}
}

func TestAPatternRefusesOnlyWhatEveryDialectRefuses(t *testing.T) {
	checkServed(t, "", []servedCase{
		{patterned(`^[A-Z]{2}\d+$`), `["AB12", "AB١٢", "AB12\n"]`, `["ab12", "ABé", "AB12\n\n", "AB1\n2"]`},
		{patterned(`^\w+$`), `["a_1", "Zoë", "हिन्दी"]`, `["é/admin", "a b", ""]`},
		{patterned(`^[\w.-]+$`), `["a.b-c", "é.b"]`, `["é/b"]`},
		{patterned(`^[^\W\d_]+$`), `["Ærø"]`, `["Ærø1", "a_"]`},
		{patterned(`^a\sb$`), `["a b", "a\u00a0b", "a\u000bb", "a\ufeffb"]`, `["a-b", "aéb"]`},
		{patterned(`^\S+\D$`), `["a\u00a0٣"]`, `["a b", "a3"]`},
		{patterned(`\bété\b`), `["un été"]`, `["winter"]`},
		{patterned(`^[\u0041-\u005a]\u{1F600}\U0001F600$`), `["Q😀😀"]`, `["q😀😀"]`},
		{patterned(`^[\u0020-\uffff]{2}$`), `["ab", "😀"]`, `["abc", "😀😀"]`},
		{patterned(`^\p{Letter}\p{Script=Greek}$`), `["éλ"]`, `["1λ", "ab"]`},
		{patterned(`\Aab\Z`), `["ab"]`, `["abc"]`},
		{patterned(`^(?<year>\d{4})-(?P<month>\d\d)$`), `["2031-04"]`, `["2031"]`},
		{patterned(`^a[^]b$`), `["a\nb"]`, `["ab"]`},
		{patterned(`^[]a]$`), `["]"]`, `["b"]`},
		{patterned(`^[[:digit:]]+$`), `["42"]`, `["4/2"]`},
		{patterned(`^[[:alpha:]x]$`), `["q", ":x]"]`, `["1"]`},
		{patterned(`^[^[\]$.]+$`), `["ab"]`, `["a[", "a$", "a."]`},
		{patterned(`^x{,2}$`), `["", "xx"]`, `["xxx"]`},
		{patterned(`^\Q$.\E\$$`), `["$.$"]`, `["$a$"]`},
		{patterned(`^(a+)+$`), `["aaa"]`, `["` + strings.Repeat("a", 5000) + `!"]`},
	})
}

func TestDoubtNeverMakesASchemaStricter(t *testing.T) {
	const unread = `{"pattern": "^(?=a)"}`
	checkServed(t, `"$defs": {"unread": `+unread+`, "chain": {"not": {"properties": {"next": {"$ref": "#/$defs/chain"}, "id": `+unread+`}}}},`, []servedCase{
		{`{"not": ` + unread + `, "maxLength": 2}`, `["b"]`, `["bbb"]`},
		{`{"not": {"$ref": "#/$defs/unread"}}`, `["b"]`, `[]`},
		{`{"not": {"not": ` + unread + `}}`, `["a"]`, `[]`},
		{`{"$ref": "#/$defs/chain"}`, `[{"id": "b"}]`, `[{}]`},
		{`{"not": {"pattern": "^\\d+$"}}`, `["a", "٣", "3\n"]`, `["3"]`},
		{`{"not": {"format": "email"}}`, `["b"]`, `[]`},
		{`{"not": {"type": "int"}}`, `["b"]`, `[]`},
		{`{"not": {"$ref": "#/$defs/gone"}}`, `["b"]`, `[]`},
		{`{"oneOf": [` + unread + `, {"pattern": "^(?!a)"}]}`, `["a", "b"]`, `[]`},
		{`{"oneOf": [{"format": "date"}, {"format": "uuid"}]}`, `["2031-04-01"]`, `[]`},
		{`{"oneOf": [{"pattern": "^a"}, {"pattern": "z$"}]}`, `["ab", "yz"]`, `["az", "m"]`},
		{`{"if": ` + unread + `, "then": {"maxLength": 1}, "else": {"minLength": 3}}`, `["a", "bbb"]`, `["ab"]`},
		{`{"if": ` + unread + `, "then": false}`, `["b"]`, `[]`},
		{`{"if": {"pattern": "^a"}, "then": {"maxLength": 1}, "else": {"minLength": 3}}`, `["a", "bbb"]`, `["aaa", "b"]`},
		{`{"not": {"if": ` + unread + `, "then": {"maxLength": 2}, "else": {"minLength": 2}}}`, `["aaa", "b"]`, `["ab"]`},
		{`{"contains": ` + unread + `, "maxContains": 1}`, `[["a", "b"]]`, `[[]]`},
		{`{"propertyNames": {"pattern": "^(?!_)", "maxLength": 2}}`, `[{"a": 1}]`, `[{"abc": 1}]`},
		{`{"patternProperties": {"^(?!n)": {"type": "string"}, "^n": {"type": "array"}}, "additionalProperties": false}`, `[{"a": "x", "n": []}]`, `[{"n": 1}]`},
		{`{"patternProperties": {"^\\w+$": {"type": "array"}}, "additionalProperties": false}`, `[{"é": []}]`, `[{"a b": []}, {"a": 1}]`},
		{`{"allOf": [{"patternProperties": {"^(?!n)": true}}], "unevaluatedProperties": false}`, `[{"a": 1}]`, `[]`},
		{`{"$ref": "other.json", "unevaluatedProperties": false}`, `[{"a": 1}]`, `[]`},
	})
}

func TestEveryDraftLeavesFormatsToTheServerAndSurvivesMistakes(t *testing.T) {
	for _, draft := range []string{
		"http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-06/schema#", "http://json-schema.org/draft-07/schema#",
		"https://json-schema.org/draft/2019-09/schema", "https://json-schema.org/draft/2020-12/schema", "https://example.com/house-style", "",
	} {
		checkServed(t, fmt.Sprintf(`"$schema": %q, "components": {"a b": {"type": "array", "minItems": -1}},`, draft), []servedCase{
			{`{"type": "string", "format": "date-time"}`, `["tomorrow"]`, `[1]`},
			{`{"type": "array", "items": {"format": "regex"}}`, `[["(?<!a"]]`, `[1]`},
			{`{"type": "string", "contentEncoding": "base64", "contentMediaType": "application/json"}`, `["%"]`, `[1]`},
			{`{"minimum": 1, "exclusiveMinimum": true, "maximum": 3, "exclusiveMaximum": false}`, `[3]`, `[1, 4]`},
			{`{"exclusiveMinimum": 1}`, `[2]`, `[1]`},
			{`{"type": "string", "required": true}`, `["a"]`, `[1]`},
			{`{"items": [{"type": "string"}, {"type": "boolean"}], "additionalItems": false}`, `[["a", true]]`, `[[1], ["a", true, 1]]`},
			{`{"type": "int", "maximum": "5"}`, `[5]`, `[6]`},
			{`{"type": ["string", "float"]}`, `[1.5]`, `[]`},
			{`{"type": ["string", "string"], "enum": ["a", "a"]}`, `["a"]`, `["b"]`},
			{`{"required": ["a", "a"], "dependencies": {"a": ["b", "b"]}}`, `[{"a": 1, "b": 1}]`, `[{}, {"a": 1}]`},
			{`{"type": "string", "enum": ["a"], "nullable": true}`, `["a", null]`, `["b", 1]`},
			{`{"type": "array", "description": null, "items": null, "enum": null, "maxItems": null, "anyOf": [], "examples": 1}`, `[[1]]`, `[1]`},
			{`{"multipleOf": 0, "maximum": 1e999999, "minimum": 1}`, `[2]`, `[0]`},
			{`{"properties": {"a": "string", "b": {"type": "array"}}, "additionalProperties": false}`, `[{"a": 1}]`, `[{"b": 1}, {"c": 1}]`},
			{`{"properties": ["a"], "additionalProperties": false}`, `[{"a": 1}]`, `[]`},
			{`{"type": "array", "items": {"$ref": "#/definitions/gone"}}`, `[[1]]`, `[1]`},
			{`{"$ref": "#/components/a%20b"}`, `[[]]`, `[1]`},
			{`{"$id": "Node", "type": "array", "maxItems": "n/a", "items": {"$ref": "Node"}}`, `[[[]]]`, `[[1]]`},
			{`{"properties": {"a": {"$id": "#/same", "$anchor": "it", "type": "array"}, "b": {"$ref": "#it", "title": 1}}}`, `[{"b": []}]`, `[{"b": 1}]`},
			{`{"type": "object", "anyOf": [{"allOf": [{"$ref": "#/properties/v"}, {"required": ["a"]}]}]}`, `[{"a": 1}]`, `[{}]`},
		})
	}
}

func TestARuleGetsNoTolerance(t *testing.T) {
	for _, property := range []string{`{"pattern": "^(?!tmp)"}`, `{"type": "int"}`, `{"$ref": "#/$defs/gone"}`} {
		if _, err := inputschema.Compile([]byte(`{"type": "object", "properties": {"v": ` + property + `}}`)); err == nil {
			t.Errorf("%s compiles", property)
		}
	}
	rule, err := inputschema.Compile([]byte(`{"$schema": "http://json-schema.org/draft-07/schema#", "type": "object",
		"properties": {"id": {"pattern": "^\\d+$"}, "day": {"format": "date"}, "other": {}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, schema := range []*inputschema.Schema{rule, rule.Only([]string{"id", "day"})} {
		for _, arguments := range []string{`{"id": "٣"}`, `{"id": "3\n"}`, `{"day": "tomorrow"}`} {
			if check(t, schema, arguments) == nil {
				t.Errorf("%s is taken", arguments)
			}
		}
	}
}

func TestANarrowedSchemaKeepsItsTolerance(t *testing.T) {
	narrowed := served(t, `{"required": ["b"], "properties": {"a": {"type": "string", "pattern": "(?!x)", "not": {"type": "int"}}, "b": {}}}`).Only([]string{"a"})
	if err := check(t, narrowed, `{"a": "y"}`); err != nil || check(t, narrowed, `{"a": 1}`) == nil {
		t.Errorf("got %v, or a number is taken", err)
	}
}

func TestArgumentsInDoubtAreStillConverted(t *testing.T) {
	schema := served(t, `{"required": ["unit"], "properties": {"unit": {"type": "string", "default": "kg", "nullable": true}, "note": {"type": "string", "nullable": true},
		"size": {"oneOf": [{"type": "integer", "format": "int32"}, {"type": "array"}]}}}`)
	got, err := schema.Prepare(map[string]any{"size": "5", "note": nil})
	if exactjson.Text(got) != `{"note":null,"size":5,"unit":"kg"}` || err != nil {
		t.Errorf("got %s, %v", exactjson.Text(got), err)
	}
}
