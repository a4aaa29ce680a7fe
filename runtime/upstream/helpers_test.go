package upstream_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/runtime/upstream"
)

// toolServer is a server built on the official SDK. Its echo tool returns its arguments, and a test may answer
// other tools directly over HTTP.
type toolServer struct {
	*httptest.Server
	sdk     atomic.Pointer[mcp.Server]
	handler atomic.Pointer[mcp.StreamableHTTPHandler]
	options mcp.StreamableHTTPOptions
	// intercept, if set, sees each message first, and reports whether it has answered.
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request, rpc) bool]
	calls     atomic.Int32
}

type rpc struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name string
		Meta map[string]any `json:"_meta"`

		Cursor, Task, RequestState, RequestID json.RawMessage
	}
}

func (m rpc) answer(w http.ResponseWriter, status int, member string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, m.ID, member)
}

var (
	stateless = mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
	stateful  = mcp.StreamableHTTPOptions{}
	anyObject = map[string]any{"type": "object"}
)

func newToolServer(t *testing.T, options mcp.StreamableHTTPOptions) *toolServer {
	t.Helper()
	s := &toolServer{options: options}
	s.restart()
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

// restart discards every session. The whoami tool returns the ID of the session that it is called in.
func (s *toolServer) restart() {
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ServerOptions{PageSize: 2})
	server.AddTool(&mcp.Tool{Name: "echo", InputSchema: anyObject}, echo)
	server.AddTool(&mcp.Tool{Name: "whoami", InputSchema: anyObject}, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{StructuredContent: call.Session.ID()}, nil
	})
	s.sdk.Store(server)
	s.handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, new(s.options)))
}

func echo(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return &mcp.CallToolResult{StructuredContent: call.Params.Arguments}, nil
}

func (s *toolServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var message rpc
	_ = json.Unmarshal(body, &message)
	if message.Method == "tools/call" {
		s.calls.Add(1)
	}
	if intercept := s.intercept.Load(); intercept == nil || !(*intercept)(w, r, message) {
		s.handler.Load().ServeHTTP(w, r)
	}
}

// on sets a handler that answers the calls of a tool, or the requests of a method, instead of the SDK.
func (s *toolServer) on(name string, answer func(http.ResponseWriter, *http.Request, rpc)) {
	intercept := func(w http.ResponseWriter, r *http.Request, m rpc) bool {
		if m.Method != name && m.Params.Name != name {
			return false
		}
		answer(w, r, m)
		return true
	}
	s.intercept.Store(&intercept)
}

func named(name, url string) v1alpha1.Upstream {
	return v1alpha1.Upstream{Name: name, MCP: &v1alpha1.MCPServer{URL: url}, Timeout: metav1.Duration{Duration: time.Minute}}
}

func withKey(spec v1alpha1.Upstream) v1alpha1.Upstream {
	spec.Headers = []v1alpha1.Header{{Name: "X-Api-Key", SecretKeyRef: v1alpha1.SecretKeyRef{Name: "shop", Key: "key"}}}
	return spec
}

func secret(value string) upstream.Values {
	return upstream.Values{Secret: func(v1alpha1.SecretKeyRef) (string, error) { return value, nil }}
}

const apiKey = "the-first-key"

func newPool(t *testing.T, upstreams ...v1alpha1.Upstream) *upstream.Pool {
	t.Helper()
	return newReplica(t, upstream.Options{Store: storetest.New(t)}, upstreams...)
}

func newReplica(t *testing.T, options upstream.Options, upstreams ...v1alpha1.Upstream) *upstream.Pool {
	t.Helper()
	options.Logger = slog.New(slog.DiscardHandler)
	pool := upstream.NewPool(options)
	t.Cleanup(pool.Close)
	if err := pool.Apply(upstreams, secret(apiKey+"\n")); err != nil {
		t.Fatal(err)
	}
	return pool
}

var lunch = toolcall.Owner{Caller: "ana", Room: "lunch"}

func read(tool string) toolcall.Request {
	return toolcall.Request{Upstream: "shop", Tool: tool, Owner: lunch}
}

func write(tool string) toolcall.Request {
	return toolcall.Request{Upstream: "shop", Tool: tool, Key: "k1", Owner: lunch}
}

func expect(t *testing.T, got toolcall.Result, outcome toolcall.Outcome, reason string) {
	t.Helper()
	if got.Outcome != outcome || !strings.Contains(got.Reason, reason) {
		t.Errorf("got outcome %d, %q; want %d, %q", got.Outcome, got.Reason, outcome, reason)
	}
	if strings.Contains(got.Reason, "127.0.0.1") || strings.Contains(got.Reason, apiKey) {
		t.Errorf("the reason shows an address or a secret: %q", got.Reason)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never true: %s", what)
		}
	}
}
