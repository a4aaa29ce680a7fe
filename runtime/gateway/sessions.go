package gateway

import (
	"context"
	"crypto/rand"
	"net/http"

	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/protocol"
)

// HostSessions lets a host that names no room keep its own sessions of stateful tool servers.
type HostSessions interface {
	HasHostSessions() bool
	EndHostSession(ctx context.Context, caller protocol.Caller, id string) error
}

// beginHostSession issues an Mcp-Session-Id. The ID is only a name that is scoped to its caller, so nothing is
// stored for it and any replica accepts it.
func beginHostSession(w http.ResponseWriter) { w.Header().Set(sessionHeader, rand.Text()) }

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
