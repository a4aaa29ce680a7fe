package upstream

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/inflight"
)

const (
	// maxAnswerBytes is the maximum size of a tool server's answer.
	maxAnswerBytes = 4 << 20

	keyHeader     = "Idempotency-Key"
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
)

// newTransport returns a transport without a proxy, which would see the secret headers. It also disables HTTP/2,
// which has its own retry rules and makes every call depend on one connection.
func newTransport(keepAlive bool) *http.Transport {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Transport{
		Protocols:              &protocols,
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:        &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(1), MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:    10 * time.Second,
		DisableKeepAlives:      !keepAlive,
		MaxIdleConnsPerHost:    128,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: 64 << 10,
	}
}

// roundTripper is the HTTP transport of one SDK connection. It adds the headers and records how far the request
// got, which the SDK's errors do not say.
type roundTripper struct {
	server *server
	// session is nil during a handshake, where the SDK sets its headers.
	session  *session
	key      string
	mirrored http.Header
	trace    map[string]string

	// early is the reply to a call that post has already sent.
	early atomic.Pointer[reply]
	// disabled prevents any further request from being sent.
	disabled atomic.Bool

	mu     sync.Mutex
	posted bool
	state  deliveryState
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
}

func (t *roundTripper) transport() mcp.Transport {
	return &mcp.StreamableClientTransport{
		Endpoint: t.server.url,
		HTTPClient: &http.Client{
			Transport:     t,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		MaxRetries:           2, // Retries resume an answer's stream with a GET. They never repeat a call.
		DisableStandaloneSSE: true,
	}
}

// RoundTrip implements http.RoundTripper.
func (t *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	if early := t.early.Swap(nil); early != nil {
		return early.response, early.err
	}
	if t.disabled.Load() {
		return nil, net.ErrClosed
	}
	return t.send(request.Clone(request.Context()))
}

// sendInSession sends a request other than a call in a session.
func (s *server) sendInSession(ctx context.Context, in session, method string, body []byte) (*http.Response, error) {
	if s.settings.Load().secretUnreadable {
		return nil, errors.New(reasonSecretUnreadable)
	}
	request, err := http.NewRequestWithContext(ctx, method, s.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json, text/event-stream")
	if method == http.MethodGet {
		request.Header.Set("Accept", "text/event-stream")
	} else if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return (&roundTripper{server: s, session: &in}).send(request)
}

// send adds the headers to request, which it may modify, and sends it.
func (t *roundTripper) send(request *http.Request) (*http.Response, error) {
	// Any request after the call itself is a reply to the server or resumes the answer. It does not show whether
	// the call arrived.
	isCall := request.Method == http.MethodPost && t.startTracking()
	ctx := request.Context()
	if isCall {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			GotConn: func(httptrace.GotConnInfo) { t.updateDelivery(func(d *deliveryState) { d.connected = true }) },
		})
	}
	if request.Method == http.MethodGet {
		t.updateDelivery(func(d *deliveryState) { d.resumed = true })
	}
	request = request.WithContext(ctx)
	t.addHeaders(request.Header)
	transport := t.server.reads
	if isCall && t.key != "" {
		request.Header.Set(keyHeader, t.key)
		request.GetBody = nil // With GetBody and an idempotency key, net/http may send the request again.
		transport = t.server.writes
	} else {
		request.Header[keyHeader] = nil // A nil value is not sent, but it lets net/http retry on a stale connection.
	}

	response, err := transport.RoundTrip(request)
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
	if t.session != nil {
		response.Header.Del(sessionHeader) // Otherwise, closing this SDK connection would end the session.
	}
	response.Body = &errorRecordingBody{ReadCloser: http.MaxBytesReader(nil, inflight.Answer(ctx, response, t.key != ""), maxAnswerBytes), tripper: t}
	if isCall && response.StatusCode >= http.StatusBadRequest {
		t.recordErrorBody(response)
	}
	return response, nil
}

// recordErrorBody saves the body of an error response, which the SDK discards for a 5xx status and for plain text.
func (t *roundTripper) recordErrorBody(response *http.Response) {
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	if err == nil { // A truncated body could end with part of a secret, which would not be redacted.
		t.updateDelivery(func(d *deliveryState) { d.errorBody = body })
	}
}

func (t *roundTripper) addHeaders(header http.Header) {
	maps.Copy(header, t.server.settings.Load().header)
	maps.Copy(header, t.mirrored)
	for name, value := range t.trace {
		header.Set(name, value)
	}
	if t.session != nil {
		header.Set(versionHeader, t.session.version)
		if t.session.id != "" {
			header.Set(sessionHeader, t.session.id)
		}
	}
}

// startTracking reports whether a POST should be tracked, and resets the delivery state if so. Every POST of a
// handshake is tracked. Otherwise only the first one is.
func (t *roundTripper) startTracking() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.posted && t.session != nil {
		return false
	}
	t.posted, t.state = true, deliveryState{}
	return true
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

type errorRecordingBody struct {
	io.ReadCloser
	tripper *roundTripper
}

func (b *errorRecordingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.tripper.updateDelivery(func(d *deliveryState) { d.transportErr = err })
	}
	return n, err
}
