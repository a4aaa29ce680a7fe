package upstream_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/upstream"
)

func TestNumbersKeepTheirDigitsWithEveryKindOfServer(t *testing.T) {
	for name, options := range map[string]mcp.StreamableHTTPOptions{
		"stateless JSON": stateless, "stateless SSE": {Stateless: true},
		"stateful SSE": stateful, "stateful JSON": {JSONResponse: true},
		"resumable": {EventStore: mcp.NewMemoryEventStore(nil)},
	} {
		t.Run(name, func(t *testing.T) {
			pool := newPool(t, named("shop", newToolServer(t, options).URL))
			const args = `{"n":9007199254740993,"price":0.10}`
			for _, request := range []toolcall.Request{read("echo"), write("echo"), read("echo")} {
				request.Args = json.RawMessage(args)
				got := pool.Call(t.Context(), request)
				expect(t, got, toolcall.Answered, "")
				if echoed := string(exactjson.Encode(got.Response())); echoed != args {
					t.Errorf("got %s", echoed)
				}
			}
			expect(t, pool.Call(t.Context(), write("absent")), toolcall.Refused, `unknown tool "absent"`)
		})
	}
}

func TestAWriteIsSentOnceHoweverItEnds(t *testing.T) {
	type answer = func(http.ResponseWriter, *http.Request, rpc)
	status := func(code int) answer {
		return func(w http.ResponseWriter, _ *http.Request, _ rpc) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(code)
		}
	}
	member := func(code int, text string) answer {
		return func(w http.ResponseWriter, _ *http.Request, m rpc) { m.answer(w, code, text) }
	}
	body := func(contentType, text string) answer {
		return func(w http.ResponseWriter, _ *http.Request, _ rpc) {
			w.Header().Set("Content-Type", contentType)
			_, _ = w.Write([]byte(text))
		}
	}
	huge := `"result":{"content":[{"type":"text","text":"` + strings.Repeat("x", 4<<20) + `"}]}`
	for name, c := range map[string]struct {
		answer  answer
		outcome toolcall.Outcome
		reason  string
	}{
		"disconnect":       {func(http.ResponseWriter, *http.Request, rpc) { panic(http.ErrAbortHandler) }, toolcall.Unknown, "broke"},
		"500":              {status(500), toolcall.Unknown, "HTTP 500"},
		"503":              {status(503), toolcall.Unknown, "HTTP 503"},
		"408":              {status(408), toolcall.Unknown, "HTTP 408"},
		"409":              {status(409), toolcall.Unknown, "HTTP 409"},
		"303":              {status(303), toolcall.Unknown, "not followed"},
		"202":              {status(202), toolcall.Unknown, "not valid MCP"},
		"307":              {status(307), toolcall.Refused, "not followed"},
		"401":              {status(401), toolcall.Refused, "HTTP 401"},
		"404":              {status(404), toolcall.Refused, "HTTP 404"},
		"429":              {status(429), toolcall.Refused, "HTTP 429"},
		"a page":           {body("text/html", "<h1>hi"), toolcall.Unknown, "not valid MCP"},
		"half a message":   {body("application/json", `{"jsonrpc":`), toolcall.Unknown, "not valid MCP"},
		"another's answer": {body("application/json", `{"jsonrpc":"2.0","id":"x","result":{}}`), toolcall.Unknown, "not valid MCP"},
		"an empty stream":  {body("text/event-stream", ": nothing\n\n"), toolcall.Unknown, "not valid MCP"},
		"a null result":    {member(200, `"result":null`), toolcall.Unknown, "not valid MCP"},
		"an odd isError":   {member(200, `"result":{"isError":"true"}`), toolcall.Unknown, "not valid MCP"},
		"too large":        {member(200, huge), toolcall.Unknown, "4 MiB"},
		"internal error":   {member(200, `"error":{"code":-32603,"message":"oops"}`), toolcall.Unknown, "oops"},
		"the same in a 400": {
			member(400, `"error":{"code":-32603,"message":"oops"}`), toolcall.Unknown, "oops"},
		"its own code":   {member(200, `"error":{"code":-32000,"message":"timed out"}`), toolcall.Unknown, "timed out"},
		"invalid params": {member(200, `"error":{"code":-32602,"message":"no id"}`), toolcall.Refused, "no id"},
		"needs input":    {member(200, `"result":{"resultType":"input_required","inputRequests":{}}`), toolcall.Refused, "input"},
		"isError": {
			member(200, `"result":{"isError":true,"content":[{"type":"text","text":"bad key `+apiKey+`"}]}`), toolcall.Errored, "bad key [secret]"},
	} {
		for kind, options := range map[string]mcp.StreamableHTTPOptions{"stateless": stateless, "stateful": stateful} {
			t.Run(name+", "+kind, func(t *testing.T) {
				server := newToolServer(t, options)
				server.on("refund", c.answer)
				pool := newPool(t, withKey(named("shop", server.URL)))
				expect(t, pool.Call(t.Context(), read("echo")), toolcall.Answered, "") // This leaves an idle connection that could be reused.
				expect(t, pool.Call(t.Context(), write("refund")), c.outcome, c.reason)
				if sent := server.calls.Load() - 1; sent != 1 {
					t.Errorf("sent %d times", sent)
				}
				expect(t, pool.Call(t.Context(), write("echo")), toolcall.Answered, "")
			})
		}
	}
}

