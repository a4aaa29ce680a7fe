// Package inflight bounds the memory of all requests together. A request pays for the largest value that
// it handles: its body, its room, or a tool server's answer. Small, medium and large values are kept
// apart, so that no request waits behind larger ones.
package inflight

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// ErrBusy is the error of a request that has waited in vain for its share of the budget.
var ErrBusy = errors.New("the gateway has too many bytes in flight: try again shortly")

// A value takes about ten times its size in memory while it is decoded, checked, stored and sent.
const (
	// maxSmall is the size of a value that costs less than its connection does, and needs no share.
	maxSmall = 16 << 10
	// maxMedium is the largest value that is paid for from mediumBudget.
	maxMedium    = 256 << 10
	mediumBudget = 12 << 20
	// A large value pays at least minLarge, since a request never waits twice for the same budget.
	minLarge    = 1 << 20
	largeBudget = 12 << 20
	// maxStream is what a long body or answer of unknown length pays: the limit of either.
	maxStream = 4 << 20

	// Patience is how long a request waits for its share.
	Patience = 15 * time.Second
)

// Budget is that of one gateway.
type Budget struct{ medium, large *semaphore.Weighted }

// NewBudget returns a budget of which nothing is spent.
func NewBudget() *Budget {
	return &Budget{semaphore.NewWeighted(mediumBudget), semaphore.NewWeighted(largeBudget)}
}

// Share is what one request holds of a budget. It is safe for concurrent use.
type Share struct {
	budget *Budget

	mutex sync.Mutex
	// pool is nil while the request holds nothing.
	pool *semaphore.Weighted
	// held is less than covered if the request has grown while its pool had nothing to spare.
	held, covered int64
	released      bool
}

type shareKey struct{}

// Begin gives a request its share, which is empty at first.
func (b *Budget) Begin(ctx context.Context) (context.Context, *Share) {
	share := &Share{budget: b}
	return context.WithValue(ctx, shareKey{}, share), share
}

// Release gives back all that a request holds. Whatever it handles afterwards is free.
func (s *Share) Release() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.vacate()
	s.released = true
}

func (s *Share) vacate() {
	if s.pool != nil {
		s.pool.Release(s.held)
	}
	s.pool, s.held = nil, 0
}

// Need waits until the request of ctx may handle a value of this size, or fails with ErrBusy. Work that
// is no request's needs no share.
func Need(ctx context.Context, bytes int) error {
	if Try(ctx, bytes) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	if !grow(ctx, bytes, func(pool *semaphore.Weighted, cost int64) bool { return pool.Acquire(ctx, cost) == nil }) {
		return ErrBusy
	}
	return nil
}

// Try is Need without the wait, and reports whether it succeeded.
func Try(ctx context.Context, bytes int) bool {
	return grow(ctx, bytes, (*semaphore.Weighted).TryAcquire)
}

func grow(ctx context.Context, bytes int, acquire func(*semaphore.Weighted, int64) bool) bool {
	if bytes <= maxSmall {
		return true
	}
	s, found := ctx.Value(shareKey{}).(*Share)
	if !found {
		return true
	}
	pool, cost := s.budget.medium, int64(bytes)
	if bytes > maxMedium {
		pool, cost = s.budget.large, min(max(cost, minLarge), largeBudget)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case s.released || cost <= s.covered:
		return true
	case s.pool == pool: // Requests that waited here would each hold what the others wait for.
		if pool.TryAcquire(cost - s.held) {
			s.held = cost
		}
	case acquire(pool, cost):
		s.vacate()
		s.pool, s.held = pool, cost
	default:
		return false
	}
	s.covered = cost
	return true
}
