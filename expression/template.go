package expression

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/internal/exactjson"
)

// Template is a JSON value that may contain expressions. A string that starts with $ is an expression, $(...)
// wraps an expression that does not start with $, and $$ is a literal dollar sign. Anything else is a literal.
type Template struct {
	shape any // data, with each expression replaced by an *Expression
	reads []Read
	// names is the same as in an Expression.
	names []string
}

// CompileTemplate compiles a decoded JSON value.
func CompileTemplate(value any, allowed ...Variable) (*Template, error) {
	template := &Template{}
	var err error
	if template.shape, err = template.compile(value, allowed); err != nil {
		return nil, err
	}
	return template, nil
}

func (t *Template) compile(value any, allowed []Variable) (shape any, err error) {
	switch v := value.(type) {
	case string:
		return t.compileText(v, allowed)
	case []any:
		list := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			list[i], err = t.compile(v[i], allowed)
		}
		return list, err
	case map[string]any:
		object := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if object[key], err = t.compile(v[key], allowed); err != nil {
				return nil, err
			}
		}
		return object, nil
	default:
		return v, nil
	}
}

func (t *Template) compileText(text string, allowed []Variable) (any, error) {
	switch {
	case !strings.HasPrefix(text, "$"):
		return text, nil
	case strings.HasPrefix(text, "$$"):
		return text[1:], nil
	case strings.HasPrefix(text, "$("):
		text = text[1:]
	}
	compiled, err := Compile(text, allowed...)
	if err != nil {
		return nil, err
	}
	t.reads, t.names = append(t.reads, compiled.reads...), append(t.names, compiled.names...)
	return compiled, nil
}

// Reads lists what the template's expressions read. A nil template reads nothing.
func (t *Template) Reads() []Read {
	if t == nil {
		return nil
	}
	return t.reads
}

// Value evaluates the template to data.
func (t *Template) Value(env Env) (any, error) { return render(t.shape, env) }

// Show evaluates the template to text for a person or a model, which never contains a secret. A null is "".
func (t *Template) Show(env Env) (string, error) {
	evaluate := t.Value
	if single, isSingle := t.shape.(*Expression); isSingle {
		evaluate = single.shown
	}
	value, err := evaluate(env.PassingOn())
	if value == nil || err != nil {
		return "", err
	}
	return exactjson.Text(Mask(value)), nil
}

func render(shape any, env Env) (value any, err error) {
	switch s := shape.(type) {
	case *Expression:
		return s.Value(env)
	case []any:
		list := make([]any, len(s))
		for i := 0; i < len(s) && err == nil; i++ {
			list[i], err = render(s[i], env)
		}
		return list, err
	case map[string]any:
		object := make(map[string]any, len(s))
		for _, key := range slices.Sorted(maps.Keys(s)) {
			switch value, err := render(s[key], env); {
			case err == nil:
				object[key] = value
			case !isOmittedField(err):
				return nil, err
			}
		}
		return object, nil
	default:
		return s, nil
	}
}

// isOmittedField reports whether the error only means that the agent omitted an optional field.
func isOmittedField(err error) bool {
	absent, ok := errors.AsType[*AbsentError](err)
	return ok && (absent.Variable == Args || absent.Variable == Item)
}

// Fields is a map of templates, such as a call's args. A dotted key builds nested objects.
type Fields map[string]*Template

// Reads lists what the fields' expressions read.
func (f Fields) Reads() []Read {
	var reads []Read
	for _, key := range slices.Sorted(maps.Keys(f)) {
		reads = append(reads, f[key].Reads()...)
	}
	return reads
}

// Mention reports whether one of the fields' expressions names this field of anything.
func (f Fields) Mention(name string) bool {
	for _, template := range f {
		if slices.Contains(template.names, name) {
			return true
		}
	}
	return false
}

// Object evaluates the fields. It omits any field that reads a missing field of $args or $item.
func (f Fields) Object(env Env) (map[string]any, error) {
	object := make(map[string]any, len(f))
	// Sorting puts "body" before "body.id", which overrides a part of it.
	for _, key := range slices.Sorted(maps.Keys(f)) {
		value, err := f[key].Value(env.PassingOn())
		if err == nil {
			err = nest(object, strings.Split(key, "."), value)
		}
		if err != nil && !isOmittedField(err) {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	return object, nil
}

// Available evaluates the fields, and leaves out each one that cannot be evaluated.
func (f Fields) Available(env Env) map[string]any {
	object := make(map[string]any, len(f))
	for _, key := range slices.Sorted(maps.Keys(f)) {
		if value, err := f[key].Value(env.PassingOn()); err == nil {
			_ = nest(object, strings.Split(key, "."), value) // On an error, nest sets nothing.
		}
	}
	return object
}

func nest(object map[string]any, path []string, value any) error {
	for _, name := range path[:len(path)-1] {
		if _, found := object[name]; !found {
			object[name] = map[string]any{}
		}
		inner, ok := Object(object[name])
		if !ok {
			return fmt.Errorf("%s is %s, so it cannot have fields", name, describe(object[name]))
		}
		object[name], object = inner, inner
	}
	object[path[len(path)-1]] = value
	return nil
}
