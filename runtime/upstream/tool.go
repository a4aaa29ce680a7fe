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

// tool is one entry of a server's list. Its schema is read only if something asks for it.
type tool struct {
	about  Tool
	text   json.RawMessage
	schema func() (*inputschema.Schema, error)
	// marked is nil unless the schema marks an argument with x-mcp-header.
	marked func() *property
	// operation is set for a REST server's tool, which has no text and no marks.
	operation *openapi.Operation
}

func newTool(about Tool, text json.RawMessage) *tool {
	return &tool{
		about:  about,
		text:   text,
		schema: sync.OnceValues(func() (*inputschema.Schema, error) { return compile(text) }),
		marked: sync.OnceValue(func() *property {
			if !strings.Contains(string(text), "x-mcp-header") {
				return nil
			}
			root := new(property)
			_ = json.Unmarshal(text, root) // It skips what has another shape, such as a schema of true.
			return root
		}),
	}
}

// compile forgives what servers often leave out for a tool with no arguments: the root's type, or
// the whole schema.
func compile(text json.RawMessage) (*inputschema.Schema, error) {
	if len(text) == 0 || string(text) == "null" {
		return inputschema.Any, nil
	}
	var root map[string]json.RawMessage
	if json.Unmarshal(text, &root) == nil && root["type"] == nil {
		root["type"] = json.RawMessage(`"object"`)
		text = exactjson.Encode(root)
	}
	schema, err := inputschema.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("its input schema is unusable: %w", err)
	}
	return schema, nil
}

// property is as much of a schema as says which arguments go in headers too.
type property struct {
	Header     string              `json:"x-mcp-header"`
	Properties map[string]property `json:"properties"`
}

// mirror returns the headers that must repeat some of a call's arguments under the modern protocol.
// The tool may be nil.
func (t *tool) mirror(arguments json.RawMessage) http.Header {
	if t == nil || t.marked() == nil {
		return nil
	}
	header := http.Header{}
	if value, err := exactjson.Decode(arguments); err == nil {
		t.marked().mirror(value, header)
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

// headerText wraps in base64 what a header could not carry as it is.
func headerText(text string) string {
	const prefix, suffix = "=?base64?", "?="
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	if text == "" || text != strings.TrimSpace(text) || strings.HasPrefix(text, prefix) || strings.ContainsFunc(text, unprintable) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
	}
	return text
}
