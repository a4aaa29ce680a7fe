package render

import (
	"maps"
	"slices"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// listedSchema returns a skill's schema in a form that hosts accept, with the arguments that Convoy adds to it.
func listedSchema(skill *plan.Skill, schema *inputschema.Schema) map[string]any {
	document := maps.Clone(schema.Listed())
	own, _ := document["properties"].(map[string]any)
	properties := make(map[string]any, len(own)+1)
	maps.Copy(properties, own)
	document["properties"] = properties
	if skill.TakesKind() {
		properties[plan.KindArgument] = map[string]any{"type": "string", "enum": expression.List(skill.KindNames())}
	}
	if skill.Extra != nil {
		maps.Copy(properties, skill.Extra.Document()["properties"].(map[string]any))
	}
	for _, name := range skill.AddedArguments() {
		if required, _ := document["required"].([]any); !slices.Contains(required, any(name)) {
			document["required"] = append(slices.Clone(required), name)
		}
	}
	return document
}
