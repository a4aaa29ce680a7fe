package station

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

const (
	// trackedCallers bounds what a replica remembers. A caller who has been forgotten starts afresh.
	trackedCallers = 10_000
	// burstSeconds is how much of its rate a caller may save up.
	burstSeconds = 5
	// roomShares is how many replicas can open rooms at once without passing a caller's limit.
	roomShares = 16
)

var errTooManyRooms = errors.New("the caller has too many rooms")

// allowance is what one caller may still do on this replica.
type allowance struct {
	calls *rate.Limiter
	// complaints keeps a flood of refused calls from filling the log.
	complaints *rate.Limiter

	counting sync.Mutex
	// rooms is how many it may open before they are counted again.
	rooms     int
	roomLimit int32
	fullUntil time.Time
}

func (s *Station) allowanceOf(caller string) *allowance {
	perSecond := rate.Limit(s.served.Load().Spec.PerCaller.CallsPerSecond)
	if known, found := s.allowances.Get(caller); found && known.(*allowance).calls.Limit() == perSecond {
		return known.(*allowance)
	}
	fresh := &allowance{calls: rate.NewLimiter(perSecond, int(perSecond)*burstSeconds), complaints: rate.NewLimiter(1, 1)}
	s.allowances.Add(caller, fresh)
	return fresh
}

// throttle refuses a call past the caller's rate, and says whether that is worth an entry in the log.
func (s *Station) throttle(caller string) (refused *refusal.Refusal, logged bool) {
	left, now := s.allowanceOf(caller), s.Now()
	if left.calls.AllowN(now, 1) {
		return nil, false
	}
	return refusal.TooManyCalls.With(int(left.calls.Limit())), left.complaints.AllowN(now, 1)
}

// servedTo gives the plan in force, unless the caller of a plain HTTP route is past their rate.
func (s *Station) servedTo(caller protocol.Caller) (*served, error) {
	served := s.served.Load()
	if throttled, _ := s.throttle(caller.ID); throttled != nil {
		return nil, fmt.Errorf("%w: %s", protocol.ErrThrottled, throttled.Sentence.In(served.Spec.Language))
	}
	return served, nil
}

// admitRoom lets a caller open one more room. Counting them is slow where they are many, so each
// count allows a share of the places left.
func (v *visit) admitRoom(ctx context.Context) error {
	left, limit := v.station.allowanceOf(v.key.Caller), v.Plan.Spec.PerCaller.Rooms
	left.counting.Lock()
	defer left.counting.Unlock()
	if left.roomLimit != limit || left.rooms == 0 && !v.Now.Before(left.fullUntil) {
		count, err := v.station.Store.CountRooms(ctx, v.key.Caller)
		if err != nil {
			return err
		}
		left.roomLimit, left.rooms = limit, (max(0, int(limit)-count)+roomShares-1)/roomShares
		if left.rooms == 0 {
			left.fullUntil = v.Now.Add(upkeepEvery / 3)
		}
	}
	if left.rooms == 0 {
		return errTooManyRooms
	}
	left.rooms--
	return nil
}