func TestOnlyAWriteCarriesAnIdempotencyKey(t *testing.T) {
	server := newToolServer(t, stateless)
	server.on("show", func(w http.ResponseWriter, r *http.Request, m rpc) {
		m.answer(w, 200, fmt.Sprintf(`"result":{"structuredContent":"%v %v"}`,
			r.Header.Values("Idempotency-Key"), m.Params.Meta["convoy.dev/idempotency-key"]))
	})
	pool := newPool(t, named("shop", server.URL))
	if got := pool.Call(t.Context(), write("show")).Response(); got != "[k1] k1" {
		t.Errorf("a write: %v", got)
	}
	if got := pool.Call(t.Context(), read("show")).Response(); got != "[] <nil>" {
		t.Errorf("a read: %v", got)
	}
}

func TestUnreached(t *testing.T) {
	t.Run("a server that has gone", func(t *testing.T) {
		server := newToolServer(t, stateless)
		pool := newPool(t, named("shop", server.URL))
		expect(t, pool.Call(t.Context(), read("echo")), toolcall.Answered, "")
		server.Close()
		expect(t, pool.Call(t.Context(), write("echo")), toolcall.Unreached, "refused the connection")
	})
	t.Run("no session", func(t *testing.T) {
		server := newToolServer(t, stateful)
		server.on("initialize", func(w http.ResponseWriter, _ *http.Request, _ rpc) { w.WriteHeader(http.StatusInternalServerError) })
		expect(t, newPool(t, named("shop", server.URL)).Call(t.Context(), write("echo")), toolcall.Unreached, "HTTP 500")
	})
	t.Run("a certificate that nobody signed", func(t *testing.T) {
		server := httptest.NewTLSServer(http.NotFoundHandler())
		defer server.Close()
		expect(t, newPool(t, named("shop", server.URL)).Call(t.Context(), write("echo")), toolcall.Unreached, "not trusted")
	})
	t.Run("a redirect takes no secret along", func(t *testing.T) {
		other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("followed") }))
		defer other.Close()
		server := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
		defer server.Close()
		expect(t, newPool(t, withKey(named("shop", server.URL))).Call(t.Context(), read("echo")), toolcall.Unreached, "not followed")
	})
	t.Run("an upstream that the station lacks", func(t *testing.T) {
		expect(t, newPool(t).Call(t.Context(), write("echo")), toolcall.Unreached, "no longer")
	})
}

func TestATimeoutIsUnknown(t *testing.T) {
	server := newToolServer(t, stateless)
	server.on("refund", func(_ http.ResponseWriter, r *http.Request, _ rpc) { <-r.Context().Done() })
	spec := named("shop", server.URL)
	pool := newPool(t, spec)
	expect(t, pool.Call(t.Context(), read("echo")), toolcall.Answered, "")
	spec.Timeout.Duration = time.Second
	_ = pool.Apply([]v1alpha1.Upstream{spec}, upstream.Values{})
	expect(t, pool.Call(t.Context(), write("refund")), toolcall.Unknown, "its timeout is 1s")
}

