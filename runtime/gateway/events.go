package gateway

import (
	"net/http"

	"convoy.dev/convoy/runtime/httpjson"
	"convoy.dev/convoy/runtime/station"
)

func (g *gateway) postEvent(w http.ResponseWriter, r *http.Request) {
	var event station.Event
	err := httpjson.Read(w, r, &event)
	if err == nil {
		err = g.station.PostEvent(r.Context(), callerOf(r.Context()), event)
	}
	if err != nil {
		httpjson.Fail(w, r, err, g.logger)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}
