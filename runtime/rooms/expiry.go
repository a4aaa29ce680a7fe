package rooms

import (
	"context"
	"errors"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

const expiryBatch = 500

// Expire deletes the rooms that have been idle since that time, and calls deleted for each. A room with a partly sent line is kept.
func (r *Rooms) Expire(ctx context.Context, idleSince time.Time, deleted func(protocol.RoomKey)) error {
	for skipped := map[protocol.RoomKey]bool{}; ; {
		limit := expiryBatch + len(skipped)
		keys, err := r.store.IdleRooms(ctx, idleSince, limit)
		for _, key := range slices.DeleteFunc(slices.Clone(keys), func(key protocol.RoomKey) bool { return skipped[key] }) {
			switch failure := r.Update(ctx, key, false, func(txn *Txn) error { return txn.deleteIfExpired(ctx) }); {
			case errors.Is(failure, errDeleted):
				deleted(key)
			case CannotOpen(failure):
				skipped[key] = true
			default:
				err = errors.Join(err, failure)
			}
		}
		if err != nil || len(keys) < limit {
			return err
		}
	}
}

// errDeleted ends the update of a room that has been deleted, so that it is not stored again.
var errDeleted = errors.New("the room was deleted")

func (t *Txn) deleteIfExpired(ctx context.Context) error {
	// Loading a room that has expired leaves it with no time of activity. Any other room has just been used.
	if room := t.State.Room; !t.Exists() || !room.Active.IsZero() || len(room.Unsettled()) > 0 {
		return nil
	}
	entries := t.newCommit(nil, nil).Log
	if err := t.rooms.store.DeleteRoom(ctx, t.Key, t.version, entries); err != nil {
		return err
	}
	for _, entry := range entries {
		t.rooms.logged(entry)
	}
	return errDeleted
}
