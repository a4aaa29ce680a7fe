package station

import (
	"context"
	"errors"

	"convoy.dev/convoy/internal/inflight"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/rooms"
)

// refuse answers a call that could not be decided in its room. The refusal is logged if the store allows.
func (c *call) refuse(ctx context.Context, key protocol.RoomKey, refused *refusal.Refusal, shouldLog bool) *engine.Result {
	if c.txn = c.Blank(key); c.event != nil {
		c.event.Commands = nil // They did not lead to this answer.
	}
	result := engine.Refuse(c.txn.State, c.Request, refused)
	ctx, cancel := context.WithTimeout(ctx, rooms.CleanupTimeout)
	defer cancel()
	if shouldLog && c.txn.Commit(ctx) != nil {
		result.RefusalEntry.ID = ""
		c.station.Logged(result.RefusalEntry)
	}
	return result
}

// refusalFor says why a call could not be decided or stored.
func refusalFor(err error, served *rooms.Served) *refusal.Refusal {
	switch {
	case errors.Is(err, rooms.ErrBusy):
		return refusal.RoomBusy.With()
	case errors.Is(err, journey.ErrLockTaken):
		return refusal.LookupBusy.With()
	case errors.Is(err, inflight.ErrBusy):
		return refusal.Overloaded.With()
	case errors.Is(err, protocol.ErrStoreFull):
		return refusal.StoreFull.With().Because("", err)
	case errors.Is(err, rooms.ErrTooLarge):
		return refusal.RoomTooLarge.With(journey.MaxRoomBytes >> 20)
	case errors.Is(err, rooms.ErrTooManyRooms):
		return refusal.TooManyRooms.With(served.Spec.PerCaller.Rooms)
	case errors.Is(err, errInterrupted):
		return refusal.SubmitInterrupted.With().Because("", err)
	case errors.Is(err, journey.ErrDamagedRoom):
		return refusal.RoomDamaged.With().Because("", err)
	case errors.Is(err, journey.ErrNewerRoom):
		return refusal.RoomNewer.With().Because("", err)
	default:
		return refusal.StateUnreadable.With().Because("", err)
	}
}
