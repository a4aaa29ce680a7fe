package gateway

import (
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

func (g *gateway) decideApproval(r *http.Request, decision station.ApprovalDecision) error {
	return g.station.DecideApproval(r.Context(), callerOf(r.Context()), r.PathValue("id"), decision)
}

func (g *gateway) abandon(r *http.Request, request station.AbandonRequest) error {
	return g.station.Abandon(r.Context(), callerOf(r.Context()), request)
}

func (g *gateway) postEvent(r *http.Request, event protocol.Event) error {
	return g.station.PostEvent(r.Context(), callerOf(r.Context()), event)
}

// postHandler serves a route that takes a JSON body and responds with only a status.
func postHandler[Body any](g *gateway, success int, act func(*http.Request, Body) error) http.Handler {
	return g.authenticate(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body Body
		err := httpjson.Read(w, r, &body)
		if err == nil {
			err = act(r, body)
		}
		if err != nil {
			httpjson.Fail(w, r, err, g.logger)
			return
		}
		w.WriteHeader(success)
	}))
}
