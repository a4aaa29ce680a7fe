// Package inputschema converts a tool's arguments to what their JSON Schema asks for, and checks them against it.
package inputschema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// maxReported keeps a refusal short enough for a model to act on.
const maxReported = 5

// These limit how many values are validated to choose among a schema's alternatives.
const (
	minValidations      = 100_000
	validationsPerValue = 4
)

// Schema is the compiled schema of a tool's arguments. It is safe for concurrent use.
type Schema struct {
	document map[string]any
	compiled *jsonschema.Schema
	outlines outlines
	listOnce sync.Once
	listed   map[string]any
	// compileVariant compiles an edited copy of the document, as strictly as this one was compiled.
	compileVariant func(document map[string]any) (*Schema, error)
	// narrowed holds the results of Only, by their names.
	narrowed sync.Map
}

// Any is the schema of a tool that declares no arguments. It accepts any object.
var Any = &Schema{document: map[string]any{"type": "object"}}

// location is the URL under which a schema is compiled.
const location = "convoy:///input"

var errRootType = errors.New("its root must have type: object")

// Compile compiles a schema that is a rule, so it fails unless all of it can be read. The root must be an object. It
// does not follow references to other documents.
func Compile(text []byte) (*Schema, error) {
	document, err := decodeDocument(text)
	if err != nil {
		return nil, err
	}
	return compileRule(document)
}

func decodeDocument(text []byte) (map[string]any, error) {
	value, err := exactjson.Decode(text)
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	document, ok := value.(map[string]any)
	if !ok {
		return nil, errRootType
	}
	return document, nil
}

func compileRule(document map[string]any) (*Schema, error) {
	if document["type"] != "object" {
		return nil, errRootType
	}
	compiled, err := compileDocument(document, nil)
	if err != nil {
		return nil, err
	}
	return &Schema{document: document, compiled: compiled, compileVariant: compileRule}, nil
}

// compileDocument reads patterns as Go does if the engine is nil.
func compileDocument(document map[string]any, engine jsonschema.RegexpEngine) (*jsonschema.Schema, error) {
	if err := expression.CheckNumbers(document); err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // The default loader reads local files.
	compiler.UseRegexpEngine(engine)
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
	return compiled, nil
}

// Document returns the schema as data, which the caller must not change.
func (s *Schema) Document() map[string]any { return s.document }

// RootCombinator returns the oneOf, anyOf or allOf keyword at the schema's root, or "". MCP hosts reject such
// schemas.
func (s *Schema) RootCombinator() string {
	for _, keyword := range combinators {
		if _, found := s.document[keyword]; found {
			return keyword
		}
	}
	return ""
}

var combinators = []string{"oneOf", "anyOf", "allOf"}

// Declares reports whether the schema names this argument.
func (s *Schema) Declares(argument string) bool {
	properties, _ := s.document["properties"].(map[string]any)
	_, found := properties[argument]
	return found
}

// Only returns the schema without the top-level arguments that are not named. It accepts those like any other
// undeclared argument, so that nobody is asked for a value that would be ignored.
func (s *Schema) Only(names []string) *Schema {
	key := strings.Join(names, "\x00")
	if known, found := s.narrowed.Load(key); found {
		return known.(*Schema)
	}
	properties, _ := s.document["properties"].(map[string]any)
	required, _ := s.document["required"].([]any)
	document, kept := maps.Clone(s.document), maps.Clone(properties)
	maps.DeleteFunc(kept, func(name string, _ any) bool { return !slices.Contains(names, name) })
	document["properties"] = kept
	document["required"] = slices.DeleteFunc(append([]any{}, required...), func(name any) bool { return kept[exactjson.Text(name)] == nil })
	delete(document, "additionalProperties")
	narrowed := s
	if len(kept) < len(properties) {
		if variant, err := s.compileVariant(document); err == nil { // A $ref may point into a property that is gone.
			narrowed = variant
		}
	}
	s.narrowed.Store(key, narrowed)
	return narrowed
}

// Prepare normalizes and validates the arguments before rules and tool servers see them. At any depth, it parses a
// string that contains JSON of the type that the schema requires, fills in the default of a missing required
// argument, and drops a null optional argument if the schema does not allow null. It rejects a name that differs
// from a declared name only in case, _ or -.
//
// The given arguments are not changed. The result may share parts with them and with the schema.
func (s *Schema) Prepare(arguments map[string]any) (map[string]any, error) {
	// The validator converts each number to a big.Rat, which would take minutes for a huge exponent.
	if err := expression.CheckNumbers(arguments); err != nil || s.compiled == nil {
		return arguments, err
	}
	// Choosing among alternatives needs extra validations, so it is done only if the first attempt fails.
	r := &repairer{outlines: &s.outlines}
	prepared, err := s.prepareWith(r, arguments)
	if err != nil && r.undecided {
		return s.prepareWith(&repairer{outlines: &s.outlines, budget: minValidations + validationsPerValue*countValues(prepared)}, prepared)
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
	return invalidError{innermost(invalid)}
}

type invalidError struct{ causes []*jsonschema.ValidationError }

func (e invalidError) Error() string { return e.describe((*jsonschema.ValidationError).Error) }

func (e invalidError) describe(text func(*jsonschema.ValidationError) string) string {
	var causes []string
	for _, cause := range e.causes {
		causes = append(causes, strings.TrimPrefix(text(cause), "at '': "))
	}
	slices.Sort(causes)
	causes = slices.Compact(causes)
	return strings.Join(causes[:min(len(causes), maxReported)], "; ")
}

// WithoutValues rewords an error of Prepare so that it names the arguments and the rules that they break, but no value.
func WithoutValues(err error) error {
	invalid, ok := errors.AsType[invalidError](err)
	if !ok {
		return err
	}
	return errors.New(invalid.describe(func(cause *jsonschema.ValidationError) string {
		switch cause.ErrorKind.(type) {
		case *kind.Required, *kind.Type, *kind.Enum, *kind.AdditionalProperties:
			return cause.Error()
		default:
			return fmt.Sprintf("at '/%s': the value does not meet the schema's %s", strings.Join(cause.InstanceLocation, "/"), strings.Join(cause.ErrorKind.KeywordPath(), "/"))
		}
	}))
}

func innermost(err *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(err.Causes) == 0 {
		return []*jsonschema.ValidationError{err}
	}
	var causes []*jsonschema.ValidationError
	for _, cause := range err.Causes[:min(len(err.Causes), maxReported)] {
		causes = append(causes, innermost(cause)...)
	}
	return causes
}
