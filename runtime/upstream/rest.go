package upstream

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"go.opentelemetry.io/otel/propagation"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/inflight"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/upstream/openapi"
)

// statusClientClosed is the non-standard status that a proxy returns when it stops waiting for a request.
const statusClientClosed = 499

func (s *server) callREST(ctx context.Context, call toolcall.Request) toolcall.Result {
	current, err := s.authorized(ctx)
	if err != nil {
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: err.Error()}
	}
	list := s.tools.await(ctx)
	found := list.byName[call.Tool]
	switch {
	case list.byName == nil:
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: "the tool server's operations are not known: " + list.failure}
	case found == nil:
		s.tools.refreshSoon(missingToolInterval)
		return toolcall.Result{Outcome: toolcall.Refused, Reason: fmt.Sprintf("the tool server's document has no operation %q", call.Tool)}
	}
	result, tokenDiscarded := s.callOperation(ctx, current, found.operation, call)
	if tokenDiscarded && call.Key == "" && found.operation.ReadOnly() {
		if current, err = s.authorized(ctx); err == nil {
			result, _ = s.callOperation(ctx, current, found.operation, call)
		}
	}
	return result
}

func (s *server) callOperation(ctx context.Context, current *settings, operation *openapi.Operation, call toolcall.Request) (_ toolcall.Result, tokenDiscarded bool) {
	request, err := operation.Request(ctx, s.url, call.Args)
	if err != nil {
		return toolcall.Result{Outcome: toolcall.Refused, Reason: "nothing was sent, because " + current.secrets.sanitize(err.Error())}, false
	}
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
	if call.Key != "" {
		request.Header.Set(keyHeader, call.Key)
	}
	once, mayFollow := call.Key != "" || !operation.ReadOnly(), anywhereUnder(s.url)
	if once {
		mayFollow = onlyTrailingSlash
	}
	got := s.send(current, request, once, mayFollow, maxAnswerBytes)
	return got.addHeaders(classifyRESTAnswer(ctx, got, current), operation.AnswerHeaders, current), s.discardToken(ctx, current, got.status)
}

// answer is the outcome of one HTTP request.
type answer struct {
	deliveryState
	header http.Header
	body   []byte
}

// send makes a request, and reads at most limit bytes of its answer.
func (t *toolServer) send(current *settings, request *http.Request, once bool, mayFollow redirectRule, limit int64) (got answer) {
	var connected atomic.Bool
	response, err := t.roundTrip(current, request.WithContext(traceConnection(request.Context(), connected.Store)), once, mayFollow)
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
