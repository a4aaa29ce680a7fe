package upstream

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	// The intervals between two listings, after a success and after a failure.
	refreshInterval = 30 * time.Second
	retryInterval   = 5 * time.Second
	// When a tool is missing from the list, or there is no list yet, the next listing may start this soon after
	// the previous one.
	missingToolInterval = 2 * time.Second
	neverListedInterval = 200 * time.Millisecond
)

// toolList is the last known list of a server's tools. It is immutable once published.
type toolList struct {
	// byName is nil until a listing succeeds, and is kept when a later one fails.
	byName map[string]*tool
	// failure is empty if the last listing succeeded.
	failure string
}

// catalogue keeps a server's toolList up to date.
type catalogue struct {
	known atomic.Pointer[toolList]
	wake  chan struct{}
	// periodic is false for one caller's list, which is refreshed only while it is used.
	periodic bool

	mu sync.Mutex
	// inProgress is done when the requested or running listing ends, or after wait. It is nil between listings.
	// The wait counts from the start of the listing. With one for each caller, an unresponsive server would delay a
	// tools/list request by that much for each of its skills.
	inProgress context.Context
	finish     context.CancelFunc
	wait       time.Duration
	ended      time.Time
}

func newCatalogue(periodic, isListedLate bool) *catalogue {
	c := &catalogue{wake: make(chan struct{}, 1), periodic: periodic, wait: toolcall.ListTimeout}
	if isListedLate {
		c.wait = toolcall.LateListTimeout
	}
	c.known.Store(&toolList{failure: "it has not answered yet"})
	c.refreshSoon(0)
	return c
}

// refreshSoon requests a listing, unless one is in progress or the last one ended less than interval ago. It
// returns a channel to wait on, or nil if there is nothing to wait for.
func (c *catalogue) refreshSoon(interval time.Duration) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inProgress == nil {
		if time.Since(c.ended) < interval {
			return nil
		}
		c.inProgress, c.finish = context.WithTimeout(context.Background(), c.wait)
		c.wake <- struct{}{}
	}
	return c.inProgress.Done()
}

// await returns the last known list. If there is none, it waits a little for one.
func (c *catalogue) await(ctx context.Context) *toolList {
	if c.known.Load().byName == nil {
		if listed := c.refreshSoon(neverListedInterval); listed != nil {
			waitFor(ctx, listed)
		}
	} else if !c.periodic {
		c.refreshSoon(refreshInterval)
	}
	return c.known.Load()
}

// refresh lists the tools whenever that is due, until ctx ends.
func (c *catalogue) refresh(ctx context.Context, list func(context.Context) (map[string]*tool, error), logger *slog.Logger) {
	for interval := refreshInterval; ; {
		var due <-chan time.Time
		if c.periodic {
			due = time.After(interval)
		}
		select {
		case <-ctx.Done():
			return
		case <-due:
			c.refreshSoon(0)
			continue
		case <-c.wake:
		}
		before := c.known.Load()
		tools, err := list(ctx)
		if ctx.Err() != nil {
			return
		}
		after := &toolList{byName: tools}
		if interval = refreshInterval; err != nil {
			after, interval = &toolList{byName: before.byName, failure: err.Error()}, retryInterval
		}
		c.publish(after)
		switch {
		case after.failure == before.failure:
		case err != nil:
			logger.Warn("cannot list a tool server's tools", "reason", after.failure)
		default:
			logger.Info("listed a tool server's tools", "tools", len(tools))
		}
	}
}

func (c *catalogue) publish(list *toolList) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known.Store(list)
	c.finish()
	c.inProgress, c.wait, c.ended = nil, toolcall.ListTimeout, time.Now()
}
