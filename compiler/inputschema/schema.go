// Package inputschema checks a tool's arguments against their JSON Schema.
package inputschema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"convoy.dev/convoy/expression"
)

// maxReported keeps a refusal short enough for a model to act on.
const maxReported = 5

// Schema is the compiled schema of a tool's arguments. It is safe for concurrent use.
type Schema struct {
	document map[string]any
	compiled *jsonschema.Schema
}

// Any is the schema of a tool that declares no arguments. It accepts any object.
var Any = &Schema{document: map[string]any{"type": "object"}}

// Compile compiles a schema whose root is an object. It follows no reference out of the document.
func Compile(text []byte) (*Schema, error) {
	value, err := expression.Decode(text)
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

// Check says what is wrong with the arguments, if anything.
func (s *Schema) Check(arguments map[string]any) error {
	// The validator makes each number a big.Rat, which a huge exponent would take minutes to fill.
	if err := expression.CheckNumbers(arguments); err != nil || s.compiled == nil {
		return err
	}
	return summary(s.compiled.Validate(arguments))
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
