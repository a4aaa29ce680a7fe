package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"

	"convoy.dev/convoy/runtime/httpjson"
	"convoy.dev/convoy/runtime/station"
)

// HostSessions lets a host that names no room keep its own sessions of stateful tool servers.
type HostSessions interface {
	HasHostSessions() bool
	EndHostSession(ctx context.Context, caller station.Caller, id string) error
}

// hostSessions hands out an Mcp-Session-Id, and takes it back. The id is only a name among its
// caller's own, so nothing is stored for it, and any replica accepts it.
func (g *gateway) hostSessions(sdk http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !g.station.HasHostSessions():
		case r.Method == http.MethodDelete:
			g.endHostSession(w, r)
			return
		case r.Method == http.MethodPost && isInitialize(r):
			w.Header().Set(sessionHeader, rand.Text())
		}
		sdk.ServeHTTP(w, r)
	})
}

// isInitialize needs a body that is already in memory, and leaves it to be read again.
func isInitialize(r *http.Request) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var message struct {
		Method string `json:"method"`
	}
	return json.Unmarshal(body, &message) == nil && message.Method == "initialize"
}

func (g *gateway) endHostSession(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(sessionHeader)
	if id == "" {
		http.Error(w, "a DELETE must name the session to end in its Mcp-Session-Id header", http.StatusBadRequest)
		return
	}
	// A host that is exiting may not wait for the answer.
	if err := g.station.EndHostSession(context.WithoutCancel(r.Context()), callerOf(r.Context()), id); err != nil {
		httpjson.Fail(w, r, err, g.logger)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
