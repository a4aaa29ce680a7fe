package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/runtime/protocol"
)

// Args are the arguments of a tool.
type Args map[string]any

// Agent is an MCP client of a site.
type Agent struct{ session *mcp.ClientSession }

// Connect opens an MCP session with the site's token.
func (s *Site) Connect(ctx context.Context) (*Agent, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "convoy-demo", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: withToken(s.Token)}, nil)
	if err != nil {
		return nil, fmt.Errorf("connecting to the station: %w", err)
	}
	return &Agent{session}, nil
}

// Call calls a tool in a room. A refusal is returned in the answer, not as an error.
func (a *Agent) Call(ctx context.Context, room, tool string, args Args) (answer protocol.Answer, err error) {
	result, err := a.session.CallTool(ctx, &mcp.CallToolParams{Meta: mcp.Meta{"convoy.dev/room": room}, Name: tool, Arguments: args})
	if err != nil {
		return answer, fmt.Errorf("calling %s: %w", tool, err)
	}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			answer.Text += text.Text
		}
	}
	structured, err := json.Marshal(result.StructuredContent)
	if err == nil {
		err = json.Unmarshal(structured, &answer)
	}
	if err == nil && result.IsError && answer.Refusal == nil {
		err = fmt.Errorf("%s failed: %s", tool, answer.Text)
	}
	return answer, err
}

// Close ends the session.
func (a *Agent) Close() error { return a.session.Close() }

func withToken(token string) *http.Client { return &http.Client{Transport: bearer(token)} }

type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(request)
}
