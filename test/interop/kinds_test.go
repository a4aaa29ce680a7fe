//go:build interop && linux

package interop_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/test/rig"
)

func TestEveryKindOfServerAnswersAsItDoesDirectly(t *testing.T) {
	t.Parallel()
	for kind := range 8 {
		options, readOnly := mcp.StreamableHTTPOptions{Stateless: kind&1 != 0, JSONResponse: kind&2 != 0}, kind&4 != 0
		t.Run(fmt.Sprintf("stateless=%t,json=%t,reads=%t", options.Stateless, options.JSONResponse, readOnly), func(t *testing.T) {
			t.Parallel()
			_, url := serveSpecimens(t, options, readOnly)
			direct, proxied := dial(t, url), dial(t, serve(t, scaffold(t, url), nil))
			calls := slices.Collect(maps.Keys(sameTools(t, direct, proxied)))
			calls[slices.Index(calls, failingSpecimen)] = "!" + failingSpecimen
			sameAnswers(t, calls, play(t, direct, calls, nil), play(t, proxied, calls, nil))
		})
	}
}

func TestAChangedListReachesTheAgentAndABadSchemaAffectsOnlyItsTool(t *testing.T) {
	t.Parallel()
	server, url := serveSpecimens(t, mcp.StreamableHTTPOptions{}, true)
	proxied := dial(t, serve(t, scaffold(t, url), nil))
	sameTools(t, dial(t, url), proxied)
	before := listTools(t, proxied)
	for name, schema := range map[string]string{
		"test_simple_text":   `{"type": "object", "oneOf": [{"properties": {"shade": {"type": "string"}}, "required": ["shade"]}, {"required": ["size"]}]}`,
		"test_image_content": `{"type": "object", "properties": {"x": {"$ref": "#/nowhere"}}}`,
	} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "changed"}}}, nil
		})
	}
	var listed map[string]*mcp.Tool
	rig.Must(t, rig.Await("the new schema", func() bool {
		listed = listTools(t, proxied)
		return strings.Contains(encode(listed["test_simple_text"].InputSchema), "shade")
	}))
	if root := listed["test_simple_text"].InputSchema.(map[string]any); len(listed) != len(before) || root["oneOf"] != nil || root["type"] != "object" {
		t.Errorf("the list is now %s", encode(listed))
	}
	for line, want := range map[string]string{`test_simple_text {"shade": "red"}`: "changed", "test_audio_content": "audio/wav"} {
		if got := encode(call(t, proxied, line)); !strings.Contains(got, want) {
			t.Errorf("%s: %s", line, got)
		}
	}
}
