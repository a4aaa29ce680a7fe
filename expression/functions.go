package expression

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/vm/runtime"

	"convoy.dev/convoy/internal/exactjson"
)

type function func(e *evaluation, args []any) (any, error)

// functions holds everything that a rewritten tree calls: this package's internal helpers, the operators, and
// replacements for the builtins that would round a number, compare it as a string or depend on map order.
var functions = table(map[string]function{
	"follow": (*evaluation).follow,
	"native": func(e *evaluation, args []any) (any, error) { return native(args[0]), e.chargeFor(args[0]) },
	"normalize": func(e *evaluation, args []any) (any, error) {
		value := normalize(args[0])
		return value, e.chargeFor(value)
	},
	"key":         func(_ *evaluation, args []any) (any, error) { return keyText(args[0]) },
	"list":        func(e *evaluation, args []any) (any, error) { return e.list(args[0]) },
	"requireTime": requireTime,

	"sign-": negate,
	"sign+": func(_ *evaluation, args []any) (any, error) { return calculate(exact.Add, 0, args[0]) },
	"+":     arithmetic(exact.Add, runtime.Add),
	"-":     arithmetic(exact.Sub, runtime.Subtract),
	"*":     arithmetic(exact.Mul, runtime.Multiply),
	"/":     arithmetic(divide, nil),
	"%":     arithmetic(exact.Rem, nil),
	"**":    power,
	"^":     power,
	"<":     ordering(func(order int) bool { return order < 0 }),
	"<=":    ordering(func(order int) bool { return order <= 0 }),
	">":     ordering(func(order int) bool { return order > 0 }),
	">=":    ordering(func(order int) bool { return order >= 0 }),
	"==":    func(e *evaluation, args []any) (any, error) { return e.equal(args[0], args[1]) },
	"!=": func(e *evaluation, args []any) (any, error) {
		same, err := e.equal(args[0], args[1])
		return !same, err
	},
	"in": func(e *evaluation, args []any) (any, error) { return e.contains(args[0], args[1]) },

	"abs":     absolute,
	"ceil":    roundToInteger(apd.RoundCeiling),
	"floor":   roundToInteger(apd.RoundFloor),
	"round":   roundToInteger(apd.RoundHalfUp),
	"int":     acceptString(roundToInteger(apd.RoundDown)),
	"float":   acceptString(func(_ *evaluation, args []any) (any, error) { return calculate(exact.Add, 0, args[0]) }),
	"fixed":   fixed,
	"sum":     sum,
	"mean":    aggregate(mean),
	"median":  aggregate(median),
	"min":     aggregate(func(_ *evaluation, sorted []any) (any, error) { return sorted[0], nil }),
	"max":     aggregate(func(_ *evaluation, sorted []any) (any, error) { return sorted[len(sorted)-1], nil }),
	"sort":    sortList,
	"sortBy":  sortPairs,
	"groupBy": groupPairs,
	"uniq":    unique,
	"len":     length,
	"string": func(e *evaluation, args []any) (any, error) {
		value, err := e.toOpenData(args[0])
		return exactjson.Text(value), err
	},
	"toJSON": func(e *evaluation, args []any) (any, error) {
		value, err := e.toOpenData(args[0])
		return string(exactjson.Encode(value)), err
	},
	"fromJSON": fromJSON,
	"keys":     overFields(func(key string, _ any) any { return key }),
	"values":   overFields(func(_ string, value any) any { return value }),
	"toPairs":  overFields(func(key string, value any) any { return []any{key, value} }),
})

var divide = exactIfPossible((*apd.Context).Quo)

func table(byName map[string]function) conf.FunctionsTable {
	result := make(conf.FunctionsTable, len(byName))
	for name, run := range byName {
		result[name] = &builtin.Function{Name: name, Func: func(args ...any) (any, error) {
			return run(args[0].(*evaluation), args[1:])
		}}
	}
	return result
}

func (e *evaluation) list(value any) ([]any, error) {
	list, ok := value.([]any)
	if !ok {
		return nil, fmt.Errorf("%s is not a list", describe(value))
	}
	return list, e.chargeFor(list)
}

func requireTime(_ *evaluation, args []any) (any, error) {
	switch args[0].(type) {
	case time.Time, time.Duration:
		return args[0], nil
	default:
		return nil, fmt.Errorf("only a time or a duration has methods, not %s", describe(args[0]))
	}
}

func power(e *evaluation, args []any) (any, error) {
	const steps = 1000 // A power is computed as a series, which costs as much as a long loop.
	if err := e.charge(steps); err != nil {
		return nil, err
	}
	if _, whole := native(args[1]).(int); whole {
		return calculate(exactIfPossible((*apd.Context).Pow), args[0], args[1])
	}
	return calculate(rounding.Pow, args[0], args[1])
}

func absolute(_ *evaluation, args []any) (any, error) {
	return calculate(func(result, a, _ *apd.Decimal) (apd.Condition, error) { return exact.Abs(result, a) }, args[0], 0)
}

