package expression

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Decode reads one JSON value as data, keeping the digits of its numbers.
func Decode(text []byte) (any, error) {
	var value any
	err := DecodeInto(text, &value)
	return value, err
}

// DecodeInto is json.Unmarshal, keeping the digits of the numbers that land in an any.
func DecodeInto(text []byte, target any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(target); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("more follows the JSON value")
	}
	return nil
}

// Encode writes data, or a struct of data, as JSON with sorted keys.
func Encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("a %T is not data: %v", value, err))
	}
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}

// Text shows data to a person: a text as itself, and anything else as JSON.
func Text(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return string(Encode(value))
}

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
