package rooms

import (
	"context"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

// markDelay is how long a mark waits for its batch. Meanwhile, a repeat that overlapped the write can still read its answer.
const markDelay = 200 * time.Millisecond

// deliveryMarks lists the answers that this replica has delivered and has not yet recorded in the store.
// Each write is stored as unanswered, which is the safe state after a crash. Marking the answers as
// delivered in batches, a little later, saves each write a second commit.
type deliveryMarks struct {
	store *store.Store
	// flushing is held while marks are being stored. They stay in byRoom until that has succeeded.
	flushing sync.Mutex

	mutex  sync.Mutex
	byRoom map[protocol.RoomKey][]*mark
	// scheduled is true while a batch is due.
	scheduled bool
}

type mark struct {
	store.DeliveryMark
	at time.Time
}

// isRepeat is false for the mark of a new write, which also covers the room's earlier writes.
func (m *mark) isRepeat() bool { return m.From != 0 }

func (all *deliveryMarks) add(answered store.DeliveryMark) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.byRoom[answered.RoomKey] = append(all.byRoom[answered.RoomKey], &mark{answered, time.Now()})
	if !all.scheduled {
		all.scheduled = true
		time.AfterFunc(markDelay, all.flushDue)
	}
}

// isAnsweredBy reports whether a new write's mark, which is not stored yet, shows that the agent has received
// the answer to a call or has moved on. It does not cover a repeat that has taken over from a cancelled request.
func isAnsweredBy(row *store.Unanswered, marked store.DeliveryMark) bool {
	isSameRequest := marked.Number == row.Number && marked.Request == row.Request && marked.Arrived.UnixMilli() == row.Arrived.UnixMilli()
	return marked.Number > row.Number || isSameRequest && row.Delivery == store.DeliveryPending
}

// latest returns the room's last mark of a new write, or the zero value.
func (all *deliveryMarks) latest(room protocol.RoomKey) store.DeliveryMark {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	for _, m := range slices.Backward(all.byRoom[room]) {
		if !m.isRepeat() {
			return m.DeliveryMark
		}
	}
	return store.DeliveryMark{}
}

// flushDue reschedules itself until no mark is left. It drops a mark that could not be stored within RepeatWindow.
func (all *deliveryMarks) flushDue() {
	all.flush(func(m *mark) bool { return time.Since(m.at) >= markDelay })
	all.mutex.Lock()
	defer all.mutex.Unlock()
	for room := range all.byRoom {
		all.forget(room, func(m *mark) bool { return time.Since(m.at) > RepeatWindow })
	}
	if all.scheduled = len(all.byRoom) > 0; all.scheduled {
		time.AfterFunc(markDelay, all.flushDue)
	}
}

// flushRepeats stores the marks of a room's repeats at once, because only the store knows whether those were
// cancelled. It reports whether it has stored any.
func (all *deliveryMarks) flushRepeats(room protocol.RoomKey) bool {
	all.mutex.Lock()
	found := slices.ContainsFunc(all.byRoom[room], (*mark).isRepeat)
	all.mutex.Unlock()
	return found && all.flush(func(m *mark) bool { return m.RoomKey == room })
}

// flush stores the marks that are wanted, and reports whether it succeeded.
func (all *deliveryMarks) flush(wanted func(*mark) bool) bool {
	all.flushing.Lock()
	defer all.flushing.Unlock()
	var answers []store.DeliveryMark
	due := map[*mark]bool{}
	all.mutex.Lock()
	for _, inRoom := range all.byRoom {
		covered := 0
		for _, m := range slices.Backward(inRoom) {
			if due[m] = wanted(m); due[m] && m.Number > covered {
				if answers = append(answers, m.DeliveryMark); !m.isRepeat() {
					covered = m.Number - 1
				}
			}
		}
	}
	all.mutex.Unlock()
	if len(answers) > 0 && all.store.MarkDelivered(context.Background(), answers) != nil {
		return false
	}
	all.mutex.Lock()
	defer all.mutex.Unlock()
	for _, answered := range answers {
		all.forget(answered.RoomKey, func(m *mark) bool { return due[m] })
	}
	return true
}

func (all *deliveryMarks) forget(room protocol.RoomKey, matches func(*mark) bool) {
	if all.byRoom[room] = slices.DeleteFunc(all.byRoom[room], matches); len(all.byRoom[room]) == 0 {
		delete(all.byRoom, room)
	}
}
