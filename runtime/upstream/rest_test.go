package upstream_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/otel/trace"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/upstream"
)

const shopDocument = `{openapi: 3.1.0, paths: {"/orders/{id}": {get: {operationId: get, responses: {default: {headers: {X-Total: {}, Set-Cookie: {}, X-Api-Key: {}}}}}, delete: {operationId: cancel},
  post: {operationId: pay, requestBody: {content: {application/json: {schema: {$ref: "%s/schemas.yaml"}}}}}}}}`

// restServer counts the requests for anything but its document.
type restServer struct {
	*httptest.Server
	pool     *upstream.Pool
	requests atomic.Int32
}

func rest(url, document string) v1alpha1.Upstream {
	spec := withKey(named("shop", ""))
	spec.MCP, spec.OpenAPI = nil, &v1alpha1.OpenAPIServer{URL: url, Document: document}
	return spec
}

func newRESTServer(t *testing.T, handle http.HandlerFunc) *restServer {
	s := &restServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("X-Api-Key") != apiKey:
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/openapi":
			_, _ = fmt.Fprintf(w, shopDocument, "http://"+r.Host)
		default:
			s.requests.Add(1)
			handle(w, r)
		}
	}))
	t.Cleanup(s.Close)
	s.pool = listedPool(t, rest(s.URL+"/v1", s.URL+"/openapi"))
	return s
}

func listedPool(t *testing.T, spec v1alpha1.Upstream) *upstream.Pool {
	pool := newPool(t, spec)
	eventually(t, "the document is read", func() bool {
		_, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", "pay")
		return err == nil
	})
	return pool
}

func forOrder(request toolcall.Request, id any) toolcall.Request {
	request.Args = exactjson.Encode(map[string]any{"path": map[string]any{"id": id}})
	return request
}

func TestARESTWriteKeepsItsDigitsKeyAndTrace(t *testing.T) {
	s := newRESTServer(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, `{"body": %s, "seen": "%s %s %s %s"}`, body, r.Method, r.RequestURI, r.Header.Get("Idempotency-Key"), r.Header.Get("Traceparent"))
	})
	ctx := trace.ContextWithSpanContext(t.Context(), trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}}))
	request := write("pay")
	request.Args = json.RawMessage(`{"path": {"id": 9007199254740993}, "body": {"amount": 0.10}}`)
	const want = `{"body":{"amount":0.10},"seen":"POST /v1/orders/9007199254740993 k1 00-01000000000000000000000000000000-0200000000000000-00"}`
	if got := exactjson.Text(s.pool.Call(ctx, request).Response()); got != want || s.requests.Load() != 1 {
		t.Errorf("got %s, after %d requests", got, s.requests.Load())
	}
}

func TestRESTStatuses(t *testing.T) {
	s := newRESTServer(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/v1/orders/"))
		w.Header().Set("Location", "/v1/orders/200")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "not with "+apiKey)
	})
	for outcome, statuses := range map[toolcall.Outcome][]int{
		toolcall.Answered: {200, 201, 202, 204},
		toolcall.Refused:  {301, 307, 308, 400, 401, 404, 409, 412, 422, 429},
		toolcall.Unknown:  {302, 303, 408, 499, 500, 502, 503, 504},
	} {
		for _, status := range statuses {
			reason := map[bool]string{true: strconv.Itoa(status)}[outcome != toolcall.Answered]
			got := s.pool.Call(t.Context(), forOrder(write("pay"), status))
			expect(t, got, outcome, reason)
			if fault := describeFault(got.Fault); status >= 400 && fault != fmt.Sprintf("no code, %d, not with [secret]", status) {
				t.Errorf("%d: the fault is %s", status, fault)
			}
			if requests := s.requests.Swap(0); requests != 1 {
				t.Errorf("%d: the server got %d requests", status, requests)
			}
		}
	}
}

func TestARESTWriteIsNotResentWhenItsConnectionBreaks(t *testing.T) {
	s := newRESTServer(t, func(_ http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "break") {
			panic(http.ErrAbortHandler)
		}
	})
	for _, request := range []toolcall.Request{write("pay"), write("cancel"), write("get"), read("cancel")} {
		expect(t, s.pool.Call(t.Context(), forOrder(request, "warm")), toolcall.Answered, "")
		expect(t, s.pool.Call(t.Context(), forOrder(request, "break")), toolcall.Unknown, "broke")
		if requests := s.requests.Swap(0); requests != 2 {
			t.Errorf("%s: the server got %d requests for 2 calls", request.Tool, requests)
		}
	}
	expect(t, s.pool.Call(t.Context(), forOrder(write("pay"), "..")), toolcall.Refused, "nothing was sent")
	expect(t, s.pool.Call(t.Context(), write("refund")), toolcall.Refused, "no operation")
	s.Close()
	expect(t, s.pool.Call(t.Context(), forOrder(write("pay"), 1)), toolcall.Unreached, "")
}

