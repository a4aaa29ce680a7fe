package inputschema_test

import (
	"testing"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
)

func TestTheListedRootIsPlainAndTheWholeSchemaBinds(t *testing.T) {
	for _, c := range []struct{ schema, listed, taken, refused string }{
		{`{"properties": {"a": {}}, "not": {"required": ["a", "b"]}}`, `{"properties":{"a":{}},"type":"object"}`, `{"a": 1}`, `{"a": 1, "b": 1}`},
		{`{"properties": {"a": {}}, "const": {"a": 1}, "enum": [{"a": 1}]}`, `{"properties":{"a":{}},"type":"object"}`, `{"a": 1}`, `{"a": 2}`},
		{
			`{"if": {"properties": {"by": {"const": "van"}}}, "then": {"properties": {"floor": {"minimum": 0}}}, "else": {"properties": {"box": {}}}}`,
			`{"properties":{"box":{},"by":{},"floor":{"minimum":0}},"type":"object"}`, `{"by": "post", "floor": -1}`, `{"by": "van", "floor": -1}`,
		},
		{
			`{"$ref": "#/$defs/a~1b", "$defs": {"a/b": {"properties": {"a": {}}, "required": ["a"]}}}`,
			`{"$defs":{"a/b":{"properties":{"a":{}},"required":["a"]}},"properties":{"a":{}},"required":["a"],"type":"object"}`, `{"a": 1}`, `{}`,
		},
		{
			`{"properties": {"id": {"type": "string"}}, "oneOf": [{"properties": {"id": {"minLength": 1}, "by": {"const": "post"}}}, {"properties": {"by": {"const": "van"}}}, false]}`,
			`{"properties":{"by":{"anyOf":[{"const":"post"},{"const":"van"}]},"id":{"type":"string"}},"type":"object"}`, `{"by": "van"}`, `{}`,
		},
		{
			`{"allOf": [{"properties": {"a": {"minimum": 1}}}, {"properties": {"b": {"$ref": "#/allOf/0/properties/a"}}}]}`,
			`{"$defs":{"convoy.root":{"allOf":[{"properties":{"a":{"minimum":1}}},{"properties":{"b":{"$ref":"#/$defs/convoy.root/allOf/0/properties/a"}}}]}},` +
				`"properties":{"a":{"minimum":1},"b":{"$ref":"#/$defs/convoy.root/allOf/0/properties/a"}},"type":"object"}`, `{"b": 1}`, `{"b": 0}`,
		},
	} {
		schema := served(t, c.schema)
		listed := exactjson.Encode(schema.Listed())
		if _, err := inputschema.Compile(listed); string(listed) != c.listed || err != nil {
			t.Errorf("%s is listed as %s, with the error %v", c.schema, listed, err)
		}
		if err := check(t, schema, c.taken); err != nil || check(t, schema, c.refused) == nil {
			t.Errorf("%s: %s got %v, or %s is taken", c.schema, c.taken, err, c.refused)
		}
	}
}

func TestARootThatRefersToItselfIsListed(t *testing.T) {
	schema := served(t, `{"anyOf": [{"$ref": "#/$defs/van"}, {"$ref": "#"}], "$defs": {"van": {"properties": {"floor": {}}, "allOf": [{"$ref": "#/$defs/van"}]}}}`)
	if got := exactjson.Text(schema.Listed()["properties"]); got != `{"floor":{}}` {
		t.Errorf("got %s", got)
	}
}
