package expression

import "encoding/json"

// Equal reports whether two values are known to be equal. It returns false where == would be an error.
func Equal(a, b any) bool {
	same, _ := new(evaluation).equal(a, b)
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
