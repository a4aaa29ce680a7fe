package main

import (
	"encoding/json"
	"io"
)

// printJSON writes a value for a person to read: indented, and without escaping <, > and &.
func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