// acceptString lets a conversion accept a number written as a string.
func acceptString(convert function) function {
	return func(e *evaluation, args []any) (any, error) {
		if text, ok := args[0].(string); ok {
			return convert(e, []any{json.Number(strings.TrimSpace(text))})
		}
		return convert(e, args)
	}
}

func sum(_ *evaluation, args []any) (total any, err error) {
	total = 0
	for _, element := range args[0].([]any) {
		if total, err = calculate(exact.Add, total, element); err != nil {
			return nil, err
		}
	}
	return total, nil
}

// aggregate flattens list arguments by one level, sorts the values and passes them to reduce.
func aggregate(reduce function) function {
	return func(e *evaluation, args []any) (any, error) {
		var all []any
		for _, arg := range args {
			if list, ok := arg.([]any); ok {
				all = append(all, list...)
			} else {
				all = append(all, arg)
			}
		}
		if len(all) == 0 {
			return nil, errors.New("the list is empty")
		}
		sorted, err := e.sorted(all, all, strictOrder, nil)
		if err != nil {
			return nil, err
		}
		return reduce(e, sorted)
	}
}

func mean(e *evaluation, values []any) (any, error) {
	total, err := sum(e, []any{values})
	if err != nil {
		return nil, err
	}
	return calculate(divide, total, len(values))
}

func median(e *evaluation, sorted []any) (any, error) {
	return mean(e, sorted[(len(sorted)-1)/2:len(sorted)/2+1])
}

// sorted returns the elements in the order of their keys.
func (e *evaluation) sorted(elements, keys []any, orderOf func([]any) (func(i, j int) (int, error), error), options []any) ([]any, error) {
	direction := 1
	switch {
	case len(options) == 0 || options[0] == "asc":
	case options[0] == "desc":
		direction = -1
	default:
		return nil, errors.New(`the order must be "asc" or "desc"`)
	}
	compareAt, failure := orderOf(keys)
	positions := make([]int, len(keys))
	for i := range positions {
		positions[i] = i
	}
	slices.SortStableFunc(positions, func(i, j int) (order int) {
		if failure == nil {
			order, failure = compareAt(i, j)
		}
		if failure == nil {
			failure = e.chargeFor(keys[i])
		}
		return order * direction
	})
	sorted := make([]any, len(elements))
	for i, position := range positions {
		sorted[i] = elements[position]
	}
	return sorted, failure
}

func sortList(e *evaluation, args []any) (any, error) {
	list, err := e.list(args[0])
	if err != nil {
		return nil, err
	}
	return e.sorted(list, list, sortOrder, args[1:])
}

// sortPairs and groupPairs take a list of [key, element].
func sortPairs(e *evaluation, args []any) (any, error) {
	pairs := args[0].([]any)
	keys, elements := make([]any, len(pairs)), make([]any, len(pairs))
	for i, pair := range pairs {
		keys[i], elements[i] = pair.([]any)[0], pair.([]any)[1]
	}
	return e.sorted(elements, keys, sortOrder, args[1:])
}

func groupPairs(_ *evaluation, args []any) (any, error) {
	groups := map[string]any{}
	for _, pair := range args[0].([]any) {
		key, err := keyText(pair.([]any)[0])
		if err != nil {
			return nil, err
		}
		group, _ := groups[key].([]any)
		groups[key] = append(group, pair.([]any)[1])
	}
	return groups, nil
}

func unique(e *evaluation, args []any) (any, error) {
	list, err := e.list(args[0])
	distinct := []any{}
	for i := 0; i < len(list) && err == nil; i++ {
		var seen bool
		if seen, err = e.contains(list[i], distinct); !seen {
			distinct = append(distinct, list[i])
		}
		if _, isMismatch := errors.AsType[mismatchError](err); isMismatch {
			err = nil // A list may hold values of several types, and these are distinct.
		}
	}
	return distinct, err
}

func length(e *evaluation, args []any) (any, error) {
	switch v := args[0].(type) {
	case string:
		return utf8.RuneCountInString(v), e.chargeFor(v)
	case []any:
		return len(v), nil
	case map[string]any:
		if IsSecret(v) {
			return nil, errSecret
		}
		return len(v), nil
	default:
		return nil, fmt.Errorf("%s has no length", describe(v))
	}
}

func fromJSON(e *evaluation, args []any) (any, error) {
	text, ok := args[0].(string)
	if !ok {
		return nil, fmt.Errorf("fromJSON takes a string, not %s", describe(args[0]))
	}
	if err := e.chargeFor(text); err != nil {
		return nil, err
	}
	value, err := exactjson.Decode([]byte(text))
	return value, cmp.Or(err, CheckNotForged(value))
}

func overFields(pick func(key string, value any) any) function {
	return func(e *evaluation, args []any) (any, error) {
		object, ok := args[0].(map[string]any)
		if !ok {
			return nil, fmt.Errorf("%s is not an object", describe(args[0]))
		}
		picked := make([]any, 0, len(object))
		for _, key := range slices.Sorted(maps.Keys(object)) {
			picked = append(picked, pick(key, object[key]))
		}
		return picked, e.chargeFor(object)
	}
}
