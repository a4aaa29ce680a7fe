package expression

import (
	"cmp"
	"time"
)

// arithmetic returns an operator that uses decimal arithmetic for numbers. Strings, times and durations are passed
// to others, expr's own operator, if it is not nil.
func arithmetic(operate operation, others func(a, b any) any) function {
	return func(e *evaluation, args []any) (any, error) {
		a, b := args[0], args[1]
		if others == nil || isNumber(a) && isNumber(b) {
			return calculate(operate, a, b)
		}
		if err := cmp.Or(e.chargeFor(a), e.chargeFor(b)); err != nil {
			return nil, err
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
