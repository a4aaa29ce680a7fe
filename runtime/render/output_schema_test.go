package render

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"convoy.dev/convoy/internal/exactjson"
)

func decode(t *testing.T, text string) (object map[string]any) {
	NewWithT(t).Expect(exactjson.DecodeInto([]byte(text), &object)).To(Succeed())
	return object
}

func TestAListedOutputSchemaAlsoAcceptsConvoysAnswers(t *testing.T) {
	for _, c := range []struct{ schema, good, bad string }{
		{`"properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": false`, `"n": 1`, `"n": 1, "more": 2`},
		{`"properties": {"next": {"type": "integer"}, "result": {"type": "string"}, "n": {"type": "integer"}}`, `"next": 1`, `"result": 1`},
		{`"additionalProperties": {"type": "integer"}`, `"n": 1`, `"n": "one"`},
		{`"$ref": "#/$defs/order", "$defs": {"order": {"properties": {"n": {}}, "required": ["n"], "additionalProperties": false}}`, `"n": 1`, `"m": 1`},
		{`"oneOf": [{"required": ["n"]}, {"required": ["m"]}]`, `"n": 1`, `"n": 1, "m": 1`},
	} {
		g, compiler := NewWithT(t), jsonschema.NewCompiler()
		g.Expect(compiler.AddResource("listed", listedOutput(decode(t, `{"type": "object", `+c.schema+`}`), false))).To(Succeed())
		listed := compiler.MustCompile("listed")
		for _, fields := range []string{c.good, c.good + `, "convoy.dev/guidance": {}`, `"refusal": {"code": "GuardFailed"}, "result": {}, "next": "Next: stop."`} {
			g.Expect(listed.Validate(decode(t, "{"+fields+"}"))).To(Succeed(), "%s under %s", fields, c.schema)
		}
		g.Expect(listed.Validate(decode(t, "{"+c.bad+"}"))).NotTo(Succeed(), c.schema)
	}
}

func TestAnOutputSchemaIsChangedOnlyAsFarAsNeeded(t *testing.T) {
	g, open := NewWithT(t), decode(t, `{"type": "object", "properties": {"result": {"type": "string"}}}`)
	g.Expect(listedOutput(open, true)).To(Equal(open))
	for _, unusable := range []string{`{"type": "array"}`, `{"type": "object", "anyOf": [{}], "properties": {"a": {"$ref": "#/anyOf/0"}}}`} {
		g.Expect(listedOutput(decode(t, unusable), true)).To(BeNil())
	}
}
