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
	// maxAnswer is how many bytes a tool server's answer may have.
	maxAnswer = 4 << 20

	keyHeader     = "Idempotency-Key"
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
)

// newTransport uses no proxy, which would see the secret headers, and no HTTP/2, which resends
// requests by rules of its own and puts every call at the mercy of one connection.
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

// wire is the HTTP under one SDK connection. It adds the headers, and notes what the SDK's errors
// do not tell: how far the request got.
type wire struct {
	server *server
	// session is nil during a handshake, where the SDK sets its headers.
	session  *session
	key      string
	mirrored http.Header
	trace    map[string]string

	// early is the reply to a call that post has already sent.
	early atomic.Pointer[reply]
	// cut keeps any further request from being sent.
	cut atomic.Bool

	mu      sync.Mutex
	posted  bool
	witness witness
}

// witness is what became of a request.
type witness struct {
	// connected is true once a byte of it may have been written.
	connected bool
	// status is 0 until an answer begins.
	status int
	// broken is the error that ended the request or the reading of its answer.
	broken error
	// errorBody is the body of an answer whose status is 400 or more.
	errorBody []byte
	// resumed is true once a later request has tried to resume the answer's stream.
	resumed bool
}

func (w *wire) transport() mcp.Transport {
	return &mcp.StreamableClientTransport{
		Endpoint: w.server.url,
		HTTPClient: &http.Client{
			Transport:     w,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		MaxRetries:           2, // These resume an answer's stream, with a GET. They repeat no call.
		DisableStandaloneSSE: true,
	}
}

// RoundTrip implements http.RoundTripper.
func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	if early := w.early.Swap(nil); early != nil {
		return early.response, early.err
	}
	if w.cut.Load() {
		return nil, net.ErrClosed
	}
	return w.send(request.Clone(request.Context()))
}

// sendIn makes a request in a session that is not a call.
func (s *server) sendIn(ctx context.Context, in session, method string, body []byte) (*http.Response, error) {
	if s.settings.Load().unreadable {
		return nil, errors.New(reasonUnreadable)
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
	return (&wire{server: s, session: &in}).send(request)
}

// send may change the request.
func (w *wire) send(request *http.Request) (*http.Response, error) {
	// What follows the call itself is a reply to the server, or resumes the answer, and says
	// nothing of whether the call arrived.
	isCall := request.Method == http.MethodPost && w.begin()
	ctx := request.Context()
	if isCall {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			GotConn: func(httptrace.GotConnInfo) { w.note(func(seen *witness) { seen.connected = true }) },
		})
	}
	if request.Method == http.MethodGet {
		w.note(func(seen *witness) { seen.resumed = true })
	}
	request = request.WithContext(ctx)
	w.addHeaders(request.Header)
	transport := w.server.reads
	if isCall && w.key != "" {
		request.Header.Set(keyHeader, w.key)
		request.GetBody = nil // With it, net/http takes the key as leave to send the request again.
		transport = w.server.writes
	} else {
		request.Header[keyHeader] = nil // Not sent: it lets net/http retry on a connection that went stale.
	}

	response, err := transport.RoundTrip(request)
	if isCall {
		w.note(func(seen *witness) {
			if seen.broken = err; err == nil {
				seen.status = response.StatusCode
			}
		})
	}
	if err != nil {
		return nil, err
	}
	if w.session != nil {
		response.Header.Del(sessionHeader) // Else closing this connection would end the session.
	}
	response.Body = &watchedBody{ReadCloser: http.MaxBytesReader(nil, inflight.Answer(ctx, response, w.key != ""), maxAnswer), wire: w}
	if isCall && response.StatusCode >= http.StatusBadRequest {
		w.keepErrorBody(response)
	}
	return response, nil
}

// keepErrorBody notes what the server said, which the SDK drops for a 5xx and for plain text.
func (w *wire) keepErrorBody(response *http.Response) {
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	if err == nil { // A body that was cut short could end in half a secret.
		w.note(func(seen *witness) { seen.errorBody = body })
	}
}

func (w *wire) addHeaders(header http.Header) {
	maps.Copy(header, w.server.settings.Load().header)
	maps.Copy(header, w.mirrored)
	for name, value := range w.trace {
		header.Set(name, value)
	}
	if w.session != nil {
		header.Set(versionHeader, w.session.version)
		if w.session.id != "" {
			header.Set(sessionHeader, w.session.id)
		}
	}
}

// begin reports whether a POST is one to watch: any step of a handshake, else only the first.
func (w *wire) begin() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.posted && w.session != nil {
		return false
	}
	w.posted, w.witness = true, witness{}
	return true
}

func (w *wire) note(change func(*witness)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.witness)
}

func (w *wire) seen() witness {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.witness
}

type watchedBody struct {
	io.ReadCloser
	wire *wire
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.wire.note(func(seen *witness) { seen.broken = err })
	}
	return n, err
}
