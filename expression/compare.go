package expression

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

func ordering(holds func(order int) bool) function {
	return func(e *evaluation, args []any) (any, error) {
		if err := cmp.Or(e.weigh(args[0]), e.weigh(args[1])); err != nil {
			return nil, err
		}
		order, err := compare(args[0], args[1])
		return holds(order), err
	}
}

// compare orders two numbers, texts, times or durations.
func compare(a, b any) (int, error) {
	if isNumber(a) && isNumber(b) {
		left, err := decimal(a)
		if err != nil {
			return 0, err
		}
		right, err := decimal(b)
		if err != nil {
			return 0, err
		}
		return left.Cmp(right), nil
	}
	switch left := a.(type) {
	case string:
		if right, ok := b.(string); ok {
			return compareTexts(left, right)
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

// mismatchError is the error of comparing a text with a value that the text may spell.
type mismatchError string

func (e mismatchError) Error() string { return string(e) }

const (
	errTextAndNumber   mismatchError = "a text and a number cannot be compared: use float() on the text, or string() on the number"
	errTextAndBoolean  mismatchError = "a text and a boolean cannot be compared: use string() on the boolean"
	errTextAndTime     mismatchError = "a text and a time cannot be compared: use date() on the text, or string() on the time"
	errTextAndDuration mismatchError = "a text and a duration cannot be compared: use duration() on the text, or string() on the duration"
)

// mismatch fails for a pair such as "7" and 7. To call them different would let "7" past `!= 7`.
func mismatch(a, b any) error {
	if _, isText := b.(string); isText {
		a, b = b, a
	}
	if _, isText := a.(string); !isText {
		return nil
	}
	switch b.(type) {
	case bool:
		return errTextAndBoolean
	case time.Time:
		return errTextAndTime
	case time.Duration:
		return errTextAndDuration
	}
	if isNumber(b) {
		return errTextAndNumber
	}
	return nil
}

// doubt holds back a mismatch while other comparisons may still decide the answer. The answer then
// does not depend on the order of a list or of an object's fields.
type doubt struct{ mismatch error }

// hold reports whether the error is a mismatch, and keeps it if so.
func (d *doubt) hold(err error) bool {
	found, isMismatch := errors.AsType[mismatchError](err)
	if isMismatch && (d.mismatch == nil || found.Error() < d.mismatch.Error()) {
		d.mismatch = found
	}
	return isMismatch
}

func (e *evaluation) equal(a, b any) (bool, error) {
	if err := e.weigh(a); err != nil {
		return false, err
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
	var d doubt
	for i := range a {
		if same, err := e.equal(a[i], b[i]); !same && !d.hold(err) {
			return false, err
		}
	}
	return d.mismatch == nil, d.mismatch
}

func (e *evaluation) equalObjects(a, b map[string]any) (bool, error) {
	if len(a) != len(b) {
		return false, nil
	}
	var d doubt
	for key, element := range a {
		other, found := b[key]
		if !found {
			return false, nil
		}
		if same, err := e.equal(element, other); !same && !d.hold(err) {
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
		var d doubt
		for _, element := range c {
			if same, err := e.equal(needle, element); same || err != nil && !d.hold(err) {
				return same, err
			}
		}
		return false, d.mismatch
	case *PartialList:
		return c.contains(e, needle)
	default:
		return false, fmt.Errorf("in looks in a list or an object, not in %s", describe(container))
	}
}
