// Package inflight limits the total memory of all requests in flight. A request reserves budget for the largest
// value that it handles: its body, its room, or a tool server's answer. Small, medium and large values are
// accounted separately, so that no request waits behind larger ones.
package inflight

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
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

// Yield returns what the request in ctx has reserved for work, because it has let go of its room and is about to
// pause. It reserves again for whatever it reads next.
func Yield(ctx context.Context) {
	if share, found := ctx.Value(shareKey{}).(*Share); found {
		share.work.mutex.Lock()
		defer share.work.mutex.Unlock()
		if share.work.pool != nil {
			share.work.returnToPool()
			share.work.covered = 0
		}
	}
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

// Body wraps a request body so that budget is reserved before it is read. Reads fail with ErrBusy if that times
// out. A request that is rejected unread, for example for a bad token, reserves nothing. The code that decodes the
// body must reserve budget for that work separately.
func (s *Share) Body(ctx context.Context, body io.ReadCloser, length int64) io.ReadCloser {
	return metered(body, length, func(bytes int) error {
		err := s.upload.await(ctx, bytes)
		if err != nil { // Many clients read no answer until they have sent their whole request.
			_, _ = io.CopyN(io.Discard, body, maxStream)
		}
		return err
	})
}

// Answer wraps a tool server's response body so that the request in ctx reserves budget before reading it. It
// waits for at most half of the call's remaining time. After that, the answer to a read fails with ErrBusy. The
// answer to a write is read anyway, because the write's outcome would otherwise be unknown.
func Answer(ctx context.Context, response *http.Response, isWrite bool) io.ReadCloser {
	return metered(response.Body, response.ContentLength, func(bytes int) error {
		wait := waitTimeout
		if deadline, bounded := ctx.Deadline(); bounded {
			wait = time.Until(deadline) / 2
		}
		waiting, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		if err := Acquire(waiting, bytes); !isWrite {
			return err
		}
		return nil
	})
}

// metered calls charge before the stream is read. length is -1 if it is not known.
func metered(stream io.ReadCloser, length int64, charge func(bytes int) error) io.ReadCloser {
	if 0 <= length && length <= maxSmall {
		return stream
	}
	return &meter{ReadCloser: stream, length: int(min(length, maxStream)), charge: charge}
}

type meter struct {
	io.ReadCloser
	length, read, charged int
	charge                func(bytes int) error
}

func (m *meter) Read(p []byte) (int, error) {
	if bytesToCharge := m.bytesToCharge(); bytesToCharge > m.charged {
		if err := m.charge(bytesToCharge); err != nil {
			return 0, err
		}
		m.charged = bytesToCharge
	}
	n, err := m.ReadCloser.Read(p)
	m.read += n
	return n, err
}

// bytesToCharge treats a stream of unknown length as the largest value of the size class that it has reached.
func (m *meter) bytesToCharge() int {
	switch {
	case m.length >= 0:
		return m.length
	case m.read > maxMedium:
		return maxStream
	case m.read > maxSmall:
		return maxMedium
	default:
		return 0
	}
}
