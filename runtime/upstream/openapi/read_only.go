package openapi

import (
	"reflect"
	"slices"

	"convoy.dev/convoy/internal/exactjson"
)

// A read-only property is required only in responses. One schema may require it while another marks it, so this file
// finds the schemas that describe the same value.

// choices groups the keywords whose subschemas exclude each other. Those of allOf and $ref always apply.
var choices = map[string]string{"anyOf": "anyOf", "oneOf": "oneOf", "then": "if", "else": "if"}

func identity(schema object) uintptr { return reflect.ValueOf(schema).Pointer() }

// applied lists the subschemas that a schema applies to its own value, apart from those of one choice.
func (d *Document) applied(schema object, exceptChoice string) (applied []any) {
	if ref := text(schema, "$ref"); ref != "" {
		target, _ := d.resolvePointer(ref)
		applied = append(applied, target)
	}
	applied = append(applied, list(schema, "allOf")...)
	for _, keyword := range []string{"anyOf", "oneOf", "then", "else"} {
		if choices[keyword] == exceptChoice {
			continue
		}
		if single := field(schema, keyword); single != nil {
			applied = append(applied, single)
		}
		applied = append(applied, list(schema, keyword)...)
	}
	return applied
}

// parts returns the schemas and all that they apply to the same value, each once. It does not enter those of except.
func (d *Document) parts(schemas []any, except ...object) (parts []object) {
	if len(schemas) == 0 {
		return nil
	}
	seen := map[uintptr]bool{identity(nil): true}
	for _, schema := range except {
		seen[identity(schema)] = true
	}
	for queue := slices.Clip(schemas); len(queue) > 0; queue = queue[1:] {
		if part, _ := queue[0].(object); !seen[identity(part)] {
			seen[identity(part)], parts, queue = true, append(parts, part), append(queue, d.applied(part, "")...)
		}
	}
	return parts
}

// partsUnder returns the parts of what some schemas say under a keyword, such as items, or properties and a name.
func (d *Document) partsUnder(schemas []object, keyword, name string) []object {
	var inner []any
	for _, schema := range schemas {
		found := field(schema, keyword)
		if name != "" {
			found = field(found, name)
		}
		if found != nil {
			inner = append(inner, found)
		}
	}
	return d.parts(inner)
}

func (d *Document) isReadOnly(schemas []object, name string) bool {
	return slices.ContainsFunc(d.partsUnder(schemas, "properties", name), func(part object) bool { return part["readOnly"] == true })
}

// surroundings is a schema with the others that describe its value.
type surroundings struct {
	document *Document
	schema   object
	// outer holds those that are not among its own parts, and all holds these too, but not the schema itself.
	outer, all []object
}

func (d *Document) surroundingsOf(schema object, peers []object) surroundings {
	return surroundings{d, schema, peers, slices.Concat(peers, d.parts(d.applied(schema, ""), schema))}
}

// writable returns the names that are not those of read-only properties, each once.
func (s surroundings) writable(names []any) []any {
	kept, schemas := []any{}, append(slices.Clip(s.all), s.schema)
	for _, written := range names {
		if name := exactjson.Text(written); !s.document.isReadOnly(schemas, name) && !slices.Contains(kept, any(name)) {
			kept = append(kept, name)
		}
	}
	return kept
}

// peersUnder returns the other schemas that describe the same value as one subschema.
func (s surroundings) peersUnder(keyword, name string, subschema any) []object {
	switch keyword {
	case "$ref", "allOf", "anyOf", "oneOf", "then", "else":
		own, _ := subschema.(object)
		return slices.Concat(s.outer, []object{s.schema}, s.document.parts(s.document.applied(s.schema, choices[keyword]), s.schema, own))
	case "if", "not": // There, to require less is to refuse more.
		return nil
	default:
		return s.document.partsUnder(s.all, keyword, name)
	}
}

// waives reports whether the peers mark as read-only a property that a schema requires, at any depth.
func (d *Document) waives(peers []object, schema any) bool {
	seen := map[[2]uintptr]bool{}
	var search func(marking, requiring []object) bool
	searchPair := func(marks, requires object) bool {
		pair := [2]uintptr{identity(marks), identity(requires)}
		if seen[pair] || pair[0] == pair[1] {
			return false
		}
		seen[pair] = true
		under := func(keyword, name string) bool {
			return search(d.partsUnder([]object{marks}, keyword, name), d.partsUnder([]object{requires}, keyword, name))
		}
		for name := range field(marks, "properties") {
			if slices.Contains(list(requires, "required"), any(name)) && d.isReadOnly([]object{marks}, name) ||
				field(requires, "properties")[name] != nil && under("properties", name) {
				return true
			}
		}
		return under("items", "") || under("additionalProperties", "")
	}
	search = func(marking, requiring []object) bool {
		return slices.ContainsFunc(marking, func(marks object) bool {
			return slices.ContainsFunc(requiring, func(requires object) bool { return searchPair(marks, requires) })
		})
	}
	return search(peers, d.parts([]any{schema}))
}
