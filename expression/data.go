package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Equal reports whether two values are known to be equal. It returns false where == would be an error.
func Equal(a, b any) bool {
	same, err := new(evaluation).equal(a, b)
	if errors.Is(err, errSecret) {
		same, _ = new(evaluation).equal(Reveal(a), Reveal(b))
	}
	return same
}

// List converts strings to a list value.
func List(names []string) []any {
	list := make([]any, len(names))
	for i, name := range names {
		list[i] = name
	}
	return list
}

// CheckNumbers returns an error if the value contains a number that is too large to calculate with.
func CheckNumbers(value any) error {
	switch v := value.(type) {
	case json.Number:
		if _, err := decimal(v); err != nil {
			return errOutOfRange
		}
	case []any:
		for _, element := range v {
			if err := CheckNumbers(element); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, element := range v {
			if err := CheckNumbers(element); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsContainer reports whether data is a list or an object.
func IsContainer(data any) bool {
	switch data.(type) {
	case []any, map[string]any:
		return true
	default:
		return false
	}
}

// Contains reports whether any key or string in some data matches.
func Contains(data any, matches func(text string, isKey bool) bool) bool {
	switch value := data.(type) {
	case string:
		return matches(value, false)
	case []any:
		return slices.ContainsFunc(value, func(element any) bool { return Contains(element, matches) })
	case map[string]any:
		for key, field := range value {
			if matches(key, true) || Contains(field, matches) {
				return true
			}
		}
	}
	return false
}

// Shortest returns a number in its shortest form, so 2.0 becomes 2. It returns any other value unchanged.
func Shortest(value any) any {
	if exact, err := decimal(value); err == nil {
		return number(exact)
	}
	return value
}

// MapNumbers returns a copy of data in which each number has been converted.
func MapNumbers(data any, convert func(any) any) any {
	switch value := data.(type) {
	case json.Number:
		return convert(value)
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = MapNumbers(element, convert)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for name, field := range value {
			object[name] = MapNumbers(field, convert)
		}
		return object
	default:
		return data
	}
}

// PartialList is a list of names in which the membership of some names is unknown, such as a caller's profiles
// when one profile could not be evaluated. An expression can use `in` to test for any other name. Every other use
// is an error, so that `not in` cannot succeed because of missing information.
type PartialList struct {
	members, uncertain []string
	reason             string
}

// ListExcept is like List, but the list may or may not also contain the uncertain names. reason appears in errors.
func ListExcept(names, uncertain []string, reason string) any {
	if len(uncertain) == 0 {
		return List(names)
	}
	return &PartialList{members: names, uncertain: uncertain, reason: reason}
}

func (p *PartialList) contains(e *evaluation, needle any) (bool, error) {
	if name, _ := needle.(string); slices.Contains(p.uncertain, name) {
		return false, fmt.Errorf("it is not known whether the list has this name: %s", p.reason)
	}
	return e.contains(needle, List(p.members))
}

type failedValue struct{ cause error }

// Failed stands for a field of $values or $history that has no value. Reading it is an error, even with ?. or ??, so
// that a default cannot hide the failure.
func Failed(err error) any { return failedValue{err} }

// FailureOf returns the error of a value from Failed, and nil for any other value.
func FailureOf(value any) error {
	failure, _ := value.(failedValue)
	return failure.cause
}
