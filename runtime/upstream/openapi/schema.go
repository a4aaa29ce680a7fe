package openapi

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"

	"convoy.dev/convoy/internal/exactjson"
)

// The schema keywords that are kept. The others do not constrain a request.
var (
	plainKeywords = []string{
		"const", "default", "description", "enum", "exclusiveMaximum", "exclusiveMinimum", "format", "maxItems", "maxLength", "maxProperties",
		"maximum", "minItems", "minLength", "minProperties", "minimum", "multipleOf", "pattern", "type", "uniqueItems",
	}
	schemaKeywords = []string{"additionalProperties", "else", "if", "items", "not", "propertyNames", "then"}
	listKeywords   = []string{"allOf", "anyOf", "oneOf", "prefixItems"}
	mapKeywords    = []string{"patternProperties", "properties"}
)

var notInName = regexp.MustCompile(`[^-_.a-zA-Z0-9]`)

// maxInlined limits how many referenced schemas are copied into one operation's schema.
const maxInlined = 1000

// Schema returns the JSON Schema of the operation's arguments: an object with path, query, header and body. It keeps
// the document's mistakes, so it is for inputschema.CompileServed.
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
		t.definitions[t.names[t.referred[i]]] = t.schema(target, nil)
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
	// inlining lists the $refs that are being copied, and inlined counts all copies.
	inlining []string
	inlined  int
}

// argument translates an argument's schema. It inlines a top-level $ref, because a model reads that level first.
func (t *translator) argument(written any, description string) object {
	if holder, _ := written.(object); len(holder) == 1 {
		written, _ = t.document.resolve(written)
	}
	schema, ok := t.schema(written, nil).(object)
	if !ok {
		schema = object{}
	}
	if description != "" {
		schema["description"] = description
	}
	return schema
}

// schema translates a schema. peers are the other schemas that describe the same value.
func (t *translator) schema(value any, peers []object) any {
	if boolean, ok := value.(bool); ok {
		return boolean
	}
	written, _ := value.(object)
	schema, around := pick(written, plainKeywords...), t.document.surroundingsOf(written, peers)
	for _, keyword := range schemaKeywords {
		if inner := written[keyword]; inner != nil {
			schema[keyword] = t.schema(inner, around.peersUnder(keyword, "", inner))
		}
	}
	for _, keyword := range listKeywords {
		for i, inner := range list(written, keyword) {
			schema[keyword] = append(list(schema, keyword), t.schema(inner, around.peersUnder(keyword, strconv.Itoa(i), inner)))
		}
	}
	for _, keyword := range mapKeywords {
		if inners := field(written, keyword); inners != nil {
			translated := object{}
			for _, name := range slices.Sorted(maps.Keys(inners)) {
				translated[name] = t.schema(inners[name], around.peersUnder(keyword, name, inners[name]))
			}
			schema[keyword] = translated
		}
	}
	if ref := text(written, "$ref"); ref != "" {
		t.addReference(schema, ref, around)
	}
	if names := around.writable(list(written, "required")); len(names) > 0 {
		schema["required"] = names
	}
	if dependent := maps.Clone(field(written, "dependentRequired")); dependent != nil {
		for name := range dependent {
			dependent[name] = around.writable(list(dependent, name))
		}
		schema["dependentRequired"] = dependent
	}
	loosen(schema)
	if written["nullable"] == true {
		return orNull(schema)
	}
	return schema
}

// addReference refers to a shared definition, or copies it if it requires a property that is read-only only here.
func (t *translator) addReference(schema object, ref string, around surroundings) {
	target, _ := t.document.resolvePointer(ref)
	peers := around.peersUnder("$ref", "", target)
	if t.inlined >= maxInlined || slices.Contains(t.inlining, ref) || !t.document.waives(peers, target) {
		schema["$ref"] = "#/$defs/" + t.refer(ref) // With no name it leads nowhere, and so is left to the server.
		return
	}
	t.inlining, t.inlined = append(t.inlining, ref), t.inlined+1
	schema["allOf"] = append(list(schema, "allOf"), t.schema(target, peers))
	t.inlining = t.inlining[:len(t.inlining)-1]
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

// loosen rewrites the keywords that REST servers check less strictly than JSON Schema does.
func loosen(schema object) {
	if len(list(schema, "enum")) == 0 {
		delete(schema, "enum")
	}
	// The alternatives of a oneOf often overlap, and the server tells them apart by a discriminator.
	switch alternatives := schema["oneOf"]; {
	case alternatives == nil:
	case schema["anyOf"] == nil:
		schema["anyOf"] = alternatives
	default:
		schema["allOf"] = append(list(schema, "allOf"), object{"anyOf": alternatives})
	}
	delete(schema, "oneOf")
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
