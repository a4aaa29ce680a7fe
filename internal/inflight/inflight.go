// Package inflight bounds the memory of all requests together. A request pays for the largest value that
// it handles: its body, its room, or a tool server's answer. Small, medium and large values are kept
// apart, so that no request waits behind larger ones.
package inflight

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// ErrBusy is the error of a request that has waited in vain for its share of the budget.
var ErrBusy = errors.New("the gateway has too many bytes in flight: try again shortly")

const (
	// maxSmall is the size of a value that costs about as much as its connection does, and needs no share.
	maxSmall  = 16 << 10
	maxMedium = 256 << 10
	// A large value pays at least minLarge, since a request never waits twice for the same pool.
	minLarge = 1 << 20
	// maxStream is what a long body or answer of unknown length pays: the limit of either.
	maxStream = 4 << 20

	// A value takes up to thirty times its size in memory while it is decoded, checked, stored and sent.
	mediumWork, largeWork = 6 << 20, 8 << 20
	// A body takes little more than its size while it arrives, however slowly it does.
	mediumUploads, largeUploads = 16 << 20, 32 << 20

	// patience is how long a request waits for its share.
	patience = 15 * time.Second
)

type pools struct{ medium, large *semaphore.Weighted }

// Budget is that of one gateway. Uploads have pools of their own, so that one which stalls holds up no work.
type Budget struct{ work, uploads pools }

// NewBudget returns a budget of which nothing is spent.
func NewBudget() *Budget {
	return &Budget{
		work:    pools{semaphore.NewWeighted(mediumWork), semaphore.NewWeighted(largeWork)},
		uploads: pools{semaphore.NewWeighted(mediumUploads), semaphore.NewWeighted(largeUploads)},
	}
}

// Share is what one request holds of a budget. It is safe for concurrent use.
type Share struct{ work, upload holding }

type shareKey struct{}

// Begin gives a request its share, which is empty at first.
func (b *Budget) Begin(ctx context.Context) (context.Context, *Share) {
	share := &Share{work: holding{pools: &b.work}, upload: holding{pools: &b.uploads}}
	return context.WithValue(ctx, shareKey{}, share), share
}

// Release gives back all that a request holds. Whatever it handles afterwards is free.
func (s *Share) Release() {
	s.work.release()
	s.upload.release()
}

// workOf gives nil for work that is no request's, and for a small value.
func workOf(ctx context.Context, bytes int) *holding {
	if bytes > maxSmall {
		if share, found := ctx.Value(shareKey{}).(*Share); found {
			return &share.work
		}
	}
	return nil
}

// Need waits until the request of ctx may work on a value of this size, or fails with ErrBusy.
func Need(ctx context.Context, bytes int) error {
	if work := workOf(ctx, bytes); work != nil {
		return work.await(ctx, bytes)
	}
	return nil
}

// Try is Need without the wait, and reports whether it succeeded.
func Try(ctx context.Context, bytes int) bool {
	work := workOf(ctx, bytes)
	return work == nil || work.grow(bytes, (*semaphore.Weighted).TryAcquire)
}

// holding is a request's part of one of two pools.
type holding struct {
	pools *pools

	mutex sync.Mutex
	// pool is nil while nothing is held.
	pool *semaphore.Weighted
	// held is less than covered if the request has grown while its pool had nothing to spare.
	held, covered int64
}

func (h *holding) await(ctx context.Context, bytes int) error {
	if h.grow(bytes, func(pool *semaphore.Weighted, cost int64) bool {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return pool.TryAcquire(cost) || pool.Acquire(ctx, cost) == nil
	}) {
		return nil
	}
	return ErrBusy
}

func (h *holding) grow(bytes int, acquire func(*semaphore.Weighted, int64) bool) bool {
	pool, cost := h.pools.medium, int64(bytes)
	if bytes > maxMedium {
		pool, cost = h.pools.large, min(max(cost, minLarge), largeWork)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch {
	case cost <= h.covered:
		return true
	case h.pool == pool: // Requests that waited here would each hold what the others wait for.
		if pool.TryAcquire(cost - h.held) {
			h.held = cost
		}
	case acquire(pool, cost):
		h.vacate()
		h.pool, h.held = pool, cost
	default:
		return false
	}
	h.covered = cost
	return true
}

func (h *holding) release() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.vacate()
	h.covered = math.MaxInt64
}

func (h *holding) vacate() {
	if h.pool != nil {
		h.pool.Release(h.held)
	}
	h.pool, h.held = nil, 0
}
