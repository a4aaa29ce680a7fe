package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"convoy.dev/convoy/internal/eventstream"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/mcpheader"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	// streamDrainTimeout is how long the end of an event stream is waited for, so that its connection can be reused.
	streamDrainTimeout = 100 * time.Millisecond
	// A stream is resumed after the delay that its server asks for, but no sooner than minResumeDelay.
	defaultResumeDelay, minResumeDelay = 500 * time.Millisecond, 10 * time.Millisecond
	// maxResumeFailures is how many requests in a row may fail to resume a stream. One that has no news is no failure.
	maxResumeFailures = 3
)

var errNoAnswer = errors.New("the server has sent no answer to the request")

// exchange is one JSON-RPC request and its answer.
//
// It does not use the SDK's client, which would round the answer's numbers, would fail every call in flight when one
// of them gets a malformed answer, and gives up on a stream whose server has no news yet.
type exchange struct {
	*roundTripper
	message
	id       string
	position eventstream.Position
}

// exchange sends a message once, and waits for its answer.
func (s *server) exchange(ctx context.Context, in session, m message) (toolcall.Result, deliveryState) {
	current, err := s.authorized(ctx)
	if err == nil && m.params.Arguments != nil && !json.Valid(m.params.Arguments) {
		err = errors.New("its arguments are not JSON")
	}
	if err != nil {
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: err.Error()}, deliveryState{}
	}
	x := &exchange{roundTripper: &roundTripper{server: s, settings: current, session: &in, isWrite: m.key != ""}, message: m, id: newRequestID()}
	raw, err := x.run(ctx)
	if err == nil {
		return toolcall.Result{Outcome: toolcall.Answered, Raw: raw}, deliveryState{secrets: x.settings.secrets}
	}
	delivery := x.snapshot()
	delivery.tokenDiscarded = s.discardToken(ctx, current, delivery.status)
	// Under the modern protocol, closing the HTTP request has already cancelled the call.
	if ctx.Err() != nil && delivery.connected && (!in.modern() || s.processes != nil) {
		go s.post(s.following(context.WithoutCancel(ctx)), in, fmt.Appendf(nil,
			`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s,"reason":"the gateway has stopped waiting"}}`, x.id))
	}
	return classifyFailure(ctx, err, delivery, x.settings), delivery
}

func (x *exchange) run(ctx context.Context) (json.RawMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// The connection may outlive ctx for a moment, while its stream is drained.
	connection, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, disconnect)()
	x.deadline, _ = ctx.Deadline()
	response, err := x.post(connection)
	var answer *received
	if err == nil {
		answer, err = x.read(connection, response)
	}
	for failures := 0; answer == nil && x.mayResume(connection, failures); failures++ {
		if response != nil {
			_ = response.Body.Close()
		}
		waitFor(connection, time.After(max(minResumeDelay, cmp.Or(x.position.Retry, defaultResumeDelay))))
		if response, err = x.resume(connection); err != nil {
			continue
		}
		if answer, err = x.read(connection, response); response.StatusCode == http.StatusOK {
			failures = -1
		} else if !isRetryableStatus(response.StatusCode) {
			break
		}
	}
	x.finish(response, answer != nil, disconnect)
	switch {
	case answer == nil:
		return nil, cmp.Or(err, errNoAnswer)
	case answer.Error != nil:
		return nil, answer.Error
	default:
		return answer.Result, nil
	}
}

func (x *exchange) mayResume(ctx context.Context, failures int) bool {
	return x.position.LastID != "" && ctx.Err() == nil && failures < maxResumeFailures && !errors.As(x.snapshot().transportErr, new(*http.MaxBytesError))
}

// finish closes the last response. A server ends its stream just after the answer, which frees the connection.
func (x *exchange) finish(response *http.Response, answered bool, disconnect context.CancelFunc) {
	switch {
	case response == nil:
		disconnect()
	case !answered || x.isWrite || !isEventStream(response):
		_ = response.Body.Close()
		disconnect()
	default:
		go func() {
			defer disconnect()
			defer time.AfterFunc(streamDrainTimeout, disconnect).Stop()
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		}()
	}
}

