package upstream

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"convoy.dev/convoy/internal/eventstream"
	"convoy.dev/convoy/internal/inflight"
	"convoy.dev/convoy/internal/mcpheader"
)

const (
	// maxAnswerBytes is the maximum size of a tool server's answer.
	maxAnswerBytes = 4 << 20

	keyHeader = "Idempotency-Key"
)

// roundTripper sends the HTTP requests of one exchange or one handshake, and records how far they got.
type roundTripper struct {
	server *server
	// settings has the credential.
	settings *settings
	// session is nil during a handshake, where the SDK sets its headers.
	session *session
	isWrite bool
	// deadline is that of the call, if the requests do not carry it themselves.
	deadline time.Time

	// disabled prevents the SDK from sending any further request.
	disabled atomic.Bool

	mu    sync.Mutex
	state deliveryState
}

// deliveryState records how far a request got.
type deliveryState struct {
	// connected is true once any byte of the request may have been written.
	connected bool
	// status is 0 until an answer begins.
	status int
	// transportErr is the error that ended the request or the reading of its answer.
	transportErr error
	// errorBody is the body of an answer whose status is 400 or more.
	errorBody []byte
	// resumed is true once a later request has tried to resume the answer's stream.
	resumed bool
	// tokenDiscarded is true if the server has rejected the OAuth token, so that the next request gets a new one.
	tokenDiscarded bool
	// secrets is set for a request that was answered, and includes the credential that it carried.
	secrets secrets
}

// RoundTrip sends the SDK's requests in a handshake.
func (t *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.disabled.Load() {
		return nil, net.ErrClosed
	}
	response, err := t.send(request.Clone(request.Context()), request.Method == http.MethodPost)
	if err == nil && response.StatusCode == http.StatusOK && isEventStream(response) {
		response.Header.Set("Content-Type", eventstream.MediaType)
	} else if err == nil && response.StatusCode == http.StatusOK {
		response.Header.Set("Content-Type", "application/json")
	}
	return response, err
}

// sendInSession sends a request other than a call in a session.
func (s *server) sendInSession(ctx context.Context, in session, method string, body []byte) (*http.Response, error) {
	current, err := s.authorized(ctx)
	if err != nil {
		return nil, err
	}
	t := &roundTripper{server: s, settings: current, session: &in}
	request, err := t.newRequest(ctx, method, body)
	if err != nil {
		return nil, err
	}
	return t.send(request, false)
}

func (t *roundTripper) newRequest(ctx context.Context, method string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, t.server.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json, "+eventstream.MediaType)
	if method == http.MethodGet {
		request.Header.Set("Accept", eventstream.MediaType)
	} else if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if t.session.version != "" {
		request.Header.Set(mcpheader.Version, t.session.version)
	}
	if t.session.id != "" {
		request.Header.Set(mcpheader.Session, t.session.id)
	}
	return request, nil
}

// send sends a request, which it may modify. isCall is false for one that only replies to the server or resumes an
// answer, and so does not show whether the call arrived.
func (t *roundTripper) send(request *http.Request, isCall bool) (*http.Response, error) {
	ctx := request.Context()
	if isCall {
		t.updateDelivery(func(d *deliveryState) { *d = deliveryState{} })
		request = request.WithContext(traceConnection(ctx, func(connected bool) { t.updateDelivery(func(d *deliveryState) { d.connected = connected }) }))
	}
	isWrite := isCall && t.isWrite
	if !isWrite {
		request.Header[keyHeader] = nil // A nil value is not sent, but it lets net/http retry on a stale connection.
	}
	response, err := t.server.roundTrip(t.settings, request, isWrite, onlyTrailingSlash)
	if isCall {
		t.updateDelivery(func(delivery *deliveryState) {
			if delivery.transportErr = err; err == nil {
				delivery.status = response.StatusCode
			}
		})
	}
	if err != nil {
		return nil, err
	}
	limited := http.MaxBytesReader(nil, inflight.Answer(withStatedDeadline{ctx, t.deadline}, response, t.isWrite), maxAnswerBytes)
	body := &answerBody{Closer: limited}
	body.Reader, response.Body = bufio.NewReaderSize(errorRecorder{limited, t}, len(byteOrderMark)), body
	if isCall && response.StatusCode >= http.StatusBadRequest {
		t.recordErrorBody(response)
	}
	return response, nil
}

// withStatedDeadline tells the memory budget how long a call has left, without ending the context then.
type withStatedDeadline struct {
	context.Context
	deadline time.Time
}

func (c withStatedDeadline) Deadline() (time.Time, bool) {
	if c.deadline.IsZero() {
		return c.Context.Deadline()
	}
	return c.deadline, true
}

// traceConnection reports whether a request has a connection. That starts again if the request is redirected.
func traceConnection(ctx context.Context, report func(connected bool)) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { report(false) },
		GotConn: func(httptrace.GotConnInfo) { report(true) },
	})
}

// recordErrorBody saves the body of an error response, which the SDK discards for a 5xx status and for plain text.
func (t *roundTripper) recordErrorBody(response *http.Response) {
	body, err := io.ReadAll(response.Body)
	response.Body.(*answerBody).Reset(bytes.NewReader(body))
	if err == nil { // A truncated body could end with part of a secret, which would not be redacted.
		t.updateDelivery(func(d *deliveryState) { d.errorBody = body })
	}
}

func (t *roundTripper) updateDelivery(change func(*deliveryState)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.state)
}

func (t *roundTripper) snapshot() deliveryState {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state
}

const byteOrderMark = "\ufeff"

// answerBody is the body of a response that send returns.
type answerBody struct {
	*bufio.Reader
	io.Closer
	// isStream is nil until the first bytes have been read.
	isStream *bool
}

// isEventStream reports whether a response is an event stream, and not one JSON message. It looks at the body, because
// some servers give either one the other's Content-Type, or none.
func isEventStream(response *http.Response) bool {
	body := response.Body.(*answerBody)
	for body.isStream == nil {
		switch next, _, err := body.ReadRune(); {
		case err != nil:
			body.isStream = new(false)
		case !strings.ContainsRune(" \t\r\n"+byteOrderMark, next):
			body.isStream, _ = new(next != '{'), body.UnreadRune()
		}
	}
	return *body.isStream
}

type errorRecorder struct {
	io.Reader
	tripper *roundTripper
}

func (r errorRecorder) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.tripper.updateDelivery(func(d *deliveryState) { d.transportErr = err })
	}
	return n, err
}
