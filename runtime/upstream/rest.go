package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/inflight"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/upstream/openapi"
)

// statusClientClosed is the non-standard status that a proxy returns when it stops waiting for a request.
const statusClientClosed = 499

func (s *server) callREST(ctx context.Context, call toolcall.Request) toolcall.Result {
	current, list := s.settings.Load(), s.tools.await(ctx)
	found := list.byName[call.Tool]
	switch {
	case current.secretUnreadable:
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: reasonSecretUnreadable}
	case list.byName == nil:
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: "the tool server's operations are not known: " + list.failure}
	case found == nil:
		s.tools.refreshSoon(missingToolInterval)
		return toolcall.Result{Outcome: toolcall.Refused, Reason: fmt.Sprintf("the tool server's document has no operation %q", call.Tool)}
	}
	request, err := found.operation.Request(ctx, s.url, call.Args)
	if err != nil {
		return toolcall.Result{Outcome: toolcall.Refused, Reason: "nothing was sent, because " + current.secrets.sanitize(err.Error())}
	}
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
	maps.Copy(request.Header, current.header)
	if call.Key != "" {
		request.Header.Set(keyHeader, call.Key)
	}
	transport := s.reads
	if call.Key != "" || !found.operation.ReadOnly() {
		// On a new connection, net/http never retries a request, even one with no body.
		transport, request.GetBody = s.writes, nil
	}
	got := send(transport, request, maxAnswerBytes)
	return got.addHeaders(classifyRESTAnswer(ctx, got, current), found.operation.AnswerHeaders, current)
}

// answer is the outcome of one HTTP request.
type answer struct {
	deliveryState
	header http.Header
	body   []byte
}

// send uses the transport without an http.Client, so that redirects are not followed.
func send(transport *http.Transport, request *http.Request, limit int64) (got answer) {
	var connected atomic.Bool
	response, err := transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})))
	if got.connected, got.transportErr = connected.Load(), err; err != nil {
		return got
	}
	defer response.Body.Close()
	got.status, got.header = response.StatusCode, response.Header
	if got.status >= http.StatusOK { // After a 101, the body is a connection that never ends.
		got.body, got.transportErr = io.ReadAll(http.MaxBytesReader(nil, inflight.Answer(request.Context(), response, request.Header.Get(keyHeader) != ""), limit))
	}
	return got
}

// classifyRESTAnswer treats every 4xx as a refusal, except 408 and 499 from a proxy that timed out. A 5xx may come
// after the work is done, so its outcome is unknown.
func classifyRESTAnswer(ctx context.Context, got answer, current *settings) toolcall.Result {
	switch {
	case got.status >= http.StatusBadRequest:
	case got.status == http.StatusNotModified, got.status/100 == 2 && got.transportErr == nil:
		return toolcall.Result{Outcome: toolcall.Answered, Raw: got.toolResult()}
	case got.transportErr != nil || got.status >= http.StatusMultipleChoices:
		return classifyFailure(ctx, got.transportErr, got.deliveryState, current)
	}
	fault := &toolcall.Fault{Status: got.status}
	if got.transportErr == nil {
		fault.Message = current.secrets.sanitize(string(got.text()))
	}
	reason := reasonStatus(fault)
	if got.status/100 != 4 || got.status == http.StatusRequestTimeout || got.status == statusClientClosed {
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: reason, Fault: fault}
	}
	return toolcall.Result{Outcome: toolcall.Refused, Reason: reason, Fault: fault, Raw: exactjson.Encode(toolResult{Content: []block{{Type: "text", Text: reason}}, IsError: true})}
}

// openAPILister lists a REST server's tools from its OpenAPI document, which it parses only when it changes.
type openAPILister struct {
	server *server
	// The remaining fields describe the last document that was parsed successfully.
	tools         map[string]*tool
	secretHeaders []string
	digest        [sha256.Size]byte
	etag          string
}

func (d *openAPILister) list(ctx context.Context) (map[string]*tool, error) {
	current := d.server.settings.Load()
	if current.secretUnreadable {
		return nil, errors.New(reasonSecretUnreadable)
	}
	header, secretHeaders := http.Header{}, slices.Sorted(maps.Keys(current.header))
	if SameOrigin(d.server.document, d.server.url) {
		maps.Copy(header, current.header)
	}
	reusable := d.tools != nil && slices.Equal(secretHeaders, d.secretHeaders)
	if reusable && d.etag != "" {
		header.Set("If-None-Match", d.etag)
	}
	got, err := fetchDocument(ctx, d.server.reads, d.server.document, header, current)
	if err != nil {
		return nil, fmt.Errorf("its OpenAPI document cannot be fetched: %w", err)
	}
	if digest := sha256.Sum256(got.body); !reusable || got.status != http.StatusNotModified && digest != d.digest {
		document, err := openapi.Parse(got.body, secretHeaders)
		if err != nil {
			return nil, fmt.Errorf("its OpenAPI document cannot be read: %s", current.secrets.sanitize(err.Error()))
		}
		d.tools, d.secretHeaders, d.digest, d.etag = map[string]*tool{}, secretHeaders, digest, ""
		for _, operation := range document.Operations {
			d.tools[operation.Name] = operationTool(operation)
		}
	}
	if got.status != http.StatusNotModified {
		d.etag = got.header.Get("ETag")
	}
	return d.tools, nil
}

func operationTool(operation *openapi.Operation) *tool {
	return &tool{operation: operation, schema: sync.OnceValues(func() (*inputschema.Schema, error) {
		if operation.Err != nil {
			return nil, operation.Err
		}
		return compile(operation.Schema())
	})}
}

// DescribeOperation describes a REST server's operation in the same way that Discover describes an MCP server's
// tool.
func DescribeOperation(operation *openapi.Operation) Tool {
	info := Tool{Name: operation.Name, Description: operation.Description, ReadOnly: operation.ReadOnly()}
	if _, err := operationTool(operation).schema(); err != nil {
		info.SchemaError = truncate(err.Error())
	}
	return info
}

// FetchDocument gets an OpenAPI document once, as a gateway would.
func FetchDocument(ctx context.Context, url string, header http.Header, timeout time.Duration) ([]byte, error) {
	got, err := fetchDocument(ctx, newTransport(false), url, header, newSettings(address{document: url}, timeout, header))
	return got.body, err
}

func fetchDocument(ctx context.Context, transport *http.Transport, url string, header http.Header, current *settings) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, current.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return answer{}, errors.New("its URL is malformed")
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Accept", "application/json, application/yaml, */*;q=0.8")
	switch got := send(transport, request, openapi.MaxBytes); {
	case errors.As(got.transportErr, new(*http.MaxBytesError)):
		return answer{}, fmt.Errorf("it exceeds the limit of %d MiB", openapi.MaxBytes>>20)
	case got.transportErr != nil || got.status != http.StatusOK && got.status != http.StatusNotModified:
		return answer{}, errors.New(classifyFailure(ctx, got.transportErr, got.deliveryState, current).Reason)
	default:
		return got, nil
	}
}
