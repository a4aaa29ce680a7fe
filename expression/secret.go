package expression

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/internal/exactjson"
)

// A secret is a redacted value. It is an object with the single key SecretKey, so that it stays a secret wherever
// data is copied or stored. Reveal is for the data that goes to a tool server, and Mask for all that is shown.
const (
	SecretKey = "convoy.dev/redacted"
	// Redacted is shown in the place of a secret.
	Redacted = "[redacted]"
)

var (
	// ErrForgedSecret is the error for data from outside that looks like a secret, and so would be hidden from the schema and from an approver.
	ErrForgedSecret = errors.New(SecretKey + " is a reserved key")

	errSecret = errors.New("it cannot be evaluated on a redacted value")
)

// Secret marks a value as redacted. Null stays null.
func Secret(value any) any {
	if value == nil {
		return nil
	}
	return map[string]any{SecretKey: Reveal(value)}
}

// IsSecret reports whether a value is a secret as a whole.
func IsSecret(value any) bool {
	object, _ := value.(map[string]any)
	if len(object) != 1 {
		return false
	}
	_, found := object[SecretKey]
	return found
}

// HasSecrets reports whether data is a secret, or contains one.
func HasSecrets(data any) (found bool) {
	EachSecret(data, func(any) { found = true })
	return found
}

// CheckNotForged returns ErrForgedSecret if data from outside has the key of a secret at all. An object with other
// keys too would become a secret if those were dropped.
func CheckNotForged(data any) error {
	if Contains(data, func(text string, isKey bool) bool { return isKey && text == SecretKey }) {
		return ErrForgedSecret
	}
	return nil
}

// EachSecret calls visit with the value of each secret in some data.
func EachSecret(data any, visit func(any)) {
	switch value := data.(type) {
	case []any:
		for _, element := range value {
			EachSecret(element, visit)
		}
	case map[string]any:
		for key, field := range value {
			if key == SecretKey && len(value) == 1 {
				visit(field)
			} else {
				EachSecret(field, visit)
			}
		}
	}
}

// Reveal returns data with the value of each secret in its place. Data with no secret is not copied.
func Reveal(data any) any {
	revealed, _ := mapSecrets(data, Reveal)
	return revealed
}

// Mask returns data with Redacted in the place of each secret. Data with no secret is not copied.
func Mask(data any) any {
	masked, _ := mapSecrets(data, func(any) any { return Redacted })
	return masked
}

// MaskFields is Mask for an object that Convoy has built, and that is therefore no secret as a whole.
func MaskFields(object map[string]any) map[string]any {
	masked, _ := Mask(object).(map[string]any)
	return masked
}

// mapSecrets returns data in which each secret has been replaced by what convert makes of its value.
func mapSecrets(data any, convert func(any) any) (mapped any, found bool) {
	switch value := data.(type) {
	case []any:
		for i, element := range value {
			if converted, changed := mapSecrets(element, convert); changed {
				if !found {
					value, found = slices.Clone(value), true
				}
				value[i] = converted
			}
		}
		if found {
			return value, true
		}
	case map[string]any:
		if IsSecret(value) {
			return convert(value[SecretKey]), true
		}
		for key, field := range value {
			if converted, changed := mapSecrets(field, convert); changed {
				if !found {
					value, found = maps.Clone(value), true
				}
				value[key] = converted
			}
		}
		return value, found
	}
	return data, false
}

// Open turns a secret list or object into a list or an object of secrets. It returns any other value unchanged.
func Open(value any) any {
	if !IsSecret(value) {
		return value
	}
	switch inner := value.(map[string]any)[SecretKey].(type) {
	case []any:
		list := make([]any, len(inner))
		for i, element := range inner {
			list[i] = Secret(element)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(inner))
		for key, field := range inner {
			object[key] = Secret(field)
		}
		return object
	default:
		return value
	}
}

// Object returns the fields of an object. Those of a secret object are secrets.
func Object(value any) (fields map[string]any, isObject bool) {
	if value = Open(value); IsSecret(value) {
		return nil, false
	}
	fields, isObject = value.(map[string]any)
	return fields, isObject
}

// replaceSecrets applies replace to each variable in which the reads can reach a secret, and reports whether there was one.
func replaceSecrets(env Env, reads []Read, replace func(any) any) (_ Env, found bool) {
	for _, read := range reads {
		if whole, part := env.reach(read); HasSecrets(part) {
			env, found = env.With(read.Variable, replace(whole)), true
		}
	}
	return env, found
}

// copyOfSecrets evaluates the expression with its secrets closed. isCopy is true if that gives the same value, which
// shows that the expression has at most moved them.
func (e *Expression) copyOfSecrets(env Env, value any) (copied any, isCopy bool) {
	copied, err := e.evaluate(env)
	return copied, err == nil && Equal(Reveal(copied), value)
}

// shown is like Value, but keeps the rest of a string that a secret is only joined to, as in 'Card ' + $item.number.
func (e *Expression) shown(env Env) (any, error) {
	env = env.PassingOn()
	value, err := e.Value(env)
	if !IsSecret(value) {
		return value, err
	}
	masked, _ := replaceSecrets(env, e.reads, Mask)
	if joined, err := e.run(masked); err == nil && strings.Contains(exactjson.Text(joined), Redacted) {
		return joined, nil
	}
	return Redacted, nil
}

// withoutSecrets keeps only those errors that cannot quote a value.
func withoutSecrets(err error) error {
	_, isAbsent := errors.AsType[*AbsentError](err)
	_, isMismatch := errors.AsType[mismatchError](err)
	if isAbsent || isMismatch || errors.Is(err, ErrTooMuchWork) || errors.Is(err, ErrWithheld) {
		return err
	}
	return errSecret
}
