package admin

import (
	"context"
	"fmt"
	"net/http"

	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
)

// room takes the room's key in the query: hosts choose ids that no path could hold.
func (p *port) room(w http.ResponseWriter, r *http.Request) error {
	query, err := readQuery(r, "caller", "room")
	if err != nil {
		return err
	}
	if query.Get("caller") == "" {
		return fmt.Errorf("%w: name the room with ?caller=CALLER&room=ROOM", protocol.ErrInvalid)
	}
	view, err := p.Station.Room(r.Context(), query.Get("caller"), query.Get("room"))
	if err != nil {
		return err
	}
	httpjson.Write(w, view)
	return nil
}

// ending serves one of the two ways to end what goes on in a room.
func ending(end func(context.Context, station.EndRequest) error) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		var ending station.EndRequest
		if err := httpjson.Read(w, r, &ending); err != nil {
			return err
		}
		if ending.Caller == "" || ending.Reason == "" {
			return fmt.Errorf("%w: give the caller, the room, and a reason for the log", protocol.ErrInvalid)
		}
		if err := end(r.Context(), ending); err != nil {
			return err
		}
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
}

func (p *port) unreadable(w http.ResponseWriter, _ *http.Request) error {
	httpjson.Write(w, p.Station.Unreadable())
	return nil
}

func (p *port) settle(w http.ResponseWriter, r *http.Request) error {
	var settlement station.SettleRequest
	if err := httpjson.Read(w, r, &settlement); err != nil {
		return err
	}
	if err := p.Station.Settle(r.Context(), settlement); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
