package station

import (
	"context"
	"crypto/rand"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// ownerOf says whose sessions a call uses on stateful tool servers.
func ownerOf(key protocol.RoomKey, request *protocol.Request) toolcall.Owner {
	switch {
	case key.Room != "":
		return toolcall.Owner{Caller: key.Caller, Room: key.Room}
	case protocol.IsID(request.HostSession):
		return toolcall.Owner{Caller: key.Caller, HostSession: request.HostSession}
	default:
		return toolcall.Owner{Caller: key.Caller, Call: rand.Text()}
	}
}

// HasHostSessions reports whether calls that name no room are told apart by their host's MCP session.
func (s *Station) HasHostSessions() bool {
	served := s.rooms.Served()
	return served != nil && served.Spec.Rooms.Fallback == v1alpha1.FallbackStateless
}

// EndHostSession ends the sessions that one of a caller's hosts has opened on stateful tool servers.
func (s *Station) EndHostSession(ctx context.Context, caller protocol.Caller, id string) error {
	if !protocol.IsID(id) {
		return nil
	}
	return s.EndSessions(ctx, toolcall.Owner{Caller: caller.ID, HostSession: id})
}

// endSessions logs any failure. The sessions are then left to expire.
func (s *Station) endSessions(ctx context.Context, owner toolcall.Owner) {
	if err := s.EndSessions(ctx, owner); err != nil {
		s.Logger.Warn("The sessions of a conversation could not be ended", "caller", owner.Caller, "room", owner.Room, "error", err)
	}
}
