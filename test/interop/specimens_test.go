//go:build interop && linux

package interop_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	failingSpecimen = "test_error_handling"

	schemaWithReferences = `{"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object", "additionalProperties": false,
		"$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": {"city": {"type": "string"}}}}, "properties": {"address": {"$ref": "#/$defs/address"}}}`
	schemaWithHeader = `{"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}`
)

var (
	specimenText  = &mcp.TextContent{Text: "a specimen"}
	specimenImage = &mcp.ImageContent{MIMEType: "image/png", Data: []byte("\x89PNG")}
)

func embedded(uri string) mcp.Content {
	return &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: uri, MIMEType: "text/plain", Text: "embedded"}}
}

// serveSpecimens starts a server with the tools, resources and prompts that the conformance suite asks for. It lists
// two entries on each page.
func serveSpecimens(t *testing.T, options mcp.StreamableHTTPOptions, readOnly bool) (server *mcp.Server, url string) {
	server = mcp.NewServer(&mcp.Implementation{Name: "specimens", Version: "1"}, &mcp.ServerOptions{
		PageSize: 2,
		CompletionHandler: func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{"paris", "park"}}}, nil
		},
	})
	addSpecimenTools(server, readOnly)
	addSpecimenResources(server)
	addSpecimenPrompts(server)
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options))
	t.Cleanup(web.Close)
	return server, web.URL
}

func addSpecimenTools(server *mcp.Server, readOnly bool) {
	text, image, resource := specimenText, specimenImage, embedded("test://specimen")
	for name, content := range map[string][]mcp.Content{
		"test_simple_text": {text}, failingSpecimen: {text}, "json_schema_2020_12_tool": {text}, "test_tool_with_progress": {text},
		"test_custom_headers": {text}, "test_logging_tool": {text}, "test_streaming_elicitation": {text},
		"test_image_content": {image}, "test_audio_content": {&mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("RIFF")}},
		"test_embedded_resource": {resource}, "test_multiple_content_types": {text, image, resource},
	} {
		schema := schemaWithReferences
		if name == "test_custom_headers" {
			schema = schemaWithHeader
		}
		server.AddTool(&mcp.Tool{Name: name, Description: name, InputSchema: json.RawMessage(schema), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}},
			func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				for done, token := 0.0, call.Params.GetProgressToken(); token != nil && done <= 100; done += 50 {
					if err := call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: done, Total: 100}); err != nil {
						return nil, err
					}
				}
				return &mcp.CallToolResult{Content: content, IsError: name == failingSpecimen}, nil
			})
	}
}

func addSpecimenResources(server *mcp.Server) {
	read := func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		contents := &mcp.ResourceContents{URI: request.Params.URI, MIMEType: "text/plain", Text: "the text of " + request.Params.URI}
		if contents.URI == "test://static-binary" {
			contents.MIMEType, contents.Text, contents.Blob = specimenImage.MIMEType, "", specimenImage.Data
		}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
	}
	for _, name := range []string{"static-text", "static-binary"} {
		server.AddResource(&mcp.Resource{Name: name, Description: name, URI: "test://" + name}, read)
	}
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "template", URITemplate: "test://template/{id}/data"}, read)
}

func addSpecimenPrompts(server *mcp.Server) {
	add := func(name string, arguments []*mcp.PromptArgument, content func(args map[string]string) mcp.Content) {
		server.AddPrompt(&mcp.Prompt{Name: name, Description: name, Arguments: arguments}, func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: content(request.Params.Arguments)}}}, nil
		})
	}
	add("test_simple_prompt", nil, func(map[string]string) mcp.Content { return specimenText })
	add("test_prompt_with_image", nil, func(map[string]string) mcp.Content { return specimenImage })
	add("test_prompt_with_arguments", []*mcp.PromptArgument{{Name: "arg1"}, {Name: "arg2"}}, func(args map[string]string) mcp.Content {
		return &mcp.TextContent{Text: fmt.Sprint(args)}
	})
	add("test_prompt_with_embedded_resource", []*mcp.PromptArgument{{Name: "resourceUri"}}, func(args map[string]string) mcp.Content {
		return embedded(args["resourceUri"])
	})
}
