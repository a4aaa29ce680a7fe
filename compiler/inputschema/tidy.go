package inputschema

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// tidier rewrites a schema that is not valid under its own draft as a valid one of draft 2020-12.
type tidier struct {
	root             map[string]any
	visited, damaged sets.Set[string]
	// named maps the absolute URL of each $id and anchor to its pointer.
	named      map[string]string
	references []reference
}

// reference is a subschema with a $ref, which is resolved once all names are known.
type reference struct {
	schema  map[string]any
	pointer string
	base    *url.URL
}

// tidy changes a document in place, and returns the pointers of the subschemas that have lost a constraint.
func tidy(document map[string]any) (damaged sets.Set[string]) {
	t := &tidier{root: document, visited: sets.New[string](), damaged: sets.New[string](), named: map[string]string{location: ""}}
	base, _ := url.Parse(location) // It is a constant.
	t.subschema(document, "", base)
	for i := 0; i < len(t.references); i++ { //nolint:intrange // The list grows as it is read.
		t.link(t.references[i])
	}
	return t.damaged
}

// subschema returns the tidy form of a value that should be a schema.
func (t *tidier) subschema(value any, pointer string, base *url.URL) any {
	schema, isObject := value.(map[string]any)
	if !isSchema(value) {
		t.damaged.Insert(pointer)
		return map[string]any{}
	}
	if !isObject || t.visited.Has(pointer) {
		return value
	}
	t.visited.Insert(pointer)
	base = t.takeNames(schema, pointer, base)
	modernize(schema)
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		written, found := schema[keyword]
		if !found {
			continue
		}
		read, ok := t.keyword(keyword, written, below(pointer, keyword), base)
		if schema[keyword] = read; ok {
			continue
		}
		if delete(schema, keyword); written != nil && !slices.Contains(annotations, keyword) {
			t.damaged.Insert(pointer)
			delete(schema, remainders[keyword])
		}
	}
	if schema["$ref"] != nil {
		t.references = append(t.references, reference{schema, pointer, base})
	}
	return schema
}

// remainders maps a keyword to the one that covers what it does not, and that would cover too much without it.
var remainders = map[string]string{"properties": "additionalProperties", "patternProperties": "additionalProperties", "prefixItems": "items"}

// keyword returns the tidy value of a keyword, or false if it cannot be read.
func (t *tidier) keyword(keyword string, value any, pointer string, base *url.URL) (any, bool) {
	switch keyword {
	case "additionalProperties", "contains", "contentSchema", "else", "if", "items", "not", "propertyNames", "then", "unevaluatedItems", "unevaluatedProperties":
		return t.subschema(value, pointer, base), isSchema(value)
	case "allOf", "anyOf", "oneOf", "prefixItems":
		list, _ := value.([]any)
		for i := range list {
			list[i] = t.subschema(list[i], below(pointer, strconv.Itoa(i)), base)
		}
		return list, len(list) > 0
	case "$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties":
		fields, ok := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if names, isList := readNames(fields[name]); isList && keyword == "dependencies" {
				fields[name] = names
			} else {
				fields[name] = t.subschema(fields[name], below(pointer, name), base)
			}
		}
		return fields, ok
	default:
		return readPlainKeyword(keyword, value)
	}
}

// takeNames removes and records the names of a subschema, whose syntax differs between drafts. It returns the base
// URL for the references in it.
func (t *tidier) takeNames(schema map[string]any, pointer string, base *url.URL) *url.URL {
	for _, keyword := range []string{"id", "$id", "$anchor", "$dynamicAnchor"} {
		name, isText := schema[keyword].(string)
		if delete(schema, keyword); !strings.HasSuffix(keyword, "id") {
			name = "#" + name
		}
		named, err := base.Parse(name)
		if !isText || err != nil {
			continue
		}
		if _, taken := t.named[named.String()]; !taken {
			t.named[named.String()] = pointer
		}
		base = withoutFragment(named)
	}
	return base
}

func withoutFragment(address *url.URL) *url.URL {
	whole := *address
	whole.Fragment, whole.RawFragment = "", ""
	return &whole
}

// link rewrites a $ref as a pointer from the root, or drops it if it leads to no schema in the document.
func (t *tidier) link(from reference) {
	pointer, found := t.target(from)
	if target := valueAt(t.root, pointer); found && isSchema(target) {
		t.subschema(target, pointer, from.base) // It may be under a keyword that no draft has, such as components.
		from.schema["$ref"] = "#" + (&url.URL{Fragment: pointer}).EscapedFragment()
		return
	}
	delete(from.schema, "$ref")
	t.damaged.Insert(from.pointer)
}

func (t *tidier) target(from reference) (pointer string, found bool) {
	written, _ := from.schema["$ref"].(string)
	address, err := from.base.Parse(written)
	if err != nil {
		return "", false
	}
	if !strings.HasPrefix(address.Fragment, "/") {
		pointer, found = t.named[address.String()]
		return pointer, found
	}
	pointer, found = t.named[withoutFragment(address).String()]
	return pointer + address.Fragment, found
}

func isSchema(value any) bool { return typeOf(value)&(objectType|booleanType) != 0 }
