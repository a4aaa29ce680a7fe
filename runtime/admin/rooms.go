package admin

import (
	"context"
	"fmt"
	"net/http"

	"convoy.dev/convoy/internal/httpjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
)

// room takes the room's key from the query, because hosts may choose ids that are not valid in a path.
func (p *port) room(w http.ResponseWriter, r *http.Request) error {
	query, err := readQuery(r, "caller", "room")
	if err != nil {
		return err
	}
	if query.Get("caller") == "" {
		return fmt.Errorf("%w: name the room with ?caller=CALLER&room=ROOM", protocol.ErrInvalid)
	}
	view, err := p.Station.Room(r.Context(), query.Get("caller"), query.Get("room"))
	return respond(w, view, err)
}

// endAction returns the route that ends a room's journey or resets the room.
func endAction(end func(context.Context, station.EndRequest) error) route {
	return action(func(ctx context.Context, request station.EndRequest) error {
		if request.Caller == "" || request.Reason == "" {
			return fmt.Errorf("%w: give the caller, the room, and a reason for the log", protocol.ErrInvalid)
		}
		return end(ctx, request)
	})
}

func (p *port) unreadable(w http.ResponseWriter, _ *http.Request) error {
	httpjson.Write(w, p.Station.Unreadable())
	return nil
}
