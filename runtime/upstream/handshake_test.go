package upstream_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

func TestAHostsProtocolVersionStaysOutOfTheHandshake(t *testing.T) {
	pool := newPool(t, named("shop", newToolServer(t, stateful).URL))
	// The SDK's server puts the host's version in the context of each request, as it does in the gateway.
	front := mcp.NewServer(&mcp.Implementation{Name: "front", Version: "1"}, nil)
	front.AddTool(&mcp.Tool{Name: "forward", InputSchema: anyObject}, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		expect(t, pool.Call(ctx, read("echo")), toolcall.Answered, "")
		return &mcp.CallToolResult{}, nil
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return front }, new(stateless)))
	defer web.Close()
	host, err := mcp.NewClient(&mcp.Implementation{Name: "host", Version: "1"}, nil).
		Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: web.URL}, &mcp.ClientSessionOptions{ProtocolVersion: "2026-07-28"})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	if _, err := host.CallTool(t.Context(), &mcp.CallToolParams{Name: "forward"}); err != nil {
		t.Fatal(err)
	}
}
