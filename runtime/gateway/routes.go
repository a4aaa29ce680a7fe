package gateway

import (
	"context"
	"net/http"

	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
)

func (g *gateway) listApprovals(w http.ResponseWriter, r *http.Request) error {
	approvals, err := g.station.Approvals(r.Context(), callerOf(r.Context()))
	if err == nil {
		w.Header().Set("Cache-Control", "no-store")
		httpjson.Write(w, approvals)
	}
	return err
}

func (g *gateway) decideApproval(w http.ResponseWriter, r *http.Request) error {
	decide := func(ctx context.Context, approver protocol.Caller, decision station.ApprovalDecision) error {
		return g.station.DecideApproval(ctx, approver, r.PathValue("id"), decision)
	}
	return postHandler(http.StatusOK, decide)(w, r)
}

// postHandler serves a route that takes a JSON body and responds with only a status.
func postHandler[Body any](success int, act func(context.Context, protocol.Caller, Body) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var body Body
		if err := httpjson.Read(w, r, &body); err != nil {
			return err
		}
		if err := act(r.Context(), callerOf(r.Context()), body); err != nil {
			return err
		}
		w.WriteHeader(success)
		return nil
	}
}
