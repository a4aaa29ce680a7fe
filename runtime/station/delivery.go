package station

import (
	"cmp"
	"context"
	"time"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

const (
	// markPatience is how long an equal call waits for another replica's mark, before it takes the answer for lost.
	markPatience = 3 * time.Second
	pollMark     = 10 * time.Millisecond
)

// connection is that of the call. One that is made in this process never closes.
func (state *callState) connection() context.Context {
	return cmp.Or(state.request.Connection, context.Background())
}

func (state *callState) hasHungUp() bool { return state.connection().Err() != nil }

// watchConnection marks a call's answer as lost as soon as its connection closes.
func (state *callState) watchConnection(call *store.Unanswered) {
	if state.stopWatching != nil {
		return
	}
	s, connection := state.station, state.connection()
	s.connections.Store(call.WriteRef, connection)
	stop := context.AfterFunc(connection, func() {
		_ = s.Store.MarkLost(context.WithoutCancel(connection), call) // An answer with no mark counts as lost too, after a wait.
	})
	state.stopWatching = func() {
		s.connections.Delete(call.WriteRef)
		stop()
	}
}

// awaitWriting has the answer to a write marked once it has been written, if its connection is still open.
func (c *command) awaitWriting(ctx context.Context) {
	if c.state.stopWatching != nil { // A host may close the connection as soon as it has the answer.
		c.state.stopWatching()
	}
	if c.delivery == nil || c.state.hasHungUp() {
		return
	}
	s, answered := c.station, *c.delivery
	answered.Request, answered.Arrived = c.request.ID, c.state.arrived
	if c.state.roomless {
		answered.LineWaits = len(c.Room.Lines)+len(c.Room.Stranded) > 0
		if !answered.LineWaits && !isKeyRoom(c.key.Room) {
			answered.DeleteRoom = c.version
		}
	}
	if c.request.Connection != nil {
		c.answer.Written = func() { s.marks.add(answered) }
	} else if s.Store.MarkDelivered(context.WithoutCancel(ctx), []store.DeliveryMark{answered}) != nil {
		s.marks.add(answered)
	}
}

// lostAnswer returns the record of a finished write whose answer has not reached the agent, or nil if it has.
func (s *Station) lostAnswer(ctx context.Context, write store.WriteRef) (*store.Unanswered, error) {
	for deadline := time.Now().Add(markPatience); ; time.Sleep(pollMark) {
		s.marks.flushRepeats(write.RoomKey)
		marked := s.marks.latest(write.RoomKey)
		row, err := s.Store.Unanswered(ctx, write)
		switch {
		case err != nil || row == nil || row.Delivery == store.DeliveryWritten || s.Now().Sub(row.At) >= repeatWindow:
			return nil, err
		case isAnsweredBy(row, marked):
			return nil, nil
		case row.Delivery == store.DeliveryLost || time.Now().After(deadline):
			return row, nil
		}
	}
}

// Cancel records that a host no longer waits for the answer to the request with this ID. The call goes
// on, but an equal one will be taken for its repeat.
func (s *Station) Cancel(ctx context.Context, caller protocol.Caller, id string) error {
	if _, err := s.servedTo(caller); err != nil {
		return err
	}
	return s.Store.Cancel(context.WithoutCancel(ctx), caller.ID, id, s.Now())
}
