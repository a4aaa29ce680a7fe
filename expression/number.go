package expression

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cockroachdb/apd/v3"
)

// These limits keep every operation fast. The largest float64 is within them.
const (
	maxDigits   = 400
	maxExponent = 400
)

var errOutOfRange = fmt.Errorf("a number exceeds the limit of %d digits and an exponent of %d", maxDigits, maxExponent)

var (
	// exact returns an error instead of rounding.
	exact = &apd.Context{
		Precision: maxDigits, MaxExponent: maxExponent, MinExponent: -maxExponent,
		Traps: apd.DefaultTraps | apd.Inexact,
	}
	// rounding is for operations whose result may have infinitely many digits. It has the precision of a decimal128.
	rounding = &apd.Context{
		Precision: 34, MaxExponent: maxExponent, MinExponent: -maxExponent,
		Traps: apd.DefaultTraps, Rounding: apd.RoundHalfUp,
	}
)

func isNumber(value any) bool {
	switch value.(type) {
	case int, float64, json.Number:
		return true
	default:
		return false
	}
}

func decimal(value any) (*apd.Decimal, error) {
	result := new(apd.Decimal)
	var err error
	switch v := value.(type) {
	case int:
		return result.SetInt64(int64(v)), nil
	case float64:
		_, err = result.SetFloat64(v)
	case json.Number:
		if len(v) > maxDigits {
			return nil, errOutOfRange
		}
		_, _, err = result.SetString(string(v))
	default:
		return nil, fmt.Errorf("%s is not a number", describe(value))
	}
	switch {
	case err != nil || result.Form != apd.Finite:
		return nil, errors.New("it is not a finite number")
	case result.Exponent > maxExponent || result.Exponent < -maxExponent:
		return nil, errOutOfRange
	}
	return result, nil
}

// number formats a decimal in its canonical form: the shortest one without an exponent.
func number(value *apd.Decimal) json.Number {
	if value.IsZero() {
		return "0"
	}
	reduced, _ := new(apd.Decimal).Reduce(value)
	return json.Number(reduced.Text('f'))
}

// native converts a number to the int or float64 that expr expects.
func native(value any) any {
	if _, ok := value.(json.Number); !ok {
		return value
	}
	parsed, err := decimal(value)
	if err != nil {
		return err // No operation accepts an error value, so the evaluation fails.
	}
	if whole, err := parsed.Int64(); err == nil {
		return int(whole)
	}
	approximate, _ := parsed.Float64()
	return approximate
}

type operation func(result, a, b *apd.Decimal) (apd.Condition, error)

func calculate(operate operation, a, b any) (any, error) {
	left, leftErr := decimal(a)
	right, rightErr := decimal(b)
	if err := cmp.Or(leftErr, rightErr); err != nil {
		return nil, err
	}
	result := new(apd.Decimal)
	if _, err := operate(result, left, right); err != nil {
		return nil, fmt.Errorf("arithmetic failed: %w", err)
	}
	if result.Form != apd.Finite {
		return nil, errOutOfRange
	}
	return number(result), nil
}

// exactIfPossible rounds a result only if it cannot be represented exactly.
func exactIfPossible(operate func(*apd.Context, *apd.Decimal, *apd.Decimal, *apd.Decimal) (apd.Condition, error)) operation {
	return func(result, a, b *apd.Decimal) (apd.Condition, error) {
		if condition, err := operate(exact, result, a, b); !condition.Inexact() {
			return condition, err
		}
		return operate(rounding, result, a, b)
	}
}

// roundToInteger returns a function that rounds in the given direction.
func roundToInteger(direction apd.Rounder) function {
	context := *exact
	context.Rounding, context.Traps = direction, apd.DefaultTraps
	return func(_ *evaluation, args []any) (any, error) {
		return calculate(func(result, a, _ *apd.Decimal) (apd.Condition, error) {
			return context.RoundToIntegralValue(result, a)
		}, args[0], 0)
	}
}

// fixed formats a number with exactly that many decimals, as a price is written. It rounds like round.
func fixed(_ *evaluation, args []any) (any, error) {
	const maxDecimals = 20
	decimals, isWhole := native(args[1]).(int)
	if !isWhole || decimals < 0 || decimals > maxDecimals {
		return nil, fmt.Errorf("fixed shows from 0 to %d decimals", maxDecimals)
	}
	value, err := decimal(args[0])
	if err != nil {
		return nil, err
	}
	context := *exact
	context.Rounding, context.Traps = apd.RoundHalfUp, apd.DefaultTraps
	if _, err := context.Quantize(value, value, -int32(decimals)); err != nil {
		return nil, errOutOfRange
	}
	value.Negative = value.Negative && !value.IsZero()
	return value.Text('f'), nil
}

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
