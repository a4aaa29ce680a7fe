package render

import (
	"testing"

	"convoy.dev/convoy/internal/exactjson"
)

func TestAlternativesKeepTheirArgumentsInSight(t *testing.T) {
	var schema map[string]any
	if err := exactjson.DecodeInto([]byte(`{"properties": {"id": {"type": "string"}},
		"oneOf": [{"properties": {"id": {"minLength": 1}, "by": {"const": "post"}}}, {"$ref": "#/$defs/van"}, true, {"$ref": "#/nowhere/else"}],
		"$defs": {"van": {"properties": {"by": {"const": "van"}, "floor": {}}, "allOf": [{"$ref": "#/$defs/van"}]}}}`), &schema); err != nil {
		t.Fatal(err)
	}
	const want = `{"by":{"anyOf":[{"const":"post"},{"const":"van"}]},"floor":{},"id":{"type":"string"}}`
	if got := string(exactjson.Encode(allProperties(schema))); got != want {
		t.Errorf("got %s", got)
	}
}
