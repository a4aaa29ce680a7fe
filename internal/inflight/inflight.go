// Package inflight limits the total memory of all requests in flight. A request reserves budget for the largest
// value that it handles: its body, its room, or a tool server's answer. Small, medium and large values are
// accounted separately, so that no request waits behind larger ones.
package inflight

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// ErrBusy is returned when a request times out waiting for its share of the budget.
var ErrBusy = errors.New("the gateway has too many bytes in flight: try again shortly")

const (
	// A value of up to maxSmall bytes needs no share, because it costs about as much as its connection does.
	maxSmall  = 16 << 10
	maxMedium = 256 << 10
	// A large value reserves at least minLarge, because a request never waits twice for the same pool.
	minLarge = 1 << 20
	// maxStream is the size limit of a body or an answer. A long one of unknown length reserves this much.
	maxStream = 4 << 20

	// A value takes up to thirty times its size in memory while it is decoded, checked, stored and sent.
	mediumWork, largeWork = 6 << 20, 8 << 20
	// A body takes little more than its size while it arrives, however slowly it does.
	mediumUploads, largeUploads = 16 << 20, 32 << 20

	// waitTimeout is how long a request waits for its share.
	waitTimeout = 15 * time.Second
)

type pools struct{ medium, large *semaphore.Weighted }

// Budget is the memory budget of one gateway. Uploads have their own pools, so that a stalled upload does not
// block other work.
type Budget struct{ work, uploads pools }

// NewBudget returns a budget with nothing reserved.
func NewBudget() *Budget {
	return &Budget{
		work:    pools{semaphore.NewWeighted(mediumWork), semaphore.NewWeighted(largeWork)},
		uploads: pools{semaphore.NewWeighted(mediumUploads), semaphore.NewWeighted(largeUploads)},
	}
}

// Share is the part of a budget that one request holds. It is safe for concurrent use.
type Share struct{ work, upload reservation }

type shareKey struct{}

// Begin returns an empty share for a request, and a context that carries it.
func (b *Budget) Begin(ctx context.Context) (context.Context, *Share) {
	share := &Share{work: reservation{pools: &b.work}, upload: reservation{pools: &b.uploads}}
	return context.WithValue(ctx, shareKey{}, share), share
}

// Release returns everything that the request holds to the budget. Values that it handles afterwards are not
// counted.
func (s *Share) Release() {
	s.work.release()
	s.upload.release()
}

// workReservation returns nil if the value is small or if ctx does not belong to a request.
func workReservation(ctx context.Context, bytes int) *reservation {
	if bytes > maxSmall {
		if share, found := ctx.Value(shareKey{}).(*Share); found {
			return &share.work
		}
	}
	return nil
}

// Acquire reserves budget for the request in ctx to work on a value of this size. It waits if necessary, and returns
// ErrBusy if the wait times out.
func Acquire(ctx context.Context, bytes int) error {
	if work := workReservation(ctx, bytes); work != nil {
		return work.await(ctx, bytes)
	}
	return nil
}

// TryAcquire reserves budget for a value of this size without waiting, and reports whether it succeeded.
func TryAcquire(ctx context.Context, bytes int) bool {
	work := workReservation(ctx, bytes)
	return work == nil || work.grow(bytes, (*semaphore.Weighted).TryAcquire)
}

// reservation is what a request holds of either the medium or the large pool.
type reservation struct {
	pools *pools

	mutex sync.Mutex
	// pool is nil while nothing is held.
	pool *semaphore.Weighted
	// held is what was acquired from the pool, and covered is the size that the request may use. held is the
	// smaller if the request grew while the pool was full.
	held, covered int64
}

func (h *reservation) await(ctx context.Context, bytes int) error {
	if h.grow(bytes, func(pool *semaphore.Weighted, cost int64) bool {
		ctx, cancel := context.WithTimeout(ctx, waitTimeout)
		defer cancel()
		return pool.TryAcquire(cost) || pool.Acquire(ctx, cost) == nil
	}) {
		return nil
	}
	return ErrBusy
}

func (h *reservation) grow(bytes int, acquire func(*semaphore.Weighted, int64) bool) bool {
	pool, cost := h.pools.medium, int64(bytes)
	if bytes > maxMedium {
		pool, cost = h.pools.large, min(max(cost, minLarge), largeWork)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch {
	case cost <= h.covered:
		return true
	case h.pool == pool: // Waiting here could deadlock, because each waiter already holds part of the pool.
		if pool.TryAcquire(cost - h.held) {
			h.held = cost
		}
	case acquire(pool, cost):
		h.returnToPool()
		h.pool, h.held = pool, cost
	default:
		return false
	}
	h.covered = cost
	return true
}

func (h *reservation) release() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.returnToPool()
	h.covered = math.MaxInt64
}

func (h *reservation) returnToPool() {
	if h.pool != nil {
		h.pool.Release(h.held)
	}
	h.pool, h.held = nil, 0
}