func TestAConnectionClosedAsItIsReusedFailsNoCall(t *testing.T) {
	server := newToolServer(t, stateless)
	var used sync.Map
	closeOnReuse := func(_ http.ResponseWriter, r *http.Request, _ rpc) bool {
		if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
			used.Delete(r.RemoteAddr)
			panic(http.ErrAbortHandler)
		}
		if r.Close {
			used.Delete(r.RemoteAddr)
		}
		return false
	}
	server.intercept.Store(&closeOnReuse)
	pool := newPool(t, named("shop", server.URL))
	for range 10 {
		expect(t, pool.Call(t.Context(), read("echo")), toolcall.Answered, "")
		expect(t, pool.Call(t.Context(), write("echo")), toolcall.Answered, "")
	}
}

func TestACallInFlightSurvivesOtherFailuresAndReconfiguration(t *testing.T) {
	server, other := newToolServer(t, stateful), newToolServer(t, stateless)
	arrived, release := make(chan struct{}), make(chan struct{})
	server.sdk.Load().AddTool(&mcp.Tool{Name: "slow", InputSchema: anyObject},
		func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			close(arrived)
			<-release
			return &mcp.CallToolResult{}, call.Session.Ping(ctx, nil)
		})
	server.on("garbage", func(w http.ResponseWriter, _ *http.Request, m rpc) { m.answer(w, 200, "}{") })
	pool := newPool(t, withKey(named("shop", server.URL)))
	done := make(chan toolcall.Result)
	go func() { done <- pool.Call(t.Context(), write("slow")) }()
	<-arrived

	expect(t, pool.Call(t.Context(), write("garbage")), toolcall.Unknown, "")
	_ = pool.Apply([]v1alpha1.Upstream{withKey(named("shop", server.URL))}, secret("rotated"))
	_ = pool.Apply([]v1alpha1.Upstream{named("shop", other.URL)}, upstream.Values{})
	expect(t, pool.Call(t.Context(), write("echo")), toolcall.Answered, "")
	if other.calls.Load() != 1 {
		t.Error("the new URL got no call")
	}
	close(release)
	expect(t, <-done, toolcall.Answered, "")
}

func TestHeadersFollowTheirSecret(t *testing.T) {
	server := newToolServer(t, stateless)
	var sent atomic.Value
	server.on("show", func(w http.ResponseWriter, r *http.Request, m rpc) {
		sent.Store(r.Header.Get("X-Api-Key"))
		m.answer(w, 200, `"result":{}`)
	})
	specs := []v1alpha1.Upstream{withKey(named("shop", server.URL))}
	pool := newPool(t, specs...)
	gone := upstream.Values{Secret: func(v1alpha1.SecretKeyRef) (string, error) { return "", errors.New("no such file") }}
	for _, unreadableSecret := range []upstream.Values{gone, secret(""), secret("a\r\nX-Other: b")} {
		if err := pool.Apply(specs, unreadableSecret); err == nil || !strings.Contains(err.Error(), `X-Api-Key of upstream "shop"`) {
			t.Errorf("got %v", err)
		}
		expect(t, pool.Call(t.Context(), write("show")), toolcall.Unreached, "Secret")
	}
	for _, value := range []string{"Bearer second", "Bearer third"} {
		_ = pool.Apply(specs, secret(value+"\r\n"))
		eventually(t, "the header is "+value, func() bool { return pool.Call(t.Context(), write("show")).Outcome == toolcall.Answered })
		if sent.Load() != value {
			t.Errorf("sent %q, want %q", sent.Load(), value)
		}
	}
}

func TestMarkedArgumentsAreMirroredInHeaders(t *testing.T) {
	server := newToolServer(t, stateless)
	server.sdk.Load().AddTool(&mcp.Tool{Name: "route", InputSchema: json.RawMessage(`{"type": "object", "properties": {
		"any": {}, "region": {"type": "string", "x-mcp-header": "Region"},
		"to": {"type": "object", "properties": {"floor": {"type": "integer", "x-mcp-header": "Floor"}}}}}`)}, echo)
	pool := newPool(t, named("shop", server.URL))
	for _, args := range []string{`{"region": "eu", "to": {"floor": 3}}`, `{"region": " é\r\nX: y"}`, `{"region": ""}`, `{}`} {
		request := write("route")
		request.Args = json.RawMessage(args)
		expect(t, pool.Call(t.Context(), request), toolcall.Answered, "")
	}
}
