package station

import (
	"context"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/guidance/patterns"
	"convoy.dev/convoy/runtime/protocol"
)

// Patterns cover the last seven days, including today.
const patternWindow = 6 * 24 * time.Hour

// OpenJourney is a room with a playbook open.
type OpenJourney struct {
	protocol.RoomKey
	Active  time.Time
	Journey *journey.Journey
}

// OpenJourneys lists the journeys of the count rooms that were most recently active, newest first. more is
// true if there are older rooms.
func (s *Station) OpenJourneys(ctx context.Context, count int) (open []OpenJourney, more bool, err error) {
	more, err = s.Store.RecentRooms(ctx, count, func(key protocol.RoomKey, state []byte) error {
		if room, _, err := journey.DecodeRoom(state); err == nil && room.Journey != nil { // A damaged room is reported on its own page.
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

// Patterns lists this week's writes that were made outside a journey.
func (s *Station) Patterns(ctx context.Context) ([]patterns.Pattern, error) {
	counted, err := s.countPatterns(ctx, patternWindow)
	return patterns.Common(counted), err
}

func (s *Station) countPatterns(ctx context.Context, window time.Duration) ([]patterns.Pattern, error) {
	sequences, err := s.Store.SkillSequences(ctx, s.Now().Add(-window))
	counted := make([]patterns.Pattern, len(sequences))
	for i, sequence := range sequences {
		counted[i] = patterns.Pattern(sequence)
	}
	return counted, err
}
