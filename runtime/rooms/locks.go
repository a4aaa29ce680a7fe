package rooms

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/store"
)

// Locks are the locks on lookups that one call holds or waits for. They are renewed until the call ends.
type Locks struct {
	rooms *Rooms
	id    string
	// ticket is the call's place in the queues. It is 0 until the first lock of each line.
	ticket int64
	// held has the locks that are granted. stored has all those that may have a row in the store.
	held, stored map[string]bool
	// wanted are the locks that the call waits for.
	wanted       []string
	stopRenewing context.CancelFunc
}

func (l *Locks) holder() store.LockHolder { return l.rooms.lockHolder(l.id, l.ticket) }

func (r *Rooms) lockHolder(id string, ticket int64) store.LockHolder {
	now := r.now()
	return store.LockHolder{ID: id, Ticket: ticket, Now: now, Until: now.Add(Lease)}
}

// Take locks a lookup, and reports whether the call did not hold that lock already. If the lock is taken and
// queue is true, the call gives up its other locks and joins the queue, and must then call Wait.
func (l *Locks) Take(ctx context.Context, name string, queue bool) (isNew bool, err error) {
	if l.held[name] {
		return false, nil
	}
	return true, l.take(ctx, []string{name}, queue)
}

func (l *Locks) take(ctx context.Context, names []string, queue bool) error {
	if l.stopRenewing == nil {
		l.start(ctx)
	}
	if l.ticket == 0 {
		l.ticket = l.rooms.now().UnixNano()
	}
	for _, name := range names {
		l.stored[name] = true
	}
	switch state, err := l.rooms.store.Lock(ctx, l.holder(), names, queue); {
	case err != nil:
		return fmt.Errorf("locking a lookup: %w", err)
	case state == store.LockUnresolved:
		return journey.ErrLockUnresolved
	case state == store.LockTaken && queue:
		l.wanted = slices.AppendSeq(slices.Clone(names), maps.Keys(l.held))
		clear(l.held)
		return journey.ErrLockTaken
	case state == store.LockTaken:
		return journey.ErrLockTaken
	}
	for _, name := range names {
		l.held[name] = true
	}
	return nil
}

func (l *Locks) start(ctx context.Context) {
	r, id := l.rooms, rand.Text()
	l.id, l.held, l.stored = id, map[string]bool{}, map[string]bool{}
	ctx, l.stopRenewing = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(Lease / 4):
				_ = r.store.RenewLocks(ctx, r.lockHolder(id, 0)) // A lock that has expired is noticed before anything is sent.
			}
		}
	}()
}

// Wait returns nil once the call holds the locks that it wants, or has found that one belongs to an unknown call.
func (l *Locks) Wait(ctx context.Context, deadline time.Time) error {
	waiters := &l.rooms.lockWaiters
	waiter := waiters.join(l.ticket, l.wanted)
	defer waiters.leave(waiter)
	for ctx.Err() == nil && time.Now().Before(deadline) {
		if !waiters.isBehind(waiter) {
			if err := l.takeIfFree(ctx); !errors.Is(err, journey.ErrLockTaken) {
				return err
			}
		}
		select {
		case <-waiter.woken:
		case <-time.After(pollInterval): // The holder may be on another replica.
		}
	}
	return journey.ErrLockTaken
}

func (l *Locks) takeIfFree(ctx context.Context) error {
	switch state, err := l.rooms.store.PeekLocks(ctx, l.holder(), l.wanted); {
	case err != nil || state == store.LockUnresolved:
		return err
	case state == store.LockTaken:
		return journey.ErrLockTaken
	}
	if err := l.take(ctx, l.wanted, true); !errors.Is(err, journey.ErrLockUnresolved) {
		return err
	}
	return nil
}

// keepOnly gives up all other locks, and returns their names for the commit that releases them.
func (l *Locks) keepOnly(kept []string) (released []string) {
	for name := range l.stored {
		if !slices.Contains(kept, name) {
			released = append(released, name)
			delete(l.held, name)
		}
	}
	l.ticket = 0 // The next line joins the back of any queue.
	return released
}

func (l *Locks) released(names []string) {
	for _, name := range names {
		delete(l.stored, name)
	}
	if len(names) > 0 {
		l.rooms.lockWaiters.wake(names)
	}
}

// ReleaseAll gives up whatever no commit has released.
func (l *Locks) ReleaseAll(ctx context.Context) {
	if l.stopRenewing == nil {
		return
	}
	l.stopRenewing()
	if len(l.stored) > 0 {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), CleanupTimeout)
		defer cancel()
		_ = l.rooms.store.Unlock(ctx, l.id) // Otherwise they end with their lease.
		l.rooms.lockWaiters.wake(slices.Collect(maps.Keys(l.stored)))
	}
	*l = Locks{rooms: l.rooms, ticket: l.ticket}
}
