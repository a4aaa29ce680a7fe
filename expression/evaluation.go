package expression

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"
)

// MaxWork bounds one evaluation, in steps: about one for each element that a loop visits.
const MaxWork = 1_000_000

// ErrTooMuchWork is the error of an evaluation that is past MaxWork.
var ErrTooMuchWork = fmt.Errorf("it takes more than the limit of %d steps", MaxWork)

// bytesPerStep makes handling text count as work too.
const bytesPerStep = 64

// evaluation is the state of one run of an expression.
type evaluation struct {
	env  Env
	work int
}

func (e *evaluation) spend(steps int) error {
	if e.work += steps; e.work > MaxWork {
		return ErrTooMuchWork
	}
	return nil
}

// weigh spends what it takes to go once through a value's top level.
func (e *evaluation) weigh(value any) error {
	switch v := value.(type) {
	case string:
		return e.spend(1 + len(v)/bytesPerStep)
	case []any:
		return e.spend(1 + len(v))
	case map[string]any:
		return e.spend(1 + len(v))
	default:
		return e.spend(1)
	}
}

// route is a run of field reads.
type route struct {
	variable Variable
	optional []bool
	written  string
	// searched is true after `in`, which is the only use of a PartialList.
	searched bool
}

func (e *evaluation) follow(args []any) (any, error) {
	route, value := args[0].(*route), args[1]
	if route.variable != "" {
		var found bool
		if value, found = e.env.get(route.variable); !found {
			return nil, fmt.Errorf("%s has no value here", route.variable)
		}
	}
	for i, key := range args[2:] {
		next, found, err := field(value, key)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", route.written, err)
		case !found && route.optional[i]:
			return nil, nil
		case !found:
			return nil, &AbsentError{Variable: route.variable, Written: route.written}
		}
		value = next
	}
	if partial, ok := value.(*PartialList); ok && !route.searched {
		return nil, fmt.Errorf("%s is not fully known: %s", route.written, partial.reason)
	}
	return value, e.spend(1)
}

func field(container, key any) (value any, found bool, err error) {
	switch c := container.(type) {
	case nil:
		return nil, false, nil
	case map[string]any:
		name, err := keyText(key)
		value, found = c[name]
		return value, found, err
	case []any:
		index, ok := native(key).(int)
		if !ok {
			return nil, false, fmt.Errorf("a list is read by position, not by %s", describe(key))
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

// lift gives what expr's own code returned the types that this package handles.
func lift(value any) any {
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
			list[i] = lift(v.Index(i).Interface())
		}
		return list
	case v.Kind() == reflect.Map:
		object := make(map[string]any, v.Len())
		for key, element := range v.Seq2() {
			object[fmt.Sprint(key)] = lift(element.Interface())
		}
		return object
	default:
		return value
	}
}

// data turns a result into a copy that holds nothing but data.
func (e *evaluation) data(value any) (any, error) {
	err := e.weigh(value)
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
			list[i], err = e.data(v[i])
		}
		return list, err
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, element := range v {
			if err != nil {
				break
			}
			object[key], err = e.data(element)
		}
		return object, err
	default:
		exact, err := decimal(v)
		if err != nil {
			return nil, fmt.Errorf("it gives %s, which is not data", describe(v))
		}
		return number(exact), nil
	}
}

// describe names a value's type for an error, and never shows the value.
func describe(value any) string {
	switch value.(type) {
	case nil:
		return "nil"
	case bool:
		return "true or false"
	case string:
		return "a text"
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
