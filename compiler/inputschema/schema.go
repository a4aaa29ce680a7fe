// Package inputschema converts a tool's arguments to what their JSON Schema asks for, and checks them against it.
package inputschema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// maxReported keeps a refusal short enough for a model to act on.
const maxReported = 5

// These bound the values that are validated to choose among a schema's alternatives.
const (
	minTrials      = 100_000
	trialsPerValue = 4
)

// Schema is the compiled schema of a tool's arguments. It is safe for concurrent use.
type Schema struct {
	document map[string]any
	compiled *jsonschema.Schema
	outlines outlines
}

// Any is the schema of a tool that declares no arguments. It accepts any object.
var Any = &Schema{document: map[string]any{"type": "object"}}

// Compile compiles a schema whose root is an object. It follows no reference out of the document.
func Compile(text []byte) (*Schema, error) {
	value, err := exactjson.Decode(text)
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	document, ok := value.(map[string]any)
	if !ok || document["type"] != "object" {
		return nil, errors.New("its root must have type: object")
	}
	if err := expression.CheckNumbers(document); err != nil {
		return nil, err
	}
	const location = "convoy:///input"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // The default one reads local files.
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, fmt.Errorf("it is not a valid JSON Schema: %w", summary(invalid.Err))
	}
	if err != nil {
		return nil, fmt.Errorf("it is not a valid JSON Schema: %w", err)
	}
	return &Schema{document: document, compiled: compiled}, nil
}

// Document returns the schema as data, which the caller must not change.
func (s *Schema) Document() map[string]any { return s.document }

// RootCombinator returns the oneOf, anyOf or allOf at the schema's root, which hosts refuse, or "".
func (s *Schema) RootCombinator() string {
	for _, keyword := range Combinators {
		if _, found := s.document[keyword]; found {
			return keyword
		}
	}
	return ""
}

// Combinators are the keywords that hosts refuse at the root of a tool's schema.
var Combinators = []string{"oneOf", "anyOf", "allOf"}

// Declares reports whether the schema names this argument.
func (s *Schema) Declares(argument string) bool {
	properties, _ := s.document["properties"].(map[string]any)
	_, found := properties[argument]
	return found
}

// Prepare gives the arguments as rules and tool servers must see them, or says what is wrong with them.
// At any depth, it converts a text that is the JSON of the type that the schema asks for, fills in the
// default of a missing required argument, and drops a null optional argument that the schema does not
// allow. It refuses a name that differs from a declared one only in case, _ or -.
//
// The given arguments are not changed. The result may share parts with them and with the schema.
func (s *Schema) Prepare(arguments map[string]any) (map[string]any, error) {
	// The validator makes each number a big.Rat, which a huge exponent would take minutes to fill.
	if err := expression.CheckNumbers(arguments); err != nil || s.compiled == nil {
		return arguments, err
	}
	// Choosing among alternatives takes validations, so it is left out until the arguments prove to need it.
	r := &repairer{outlines: &s.outlines}
	prepared, err := s.prepareWith(r, arguments)
	if err != nil && r.undecided {
		return s.prepareWith(&repairer{outlines: &s.outlines, trials: minTrials + trialsPerValue*countValues(prepared)}, prepared)
	}
	return prepared, err
}

func (s *Schema) prepareWith(r *repairer, arguments map[string]any) (map[string]any, error) {
	prepared := r.repair(arguments, s.compiled, 1).(map[string]any)
	if r.defaultBytes > maxDefaultBytes {
		return arguments, errTooManyDefaults
	}
	if nearMiss := s.outlines.nearMiss(prepared, []*jsonschema.Schema{s.compiled}); nearMiss != nil {
		return prepared, nearMiss
	}
	return prepared, summary(s.compiled.Validate(prepared))
}

// summary puts the innermost causes of a validation error on one line.
func summary(err error) error {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	causes := innermost(invalid)
	slices.Sort(causes)
	causes = slices.Compact(causes)
	return errors.New(strings.Join(causes[:min(len(causes), maxReported)], "; "))
}

func innermost(err *jsonschema.ValidationError) []string {
	if len(err.Causes) == 0 {
		return []string{strings.TrimPrefix(err.Error(), "at '': ")}
	}
	var causes []string
	for _, cause := range err.Causes[:min(len(err.Causes), maxReported)] {
		causes = append(causes, innermost(cause)...)
	}
	return causes
}
