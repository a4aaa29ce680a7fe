package render

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// listedSchema returns a skill's schema in a form that hosts accept, with the arguments that Convoy adds to it.
func listedSchema(skill *plan.Skill, schema *inputschema.Schema) map[string]any {
	document := maps.Clone(schema.Document())
	for _, keyword := range inputschema.Combinators {
		delete(document, keyword) // Arguments are still checked against it.
	}
	properties := allProperties(schema.Document())
	document["properties"] = properties
	if skill.TakesKind() {
		properties[plan.KindArgument] = map[string]any{"type": "string", "enum": expression.List(skill.KindNames())}
	}
	if skill.Extra != nil {
		maps.Copy(properties, allProperties(skill.Extra.Document()))
	}
	for _, name := range skill.AddedArguments() {
		if required, _ := document["required"].([]any); !slices.Contains(required, any(name)) {
			document["required"] = append(slices.Clone(required), name)
		}
	}
	return document
}

// allProperties collects the properties of a schema's root and of its alternatives. Hosts do not accept
// alternatives at the root, and without their properties a model would be shown a tool with no arguments.
func allProperties(root map[string]any) map[string]any {
	forms, followed := map[string][]any{}, map[string]bool{}
	var gather func(schema map[string]any)
	gather = func(schema map[string]any) {
		declared, _ := schema["properties"].(map[string]any)
		for name, form := range declared {
			if !slices.ContainsFunc(forms[name], func(known any) bool { return reflect.DeepEqual(known, form) }) {
				forms[name] = append(forms[name], form)
			}
		}
		if reference, _ := schema["$ref"].(string); strings.HasPrefix(reference, "#/") && !followed[reference] {
			followed[reference] = true
			target := root
			for key := range strings.SplitSeq(reference[len("#/"):], "/") {
				target, _ = target[key].(map[string]any)
			}
			gather(target)
		}
		for _, keyword := range inputschema.Combinators {
			branches, _ := schema[keyword].([]any)
			for _, branch := range branches {
				branch, _ := branch.(map[string]any)
				gather(branch)
			}
		}
	}
	gather(root)

	properties := make(map[string]any, len(forms)+1)
	for name, all := range forms {
		if properties[name] = all[0]; len(all) > 1 {
			properties[name] = map[string]any{"anyOf": all}
		}
	}
	own, _ := root["properties"].(map[string]any)
	maps.Copy(properties, own)
	return properties
}
