package inputschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/jsonshape"
)

// maxDefaultBytes stops a long list of empty objects from growing without limit as defaults are filled in.
const maxDefaultBytes = 4 << 20

var errTooManyDefaults = fmt.Errorf("the defaults of the missing arguments exceed the limit of %d MiB", maxDefaultBytes>>20)

// repairer corrects common mistakes that models make in arguments. It changes only values that the schema would
// reject, and it changes copies, never the input.
type repairer struct {
	*outlines
	changes int
	// budget is how many more values may be validated to choose among alternatives. undecided is true if a choice was
	// skipped because the budget ran out.
	budget    int
	undecided bool
	// defaultBytes is the size of the defaults that were filled in.
	defaultBytes int
	applying     map[application]bool
}

// application is a schema that is being applied to the value at some depth.
type application struct {
	schema *jsonschema.Schema
	depth  int
}

// repair converts the value to match the schema, as far as possible.
func (r *repairer) repair(value any, schema *jsonschema.Schema, depth int) any {
	if _, isString := value.(string); schema == nil || depth > jsonshape.MaxDepth || !isString && !isContainer(value) {
		return value
	}
	known := r.of(schema)
	if text, isString := value.(string); isString {
		converted, ok := r.convert(text, schema, known.types, depth)
		if !ok {
			return value
		}
		r.changes++
		value = converted
	}
	switch container := value.(type) {
	case map[string]any:
		value = r.repairObject(container, known, depth)
	case []any:
		value = r.repairList(container, known, depth)
	default:
		return value
	}
	for _, part := range known.certain {
		value = r.repairAlternatives(value, part.AnyOf, depth)
		value = r.repairAlternatives(value, oneOf(part), depth)
		value = r.repairConditions(value, part, depth)
	}
	return value
}

// convert parses a string as JSON, if the schema rejects the string but accepts the type of the parsed value.
func (r *repairer) convert(text string, schema *jsonschema.Schema, types typeSet, depth int) (any, bool) {
	if types == anyType || types&^stringType == 0 {
		return nil, false
	}
	if types&stringType != 0 && (!r.mayValidate(text) || schema.Validate(text) == nil) {
		return nil, false
	}
	value, err := decode(text)
	if err != nil || typeOf(value)&types&^stringType == 0 || expression.CheckNumbers(value) != nil {
		return nil, false
	}
	return value, !isContainer(value) || depth+jsonshape.Of([]byte(text)).Depth <= jsonshape.MaxDepth
}

// decode parses JSON. It avoids a decoder for numbers and booleans, because a decoder allocates kilobytes for each
// element of a long list.
func decode(text string) (any, error) {
	switch {
	case text == "true" || text == "false":
		return text == "true", nil
	case strings.Trim(text, "+-.0123456789eE") == "" && json.Valid([]byte(text)):
		return json.Number(text), nil
	default:
		return exactjson.Decode([]byte(text))
	}
}

func (r *repairer) repairObject(object map[string]any, known *outline, depth int) map[string]any {
	var copied map[string]any
	edit := func() map[string]any {
		if copied == nil {
			copied = maps.Clone(object)
		}
		return copied
	}
	for name, value := range object {
		before := r.changes
		if value == nil && !known.required.Has(name) && r.refusesNull(known, name) {
			r.changes++
			delete(edit(), name)
		} else if value = r.repairProperty(value, known, name, depth); r.changes != before {
			edit()[name] = value
		}
	}
	for name, value := range known.defaults {
		if _, found := object[name]; !found && r.defaultBytes <= maxDefaultBytes {
			r.changes++
			r.defaultBytes += len(name) + len(exactjson.Encode(value))
			edit()[name] = r.repairProperty(value, known, name, depth)
		}
	}
	if copied == nil {
		return object
	}
	return copied
}

func (r *repairer) repairProperty(value any, object *outline, name string, depth int) any {
	var buffer [2]*jsonschema.Schema
	for _, part := range object.certain {
		for _, schema := range appendPropertySchemas(buffer[:0], part, name) {
			value = r.repair(value, schema, depth+1)
		}
	}
	return value
}

func (r *repairer) refusesNull(object *outline, name string) bool {
	return slices.ContainsFunc(object.certain, func(part *jsonschema.Schema) bool {
		schemas := appendPropertySchemas(nil, part, name)
		return len(schemas) == 0 && part.AdditionalProperties == false ||
			slices.ContainsFunc(schemas, func(schema *jsonschema.Schema) bool { return !r.of(schema).allowsNull })
	})
}

func (r *repairer) repairList(list []any, known *outline, depth int) []any {
	repaired, copied := list, false
	for i, element := range list {
		before := r.changes
		for _, part := range known.certain {
			element = r.repair(element, itemSchema(part, i), depth+1)
		}
		if r.changes == before {
			continue
		}
		if !copied {
			repaired, copied = slices.Clone(list), true
		}
		repaired[i] = element
	}
	return repaired
}

// repairAlternatives repairs a list or an object for the branch that needs the fewest changes to accept it.
func (r *repairer) repairAlternatives(value any, branches []*jsonschema.Schema, depth int) any {
	var candidates []*jsonschema.Schema
	for _, branch := range branches {
		if r.of(branch).types&typeOf(value) != 0 {
			candidates = append(candidates, branch)
		}
	}
	if len(candidates) == 1 {
		return r.repairWith(value, candidates[0], depth)
	}
	before, best, fewest := r.changes, value, -1
	for _, branch := range candidates {
		if fewest == 0 || !r.mayValidate(value) {
			break
		}
		repaired := r.repairWith(value, branch, depth)
		if changes := r.changes - before; (fewest < 0 || changes < fewest) && branch.Validate(repaired) == nil {
			best, fewest = repaired, changes
		}
		r.changes = before
	}
	r.changes += max(fewest, 0)
	return best
}

// repairConditions follows if, then and else, and the schemas that depend on a property.
func (r *repairer) repairConditions(value any, schema *jsonschema.Schema, depth int) any {
	if schema.If != nil && r.mayValidate(value) {
		branch := schema.Else
		if schema.If.Validate(value) == nil {
			branch = schema.Then
		}
		value = r.repairWith(value, branch, depth)
	}
	if object, isObject := value.(map[string]any); isObject && len(schema.DependentSchemas)+len(schema.Dependencies) > 0 {
		for _, dependent := range dependents(schema, func(name string) bool { _, found := object[name]; return found }) {
			value = r.repairWith(value, dependent, depth)
		}
	}
	return value
}

// repairWith applies another schema to the same value. It stops if a schema refers back to itself.
func (r *repairer) repairWith(value any, schema *jsonschema.Schema, depth int) any {
	step := application{schema, depth}
	if r.applying[step] {
		return value
	}
	if r.applying == nil {
		r.applying = map[application]bool{}
	}
	r.applying[step] = true
	defer delete(r.applying, step)
	return r.repair(value, schema, depth)
}

// mayValidate charges one validation of the value to the budget, and reports whether any budget is left.
func (r *repairer) mayValidate(value any) bool {
	if r.budget > 0 {
		r.budget -= countValues(value)
	}
	r.undecided = r.undecided || r.budget <= 0
	return r.budget > 0
}

func countValues(value any) int {
	count := 1
	switch container := value.(type) {
	case []any:
		for _, element := range container {
			count += countValues(element)
		}
	case map[string]any:
		for _, element := range container {
			count += countValues(element)
		}
	}
	return count
}
