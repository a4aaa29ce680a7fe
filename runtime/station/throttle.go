package station

import (
	"fmt"

	"golang.org/x/time/rate"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/rooms"
)

const (
	// trackedCallers limits how many callers a replica remembers. A caller who has been forgotten starts with a full burst.
	trackedCallers = 10_000
	// burstSeconds is how many seconds of its rate a caller may save up.
	burstSeconds = 5
)

// throttle limits one caller's calls on this replica.
type throttle struct {
	calls *rate.Limiter
	// logEntries keeps a flood of refused calls from filling the log.
	logEntries *rate.Limiter
}

// throttle refuses a call that exceeds the caller's rate, and reports whether that refusal should be logged.
func (s *Station) throttle(caller string) (refused *refusal.Refusal, shouldLog bool) {
	perSecond, now := rate.Limit(s.rooms.Served().Spec.PerCaller.CallsPerSecond), s.Now()
	cached, _ := s.throttles.Get(caller)
	limits, found := cached.(*throttle)
	if !found || limits.calls.Limit() != perSecond {
		limits = &throttle{calls: rate.NewLimiter(perSecond, int(perSecond)*burstSeconds), logEntries: rate.NewLimiter(1, 1)}
		s.throttles.Add(caller, limits)
	}
	if limits.calls.AllowN(now, 1) {
		return nil, false
	}
	return refusal.TooManyCalls.With(int(perSecond)), limits.logEntries.AllowN(now, 1)
}

// servedTo returns the plan in force, unless the caller of a plain HTTP route has exceeded their rate.
func (s *Station) servedTo(caller protocol.Caller) (*rooms.Served, error) {
	served := s.rooms.Served()
	if throttled, _ := s.throttle(caller.ID); throttled != nil {
		return nil, fmt.Errorf("%w: %s", protocol.ErrThrottled, throttled.Sentence.In(served.Spec.Language))
	}
	return served, nil
}