func TestRESTAnswers(t *testing.T) {
	cases := []struct{ mediaType, body, want string }{
		{"application/json", "\ufeff{\"a\": 1.0}", `{"content":[{"type":"text","text":"{\"a\": 1.0}"}],"structuredContent":{"a":1.0}}`},
		{"application/json", "[1]", `{"content":[{"type":"text","text":"[1]"}]}`},
		{"application/json", "", `{"content":[{"type":"text","text":"{\"status\":200}"}],"structuredContent":{"status":200}}`},
		{"text/plain; charset=iso-8859-1", "caf\xe9", `{"content":[{"type":"text","text":"café"}]}`},
		{"image/png", "\x89P", `{"content":[{"type":"image","mimeType":"image/png","data":"iVA="}]}`},
		{"application/pdf", "\x89P", `{"content":[{"type":"resource","resource":{"mimeType":"application/pdf","uri":"convoy:answer","blob":"iVA="}}]}`},
		{"text/plain", strings.Repeat("a", 4<<20+1), ""},
	}
	s := newRESTServer(t, func(w http.ResponseWriter, r *http.Request) {
		i, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/v1/orders/"))
		w.Header().Set("Content-Type", cases[i].mediaType)
		_, _ = io.WriteString(w, cases[i].body)
	})
	for i, c := range cases {
		if got := s.pool.Call(t.Context(), forOrder(read("get"), i)); string(got.Raw) != c.want || (got.Outcome == toolcall.Unknown) != (c.want == "") {
			t.Errorf("%s: got %.200s, %s", c.mediaType, got.Raw, got.Reason)
		}
	}
}

func TestADocumentOnAnotherOriginGetsNoSecret(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != "" {
			t.Error("the document's host got the secret")
		}
		_, _ = io.WriteString(w, shopDocument)
	}))
	t.Cleanup(elsewhere.Close)
	s := newRESTServer(t, func(http.ResponseWriter, *http.Request) {})
	expect(t, listedPool(t, rest(s.URL, elsewhere.URL)).Call(t.Context(), forOrder(read("get"), 1)), toolcall.Answered, "")
}

func TestRedirectMovesTheServersOwnDocument(t *testing.T) {
	for document, want := range map[string]string{
		"http://shop/v1/doc.json":    "http://test:81/v2/doc.json",
		"http://shop:80/doc?as=json": "http://test:81/doc?as=json",
		"http://docs/v1/doc.json":    "http://docs/v1/doc.json",
	} {
		spec := rest("http://shop/v1", document)
		if upstream.Redirect(&spec, "http://test:81/v2"); *spec.OpenAPI != (v1alpha1.OpenAPIServer{URL: "http://test:81/v2", Document: want}) {
			t.Errorf("%s: got %v", document, *spec.OpenAPI)
		}
	}
}

func TestResponseHeaders(t *testing.T) {
	s := newRESTServer(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/v1/orders/"))
		maps.Copy(w.Header(), http.Header{
			"Location": {"/jobs/4?key=" + apiKey}, "Content-Location": {fmt.Sprintf("/a%%?key=%%%x%s", apiKey[0], apiKey[1:])}, "Link": {"<a%20b>", "<c>"},
			"Retry-After": {"30"}, "X-Total": {"12"}, "Etag": {strings.Repeat("e", 9000)}, "X-Undeclared": {"1"}, "Set-Cookie": {"a=b"}, "X-Api-Key": {"new"},
		})
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "[1]")
	})
	const want = `{"content-location":"/a%?key=[secret]","link":"<a%20b>, <c>","location":"/jobs/4?key=[secret]","retry-after":"30","x-total":"12"}`
	for status, response := range map[int]string{200: "[1]", 202: "[1]", 204: `{"status":204}`, 429: "the tool server answered HTTP 429 Too Many Requests: [1]"} {
		got := s.pool.Call(t.Context(), forOrder(read("get"), status))
		if exactjson.Text(got.Headers) != want || exactjson.Text(got.Response()) != response {
			t.Errorf("%d: got %s with %s", status, got.Raw, exactjson.Text(got.Headers))
		}
	}
	expect(t, s.pool.Call(t.Context(), forOrder(write("pay"), 429)), toolcall.Refused, "(Retry-After: 30)")
	expect(t, s.pool.Call(t.Context(), forOrder(write("pay"), 503)), toolcall.Unknown, "(Retry-After: 30)")
}
