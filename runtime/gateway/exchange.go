package gateway

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
)

// maxRequestID bounds the JSON-RPC id of a request that can be cancelled.
const maxRequestID = 600

// exchange is one HTTP request to /mcp. It lets the station tell a write whose answer has reached the
// host from one that the host will repeat.
type exchange struct {
	// connection ends when the host hangs up.
	connection context.Context
	// id is the station.Request's ID.
	id string

	mutex   sync.Mutex
	written []func()
}

type exchangeKey struct{}

func begin(r *http.Request, id json.RawMessage) (context.Context, *exchange) {
	e := &exchange{connection: r.Context(), id: requestID(r.Header, id)}
	return context.WithValue(r.Context(), exchangeKey{}, e), e
}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// requestID names a request by all that a cancellation of it carries too. Hosts count their ids from 1.
func requestID(header http.Header, id json.RawMessage) string {
	scoped := strings.Join([]string{header.Get(roomHeader), header.Get(sessionHeader), string(id)}, " ")
	if len(id) == 0 || len(scoped) > maxRequestID {
		return ""
	}
	return strings.ToValidUTF8(scoped, "")
}

func (e *exchange) onceWritten(callback func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if callback != nil {
		e.written = append(e.written, callback)
	}
}

// end tells the station of the answers that were written, if the connection has taken them whole.
func (e *exchange) end(w http.ResponseWriter) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(e.written) > 0 && http.NewResponseController(w).Flush() == nil {
		for _, callback := range e.written {
			callback()
		}
	}
}

// noteCancellation tells the station that the host no longer waits for the request with this JSON-RPC id.
func (g *gateway) noteCancellation(r *http.Request, cancelled json.RawMessage) error {
	if id := requestID(r.Header, cancelled); id != "" {
		return g.station.Cancel(r.Context(), callerOf(r.Context()), id)
	}
	return nil
}
