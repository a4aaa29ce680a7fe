package station

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/submit"
)

var (
	errLockTaken   = errors.New("another write holds the lock on this lookup")
	errLockInDoubt = errors.New("a write whose outcome is unknown holds the lock on this lookup")
)

// lockMode says what a guard's lookup does about its lock.
type lockMode int

const (
	// noLock is for a read, and for a write that is only staged.
	noLock lockMode = iota
	// lockOrWait gives up the call's other locks and joins the queue, if the lock is taken.
	lockOrWait
	// lockOrGiveUp keeps them, and so must not wait.
	lockOrGiveUp
)

// lock takes the lock on a lookup that a line's guard is about to read, if the line is about to be sent.
func (c *command) lock(ctx context.Context, line *journey.Line, lookup *plan.Call, args map[string]any) error {
	if c.locking == noLock || c.real != nil {
		return nil
	}
	name := lockName(lookup, args)
	if locks := &c.state.locks; !locks.held[name] {
		if err := locks.take(ctx, []string{name}, c.locking == lockOrWait); err != nil {
			if !errors.Is(err, errLockInDoubt) {
				c.failure = err
			}
			return err
		}
		delete(c.heard.results, heardKey(forLookup, lookup, exactjson.Encode(args))) // Only an answer under the lock counts.
	}
	if c.lineLocks == nil {
		c.lineLocks = map[*journey.Line][]string{}
	}
	c.lineLocks[line] = append(c.lineLocks[line], name)
	return nil
}

// lockName is the same for equal lookups. A number and its text are equal, as they may well be to the tool server.
func lockName(lookup *plan.Call, args map[string]any) string {
	asText := journey.MapNumbers(args, func(number any) any { return exactjson.Text(expression.Shortest(number)) })
	return hash(exactjson.Encode([]any{lookup.Upstream, lookup.Tool, asText}))[:32]
}

// lookupLocks are the locks that one call holds or waits for. They are renewed until releaseAll.
type lookupLocks struct {
	station *Station
	id      string
	// ticket is the call's place in the queues. It is 0 until the first lock of each line.
	ticket int64
	// held has the locks that are granted, and stored all those that may have a row in the store.
	held, stored map[string]bool
	// wanted are the locks that the call waits for.
	wanted       []string
	stopRenewing context.CancelFunc
}

func (l *lookupLocks) holder() store.LockHolder { return l.station.lockHolder(l.id, l.ticket) }

func (s *Station) lockHolder(id string, ticket int64) store.LockHolder {
	now := s.Now()
	return store.LockHolder{ID: id, Ticket: ticket, Now: now, Until: now.Add(submit.Lease)}
}

func (l *lookupLocks) take(ctx context.Context, names []string, queue bool) error {
	if l.stopRenewing == nil {
		l.start(ctx)
	}
	if l.ticket == 0 {
		l.ticket = l.station.Now().UnixNano()
	}
	for _, name := range names {
		l.stored[name] = true
	}
	switch state, err := l.station.Store.Lock(ctx, l.holder(), names, queue); {
	case err != nil:
		return fmt.Errorf("locking a lookup: %w", err)
	case state == store.LockUnresolved:
		return errLockInDoubt
	case state == store.LockTaken && queue:
		l.wanted = slices.AppendSeq(slices.Clone(names), maps.Keys(l.held))
		clear(l.held)
		return errLockTaken
	case state == store.LockTaken:
		return errLockTaken
	}
	for _, name := range names {
		l.held[name] = true
	}
	return nil
}

func (l *lookupLocks) start(ctx context.Context) {
	s, id := l.station, rand.Text()
	l.id, l.held, l.stored = id, map[string]bool{}, map[string]bool{}
	ctx, l.stopRenewing = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(submit.Lease / 4):
				_ = s.Store.RenewLocks(ctx, s.lockHolder(id, 0)) // A lock that has expired is noticed before anything is sent.
			}
		}
	}()
}

// wait returns nil once the call holds the locks that it wants, or has found one of them in doubt.
func (l *lookupLocks) wait(ctx context.Context, deadline time.Time) error {
	waiters := &l.station.lockWaiters
	waiter := waiters.join(l.ticket, l.wanted)
	defer waiters.leave(waiter)
	for ctx.Err() == nil && time.Now().Before(deadline) {
		if !waiters.isBehind(waiter) {
			if err := l.takeIfFree(ctx); !errors.Is(err, errLockTaken) {
				return err
			}
		}
		select {
		case <-waiter.woken:
		case <-time.After(pollRoom): // The holder may be on another replica.
		}
	}
	return errLockTaken
}

func (l *lookupLocks) takeIfFree(ctx context.Context) error {
	switch state, err := l.station.Store.PeekLocks(ctx, l.holder(), l.wanted); {
	case err != nil || state == store.LockUnresolved:
		return err
	case state == store.LockTaken:
		return errLockTaken
	}
	if err := l.take(ctx, l.wanted, true); !errors.Is(err, errLockInDoubt) {
		return err
	}
	return nil
}

// keepOnly gives up the other locks, and names them for the commit that is to release them.
func (l *lookupLocks) keepOnly(kept []string) (released []string) {
	for name := range l.stored {
		if !slices.Contains(kept, name) {
			released = append(released, name)
			delete(l.held, name)
		}
	}
	l.ticket = 0 // The next line joins the back of any queue.
	return released
}

func (l *lookupLocks) released(names []string) {
	for _, name := range names {
		delete(l.stored, name)
	}
	if len(names) > 0 {
		l.station.lockWaiters.wake(names)
	}
}

// releaseAll gives up whatever no commit has released.
func (l *lookupLocks) releaseAll(ctx context.Context) {
	if l.stopRenewing == nil {
		return
	}
	l.stopRenewing()
	if len(l.stored) > 0 {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), logGrace)
		defer cancel()
		_ = l.station.Store.Unlock(ctx, l.id) // Otherwise they end with their lease.
		l.station.lockWaiters.wake(slices.Collect(maps.Keys(l.stored)))
	}
	*l = lookupLocks{station: l.station, ticket: l.ticket}
}
