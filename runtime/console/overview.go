package console

import (
	"net/http"

	"convoy.dev/convoy/runtime/protocol/status"
)

type overview struct {
	window
	Report    status.Report
	Rooms     int
	Events    map[string]int
	Traffic   *chart
	Refusals  causes
	Approvals int
}

func (c *Console) overview(r *http.Request) (view, error) {
	recent, err := c.window(r.Context())
	if err != nil {
		return view{}, err
	}
	page := overview{window: recent, Report: c.Status(), Rooms: len(recent.rooms()), Events: map[string]int{}, Traffic: recent.traffic(), Refusals: causes{}}
	for i, e := range recent.entries {
		if page.Events[e.Event]++; e.Event == eventRefused {
			page.Refusals.add(&recent.entries[i])
		}
	}
	approvals, err := c.Station.AllApprovals(r.Context())
	page.Approvals = len(approvals)
	return view{Name: "overview", Section: "overview", Title: "Overview", Data: page}, err
}
