package rooms

import (
	"context"
	"sync"
	"time"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
)

const (
	// trackedQuotas limits how many callers a replica remembers. The rooms of any other caller are counted again.
	trackedQuotas = 10_000
	// quotaShares is how many replicas can open rooms at the same time without exceeding a caller's limit.
	quotaShares = 16
	// recountAfter is how long a caller who has reached the limit is refused without a new count.
	recountAfter = 10 * time.Second
)

// CheckSize returns ErrTooLarge if the room exceeds its limit.
func (t *Txn) CheckSize() error {
	if journey.IsTooLarge(journey.EncodeRoom(t.State.Room), 0) {
		return ErrTooLarge
	}
	return nil
}

// offersTooLarge stops a room before it is encoded. Each offer repeats the arguments of the call that
// showed it, so one request could make the room hundreds of times larger than its limit.
func offersTooLarge(offers []*journey.Offer) bool {
	size := 0
	for i := 0; i < len(offers) && size <= journey.MaxRoomBytes; i++ {
		if len(offers[i].Args) > 0 {
			size += len(exactjson.Encode(offers[i].Args))
		}
	}
	return size > journey.MaxRoomBytes
}

// quota is how many more rooms a caller may open through this replica before their rooms are counted again.
type quota struct {
	mutex     sync.Mutex
	left      int
	limit     int32
	fullUntil time.Time
}

// takeQuota lets a caller open one more room. Counting a caller's rooms is slow if there are many, so each
// count allows a share of the rooms that are left.
func (t *Txn) takeQuota(ctx context.Context) error {
	cached, found := t.rooms.quotas.Get(t.Key.Caller)
	if !found {
		cached = &quota{}
		t.rooms.quotas.Add(t.Key.Caller, cached)
	}
	q, limit := cached.(*quota), t.Served.Spec.PerCaller.Rooms
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.limit != limit || q.left == 0 && !t.State.Now.Before(q.fullUntil) {
		count, err := t.rooms.store.CountRooms(ctx, t.Key.Caller)
		if err != nil {
			return err
		}
		if q.limit, q.left = limit, (max(0, int(limit)-count)+quotaShares-1)/quotaShares; q.left == 0 {
			q.fullUntil = t.State.Now.Add(recountAfter)
		}
	}
	if q.left == 0 {
		return ErrTooManyRooms
	}
	q.left--
	return nil
}
