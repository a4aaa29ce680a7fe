package render

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

// objectKeywords are the keywords that judge an object as a whole, and that Convoy's own answers could therefore break.
var objectKeywords = []string{
	"required", "additionalProperties", "unevaluatedProperties", "patternProperties", "propertyNames", "minProperties", "maxProperties",
	"dependencies", "dependentRequired", "dependentSchemas", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "enum", "const", "$ref",
}

// ownFields names the fields of Convoy's own structured content.
var ownFields = func() (names []string) {
	for field := range reflect.TypeFor[protocol.Brief]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}()

// listedOutput returns a tool's output schema, widened so that it also describes Convoy's own answers and a result to
// which Convoy has added guidance. Hosts reject any structured content that does not match, some even that of a
// refusal. It returns nil if the schema cannot be widened. isRead is true if Convoy's answers never have a result.
func listedOutput(schema map[string]any, isRead bool) map[string]any {
	if schema["type"] != "object" {
		return nil
	}
	listed, ofTool := maps.Clone(schema), map[string]any{}
	properties, _ := schema["properties"].(map[string]any)
	atRoot, inBranch := maps.Clone(properties), map[string]any{}
	var moved []string
	for name, property := range properties {
		// The root keeps every property that it can, because hosts derive a result's type from there.
		if inBranch[name] = map[string]any{}; slices.Contains(ownFields, name) && (name != "result" || !isRead) {
			atRoot[name], inBranch[name], moved = map[string]any{}, property, append(moved, "properties/"+name)
		}
	}
	for _, keyword := range objectKeywords {
		if value, isSet := schema[keyword]; isSet {
			ofTool[keyword], moved = value, append(moved, keyword)
			delete(listed, keyword)
		}
	}
	if len(moved) == 0 {
		return schema
	}
	text := string(exactjson.Encode(schema))
	if slices.ContainsFunc(moved, func(place string) bool { return strings.Contains(text, `"#/`+place) }) {
		return nil // A $ref would no longer find its target.
	}
	if len(properties) > 0 {
		listed["properties"], ofTool["properties"] = atRoot, inBranch
	}
	has := func(field string) any { return map[string]any{"required": expression.List([]string{field})} }
	listed["anyOf"] = []any{ofTool, has("next"), has(protocol.GuidanceKey)}
	return listed
}
