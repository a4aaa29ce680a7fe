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
