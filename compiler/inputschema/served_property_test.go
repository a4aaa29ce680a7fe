package inputschema_test

import (
	"testing"

	"pgregory.net/rapid"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
)

// messy generates a schema in which any keyword may have any value.
func messy(depth int) *rapid.Generator[any] {
	plain := rapid.SampledFrom([]any{
		nil, true, false, 0, 1, -1.5, "", "a", "^a$", "(?=a)", "string", "object", "date", "#", "#/properties/a", "#/$defs/a", "#/allOf/0", "#a", "%",
		"http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema#", []any{}, []any{"a", "a"}, map[string]any{},
	})
	if depth == 0 {
		return plain
	}
	keywords := rapid.SampledFrom([]string{
		"a", "^a", "(?=a)", "properties", "not", "oneOf", "anyOf", "allOf", "if", "then", "else", "$ref", "$defs", "pattern", "patternProperties", "format", "nullable",
		"type", "required", "enum", "const", "items", "prefixItems", "additionalItems", "additionalProperties", "unevaluatedProperties", "contains", "maxContains",
		"dependencies", "dependentRequired", "dependentSchemas", "propertyNames", "minimum", "exclusiveMinimum", "multipleOf", "minLength", "default",
		"$schema", "$id", "id", "$anchor", "$dynamicRef", "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor", "$vocabulary",
	})
	object := rapid.MapOfN(keywords, messy(depth-1), 0, 4).AsAny()
	return rapid.OneOf(object, plain, rapid.SliceOfN(object, 1, 2).AsAny())
}

func TestAnyObjectCompilesAsAServersSchemaAndIsNoStricterThanARule(t *testing.T) {
	schemas := messy(3)
	rapid.Check(t, func(r *rapid.T) {
		document := exactjson.Encode(map[string]any{"type": "object", "properties": map[string]any{"a": schemas.Draw(r, "a")}, "$defs": map[string]any{"a": schemas.Draw(r, "definition")}})
		schema, err := inputschema.CompileServed(document)
		if err != nil {
			r.Fatalf("%s: %v", document, err)
		}
		rule, _ := inputschema.Compile(document)
		for _, value := range []string{`"a"`, `"b"`, `2`, `["a", "b"]`, `{"a": "a"}`, `{"b": {}}`} {
			arguments := `{"a": ` + value + `}`
			if err := check(t, schema, arguments); err != nil && rule != nil && check(t, rule, arguments) == nil {
				r.Fatalf("%s: %s got %v", document, arguments, err)
			}
		}
	})
}
