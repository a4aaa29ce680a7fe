package upstream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/mcpheader"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/upstream/openapi"
)

// Tool is a tool server's description of one of its tools.
type Tool struct {
	Name, Description string
	// ReadOnly is true only if the server says so.
	ReadOnly bool
	// AppOnly is true if the server marks the tool as one for its own app, which a model must not call.
	AppOnly bool
	// SchemaError is the reason that arguments cannot be validated against the tool's schema. It is empty if they
	// can.
	SchemaError string
}

// tool is one entry in a server's tool list. Its schemas are decoded on first use.
type tool struct {
	info    Tool
	schema  func() (*inputschema.Schema, error)
	details func() toolcall.Details

	// The next fields are set for an MCP server's tool. entry is its JSON in the list.
	entry        json.RawMessage
	headerParams func() mcpheader.Params
	// needsTask is true if the tool can only be called as a task, under protocol 2025-11-25.
	needsTask bool

	// operation is set for a REST server's tool.
	operation *openapi.Operation
}

// newTool reads an entry of an MCP server's tool list.
func newTool(entry json.RawMessage) *tool {
	var listed struct {
		Name, Title, Description  string
		InputSchema, OutputSchema json.RawMessage
		Annotations               protocol.Annotations
		Execution                 struct{ TaskSupport string }
		Meta                      toolMeta `json:"_meta"`
	}
	_ = json.Unmarshal(entry, &listed) // Unmarshal skips a field of the wrong type and decodes the rest.
	return &tool{
		info:  Tool{Name: listed.Name, Description: cmp.Or(listed.Description, listed.Title), ReadOnly: listed.Annotations.ReadOnlyHint, AppOnly: listed.Meta.isAppOnly()},
		entry: entry, needsTask: listed.Execution.TaskSupport == "required",
		schema: sync.OnceValues(func() (*inputschema.Schema, error) { return compile(listed.InputSchema) }),
		details: sync.OnceValue(func() toolcall.Details {
			return toolcall.Details{Title: listed.Title, Annotations: listed.Annotations, OutputSchema: decodeObject(listed.OutputSchema)}
		}),
		headerParams: sync.OnceValue(func() mcpheader.Params { return mcpheader.ParamsOf(decodeObject(listed.InputSchema)) }),
	}
}

// decodeObject returns nil if the text is not a JSON object.
func decodeObject(text json.RawMessage) map[string]any {
	value, _ := exactjson.Decode(text)
	object, _ := value.(map[string]any)
	return object
}

// toolMeta says who may call a tool, in the format of MCP Apps and in the older format of OpenAI's Apps SDK.
type toolMeta struct {
	UI struct {
		Visibility []string `json:"visibility"`
	} `json:"ui"`
	OpenAIVisibility string `json:"openai/visibility"`
}

func (m toolMeta) isAppOnly() bool {
	return m.UI.Visibility != nil && !slices.Contains(m.UI.Visibility, "model") || m.OpenAIVisibility == "private"
}

// compile compiles a tool's input schema. It accepts a missing schema, because servers often omit it for
// a tool with no arguments.
func compile(text json.RawMessage) (*inputschema.Schema, error) {
	if len(text) == 0 || string(text) == "null" {
		return inputschema.Any, nil
	}
	schema, err := inputschema.CompileServed(text)
	if err != nil {
		return nil, fmt.Errorf("its input schema is unusable: %w", err)
	}
	return schema, nil
}
