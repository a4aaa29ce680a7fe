package station

import (
	"context"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
)

// OpenJourney is a room with a playbook open.
type OpenJourney struct {
	protocol.RoomKey
	Active  time.Time
	Journey *journey.Journey
}

// OpenJourneys lists the journeys of the rooms that were last active, newest first. more is true if
// there are older rooms than those.
func (s *Station) OpenJourneys(ctx context.Context, count int) (open []OpenJourney, more bool, err error) {
	more, err = s.Store.RecentRooms(ctx, count, func(key protocol.RoomKey, state []byte) error {
		if room, _, err := journey.DecodeRoom(state); err == nil && room.Journey != nil { // A room that cannot be read says so on its own page.
			open = append(open, OpenJourney{key, room.Active, room.Journey})
		}
		return nil
	})
	return open, more, err
}

// Unreadable lists the rooms that this replica has failed to decode, at a call or during maintenance.
func (s *Station) Unreadable() []protocol.RoomKey { return s.rooms.Unreadable() }

// UnreadableRooms counts those rooms.
func (s *Station) UnreadableRooms() int { return len(s.Unreadable()) }
