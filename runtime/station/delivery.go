package station

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/runtime/store"
)

// Each call of a write is stored as unanswered, so that a crash leaves the safe state behind. A replica
// marks the answers that it has written in batches, a little later, which spares each write a second commit.
const (
	// markDelay is how long a mark waits for others. Meanwhile, a repeat that overlapped can still read the answer.
	markDelay = 200 * time.Millisecond
	// markPatience is how long an equal call waits for another replica's mark, before it takes the answer for lost.
	markPatience = 3 * time.Second
	pollMark     = 10 * time.Millisecond
)

// answeredCalls are the marks that this replica has yet to store.
type answeredCalls struct {
	mutex sync.Mutex
	marks []mark
	// timer is set while a batch is due.
	timer   *time.Timer
	stopped bool
}

type mark struct {
	store.Answered
	at time.Time
}

// connection is that of the call. One that is made in this process never closes.
func (state *callState) connection() context.Context {
	return cmp.Or(state.request.Connection, context.Background())
}

func (state *callState) hasHungUp() bool { return state.connection().Err() != nil }

// watchConnection marks a call's answer as lost as soon as its connection closes.
func (state *callState) watchConnection(write store.WriteRef) {
	if state.stopWatching != nil {
		return
	}
	s, connection := state.station, state.connection()
	s.connections.Store(write, connection)
	stop := context.AfterFunc(connection, func() {
		_ = s.Store.MarkLost(context.WithoutCancel(connection), write) // An answer with no mark counts as lost too, after a wait.
	})
	state.stopWatching = func() {
		s.connections.Delete(write)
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
	if c.request.Connection == nil {
		s.storeMarks(ctx, []mark{{answered, time.Now()}})
		return
	}
	c.answer.Written = func() { s.queueMarks(mark{answered, time.Now()}) }
}

func (s *Station) queueMarks(marks ...mark) {
	all := &s.answered
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if all.marks = append(all.marks, marks...); all.timer != nil || all.stopped || len(all.marks) == 0 {
		return
	}
	all.timer = time.AfterFunc(markDelay, func() {
		s.flushMarks(context.Background(), func(m mark) bool { return time.Since(m.at) >= markDelay })
		all.mutex.Lock()
		all.timer = nil
		all.mutex.Unlock()
		s.queueMarks()
	})
}

// flushMarks stores the marks that are wanted now.
func (s *Station) flushMarks(ctx context.Context, wanted func(mark) bool) {
	var due []mark
	all := &s.answered
	all.mutex.Lock()
	all.marks = slices.DeleteFunc(all.marks, func(m mark) bool {
		isDue := wanted(m)
		if isDue {
			due = append(due, m)
		}
		return isDue
	})
	all.mutex.Unlock()
	s.storeMarks(ctx, due)
}

// storeMarks tries again later if the store is down, for as long as a mark could matter.
func (s *Station) storeMarks(ctx context.Context, marks []mark) {
	answers := make([]store.Answered, len(marks))
	for i, m := range marks {
		answers[i] = m.Answered
	}
	if len(answers) > 0 && s.Store.MarkAnswered(context.WithoutCancel(ctx), answers) != nil {
		s.queueMarks(slices.DeleteFunc(marks, func(m mark) bool { return time.Since(m.at) > repeatWindow })...)
	}
}

func (s *Station) stopMarkingAnswers() {
	s.answered.mutex.Lock()
	s.answered.stopped = true
	s.answered.mutex.Unlock()
	s.flushMarks(context.Background(), func(mark) bool { return true })
}

// lostAnswer returns the record of a finished write whose answer has not reached the agent, or nil if it has.
func (s *Station) lostAnswer(ctx context.Context, write store.WriteRef) (*store.Unanswered, error) {
	for deadline := time.Now().Add(markPatience); ; time.Sleep(pollMark) {
		s.flushMarks(ctx, func(m mark) bool { return m.RoomKey == write.RoomKey })
		row, err := s.Store.Unanswered(ctx, write)
		switch {
		case err != nil || row == nil || row.Delivery == store.DeliveryWritten || s.Now().Sub(row.At) >= repeatWindow:
			return nil, err
		case row.Delivery == store.DeliveryLost || time.Now().After(deadline):
			return row, nil
		}
	}
}

// Cancel records that a host no longer waits for the answer to the request with this ID. The call goes
// on, but an equal one will be taken for its repeat.
func (s *Station) Cancel(ctx context.Context, caller Caller, id string) error {
	if _, err := s.servedTo(caller); err != nil {
		return err
	}
	return s.Store.Cancel(context.WithoutCancel(ctx), caller.ID, id, s.Now())
}
