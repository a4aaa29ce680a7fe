package gateway

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"convoy.dev/convoy/internal/eventstream"
	"convoy.dev/convoy/internal/mcpheader"
)

// maxRequestID limits the length of the scoped ID of a request that can be cancelled.
const maxRequestID = 600

// exchange is one HTTP request to /mcp, and the writer of its response. It lets the station distinguish a write whose
// answer reached the host from a write that the host will repeat.
type exchange struct {
	http.ResponseWriter
	// connection is cancelled when the host disconnects.
	connection context.Context
	// id becomes the ID of the protocol.Request. It is "" for a batch of requests.
	id      string
	accepts accepted

	// mutex guards the rest, and every use of the ResponseWriter.
	mutex   sync.Mutex
	written []func()
	// isBadRequest makes the status 400, where the SDK would answer an error with 200.
	isBadRequest bool
	// begun is true once the status has been written. isStream is true if the body is then an event stream.
	begun, isStream, ended bool
}

type exchangeKey struct{}

func beginExchange(w http.ResponseWriter, r *http.Request, id json.RawMessage, accepts accepted) (context.Context, *exchange) {
	e := &exchange{ResponseWriter: w, connection: r.Context(), id: requestID(r.Header, id), accepts: accepts}
	return context.WithValue(r.Context(), exchangeKey{}, e), e
}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// requestID identifies a request by its room, session and JSON-RPC ID, all of which its cancellation also carries.
// The JSON-RPC ID alone is not unique, because every host counts from 1.
func requestID(header http.Header, id json.RawMessage) string {
	scoped := strings.Join([]string{header.Get(roomHeader), header.Get(mcpheader.Session), string(id)}, " ")
	if len(id) == 0 || len(scoped) > maxRequestID {
		return ""
	}
	return strings.ToValidUTF8(scoped, "")
}

// Unwrap lets the SDK flush the response.
func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

// WriteHeader does nothing if the response was begun while the call was running.
func (e *exchange) WriteHeader(status int) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.begin(status, false)
}

// Write writes an answer, which must come whole, in the form that the host accepts.
func (e *exchange) Write(answer []byte) (int, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.begin(http.StatusOK, false); !e.isStream {
		return e.ResponseWriter.Write(answer)
	}
	_, err := e.ResponseWriter.Write(eventstream.Event(answer))
	return len(answer), err
}

// begin writes the status and the headers, once. A JSON answer becomes an event stream if that is wanted, or if the
// host accepts nothing else. The caller must hold the mutex.
func (e *exchange) begin(status int, wantsStream bool) {
	if e.begun {
		return
	}
	if e.isBadRequest {
		status = http.StatusBadRequest
	}
	header := e.Header()
	if e.isStream = (wantsStream || !e.accepts.json) && status == http.StatusOK && header.Get("Content-Type") == jsonType; e.isStream {
		header.Set("Content-Type", eventstream.MediaType)
		header.Del("Content-Length")
	}
	e.begun = true
	e.ResponseWriter.WriteHeader(status)
}

func (e *exchange) rejectAsBadRequest() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.isBadRequest = true
}

func (e *exchange) afterWrite(callback func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if callback != nil {
		e.written = append(e.written, callback)
	}
}

// end flushes the response. If that succeeds, it tells the station that the answers were written.
func (e *exchange) end() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.ended = true; len(e.written) > 0 && http.NewResponseController(e.ResponseWriter).Flush() == nil {
		for _, callback := range e.written {
			callback()
		}
	}
}
