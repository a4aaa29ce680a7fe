package rooms

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

const expiryBatch = 500

// Expire ends the rooms that have been idle since that time, and calls ended for each. A room with a partly sent line is
// kept, and one that had unsent lines shrinks to a notice of them.
func (r *Rooms) Expire(ctx context.Context, idleSince time.Time, ended func(protocol.RoomKey)) error {
	for skipped := map[protocol.RoomKey]bool{}; ; {
		limit := expiryBatch + len(skipped)
		keys, err := r.store.IdleRooms(ctx, idleSince, limit)
		for _, key := range slices.DeleteFunc(slices.Clone(keys), func(key protocol.RoomKey) bool { return skipped[key] }) {
			switch failure := r.Update(ctx, key, false, func(txn *Txn) error { return txn.endIfExpired(ctx) }); {
			case errors.Is(failure, errEnded):
				ended(key)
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

// errEnded ends the update of a room that has been deleted or shrunk, so that it is not stored again.
var errEnded = errors.New("the room has ended")

func (t *Txn) endIfExpired(ctx context.Context) error {
	// Loading a room that has expired leaves it with no time of activity. Any other room has just been used.
	if room := t.State.Room; !t.Exists() || !room.Active.IsZero() || len(room.Unsettled()) > 0 {
		return nil
	}
	if !strings.HasPrefix(t.Key.Room, protocol.CallRoomPrefix) && t.State.KeepOnlyNotice() { // Nobody can come back to the room of one call.
		return cmp.Or(t.Commit(ctx), errEnded)
	}
	entries := t.newCommit(nil, nil).Log
	if err := t.rooms.store.DeleteRoom(ctx, t.Key, t.version, entries); err != nil {
		return err
	}
	for _, entry := range entries {
		t.rooms.logged(entry)
	}
	return errEnded
}
