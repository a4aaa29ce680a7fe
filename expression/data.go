package expression

import (
	"encoding/json"
)

// Equal reports whether two pieces of data are known to have the same value. It is false where == is an error.
func Equal(a, b any) bool {
	same, _ := new(evaluation).equal(a, b)
	return same
}

// List turns names into data.
func List(names []string) []any {
	list := make([]any, len(names))
	for i, name := range names {
		list[i] = name
	}
	return list
}

// CheckNumbers fails if data holds a number too large to calculate with.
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

// Shortest writes a number in its shortest form: 2.0 becomes 2. Anything else is itself.
func Shortest(value any) any {
	if exact, err := decimal(value); err == nil {
		return number(exact)
	}
	return value
}
