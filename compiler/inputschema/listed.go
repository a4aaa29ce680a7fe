package inputschema

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// notAtRoot lists the keywords for which a model's API may refuse a tool, and with it the whole request.
var notAtRoot = slices.Concat(combinators, []string{"$ref", "const", "else", "enum", "if", "not", "then"})

// Listed returns the schema in a form that hosts accept, which the caller must not change. Its root is a plain object
// with all the properties that the root's other keywords declare. Arguments are still checked against the whole schema.
func (s *Schema) Listed() map[string]any {
	s.listOnce.Do(func() { s.listed = s.withPlainRoot() }) // Calls read it too, for the arguments that headers repeat.
	return s.listed
}

func (s *Schema) withPlainRoot() map[string]any {
	if !slices.ContainsFunc(notAtRoot, func(keyword string) bool { return s.document[keyword] != nil }) {
		return s.document
	}
	listed := maps.Clone(s.document)
	for _, keyword := range notAtRoot {
		delete(listed, keyword)
	}
	listed["properties"] = allProperties(s.document)
	if required := alwaysRequired(s.document); len(required) > 0 {
		listed["required"] = required
	}
	return keepReferences(listed, s.document)
}

// partsOf returns a root, and the schemas that it applies to the same value through $ref and these keywords.
func partsOf(root map[string]any, keywords ...string) (parts []map[string]any) {
	followed := map[string]bool{"#": true}
	var gather func(value any)
	gather = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, element := range value {
				gather(element)
			}
		case map[string]any:
			parts = append(parts, value)
			if reference, _ := value["$ref"].(string); !followed[reference] {
				followed[reference] = true
				gather(Resolve(root, reference))
			}
			for _, keyword := range keywords {
				gather(value[keyword])
			}
		}
	}
	gather(root)
	return parts
}

// allProperties collects the properties of a root and of its alternatives, without which a model would be shown a tool
// with no arguments.
func allProperties(root map[string]any) map[string]any {
	forms := map[string][]any{}
	for _, part := range partsOf(root, "oneOf", "anyOf", "allOf", "then", "else") {
		declared, _ := part["properties"].(map[string]any)
		for name, form := range declared {
			if !slices.ContainsFunc(forms[name], func(known any) bool { return reflect.DeepEqual(known, form) }) {
				forms[name] = append(forms[name], form)
			}
		}
	}
	properties := map[string]any{}
	for _, part := range partsOf(root, "oneOf", "anyOf", "allOf", "if") {
		declared, _ := part["properties"].(map[string]any)
		for name := range declared {
			properties[name] = map[string]any{} // A condition names an argument, but does not constrain it.
		}
	}
	for name, all := range forms {
		if properties[name] = all[0]; len(all) > 1 {
			properties[name] = map[string]any{"anyOf": all}
		}
	}
	own, _ := root["properties"].(map[string]any)
	maps.Copy(properties, own)
	return properties
}

func alwaysRequired(root map[string]any) []any {
	var required []any
	for _, part := range partsOf(root, "allOf") {
		names, _ := part["required"].([]any)
		required = append(required, names...)
	}
	return distinct(required)
}

// keepReferences moves a keyword that has left the root to $defs, if some $ref points into it.
func keepReferences(listed, root map[string]any) map[string]any {
	const holder = "convoy.root"
	moved := map[string]any{}
	var redirect func(value any) any
	redirect = func(value any) any {
		switch value := value.(type) {
		case []any:
			return mapped(value, redirect)
		case map[string]any:
			value = mappedValues(value, redirect)
			reference, _ := value["$ref"].(string)
			pointer, isLocal := strings.CutPrefix(reference, "#/")
			if keyword, _, _ := strings.Cut(pointer, "/"); isLocal && slices.Contains(notAtRoot, keyword) {
				if value["$ref"] = "#/$defs/" + holder + "/" + pointer; moved[keyword] == nil {
					moved[keyword] = true // This ends a cycle of references.
					moved[keyword] = redirect(root[keyword])
				}
			}
			return value
		default:
			return value
		}
	}
	if listed = redirect(listed).(map[string]any); len(moved) > 0 {
		definitions := map[string]any{holder: moved}
		own, _ := listed["$defs"].(map[string]any)
		maps.Copy(definitions, own)
		listed["$defs"] = definitions
	}
	return listed
}
