package rooms

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

// CannotOpen reports whether an error concerns only one stored room, so that work on the others can go on.
func CannotOpen(err error) bool {
	return errors.Is(err, journey.ErrDamagedRoom) || errors.Is(err, journey.ErrNewerRoom) || errors.Is(err, errPlanBehind)
}

// reportUnreadable logs a damaged room the first time that it is seen, and returns err.
func (r *Rooms) reportUnreadable(key protocol.RoomKey, err error) error {
	if errors.Is(err, journey.ErrDamagedRoom) {
		if _, known := r.unreadable.LoadOrStore(key, true); !known {
			r.logger.Error("A room cannot be decoded. Reset it with convoy room reset, or erase its caller", "caller", key.Caller, "room", key.Room, "error", err)
		}
	}
	return err
}

// Unreadable lists the rooms that this replica has failed to decode, at a call or during maintenance.
func (r *Rooms) Unreadable() []protocol.RoomKey {
	keys := []protocol.RoomKey{}
	for key := range r.unreadable.Range {
		keys = append(keys, key.(protocol.RoomKey))
	}
	slices.SortFunc(keys, func(a, b protocol.RoomKey) int {
		return cmp.Or(cmp.Compare(a.Caller, b.Caller), cmp.Compare(a.Room, b.Room))
	})
	return keys
}

// ForgetRepaired takes off that list the rooms that have been reset or erased, through any replica.
func (r *Rooms) ForgetRepaired(ctx context.Context) {
	for _, key := range r.Unreadable() {
		if _, err := r.internalCall().load(ctx, key); err == nil {
			r.unreadable.Delete(key)
		}
	}
}

// ReplaceIfDamaged replaces a room that cannot be decoded with an empty one. It leaves any other room alone.
func (r *Rooms) ReplaceIfDamaged(ctx context.Context, key protocol.RoomKey, reason string) error {
	_, version, err := r.store.Room(ctx, key)
	if err != nil {
		return err
	}
	call := r.internalCall()
	switch _, err := call.load(ctx, key); {
	case errors.Is(err, journey.ErrDamagedRoom):
	case CannotOpen(err) || errors.Is(err, store.ErrConflict):
		return nil
	default:
		return err
	}
	txn := call.Blank(key)
	txn.version, txn.essential = version, true
	txn.approvals = []string{"unknown"} // This makes the commit delete whatever approvals the store lists for the room.
	txn.State.ResetByAdmin(txn.State.Room.UID, reason)
	if err = txn.Commit(ctx); err == nil {
		r.unreadable.Delete(key)
	}
	return err
}
