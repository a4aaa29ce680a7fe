package expression

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"
)

// MaxWork limits the steps of one evaluation. A loop takes about one step for each element.
const MaxWork = 1_000_000

// ErrTooMuchWork is returned when an evaluation exceeds MaxWork.
var ErrTooMuchWork = fmt.Errorf("it takes more than the limit of %d steps", MaxWork)

// bytesPerStep is how many bytes of a string count as one step.
const bytesPerStep = 64

// evaluation is the state of one run of an expression.
type evaluation struct {
	env  Env
	work int
}

func (e *evaluation) charge(steps int) error {
	if e.work += steps; e.work > MaxWork {
		return ErrTooMuchWork
	}
	return nil
}

// chargeFor charges the steps that one pass over a value's top level takes.
func (e *evaluation) chargeFor(value any) error {
	switch v := value.(type) {
	case string:
		return e.charge(1 + len(v)/bytesPerStep)
	case []any:
		return e.charge(1 + len(v))
	case map[string]any:
		if IsSecret(v) { // Every operation that looks inside a value is charged for it.
			return errSecret
		}
		return e.charge(1 + len(v))
	default:
		return e.charge(1)
	}
}

// fieldPath is a chain of field reads, such as a.b?.c.
type fieldPath struct {
	variable Variable
	optional []bool
	written  string
	// searched is true on the right of `in`, the only position where a PartialList is allowed.
	searched bool
}

func (e *evaluation) follow(args []any) (any, error) {
	path, value := args[0].(*fieldPath), args[1]
	if path.variable != "" {
		var found bool
		if value, found = e.env.get(path.variable); !found {
			return nil, fmt.Errorf("%s has no value here", path.variable)
		}
	}
	for i, key := range args[2:] {
		next, found, err := field(value, key)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path.written, err)
		case !found && path.optional[i]:
			return nil, nil
		case !found:
			return nil, &AbsentError{Variable: path.variable, Written: path.written}
		}
		if failure, failed := next.(failedValue); failed {
			return nil, fmt.Errorf("%s: %s", path.written, failure.cause.Error())
		}
		value = next
	}
	if object, isObject := value.(map[string]any); isObject && path.variable == Values && len(args) == 2 {
		for name, field := range object {
			if failure, failed := field.(failedValue); failed {
				return nil, fmt.Errorf("%s.%s: %s", path.written, name, failure.cause.Error())
			}
		}
	}
	if partial, ok := value.(*PartialList); ok && !path.searched {
		return nil, fmt.Errorf("%s is not fully known: %s", path.written, partial.reason)
	}
	return value, e.charge(1)
}

func field(container, key any) (value any, found bool, err error) {
	switch c := container.(type) {
	case nil:
		return nil, false, nil
	case map[string]any:
		if IsSecret(c) {
			return nil, false, errSecret
		}
		name, err := keyText(key)
		value, found = c[name]
		return value, found, err
	case []any:
		index, ok := native(key).(int)
		if !ok {
			return nil, false, fmt.Errorf("a list must be indexed by position, not by %s", describe(key))
		}
		if index < 0 {
			index += len(c)
		}
		if index < 0 || index >= len(c) {
			return nil, false, nil
		}
		return c[index], true, nil
	default:
		return nil, false, fmt.Errorf("%s has no fields", describe(container))
	}
}

func keyText(key any) (string, error) {
	switch k := key.(type) {
	case string:
		return k, nil
	case bool:
		return fmt.Sprint(k), nil
	}
	value, err := decimal(key)
	if err != nil {
		return "", fmt.Errorf("%s cannot be a key", describe(key))
	}
	return string(number(value)), nil
}

// normalize converts a value returned by expr to the types that this package handles.
func normalize(value any) any {
	switch value.(type) {
	case nil, bool, string, int, json.Number, []any, map[string]any, time.Time, time.Duration, *time.Location:
		return value
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return int(v.Int())
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = normalize(v.Index(i).Interface())
		}
		return list
	case v.Kind() == reflect.Map:
		object := make(map[string]any, v.Len())
		for key, element := range v.Seq2() {
			object[fmt.Sprint(key)] = normalize(element.Interface())
		}
		return object
	default:
		return value
	}
}

// toData returns a deep copy of a result that contains only JSON data.
func (e *evaluation) toData(value any) (any, error) {
	if IsSecret(value) {
		return value, nil
	}
	err := e.chargeFor(value)
	switch v := value.(type) {
	case nil, bool, string, json.Number:
		return v, err
	case time.Time:
		return v.Format(time.RFC3339Nano), err
	case time.Duration:
		return v.String(), err
	case []any:
		list := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			list[i], err = e.toData(v[i])
		}
		return list, err
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, element := range v {
			if err != nil {
				break
			}
			object[key], err = e.toData(element)
		}
		return object, err
	default:
		exact, err := decimal(v)
		if err != nil {
			return nil, fmt.Errorf("the result is %s, which is not a JSON value", describe(v))
		}
		return number(exact), nil
	}
}

// toOpenData is toData for a function that looks at all of its argument.
func (e *evaluation) toOpenData(value any) (any, error) {
	if HasSecrets(value) {
		return nil, errSecret
	}
	return e.toData(value)
}

// describe names a value's type for an error message. It never reveals the value.
func describe(value any) string {
	switch value.(type) {
	case nil:
		return "nil"
	case bool:
		return "true or false"
	case string:
		return "a string"
	case int, float64, json.Number:
		return "a number"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	case *PartialList:
		return "a list that is not fully known"
	case time.Time:
		return "a time"
	case time.Duration:
		return "a duration"
	default:
		return fmt.Sprintf("a %T", value)
	}
}
