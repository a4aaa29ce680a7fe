package inputschema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// foldName maps names that differ only in case, _ or - to the same string. Many servers treat such names as equal,
// so a guard on "force" would miss a "Force" that the server then obeys.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r)) // Both steps are needed for letters such as ſ.
	}, name)
}

// nearMissError reports a name that differs from a declared name only in case, _ or -.
type nearMissError struct {
	// path leads to the object that has the name.
	path              []string
	written, declared string
}

func (e *nearMissError) Error() string {
	message := fmt.Sprintf("%q is not an argument: write %q", e.written, e.declared)
	if len(e.path) == 0 {
		return message
	}
	return fmt.Sprintf("at '/%s': %s", strings.Join(e.path, "/"), message)
}

func (e *nearMissError) under(step string) *nearMissError {
	if e != nil {
		e.path = slices.Insert(e.path, 0, step)
	}
	return e
}

// CheckAdded returns an error if an argument is a near miss of added, a name that the caller adds to the schema.
func (s *Schema) CheckAdded(arguments map[string]any, added string) error {
	for name := range arguments {
		if name != added && foldName(name) == foldName(added) && !slices.Contains(s.Names(), name) {
			return &nearMissError{written: name, declared: added}
		}
	}
	return nil
}

// Names returns the names of the arguments that the schema declares, in no particular order.
func (s *Schema) Names() []string {
	if s.compiled == nil {
		return nil
	}
	return slices.Collect(maps.Keys(s.outlines.of(s.compiled).declared))
}

// nearMiss returns the first near miss in a value, or nil. Any of the schemas may apply to the value.
func (o *outlines) nearMiss(value any, schemas []*jsonschema.Schema) *nearMissError {
	if len(schemas) == 0 {
		return nil
	}
	var buffer [4]*outline
	all := buffer[:0]
	for _, schema := range schemas {
		if known := o.of(schema); !slices.Contains(all, known) {
			all = append(all, known)
		}
	}
	if object, isObject := value.(map[string]any); isObject {
		return o.nearMissInObject(object, all)
	}
	list, _ := value.([]any)
	var inner []*jsonschema.Schema
	for i, element := range list {
		if !isContainer(element) {
			continue
		}
		inner = inner[:0]
		for _, known := range all {
			for _, part := range known.possible {
				if item := itemSchema(part, i); item != nil {
					inner = append(inner, item)
				}
			}
		}
		if found := o.nearMiss(element, inner); found != nil {
			return found.under(strconv.Itoa(i))
		}
	}
	return nil
}

func (o *outlines) nearMissInObject(object map[string]any, all []*outline) (first *nearMissError) {
	var firstName string
	for name, value := range object {
		if first != nil && name > firstName {
			continue // Report the first name in sort order, so that the error is deterministic.
		}
		found := nearMissOf(name, all)
		if found == nil && isContainer(value) {
			found = o.nearMiss(value, propertySchemas(all, name)).under(name)
		}
		if found != nil {
			first, firstName = found, name
		}
	}
	return first
}

func nearMissOf(name string, all []*outline) *nearMissError {
	if slices.ContainsFunc(all, func(known *outline) bool { return known.declared[name] }) {
		return nil
	}
	folded := foldName(name)
	for _, known := range all {
		if declared, found := known.declaredByFold[folded]; found {
			return &nearMissError{written: name, declared: declared}
		}
	}
	return nil
}

// propertySchemas lists every subschema that may apply to a property.
func propertySchemas(all []*outline, name string) (schemas []*jsonschema.Schema) {
	for _, known := range all {
		for _, part := range known.possible {
			schemas = appendPropertySchemas(schemas, part, name)
		}
	}
	return schemas
}

func isContainer(value any) bool { return typeOf(value)&(arrayType|objectType) != 0 }
