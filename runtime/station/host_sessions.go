package station

import (
	"context"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// HasHostSessions reports whether calls that name no room are told apart by their host's MCP session.
func (s *Station) HasHostSessions() bool {
	served := s.rooms.Served()
	return served != nil && served.Spec.Rooms.Fallback == v1alpha1.FallbackStateless
}

// EndHostSession ends the sessions of stateful tool servers that one of a caller's hosts has had.
func (s *Station) EndHostSession(ctx context.Context, caller protocol.Caller, id string) error {
	if !protocol.IsID(id) {
		return nil
	}
	return s.EndSessions(ctx, toolcall.Owner{Caller: caller.ID, HostSession: id})
}
