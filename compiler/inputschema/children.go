package inputschema

import (
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// children lists the direct subschemas of a schema, always in the same order.
func children(schema *jsonschema.Schema) (all []*jsonschema.Schema) {
	withChildren(schema, func(child *jsonschema.Schema) *jsonschema.Schema {
		all = append(all, child)
		return child
	})
	slices.SortFunc(all, func(a, b *jsonschema.Schema) int { return strings.Compare(a.Location, b.Location) })
	return all
}

// withChildren returns a copy of a schema, in which each direct subschema is replaced by what convert makes of it.
func withChildren(schema *jsonschema.Schema, convert func(*jsonschema.Schema) *jsonschema.Schema) *jsonschema.Schema {
	s := new(*schema)
	if s.DynamicRef != nil {
		s.DynamicRef = &jsonschema.DynamicRef{Ref: convert(s.DynamicRef.Ref), Anchor: s.DynamicRef.Anchor}
	}
	for _, child := range []**jsonschema.Schema{
		&s.Ref, &s.RecursiveRef, &s.Not, &s.If, &s.Then, &s.Else, &s.PropertyNames, &s.UnevaluatedProperties, &s.Contains, &s.Items2020, &s.UnevaluatedItems,
	} {
		if *child != nil {
			*child = convert(*child)
		}
	}
	for _, children := range []*[]*jsonschema.Schema{&s.AllOf, &s.AnyOf, &s.OneOf, &s.PrefixItems} {
		*children = mapped(*children, convert)
	}
	convertAny := func(value any) any {
		switch value := value.(type) {
		case *jsonschema.Schema:
			return convert(value)
		case []*jsonschema.Schema:
			return mapped(value, convert)
		default:
			return value
		}
	}
	s.Items, s.AdditionalItems, s.AdditionalProperties = convertAny(s.Items), convertAny(s.AdditionalItems), convertAny(s.AdditionalProperties)
	s.Properties, s.PatternProperties = mappedValues(s.Properties, convert), mappedValues(s.PatternProperties, convert)
	s.DependentSchemas, s.Dependencies = mappedValues(s.DependentSchemas, convert), mappedValues(s.Dependencies, convertAny)
	return s
}

func mapped[T any](list []T, convert func(T) T) []T {
	list = slices.Clone(list)
	for i, element := range list {
		list[i] = convert(element)
	}
	return list
}

func mappedValues[K comparable, V any](values map[K]V, convert func(V) V) map[K]V {
	values = maps.Clone(values)
	for key, value := range values {
		values[key] = convert(value)
	}
	return values
}
