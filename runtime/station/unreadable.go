package station

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
)

// cannotOpen reports whether an error concerns one stored room only, so that work on the others can go on.
func cannotOpen(err error) bool {
	return errors.Is(err, journey.ErrDamagedRoom) || errors.Is(err, journey.ErrNewerRoom) || errors.Is(err, errPlanBehind)
}

func (s *Station) noteUnreadable(key protocol.RoomKey, err error) {
	if !errors.Is(err, journey.ErrDamagedRoom) {
		return
	}
	if _, known := s.unreadable.LoadOrStore(key, true); !known {
		s.Logger.Error("A room cannot be decoded. Reset it with convoy room reset, or erase its caller", "caller", key.Caller, "room", key.Room, "error", err)
	}
}

// Unreadable lists the rooms that this replica has failed to decode, at a call or during upkeep.
func (s *Station) Unreadable() []protocol.RoomKey {
	keys := []protocol.RoomKey{}
	for key := range s.unreadable.Range {
		keys = append(keys, key.(protocol.RoomKey))
	}
	slices.SortFunc(keys, func(a, b protocol.RoomKey) int {
		return cmp.Or(cmp.Compare(a.Caller, b.Caller), cmp.Compare(a.Room, b.Room))
	})
	return keys
}

// UnreadableRooms counts those rooms.
func (s *Station) UnreadableRooms() int { return len(s.Unreadable()) }

// forgetRepairedRooms notices the rooms that have been reset or erased, through any replica.
func (s *Station) forgetRepairedRooms(ctx context.Context) {
	for _, key := range s.Unreadable() {
		if _, err := s.read(ctx, key); err == nil {
			s.unreadable.Delete(key)
		}
	}
}

// replaceDamagedRoom puts an empty room in the place of one that cannot be decoded, and leaves any other alone.
func (s *Station) replaceDamagedRoom(ctx context.Context, key protocol.RoomKey, reason string) error {
	state, version, err := s.Store.Room(ctx, key)
	if _, _, decoding := journey.DecodeRoom(state); err != nil || version == 0 || !errors.Is(decoding, journey.ErrDamagedRoom) {
		return err
	}
	v := s.blank(key)
	v.version, v.essential = version, true
	v.awaiting = []string{"unknown"} // Whatever requests for approval the store lists for the room go with it.
	v.ResetByAdmin(v.Room.UID, reason)
	if err = v.commit(ctx); err == nil {
		s.unreadable.Delete(key)
	}
	return err
}

// replaceDamagedRoomsOf keeps a damaged room that is marked as unsettled from blocking its caller's erasure.
func (s *Station) replaceDamagedRoomsOf(ctx context.Context, caller string) error {
	keys, err := s.Store.UnsettledRooms(ctx)
	for _, key := range keys {
		if key.Caller == caller {
			err = errors.Join(err, s.replaceDamagedRoom(ctx, key, ""))
		}
	}
	return err
}
