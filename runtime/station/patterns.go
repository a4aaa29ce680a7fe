package station

import (
	"context"
	"time"

	"convoy.dev/convoy/runtime/guidance/patterns"
)

// Patterns are of this week, today included, and suggestions of the last four.
const (
	patternWindow    = 6 * 24 * time.Hour
	suggestionWindow = 27 * 24 * time.Hour
)

func (s *Station) counted(ctx context.Context, back time.Duration) ([]patterns.Pattern, error) {
	trails, err := s.Store.SkillSequences(ctx, s.Now().Add(-back))
	counted := make([]patterns.Pattern, len(trails))
	for i, trail := range trails {
		counted[i] = patterns.Pattern(trail)
	}
	return counted, err
}

// Patterns lists this week's writes outside a journey.
func (s *Station) Patterns(ctx context.Context) ([]patterns.Pattern, error) {
	counted, err := s.counted(ctx, patternWindow)
	return patterns.Common(counted), err
}

// Suggestions lists the playbooks that those writes show.
func (s *Station) Suggestions(ctx context.Context) ([]patterns.Suggestion, error) {
	counted, err := s.counted(ctx, suggestionWindow)
	return patterns.Suggest(s.rooms.Served().Plan, counted), err
}
