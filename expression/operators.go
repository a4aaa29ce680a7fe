package expression

import (
	"errors"
	"time"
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