func (x *exchange) post(ctx context.Context) (*http.Response, error) {
	trace := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, trace)
	body := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}`, x.id, x.method, x.encodeParams(*x.session, x.id, trace))
	request, err := x.newRequest(ctx, http.MethodPost, body)
	if err != nil {
		return nil, err
	}
	for name, value := range trace { // MCP has the trace in _meta, and proxies read it in the headers.
		request.Header.Set(name, value)
	}
	if x.isWrite {
		request.Header.Set(keyHeader, x.key)
	}
	if x.session.modern() {
		request.Header.Set(mcpheader.Method, x.method)
		if name := cmp.Or(x.params.Name, x.params.URI, x.params.TaskID); name != "" {
			request.Header.Set(mcpheader.Name, mcpheader.Encode(name))
		}
		x.mirrored.Mirror(request.Header, x.params.Arguments)
	}
	return x.send(request, true)
}

func (x *exchange) resume(ctx context.Context) (*http.Response, error) {
	x.updateDelivery(func(d *deliveryState) { d.resumed = true })
	request, err := x.newRequest(ctx, http.MethodGet, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Last-Event-ID", x.position.LastID)
	ctx = x.server.following(ctx)
	if fresh, err := x.server.authorized(ctx); err == nil { // The call may outlast its token.
		renewed := *fresh
		renewed.secrets = fresh.secrets.with(x.settings.secrets...)
		x.settings = &renewed
	}
	response, err := x.send(request, false)
	if err == nil {
		x.server.discardToken(ctx, x.settings, response.StatusCode)
	}
	return response, err
}

// read returns the answer to the request, or nil if the response ends without it.
func (x *exchange) read(ctx context.Context, response *http.Response) (*received, error) {
	if response.StatusCode/100 != 2 {
		return nil, rejectionIn(response)
	}
	if !isEventStream(response) {
		body := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), maxPreallocated)+bytes.MinRead))
		if _, err := body.ReadFrom(response.Body); err != nil {
			return nil, err
		}
		return x.handle(ctx, body.Bytes()), nil
	}
	for data := range x.position.Messages(response.Body, 2*maxAnswerBytes) { // The body's own limit comes first.
		if answer := x.handle(ctx, data); answer != nil {
			return answer, nil
		}
	}
	return nil, nil
}

// maxPreallocated limits the buffer that is allocated on the word of a Content-Length.
const maxPreallocated = 64 << 10

// rejectionIn returns the JSON-RPC error in a response whose status is not 2xx, or nil if it has none.
func rejectionIn(response *http.Response) error {
	body, _ := io.ReadAll(response.Body)
	if message := decodeReceived(body); message != nil && message.Error != nil {
		return message.Error
	}
	return nil
}

// handle acts on one message from the server, and returns it if it is the answer.
func (x *exchange) handle(ctx context.Context, data []byte) (answer *received) {
	switch message := decodeReceived(data); {
	case message == nil:
	case message.Method == "" && message.hasID(x.id):
		return message
	case message.isRequest():
		x.server.post(ctx, *x.session, replyTo(message)) // If this reply is lost, the call itself fails or times out.
	case message.Method == "notifications/progress" && x.progress != nil:
		var progress protocol.Progress
		if exactjson.DecodeInto(message.Params, &progress) == nil {
			progress.Message = x.settings.secrets.sanitize(progress.Message)
			x.progress(progress)
		}
	}
	return nil
}

// post sends a notification, or a reply to the server. It ignores errors: if the server ends the session as a result,
// the next call detects that.
func (s *server) post(ctx context.Context, in session, body []byte) {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	if response, err := s.sendInSession(ctx, in, http.MethodPost, body); err == nil {
		_ = response.Body.Close()
	}
}
