//go:build interop && linux

package interop_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/test/rig"
)

const conformance = "node_modules/.bin/conformance"

// notApplicable matches the scenarios that do not apply, for the reasons in docs/hosts.md. All others must pass.
var notApplicable = regexp.MustCompile(`^(resources-(read|templates|subscribe|unsubscribe)|prompts-|completion-|logging-|server-sse-|elicitation-|tools-call-(with-|sampling|elicitation))`)

const schemaWithReferences = `{"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object", "additionalProperties": false,
	"$defs": {"address": {"type": "object", "properties": {"city": {"type": "string"}}}}, "properties": {"address": {"$ref": "#/$defs/address"}}}`

// conformanceServer starts a tool server with the tools that the conformance suite calls. It lists two tools on
// each page.
func conformanceServer(t *testing.T, options mcp.StreamableHTTPOptions, readOnly bool) (server *mcp.Server, url string) {
	text, image := &mcp.TextContent{Text: "a specimen"}, &mcp.ImageContent{MIMEType: "image/png", Data: []byte("\x89PNG")}
	resource := &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "test://specimen", MIMEType: "text/plain", Text: "embedded"}}
	server = mcp.NewServer(&mcp.Implementation{Name: "specimens", Version: "1"}, &mcp.ServerOptions{PageSize: 2})
	for name, content := range map[string][]mcp.Content{
		"test_simple_text": {text}, "test_error_handling": {text}, "json_schema_2020_12_tool": {text},
		"test_image_content": {image}, "test_audio_content": {&mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("RIFF")}},
		"test_embedded_resource": {resource}, "test_multiple_content_types": {text, image, resource},
	} {
		server.AddTool(&mcp.Tool{Name: name, Description: name, InputSchema: json.RawMessage(schemaWithReferences), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: content, IsError: name == "test_error_handling"}, nil
			})
	}
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options))
	t.Cleanup(web.Close)
	return server, web.URL
}

func TestConformance(t *testing.T) {
	t.Parallel()
	_, tools := conformanceServer(t, mcp.StreamableHTTPOptions{}, false)
	// The suite sends no token.
	url := serve(t, strings.Replace(scaffold(t, tools), "\nspec:\n", "\nspec:\n  auth: {anonymous: true}\n", 1), nil)
	var passed int
	for _, listed := range regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(output(t, command(t, conformance, "list", "--server")), -1) {
		scenario, folder := listed[1], t.TempDir()
		if notApplicable.MatchString(scenario) {
			continue
		}
		output(t, command(t, conformance, "server", "--url", url, "--scenario", scenario, "--output-dir", folder))
		reports, _ := filepath.Glob(folder + "/*/checks.json")
		var checks []struct{ ID, Status, ErrorMessage string }
		for _, report := range reports {
			text, err := os.ReadFile(report)
			rig.Must(t, err)
			rig.Must(t, json.Unmarshal(text, &checks))
		}
		if all := encode(checks); len(checks) == 0 || strings.Count(all, `"SUCCESS"`) != len(checks) {
			t.Errorf("%s: %s", scenario, all)
		}
		passed++
	}
	if passed < 12 {
		t.Errorf("only %d scenarios ran", passed)
	}
}

func TestEveryKindOfServerAnswersAsItDoesDirectly(t *testing.T) {
	for kind := range 8 {
		options, readOnly := mcp.StreamableHTTPOptions{Stateless: kind&1 != 0, JSONResponse: kind&2 != 0}, kind&4 != 0
		t.Run(fmt.Sprintf("stateless=%t,json=%t,reads=%t", options.Stateless, options.JSONResponse, readOnly), func(t *testing.T) {
			t.Parallel()
			_, url := conformanceServer(t, options, readOnly)
			direct, proxied := dial(t, url), dial(t, serve(t, scaffold(t, url), nil))
			for tool := range sameTools(t, direct, proxied) {
				want, got := call(t, direct, tool), call(t, proxied, tool)
				// Under the newest protocol, which the gateway prefers, a result also includes its type and its
				// server's name.
				got = &mcp.CallToolResult{Content: got.Content, StructuredContent: got.StructuredContent, IsError: got.IsError}
				if encode(got) != encode(want) {
					t.Errorf("%s\ndirectly: %s\nthrough Convoy: %s", tool, encode(want), encode(got))
				}
			}
		})
	}
}

func TestAChangedListReachesTheAgentAndABadSchemaAffectsOnlyItsTool(t *testing.T) {
	t.Parallel()
	server, url := conformanceServer(t, mcp.StreamableHTTPOptions{}, true)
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
