package station

import (
	"context"
	"sync"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/guidance/patterns"
	"convoy.dev/convoy/runtime/replay"
	"convoy.dev/convoy/runtime/replay/suggest"
	"convoy.dev/convoy/runtime/store"
)

const (
	// Suggestions cover the last four weeks, including today, and about that many of their newest recorded events.
	suggestionWindow = 27 * 24 * time.Hour
	suggestionEvents = 5000
	// Suggestions that took more than fewEvents to work out are reused for suggestionLifetime.
	fewEvents          = 1000
	suggestionLifetime = time.Minute
)

// suggestionCache holds the last suggestions that were costly. Its lock also keeps replays from running side by side.
type suggestionCache struct {
	sync.Mutex
	plan        *plan.Plan
	until       time.Time
	suggestions []patterns.Suggestion
}

// Suggestions lists the playbooks that the traffic suggests. If the recordings show a procedure, each suggestion has a
// figure from their replay. Otherwise they come from the counted patterns, and have none. They must not be changed.
func (s *Station) Suggestions(ctx context.Context) ([]patterns.Suggestion, error) {
	cache := &s.suggested
	cache.Lock()
	defer cache.Unlock()
	served := s.rooms.Served().Plan
	if cache.plan == served && s.Now().Before(cache.until) {
		return cache.suggestions, nil
	}
	recordings, err := s.Recordings(ctx, store.RecordingQuery{Since: s.Now().Add(-suggestionWindow), MaxEvents: suggestionEvents})
	if err != nil {
		return nil, err
	}
	result, err := suggestFrom(ctx, recordings, served)
	if err == nil && len(result.Suggestions)+result.Dropped == 0 {
		var counted []patterns.Pattern
		counted, err = s.countPatterns(ctx, suggestionWindow)
		result.Suggestions = patterns.Suggest(served, counted)
	}
	if err == nil && recordings.Count > fewEvents {
		cache.plan, cache.until, cache.suggestions = served, s.Now().Add(suggestionLifetime), result.Suggestions
	}
	return result.Suggestions, err
}

func suggestFrom(ctx context.Context, recordings *store.Recordings, served *plan.Plan) (suggest.Result, error) {
	var since time.Time
	result, err := suggest.From(func(sink replay.Sink) error {
		for event, err := range recordings.Events(ctx) {
			if err != nil {
				return err
			}
			if since.IsZero() {
				since = event.Time
			}
			sink.Event(event)
		}
		return nil
	}, served, suggest.Options{}) // No workers, so that calls keep the other cores.
	for _, suggestion := range result.Suggestions {
		suggestion.Since = since
	}
	return result, err
}
