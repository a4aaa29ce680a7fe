package expression

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/expr-lang/expr/vm/runtime"
)

// arithmetic is decimal on numbers. Texts, times and durations go to expr's own operator, if any.
func arithmetic(operate operation, others func(a, b any) any) function {
	return func(e *evaluation, args []any) (any, error) {
		a, b := args[0], args[1]
		if others == nil || isNumber(a) && isNumber(b) {
			return calculate(operate, a, b)
		}
		if err := errors.Join(e.weigh(a), e.weigh(b)); err != nil {
			return nil, ErrTooMuchWork
		}
		return others(native(a), native(b)), nil
	}
}

func negate(_ *evaluation, args []any) (any, error) {
	if duration, ok := args[0].(time.Duration); ok {
		return -duration, nil
	}
	return calculate(exact.Sub, 0, args[0])
}

func ordering(holds func(order int) bool) function {
	return func(_ *evaluation, args []any) (any, error) {
		order, err := compare(args[0], args[1])
		return holds(order), err
	}
}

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
	switch a.(type) {
	case string, time.Time, time.Duration:
		if describe(a) != describe(b) {
			break
		}
		if runtime.Less(a, b) {
			return -1, nil
		}
		if runtime.More(a, b) {
			return 1, nil
		}
		return 0, nil
	}
	return 0, fmt.Errorf("%s and %s cannot be compared", describe(a), describe(b))
}

func (e *evaluation) equal(a, b any) (bool, error) {
	if err := e.weigh(a); err != nil {
		return false, err
	}
	if describe(a) != describe(b) {
		return false, nil
	}
	switch left := a.(type) {
	case nil, bool, string:
		return a == b, nil
	case []any:
		right := b.([]any)
		same, err := len(left) == len(right), error(nil)
		for i := 0; i < len(left) && same; i++ {
			same, err = e.equal(left[i], right[i])
		}
		return same, err
	case map[string]any:
		return e.equalObjects(left, b.(map[string]any))
	default:
		order, err := compare(a, b)
		return order == 0 && err == nil, err
	}
}

func (e *evaluation) equalObjects(a, b map[string]any) (bool, error) {
	for key, element := range a {
		other, found := b[key]
		if same, err := e.equal(element, other); !found || !same {
			return false, err
		}
	}
	return len(a) == len(b), nil
}

func (e *evaluation) contains(needle, container any) (bool, error) {
	switch c := container.(type) {
	case nil, map[string]any:
		_, found, err := field(c, needle)
		return found, err
	case []any:
		var err error
		found := slices.ContainsFunc(c, func(element any) (same bool) {
			same, err = e.equal(needle, element)
			return same || err != nil
		})
		return found && err == nil, err
	default:
		return false, fmt.Errorf("in looks in a list or an object, not in %s", describe(container))
	}
}
