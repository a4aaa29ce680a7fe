package harness

import (
	"encoding/json"
	"fmt"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// Object is a JSON object that is built with only the fields that are set.
type Object map[string]any

// With sets a field if it is wanted.
func (o Object) With(wanted bool, key string, value any) Object {
	if wanted {
		o[key] = value
	}
	return o
}

// Guard returns a guard whose check is formatted from the values.
func Guard(check string, values ...any) Object {
	return Object{"check": fmt.Sprintf(check, values...), "message": "no"}
}

// StationName is the name of every generated Station.
const StationName = "made-up"

// Resource returns one YAML document, in a form that convoy test can load.
func Resource(kind, name string, spec Object) string {
	encoded, _ := json.Marshal(spec.With(kind != "Station", "station", StationName))
	return fmt.Sprintf("\n--- {apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: %s}", kind, name, encoded)
}

// Answered returns a tool server's successful result.
func Answered(data any) toolcall.Result {
	raw, _ := json.Marshal(Object{"content": []any{}, "structuredContent": data})
	return toolcall.Result{Outcome: toolcall.Answered, Raw: raw}
}
