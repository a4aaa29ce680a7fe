package rooms

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/utils/ptr"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

// Call is what one call of a tool holds in the store, across all of its attempts.
type Call struct {
	rooms   *Rooms
	Request *protocol.Request
	// Roomless is true if the call names no room, under rooms.fallback: stateless.
	Roomless bool
	Locks    Locks

	arrived time.Time
	// finishedWrites is what the room's FinishedWrites returned when the call first saw it, or nil before that.
	finishedWrites *int
	// stopWatching stops watching the call's connection. It is nil until the call's write is stored.
	stopWatching func()
}

// NewCall starts a call. It must be ended with End.
func (r *Rooms) NewCall(request *protocol.Request, roomless bool) *Call {
	return &Call{rooms: r, Request: request, Roomless: roomless, Locks: Locks{rooms: r}, arrived: r.now()}
}

// internalCall stands for work that no agent has asked for.
func (r *Rooms) internalCall() *Call { return r.NewCall(&protocol.Request{}, false) }

// Arrived returns when the call started.
func (c *Call) Arrived() time.Time { return c.arrived }

// FinishedWrites is the number of the last write that had ended when the call first saw its room.
func (c *Call) FinishedWrites() int { return ptr.Deref(c.finishedWrites, 0) }

func (c *Call) see(room *journey.Room) {
	if c.finishedWrites == nil {
		c.finishedWrites = new(room.FinishedWrites())
	}
}

// beforeWaiting keeps a call from holding locks while it waits for its room.
func (c *Call) beforeWaiting(ctx context.Context, room *journey.Room) {
	c.see(room)
	c.Locks.ReleaseAll(ctx)
}

// Access is a call's use of one room. The call loads the room, decides and commits, and tries again for as
// long as Retry says so.
type Access struct {
	call      *Call
	key       protocol.RoomKey
	exclusive bool
	deadline  time.Time
	// queue is set while an exclusive access has its turn.
	queue *queue
}

// Access prepares to use a room, and must be closed. An exclusive access waits for its turn, and for any submit
// to end. Any other access waits only if it turns out to change a room that a submit holds.
func (c *Call) Access(key protocol.RoomKey, exclusive bool) *Access {
	return &Access{call: c, key: key, exclusive: exclusive, deadline: time.Now().Add(WaitTimeout)}
}

// Load reads the room and brings it up to date.
func (a *Access) Load(ctx context.Context) (*Txn, error) {
	if a.exclusive && a.queue == nil && !a.waitForTurn(ctx) {
		return nil, ErrBusy
	}
	txn, err := a.call.load(ctx, a.key)
	if err != nil {
		return nil, err
	}
	if a.exclusive && txn.State.Room.Submit != nil {
		a.call.beforeWaiting(ctx, txn.State.Room)
		return nil, ErrBusy
	}
	a.call.see(txn.State.Room)
	return txn, nil
}

// Retry reports whether an attempt that ended with err should be made again, and returns the error to report if not.
func (a *Access) Retry(ctx context.Context, err error) (bool, error) {
	switch {
	case errors.Is(err, ErrBusy):
		time.Sleep(pollInterval)
		return ctx.Err() == nil && time.Now().Before(a.deadline), err
	case errors.Is(err, store.ErrConflict):
		return ctx.Err() == nil, ErrBusy
	default:
		return false, err
	}
}

// ExtendWait starts the wait for the room again.
func (a *Access) ExtendWait() { a.deadline = time.Now().Add(WaitTimeout) }

// Close lets the next call have the room.
func (a *Access) Close() {
	if a.queue != nil {
		<-a.queue.turn
		a.call.rooms.queues.leave(a.key)
	}
}

func (a *Access) waitForTurn(ctx context.Context) bool {
	queues := &a.call.rooms.queues
	queue, othersAhead := queues.join(a.key)
	if othersAhead {
		if txn, err := a.call.ReadSnapshot(ctx, a.key); err == nil {
			a.call.beforeWaiting(ctx, txn.State.Room)
		}
	}
	select {
	case queue.turn <- struct{}{}:
		a.queue = queue
		return true
	case <-ctx.Done():
	case <-time.After(time.Until(a.deadline)):
	}
	queues.leave(a.key)
	return false
}

// Update applies a change that no agent has asked for, such as an admin's, and commits it. It succeeds on a
// full disk too. change is called again if another commit wins the race.
func (r *Rooms) Update(ctx context.Context, key protocol.RoomKey, exclusive bool, change func(*Txn) error) (err error) {
	access := r.internalCall().Access(key, exclusive)
	defer access.Close()
	for again := true; again; again, err = access.Retry(ctx, err) {
		var txn *Txn
		if txn, err = access.Load(ctx); err == nil {
			txn.essential = true
			err = change(txn)
		}
		if err == nil {
			err = txn.CommitIfChanged(ctx, ByOther)
		}
	}
	return err
}

// queues makes this replica's calls in one room take turns, instead of racing for the room's version.
type queues struct {
	mutex  sync.Mutex
	byRoom map[protocol.RoomKey]*queue
}

type queue struct {
	turn    chan struct{}
	members int
}

func (q *queues) join(key protocol.RoomKey) (joined *queue, othersAhead bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.byRoom[key] == nil {
		q.byRoom[key] = &queue{turn: make(chan struct{}, 1)}
	}
	joined = q.byRoom[key]
	joined.members++
	return joined, joined.members > 1
}

func (q *queues) leave(key protocol.RoomKey) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.byRoom[key].members--; q.byRoom[key].members == 0 {
		delete(q.byRoom, key)
	}
}
