package inputschema

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/apimachinery/pkg/util/sets"
)

// typeSet is a set of JSON types. An integer counts as a number: validation tells them apart.
type typeSet uint8

const (
	nullType typeSet = 1 << iota
	booleanType
	numberType
	stringType
	arrayType
	objectType

	anyType = objectType<<1 - 1
)

var typesByName = map[string]typeSet{
	"null": nullType, "boolean": booleanType, "number": numberType, "integer": numberType,
	"string": stringType, "array": arrayType, "object": objectType,
}

func typeOf(value any) typeSet {
	switch value.(type) {
	case bool:
		return booleanType
	case json.Number:
		return numberType
	case string:
		return stringType
	case []any:
		return arrayType
	case map[string]any:
		return objectType
	default:
		return nullType
	}
}

// outline summarizes what a subschema requires of one value, after following its references and combinators.
type outline struct {
	types      typeSet
	allowsNull bool
	// certain lists the subschemas that always apply to the value. possible also includes the conditional ones.
	certain, possible []*jsonschema.Schema
	// required holds the required properties. defaults holds the default values of required properties.
	required sets.Set[string]
	defaults map[string]any
	// declared holds every property name. declaredByFold indexes the names by foldName.
	declared       map[string]bool
	declaredByFold map[string]string
}

// outlines caches the outline of each subschema, which is computed on first use.
type outlines struct{ known sync.Map }

func (o *outlines) of(schema *jsonschema.Schema) *outline {
	known, found := o.known.Load(schema)
	if !found {
		known, _ = o.known.LoadOrStore(schema, newOutline(schema))
	}
	return known.(*outline)
}

func newOutline(schema *jsonschema.Schema) *outline {
	o := &outline{
		types: typesOf(schema, map[*jsonschema.Schema]typeSet{}), allowsNull: schema.Validate(nil) == nil,
		certain: reachable(schema, conjuncts), possible: reachable(schema, applicable),
		required: sets.New[string](), defaults: map[string]any{}, declared: map[string]bool{}, declaredByFold: map[string]string{},
	}
	for _, part := range o.certain {
		o.required.Insert(part.Required...)
	}
	for name := range o.required {
		if value := defaultOf(o.certain, name); value != nil {
			o.defaults[name] = *value
		}
	}
	for _, part := range o.possible {
		for _, name := range slices.Concat(part.Required, slices.Sorted(maps.Keys(part.Properties))) {
			o.declared[name], o.declaredByFold[foldName(name)] = true, name
		}
	}
	return o
}

func defaultOf(parts []*jsonschema.Schema, name string) *any {
	for _, part := range parts {
		for _, schema := range reachable(part.Properties[name], conjuncts) {
			if schema.Default != nil {
				return schema.Default
			}
		}
	}
	return nil
}

// reachable returns a schema and every schema reachable from it through next, each once. It skips nil.
func reachable(from *jsonschema.Schema, next func(*jsonschema.Schema) []*jsonschema.Schema) []*jsonschema.Schema {
	var found []*jsonschema.Schema
	seen := map[*jsonschema.Schema]bool{nil: true}
	for queue := []*jsonschema.Schema{from}; len(queue) > 0; queue = queue[1:] {
		if schema := queue[0]; !seen[schema] {
			seen[schema], found, queue = true, append(found, schema), append(queue, next(schema)...)
		}
	}
	return found
}

// conjuncts lists the schemas that always apply along with this one. Some are nil.
func conjuncts(schema *jsonschema.Schema) []*jsonschema.Schema {
	all := append([]*jsonschema.Schema{schema.Ref, schema.RecursiveRef}, schema.AllOf...)
	if schema.DynamicRef != nil {
		all = append(all, schema.DynamicRef.Ref)
	}
	return all
}

// applicable returns the conjuncts, and the schemas that apply only to some values.
func applicable(schema *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat(conjuncts(schema), schema.AnyOf, oneOf(schema), []*jsonschema.Schema{schema.Then, schema.Else})
	return append(all, dependents(schema, func(string) bool { return true })...)
}

// dependents returns the schemas that apply to an object because it has a certain property.
func dependents(schema *jsonschema.Schema, has func(name string) bool) []*jsonschema.Schema {
	var all []*jsonschema.Schema
	for _, name := range slices.Sorted(maps.Keys(schema.DependentSchemas)) {
		if has(name) {
			all = append(all, schema.DependentSchemas[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Dependencies)) {
		if dependent, isSchema := schema.Dependencies[name].(*jsonschema.Schema); isSchema && has(name) {
			all = append(all, dependent)
		}
	}
	return all
}

// typesOf returns the types that a schema may accept.
func typesOf(schema *jsonschema.Schema, known map[*jsonschema.Schema]typeSet) typeSet {
	if schema == nil {
		return anyType
	}
	if types, found := known[schema]; found {
		return types
	}
	known[schema] = anyType // This ends a cycle of references.
	types := ownTypes(schema)
	for _, part := range conjuncts(schema) {
		types &= typesOf(part, known)
	}
	for _, branches := range [][]*jsonschema.Schema{schema.AnyOf, oneOf(schema)} {
		if len(branches) > 0 {
			types &= union(branches, func(branch *jsonschema.Schema) typeSet { return typesOf(branch, known) })
		}
	}
	known[schema] = types
	return types
}

func ownTypes(schema *jsonschema.Schema) typeSet {
	if schema.Bool != nil && !*schema.Bool {
		return 0
	}
	types := anyType
	if schema.Types != nil && !schema.Types.IsEmpty() {
		types &= union(schema.Types.ToStrings(), func(name string) typeSet { return typesByName[name] })
	}
	if schema.Enum != nil {
		types &= union(schema.Enum.Values, typeOf)
	}
	if schema.Const != nil {
		types &= typeOf(*schema.Const)
	}
	return types
}

func union[T any](elements []T, typesOf func(T) typeSet) (types typeSet) {
	for _, element := range elements {
		types |= typesOf(element)
	}
	return types
}

// appendPropertySchemas appends the subschemas that one schema applies to a property.
func appendPropertySchemas(to []*jsonschema.Schema, schema *jsonschema.Schema, name string) []*jsonschema.Schema {
	before := len(to)
	if declared := schema.Properties[name]; declared != nil {
		to = append(to, declared)
	}
	for pattern, matched := range schema.PatternProperties {
		if pattern.MatchString(name) {
			to = append(to, matched)
		}
	}
	if additional, isSchema := schema.AdditionalProperties.(*jsonschema.Schema); isSchema && len(to) == before {
		to = append(to, additional)
	}
	return to
}

// itemSchema returns the subschema that a schema applies to the list element at index, or nil.
func itemSchema(schema *jsonschema.Schema, index int) *jsonschema.Schema {
	first, rest := schema.PrefixItems, schema.Items2020
	switch items := schema.Items.(type) { // Drafts before 2020 write both forms as items.
	case *jsonschema.Schema:
		rest = items
	case []*jsonschema.Schema:
		first = items
		rest, _ = schema.AdditionalItems.(*jsonschema.Schema)
	}
	if index < len(first) {
		return first[index]
	}
	return rest
}
