package gateway

import (
	"context"
	"net/http"

	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
)

func (g *gateway) listApprovals(w http.ResponseWriter, r *http.Request) {
	approvals, err := g.station.Approvals(r.Context(), callerOf(r.Context()))
	if err != nil {
		httpjson.Fail(w, r, err, g.logger)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	httpjson.Write(w, approvals)
}

func (g *gateway) decideApproval(w http.ResponseWriter, r *http.Request) {
	decide := func(ctx context.Context, approver protocol.Caller, decision station.ApprovalDecision) error {
		return g.station.DecideApproval(ctx, approver, r.PathValue("id"), decision)
	}
	postHandler(g, http.StatusOK, decide).ServeHTTP(w, r)
}

// postHandler serves a route that takes a JSON body and responds with only a status.
func postHandler[Body any](g *gateway, success int, act func(context.Context, protocol.Caller, Body) error) http.Handler {
	return g.authenticate(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body Body
		err := httpjson.Read(w, r, &body)
		if err == nil {
			err = act(r.Context(), callerOf(r.Context()), body)
		}
		if err != nil {
			httpjson.Fail(w, r, err, g.logger)
			return
		}
		w.WriteHeader(success)
	}))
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
