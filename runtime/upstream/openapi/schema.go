package openapi

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"

	"convoy.dev/convoy/internal/exactjson"
)

// The schema keywords that are kept. The others do not constrain a request.
var (
	numberKeywords = []string{
		"exclusiveMaximum", "exclusiveMinimum", "maxItems", "maxLength", "maxProperties", "maximum",
		"minItems", "minLength", "minProperties", "minimum", "multipleOf",
	}
	textKeywords   = []string{"description", "format", "pattern"}
	plainKeywords  = slices.Concat(numberKeywords, textKeywords, []string{"const", "default", "dependentRequired", "enum", "type", "uniqueItems"})
	schemaKeywords = []string{"additionalProperties", "else", "if", "items", "not", "propertyNames", "then"}
	listKeywords   = []string{"allOf", "anyOf", "oneOf", "prefixItems"}
	mapKeywords    = []string{"patternProperties", "properties"}

	types     = []any{"array", "boolean", "integer", "null", "number", "object", "string"}
	notInName = regexp.MustCompile(`[^-_.a-zA-Z0-9]`)
)

// Schema returns the JSON Schema of the operation's arguments: an object with path, query, header and body.
func (o *Operation) Schema() []byte {
	t := &translator{document: o.document, names: map[string]string{}, definitions: object{}}
	root := closedObject()
	for _, location := range locations {
		group := closedObject()
		for _, p := range o.parameters {
			if p.in == location {
				addProperty(group, p.name, t.argument(p.schema, p.description), p.required)
			}
		}
		if len(field(group, "properties")) > 0 {
			addProperty(root, location, group, group["required"] != nil)
		}
	}
	if b := o.body; b != nil && b.isOpaque() {
		addProperty(root, bodyArgument, object{"type": "string", "description": "a string in " + b.mediaType}, b.required)
	} else if b != nil {
		addProperty(root, bodyArgument, t.argument(b.schema, b.description), b.required)
	}
	for i := 0; i < len(t.referred); i++ { //nolint:intrange // The list grows as it is read.
		target, _ := o.document.resolvePointer(t.referred[i])
		t.definitions[t.names[t.referred[i]]] = t.schema(target)
	}
	if len(t.definitions) > 0 {
		root["$defs"] = t.definitions
	}
	return exactjson.Encode(root)
}

func closedObject() object {
	return object{"type": "object", "properties": object{}, "additionalProperties": false}
}

func addProperty(to object, name string, schema object, required bool) {
	field(to, "properties")[name] = schema
	if required {
		to["required"] = append(list(to, "required"), name)
	}
}

// translator converts OpenAPI schemas to one JSON Schema. Constraints that it cannot convert are left for the
// server to check.
type translator struct {
	document *Document
	// referred lists each $ref found so far, and names maps it to its key in definitions.
	referred    []string
	names       map[string]string
	definitions object
}

// argument translates an argument's schema. It inlines a top-level $ref, because a model reads that level first.
func (t *translator) argument(written any, description string) object {
	if holder, _ := written.(object); len(holder) == 1 {
		written, _ = t.document.resolve(written)
	}
	schema, ok := t.schema(written).(object)
	if !ok {
		schema = object{}
	}
	if description != "" {
		schema["description"] = description
	}
	return schema
}

func (t *translator) schema(value any) any {
	if boolean, ok := value.(bool); ok {
		return boolean
	}
	written, _ := value.(object)
	schema := pick(written, plainKeywords...)
	if name := t.refer(text(written, "$ref")); name != "" {
		schema["$ref"] = "#/$defs/" + name
	}
	for _, keyword := range schemaKeywords {
		if inner := written[keyword]; inner != nil {
			schema[keyword] = t.schema(inner)
		}
	}
	for _, keyword := range listKeywords {
		for _, inner := range list(written, keyword) {
			schema[keyword] = append(list(schema, keyword), t.schema(inner))
		}
	}
	for _, keyword := range mapKeywords {
		if inners := field(written, keyword); inners != nil {
			translated := object{}
			for _, name := range slices.Sorted(maps.Keys(inners)) {
				translated[name] = t.schema(inners[name])
			}
			schema[keyword] = translated
		}
	}
	for _, name := range list(written, "required") {
		// A read-only property is required only in responses.
		property, _ := t.document.resolve(field(written, "properties")[exactjson.Text(name)])
		if property["readOnly"] != true && !slices.Contains(list(schema, "required"), any(exactjson.Text(name))) {
			schema["required"] = append(list(schema, "required"), exactjson.Text(name))
		}
	}
	repair(schema)
	if written["nullable"] == true {
		return orNull(schema)
	}
	return schema
}

// refer returns the name of a $ref's definition, or "" if it cannot be resolved within the document.
func (t *translator) refer(ref string) string {
	if _, err := t.document.resolve(object{"$ref": ref}); err != nil {
		return ""
	}
	if t.names[ref] == "" {
		name := notInName.ReplaceAllString(path.Base(ref), "_")
		for t.definitions[name] != nil {
			name += "_"
		}
		t.names[ref], t.definitions[name], t.referred = name, true, append(t.referred, ref)
	}
	return t.names[ref]
}

// repair rewrites the keywords in which OpenAPI 3.0 differs from JSON Schema, and common mistakes in documents.
func repair(schema object) {
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if strict, isFlag := schema[exclusive].(bool); isFlag {
			if delete(schema, exclusive); strict && schema[bound] != nil {
				schema[exclusive] = schema[bound]
				delete(schema, bound)
			}
		}
	}
	if _, err := regexp.Compile(text(schema, "pattern")); err != nil {
		delete(schema, "pattern") // For example a lookahead, which Go does not support.
	}
	dropMalformed(schema)
	// The alternatives of a oneOf often overlap, and the server tells them apart by a discriminator.
	if schema["oneOf"] != nil && schema["anyOf"] == nil {
		schema["anyOf"] = schema["oneOf"]
		delete(schema, "oneOf")
	}
}

// dropMalformed removes malformed keywords, so that one mistake does not invalidate an operation's whole schema.
func dropMalformed(schema object) {
	for keyword, value := range schema {
		var wellFormed bool
		switch {
		case slices.Contains(numberKeywords, keyword):
			schema[keyword], _ = exactjson.Decode([]byte(exactjson.Text(value))) // The number may be in quotes.
			_, wellFormed = schema[keyword].(json.Number)
		case slices.Contains(textKeywords, keyword):
			_, wellFormed = value.(string)
		case keyword == "type":
			wellFormed = list(schema, keyword) != nil || slices.Contains(types, any(text(schema, keyword)))
		case keyword == "enum":
			wellFormed = len(list(schema, keyword)) > 0
		case keyword == "uniqueItems":
			_, wellFormed = value.(bool)
		default:
			continue
		}
		if !wellFormed {
			delete(schema, keyword)
		}
	}
}

func orNull(schema object) object {
	kind, typed := schema["type"].(string)
	if !typed || len(pick(schema, "$ref", "allOf", "anyOf", "oneOf")) > 0 {
		return object{"anyOf": []any{schema, object{"type": "null"}}}
	}
	if kind != "null" {
		schema["type"] = []any{kind, "null"}
	}
	if values := list(schema, "enum"); values != nil && !slices.Contains(values, nil) {
		schema["enum"] = append(slices.Clone(values), nil)
	}
	return schema
}
