package upstream_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

func describeFault(fault *toolcall.Fault) string {
	if fault == nil {
		return "none"
	}
	code := "no code"
	if fault.Code != nil {
		code = fmt.Sprint(*fault.Code)
	}
	return fmt.Sprintf("%s, %d, %s", code, fault.Status, fault.Message)
}

func TestAnErrorAnswerIsDescribedWithoutSecrets(t *testing.T) {
	const inQuery = "query/secret+1"
	for name, c := range map[string]struct {
		status   int
		body     string
		outcome  toolcall.Outcome
		fault    string
		finished bool
	}{
		"a result":       {200, `"result":{}`, toolcall.Answered, "none", false},
		"isError":        {200, `"result":{"isError":true,"content":[{"text":"no ` + apiKey + `"}]}`, toolcall.Errored, "no code, 0, no [secret]", false},
		"JSON-RPC error": {200, `"error":{"code":-32603,"message":"no ` + inQuery + `"}`, toolcall.Unknown, "-32603, 0, no [secret]", true},
		"a plain 500":    {500, "POST /?k=query%2Fsecret%2B1 broke\n", toolcall.Unknown, "no code, 500, POST /?k=[secret] broke", true},
		"a null id":      {500, `{"jsonrpc":"2.0","id":null,"error":{"code":-32603,"message":"oops"}}`, toolcall.Unknown, "-32603, 500, oops", true},
		"a proxy's JSON": {504, `{"error":{"code":504}}`, toolcall.Unknown, `no code, 504, {"error":{"code":504}}`, false},
		"a plain 403":    {403, "not you", toolcall.Refused, "no code, 403, not you", false},
	} {
		t.Run(name, func(t *testing.T) {
			server := newToolServer(t, stateless)
			server.on("refund", func(w http.ResponseWriter, _ *http.Request, m rpc) {
				if c.status == http.StatusOK {
					m.answer(w, c.status, c.body)
					return
				}
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			})
			got := newPool(t, withKey(named("shop", server.URL+"?k=query%2Fsecret%2B1"))).Call(t.Context(), write("refund"))
			if fault := describeFault(got.Fault); fault != c.fault || got.Finished() != c.finished {
				t.Fatalf("got the fault %q, finished: %t", fault, got.Finished())
			}
			if expect(t, got, c.outcome, ""); got.Fault != nil && !strings.Contains(got.Reason, got.Fault.Message) {
				t.Errorf("the reason lacks the server's message: %q", got.Reason)
			}
		})
	}
}

func TestAResultThatFailsItsOutputSchemaIsUnknown(t *testing.T) {
	server := newToolServer(t, stateless)
	pool := newPool(t, named("shop", server.URL))
	for _, text := range []string{
		"MCP error -32602: Output validation error: Invalid structured content for tool refund: expected string",
		"MCP error -32602: Invalid structured content for tool refund: expected string",
		"MCP error -32602: Tool refund has an output schema but no structured content was provided",
		"Output validation error: 7 is not of type 'string'",
		"Error executing tool refund: 1 validation error for refundOutput",
	} {
		for _, member := range []string{`"result":{"isError":true,"content":[{"type":"text","text":%q}]}`, `"error":{"code":-32602,"message":%q}`} {
			server.on("refund", func(w http.ResponseWriter, _ *http.Request, m rpc) { m.answer(w, 200, fmt.Sprintf(member, text)) })
			got := pool.Call(t.Context(), write("refund"))
			if expect(t, got, toolcall.Unknown, text); (got.Raw != nil) != strings.Contains(member, "isError") {
				t.Errorf("%s: the result is %s", member, got.Raw)
			}
		}
	}

	mcp.AddTool(server.sdk.Load(), &mcp.Tool{Name: "typed", OutputSchema: map[string]any{"type": "object", "required": []string{"id"}}},
		func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
			return nil, map[string]any{}, nil
		})
	expect(t, pool.Call(t.Context(), write("typed")), toolcall.Unknown, "validating tool output")
}

func TestAnErrorOnAResumedStreamIsUnknown(t *testing.T) {
	const rejection = `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"no such stream"}}`
	for status, body := range map[int]string{400: rejection, 404: rejection, 405: "", 500: rejection} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			server := newToolServer(t, stateful)
			interrupt := func(w http.ResponseWriter, r *http.Request, m rpc) bool {
				switch {
				case m.Params.Name == "refund":
					w.Header().Set("Content-Type", "text/event-stream")
					_, _ = io.WriteString(w, "id: e1\nretry: 1\ndata: \n\n")
				case r.Header.Get("Last-Event-ID") != "":
					http.Error(w, body, status)
				default:
					return false
				}
				return true
			}
			server.intercept.Store(&interrupt)
			got := newPool(t, named("shop", server.URL)).Call(t.Context(), write("refund"))
			if expect(t, got, toolcall.Unknown, "was interrupted"); got.Fault != nil || server.calls.Load() != 1 {
				t.Errorf("got the fault %s after %d calls", describeFault(got.Fault), server.calls.Load())
			}
		})
	}
}
