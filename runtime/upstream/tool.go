package upstream

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/upstream/openapi"
)

// tool is one entry in a server's tool list. Its schema is compiled on first use.
type tool struct {
	info   Tool
	text   json.RawMessage
	schema func() (*inputschema.Schema, error)
	// headerParams returns nil unless the schema marks an argument with x-mcp-header.
	headerParams func() *property
	// operation is set for a REST server's tool, which has neither text nor headerParams.
	operation *openapi.Operation
}

func newTool(info Tool, text json.RawMessage) *tool {
	return &tool{
		info:   info,
		text:   text,
		schema: sync.OnceValues(func() (*inputschema.Schema, error) { return compile(text) }),
		headerParams: sync.OnceValue(func() *property {
			if !strings.Contains(string(text), "x-mcp-header") {
				return nil
			}
			root := new(property)
			_ = json.Unmarshal(text, root) // Unmarshal skips values of another shape, such as the schema true.
			return root
		}),
	}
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

// property is the part of a schema that says which arguments are also sent as headers.
type property struct {
	Header     string              `json:"x-mcp-header"`
	Properties map[string]property `json:"properties"`
}

// mirror returns the headers that must repeat some of a call's arguments under the modern protocol.
// The tool may be nil.
func (t *tool) mirror(arguments json.RawMessage) http.Header {
	if t == nil || t.headerParams() == nil {
		return nil
	}
	header := http.Header{}
	if value, err := exactjson.Decode(arguments); err == nil {
		t.headerParams().mirror(value, header)
	}
	return header
}

func (p property) mirror(value any, header http.Header) {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range p.Properties {
			inner.mirror(value[name], header)
		}
	case string, bool, json.Number:
		if httpguts.ValidHeaderFieldName(p.Header) {
			header.Set("Mcp-Param-"+p.Header, headerText(exactjson.Text(value)))
		}
	}
}

// headerText encodes text in base64 if a header cannot carry it unchanged.
func headerText(text string) string {
	const prefix, suffix = "=?base64?", "?="
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	if text == "" || text != strings.TrimSpace(text) || strings.HasPrefix(text, prefix) || strings.ContainsFunc(text, unprintable) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
	}
	return text
}
