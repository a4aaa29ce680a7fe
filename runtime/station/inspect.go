package station

import (
	"context"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
)

// Plan gives the plan in force, and its revision.
func (s *Station) Plan() (*plan.Plan, string) {
	served := s.served.Load()
	return served.Plan, served.revision
}

// Language is that of the station's sentences.
func (s *Station) Language() string { return s.served.Load().Spec.Language }

// OpenJourney is a room with a playbook open.
type OpenJourney struct {
	protocol.RoomKey
	Active  time.Time
	Journey *journey.Journey
}

// OpenJourneys lists the journeys of the rooms that were last active, newest first. more is true if
// there are older rooms than those.
func (s *Station) OpenJourneys(ctx context.Context, rooms int) (open []OpenJourney, more bool, err error) {
	more, err = s.Store.RecentRooms(ctx, rooms, func(key protocol.RoomKey, state []byte) error {
		if room, _, err := journey.DecodeRoom(state); err == nil && room.Journey != nil { // A room that cannot be read says so on its own page.
			open = append(open, OpenJourney{key, room.Active, room.Journey})
		}
		return nil
	})
	return open, more, err
}
