package rooms

import (
	"cmp"
	"context"
	"strings"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/store"
)

const (
	// RepeatWindow is how long an equal call counts as a repeat of a write whose answer was lost.
	RepeatWindow = 10 * time.Minute
	// markTimeout is how long an equal call waits for another replica's delivery mark, before it treats the answer as lost.
	markTimeout      = 3 * time.Second
	markPollInterval = 10 * time.Millisecond
)

// connection returns the call's connection. That of a call made inside this process never closes.
func (c *Call) connection() context.Context {
	return cmp.Or(c.Request.Connection, context.Background())
}

func (c *Call) isDisconnected() bool { return c.connection().Err() != nil }

// unansweredRow returns the row that a commit must store for the call's write, or nil. A closed connection is
// recorded with every commit, so that nobody sees the lease renewed and takes the call to be connected.
func (t *Txn) unansweredRow(write *journey.UnansweredWrite) *store.Unanswered {
	call := t.call
	row := &store.Unanswered{Request: call.Request.ID, Arrived: call.arrived, At: t.rooms.now(), Delivery: store.DeliveryPending}
	if call.isDisconnected() {
		row.Delivery = store.DeliveryLost
	}
	switch stored := t.lease.unanswered; {
	case write != nil:
		row.WriteRef, row.At = store.WriteRef{RoomKey: t.Key, Number: write.Number}, cmp.Or(write.Since, row.At)
		if row.Answer = journey.EncodeReceipt(write.Receipt); call.Roomless {
			row.Fingerprint = write.Fingerprint
		}
	case stored != nil && row.Delivery == store.DeliveryLost:
		row.WriteRef, row.Fingerprint = stored.WriteRef, stored.Fingerprint
	default:
		return nil
	}
	return row
}

// watchConnection marks a call's answer as lost as soon as its connection closes.
func (c *Call) watchConnection(row *store.Unanswered) {
	if c.stopWatching != nil {
		return
	}
	connection := c.connection()
	c.rooms.connections.Store(row.WriteRef, connection)
	stop := context.AfterFunc(connection, func() {
		_ = c.rooms.store.MarkLost(context.WithoutCancel(connection), row) // An answer with no mark also counts as lost, after a wait.
	})
	c.stopWatching = func() {
		c.rooms.connections.Delete(row.WriteRef)
		stop()
	}
}

// End releases the call's locks. It also stops watching the connection, which a host may close as soon as it has the answer.
func (c *Call) End(ctx context.Context) {
	c.Locks.ReleaseAll(ctx)
	if c.stopWatching != nil {
		c.stopWatching()
	}
}

// OnDelivery returns the function that marks the answer to a write as delivered. It returns nil if the
// connection has closed, or if the call has none and its answer has been marked already.
func (t *Txn) OnDelivery(ctx context.Context, number int, isRepeat bool) func() {
	call, room, marks := t.call, t.State.Room, &t.rooms.marks
	if call.isDisconnected() {
		return nil
	}
	delivered := store.DeliveryMark{WriteRef: store.WriteRef{RoomKey: t.Key, Number: number}, Request: call.Request.ID, Arrived: call.arrived}
	if isRepeat {
		delivered.From = number
	}
	delivered.LineWaits = call.Roomless && len(room.Lines)+len(room.Stranded) > 0
	if call.Roomless && !delivered.LineWaits && !strings.HasPrefix(t.Key.Room, keyRoomPrefix) {
		delivered.DeleteRoom = t.version
	}
	if call.Request.Connection != nil {
		return func() { marks.add(delivered) }
	}
	if t.rooms.store.MarkDelivered(context.WithoutCancel(ctx), []store.DeliveryMark{delivered}) != nil {
		marks.add(delivered)
	}
	return nil
}

// FlushDeliveries stores all of the delivery marks that are waiting for their batch.
func (r *Rooms) FlushDeliveries() { r.marks.flush(func(*mark) bool { return true }) }

// Unanswered returns one of the room's writes if its answer has not been delivered, and otherwise nil. lost is true
// if the answer is recorded as lost. With wait, it gives the replica that served the write time to mark its answer.
func (t *Txn) Unanswered(ctx context.Context, number int, wait bool) (write *journey.UnansweredWrite, lost bool, err error) {
	find := t.rooms.store.Unanswered
	if wait {
		find = t.rooms.lostAnswer
	}
	row, err := find(ctx, store.WriteRef{RoomKey: t.Key, Number: number})
	if row == nil || err != nil {
		return nil, false, err
	}
	receipt, err := journey.DecodeReceipt(row.Answer)
	return &journey.UnansweredWrite{Number: number, Since: row.At, Receipt: receipt}, row.Delivery == store.DeliveryLost, err
}

// IsAbandoned reports whether the call's connection has closed. Unless write is 0, it also asks the store
// whether that write has been cancelled at any replica.
func (t *Txn) IsAbandoned(ctx context.Context, write int) (bool, error) {
	if closed := t.call.isDisconnected(); closed || write == 0 {
		return closed, nil
	}
	_, lost, err := t.Unanswered(ctx, write, false)
	return lost, err
}

// lostAnswer returns the row of a finished write whose answer has not reached the agent, or nil if it has.
func (r *Rooms) lostAnswer(ctx context.Context, write store.WriteRef) (*store.Unanswered, error) {
	for deadline := time.Now().Add(markTimeout); ; time.Sleep(markPollInterval) {
		r.marks.flushRepeats(write.RoomKey)
		marked := r.marks.latest(write.RoomKey)
		row, err := r.store.Unanswered(ctx, write)
		switch {
		case err != nil || row == nil || row.Delivery == store.DeliveryWritten || r.now().Sub(row.At) >= RepeatWindow:
			return nil, err
		case isAnsweredBy(row, marked):
			return nil, nil
		case row.Delivery == store.DeliveryLost || time.Now().After(deadline):
			return row, nil
		}
	}
}
