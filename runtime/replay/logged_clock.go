package replay

import (
	"slices"
	"time"

	"convoy.dev/convoy/runtime/replay/transcript"
)

// tick separates calls that have the same time or none, so that a rule which compares their times sees their order.
const tick = time.Nanosecond

// anyTime runs the clock of a conversation that has no times. No rule can read it.
var anyTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// loggedClock gives each call of a transcript a time that is later than that of the call before.
type loggedClock struct {
	times []time.Time
	// knownSince is later than each time that had to be made up, and zero if none was.
	knownSince time.Time
}

// newLoggedClock starts a conversation that has no times at now, unless that is zero. If only its first calls have
// none, they come just before the first that has one, so that the room does not expire in between.
func newLoggedClock(calls []transcript.Call, now time.Time) loggedClock {
	clock, next := loggedClock{times: make([]time.Time, len(calls))}, now
	if first := slices.IndexFunc(calls, func(call transcript.Call) bool { return !call.Time.IsZero() }); first >= 0 {
		if next = calls[first].Time.Add(-time.Duration(first) * tick); first > 0 {
			clock.knownSince = calls[first].Time
		}
	} else if now.IsZero() {
		next, clock.knownSince = anyTime, anyTime.AddDate(1, 0, 0)
	}
	for i, call := range calls {
		clock.times[i] = latest(call.Time, next)
		next = clock.times[i].Add(tick)
	}
	return clock
}
