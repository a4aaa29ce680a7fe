package expression

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

func ordering(holds func(order int) bool) function {
	return func(e *evaluation, args []any) (any, error) {
		if err := cmp.Or(e.chargeFor(args[0]), e.chargeFor(args[1])); err != nil {
			return nil, err
		}
		order, err := compare(args[0], args[1])
		return holds(order), err
	}
}

// compare orders two numbers, strings, times or durations.
func compare(a, b any) (int, error) {
	if isNumber(a) && isNumber(b) {
		left, leftErr := decimal(a)
		right, rightErr := decimal(b)
		if err := cmp.Or(leftErr, rightErr); err != nil {
			return 0, err
		}
		return left.Cmp(right), nil
	}
	switch left := a.(type) {
	case string:
		if right, ok := b.(string); ok {
			return compareStrings(left, right)
		}
	case time.Time:
		if right, ok := b.(time.Time); ok {
			return left.Compare(right), nil
		}
	case time.Duration:
		if right, ok := b.(time.Duration); ok {
			return cmp.Compare(left, right), nil
		}
	}
	if err := mismatch(a, b); err != nil {
		return 0, err
	}
	return 0, fmt.Errorf("%s and %s cannot be compared", describe(a), describe(b))
}

// mismatchError is the error for comparing a string with a value of a type that the string could represent.
type mismatchError string

func (e mismatchError) Error() string { return string(e) }

const (
	errStringAndNumber   mismatchError = "a string and a number cannot be compared: use float() on the string, or string() on the number"
	errStringAndBoolean  mismatchError = "a string and a boolean cannot be compared: use string() on the boolean"
	errStringAndTime     mismatchError = "a string and a time cannot be compared: use date() on the string, or string() on the time"
	errStringAndDuration mismatchError = "a string and a duration cannot be compared: use duration() on the string, or string() on the duration"
)

// mismatch returns an error for a pair such as "7" and 7. Treating them as unequal would let "7" pass `!= 7`.
func mismatch(a, b any) error {
	if _, isString := b.(string); isString {
		a, b = b, a
	}
	if _, isString := a.(string); !isString {
		return nil
	}
	switch b.(type) {
	case bool:
		return errStringAndBoolean
	case time.Time:
		return errStringAndTime
	case time.Duration:
		return errStringAndDuration
	}
	if isNumber(b) {
		return errStringAndNumber
	}
	return nil
}

// deferredMismatch stores a mismatch while other comparisons may still decide the result. This makes the result
// independent of the order of a list or of an object's fields.
type deferredMismatch struct{ mismatch error }

// record reports whether err is a mismatch, and stores it if so.
func (d *deferredMismatch) record(err error) bool {
	found, isMismatch := errors.AsType[mismatchError](err)
	if isMismatch && (d.mismatch == nil || found.Error() < d.mismatch.Error()) {
		d.mismatch = found
	}
	return isMismatch
}

func (e *evaluation) equal(a, b any) (bool, error) {
	if err := e.chargeFor(a); err != nil {
		return false, err
	}
	if IsSecret(b) {
		return false, errSecret
	}
	if describe(a) != describe(b) {
		return false, mismatch(a, b)
	}
	switch left := a.(type) {
	case nil, bool, string:
		return a == b, nil
	case []any:
		return e.equalLists(left, b.([]any))
	case map[string]any:
		return e.equalObjects(left, b.(map[string]any))
	default:
		order, err := compare(a, b)
		return order == 0 && err == nil, err
	}
}

func (e *evaluation) equalLists(a, b []any) (bool, error) {
	if len(a) != len(b) {
		return false, nil
	}
	var d deferredMismatch
	for i := range a {
		if same, err := e.equal(a[i], b[i]); !same && !d.record(err) {
			return false, err
		}
	}
	return d.mismatch == nil, d.mismatch
}

func (e *evaluation) equalObjects(a, b map[string]any) (bool, error) {
	if len(a) != len(b) {
		return false, nil
	}
	var d deferredMismatch
	for key, element := range a {
		other, found := b[key]
		if !found {
			return false, nil
		}
		if same, err := e.equal(element, other); !same && !d.record(err) {
			return false, err
		}
	}
	return d.mismatch == nil, d.mismatch
}

func (e *evaluation) contains(needle, container any) (bool, error) {
	switch c := container.(type) {
	case nil, map[string]any:
		_, found, err := field(c, needle)
		return found, err
	case []any:
		var d deferredMismatch
		for _, element := range c {
			if same, err := e.equal(needle, element); same || err != nil && !d.record(err) {
				return same, err
			}
		}
		return false, d.mismatch
	case *PartialList:
		return c.contains(e, needle)
	default:
		return false, fmt.Errorf("the in operator needs a list or an object, not %s", describe(container))
	}
}
