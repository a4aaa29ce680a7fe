//go:build linux

// Package passthrough_test checks what a running gateway passes between hosts and tool servers, besides calls and results.
package passthrough_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// library is a tool server with a bit of everything.
type library struct {
	*mcp.Server
	url string
	// requests counts the requests that ask for a tool, a resource or a prompt.
	requests atomic.Int32
}

const (
	loanInput  = `{"type": "object", "properties": {"branch": {"type": "string", "x-mcp-header": "Branch"}}}`
	loanOutput = `{"type": "object", "properties": {"due": {"type": "string"}}, "required": ["due"], "additionalProperties": false}`
)

func openLibrary(t *testing.T) *library {
	l := &library{Server: mcp.NewServer(&mcp.Implementation{Name: "library", Version: "1"}, &mcp.ServerOptions{
		Instructions: "Ask for the card first.", PageSize: 2,
		CompletionHandler: func(_ context.Context, request *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{request.Params.Argument.Value + "verdue"}}}, nil
		},
	})}
	l.AddTool(&mcp.Tool{
		Name: "lend", Title: "Lend a book", InputSchema: json.RawMessage(loanInput), OutputSchema: json.RawMessage(loanOutput),
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)},
	}, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		for step := 1; step <= 2 && call.Params.GetProgressToken() != nil; step++ {
			_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken(), Progress: float64(step), Total: 2, Message: "stamping"})
		}
		return &mcp.CallToolResult{StructuredContent: map[string]any{"due": "May"}}, nil
	})
	read := func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: request.Params.URI, Text: "text of " + request.Params.URI}}}, nil
	}
	for _, uri := range []string{"docs://public/hours", "docs://staff/rota", "docs://vault/keys"} {
		l.AddResource(&mcp.Resource{URI: uri, Name: uri}, read)
	}
	for _, template := range []string{"docs://public/{+page}", "docs://vault/{+page}"} {
		l.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: template, Name: template}, read)
	}
	for _, name := range []string{"remind", "dismiss"} {
		l.AddPrompt(&mcp.Prompt{Name: name}, func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: name + " " + request.Params.Arguments["who"]}}}}, nil
		})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return l.Server }, &mcp.StreamableHTTPOptions{Stateless: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Name") != "" {
			l.requests.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	l.url = web.URL
	return l
}

// serve runs a station whose callers are reader and clerk. Their tokens are their names, and only clerk is staff.
// Each object is its name, a colon and its spec. It is a Playbook if that starts with a goal, and otherwise a Skill.
func serve(t *testing.T, upstreams string, objects ...string) *rig.Replica {
	resources := `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {reader: reader, clerk: clerk}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: desk}, spec: {upstreams: [` + upstreams + `], rooms: {fallback: caller},
  profiles: [{name: staff, when: $caller.id == 'clerk'}],
  auth: {tokens: [{name: reader, secretKeyRef: {name: s, key: reader}}, {name: clerk, secretKeyRef: {name: s, key: clerk}}]}}}`
	for _, object := range objects {
		name, spec, _ := strings.Cut(object, ": ")
		kind, common := "Skill", "cognitive: {objective: work}, "
		if strings.HasPrefix(spec, "goal:") {
			kind, common = "Playbook", ""
		}
		resources += fmt.Sprintf("\n---\n{apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {station: desk, %s%s}}", kind, name, common, spec)
	}
	return rig.Run(t, rig.Config{Resources: resources, Store: filepath.Join(t.TempDir(), "store.db")})
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

var protocols = []string{"2025-11-25", "2026-07-28"}

func overHTTP(gateway *rig.Replica, caller string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: "http://" + gateway.Addr + "/mcp", HTTPClient: &http.Client{Transport: bearer(caller)}, DisableStandaloneSSE: true}
}

func dial(t *testing.T, transport mcp.Transport, version string, options *mcp.ClientOptions) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "host", Version: "1"}, options).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func encode(value any, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	text, _ := json.Marshal(value)
	return string(text)
}
