package gateway

import (
	"context"
	"net/http"

	"convoy.dev/convoy/internal/mcpheader"
	"convoy.dev/convoy/runtime/protocol"
)

// maxEndedSessions is how many ended host sessions a replica remembers. Nothing is stored for them, so that a read needs
// no store. A replica that does not know of the end serves the id as a new session, with no state.
const maxEndedSessions = 10_000

type hostSession struct{ caller, id string }

func (g *gateway) endHostSession(w http.ResponseWriter, r *http.Request) error {
	id := r.Header.Get(mcpheader.Session)
	if id == "" {
		http.Error(w, "a DELETE must name the session to end in its Mcp-Session-Id header", http.StatusBadRequest)
		return nil
	}
	caller := callerOf(r.Context())
	// A host that is exiting may not wait for the answer.
	if err := g.station.EndHostSession(context.WithoutCancel(r.Context()), caller, id); err != nil {
		return err
	}
	if protocol.IsID(id) {
		g.endedSessions.Add(hostSession{caller.ID, id}, nil)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// hasEnded reports whether a request names a session that its host has ended.
func (g *gateway) hasEnded(r *http.Request) bool {
	id := r.Header.Get(mcpheader.Session)
	if id == "" {
		return false
	}
	_, ended := g.endedSessions.Get(hostSession{callerOf(r.Context()).ID, id})
	return ended
}
