package store

import (
	"cmp"
	"container/heap"
	"context"
	"database/sql"
	"hash/maphash"
	"iter"
	"math"
	"time"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
)

// RecordingQuery selects recorded events.
type RecordingQuery struct {
	Since time.Time
	// MaxEvents, unless it is 0, moves Since forward until about that many events are left.
	MaxEvents int
}

// Recordings is a fixed set of recorded events, which can be read more than once.
type Recordings struct {
	// Since is the query's time, or a later one if MaxEvents has left out older events.
	Since time.Time
	Count int

	store *Store
	// lastID leaves out the batches that were stored after the set was chosen.
	lastID int64
	// eventsByRoom is keyed by a hash, because a week can have a million rooms.
	eventsByRoom map[uint64]int32
	seed         maphash.Seed
}

// Recordings selects events, and reads them once to find the last of each room.
func (s *Store) Recordings(ctx context.Context, query RecordingQuery) (r *Recordings, err error) {
	r = &Recordings{Since: query.Since, store: s, lastID: time.Now().UnixNano(), eventsByRoom: map[uint64]int32{}, seed: maphash.MakeSeed()}
	if query.MaxEvents > 0 {
		if r.Since, err = s.startOfNewest(ctx, query); err != nil {
			return nil, err
		}
	}
	type head struct {
		protocol.RoomKey
		Time time.Time `json:"time"`
	}
	for b, err := range r.batches(ctx) {
		var events []*head
		if err == nil {
			events, err = decodeBatch[head](b)
		}
		if err != nil {
			return nil, err
		}
		for _, event := range events {
			if !event.Time.Before(r.Since) {
				r.Count++
				r.eventsByRoom[maphash.Comparable(r.seed, event.RoomKey)]++
			}
		}
	}
	return r, nil
}

func (s *Store) startOfNewest(ctx context.Context, query RecordingQuery) (since time.Time, err error) {
	more, err := s.readUpTo(ctx, -1, query.MaxEvents, func(rows *sql.Rows) (events int, err error) {
		var madeAt int64
		err = rows.Scan(&madeAt, &events)
		since = time.UnixMilli(madeAt)
		return events, err
	}, `SELECT made_at, events FROM recordings WHERE station = $1 AND made_at >= $2 AND events > 0 ORDER BY made_at DESC LIMIT $3`,
		s.station, query.Since.UnixMilli(), query.MaxEvents+2)
	if !more {
		return query.Since, err
	}
	return since, err
}

// batches yields the rows in the order of their first events.
func (r *Recordings) batches(ctx context.Context) iter.Seq2[*batch, error] {
	return paged(&batch{}, func(last *batch) (page []*batch, more bool, err error) {
		more, err = r.store.readUpTo(ctx, logPage, logPageBytes, func(rows *sql.Rows) (int, error) {
			b := &batch{}
			page = append(page, b)
			err := rows.Scan(&b.madeAt, &b.id, &b.caller, &b.encoded)
			return len(b.encoded), err
		}, `SELECT made_at, id, caller, batch FROM recordings WHERE station = $1 AND (made_at, id, caller) > ($2, $3, $4)
			AND until_at >= $5 AND id <= $6 AND events > 0 ORDER BY made_at, id, caller LIMIT $7`,
			r.store.station, last.madeAt, last.id, last.caller, r.Since.UnixMilli(), r.lastID, logPage+1)
		return page, more, err
	})
}

// Events yields the events in the order of their times, and marks the last of each room.
func (r *Recordings) Events(ctx context.Context) iter.Seq2[*recording.Event, error] {
	return func(yield func(*recording.Event, error) bool) {
		var waiting eventQueue
		seen, arrived := map[uint64]int32{}, 0
		yieldBefore := func(millis int64) bool {
			for len(waiting) > 0 && waiting[0].Time.UnixMilli() < millis {
				event := heap.Pop(&waiting).(queuedEvent).Event
				room := maphash.Comparable(r.seed, event.RoomKey)
				if seen[room]++; seen[room] == r.eventsByRoom[room] {
					event.Last = true
					delete(seen, room)
				}
				if !yield(event, nil) {
					return false
				}
			}
			return true
		}
		// The batches of different callers and replicas overlap, so an event waits until no later batch can precede it.
		for b, err := range r.batches(ctx) {
			var events []*recording.Event
			if err == nil {
				events, err = decodeBatch[recording.Event](b)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yieldBefore(b.madeAt) {
				return
			}
			for _, event := range events {
				if arrived++; !event.Time.Before(r.Since) {
					heap.Push(&waiting, queuedEvent{event, arrived})
				}
			}
		}
		yieldBefore(math.MaxInt64)
	}
}

type queuedEvent struct {
	*recording.Event
	// arrived keeps events with equal times in the order in which they were stored.
	arrived int
}

// eventQueue is a heap with the oldest event on top.
type eventQueue []queuedEvent

func (q eventQueue) Len() int      { return len(q) }
func (q eventQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q eventQueue) Less(i, j int) bool {
	return cmp.Or(q[i].Time.Compare(q[j].Time), q[i].arrived-q[j].arrived) < 0
}
func (q *eventQueue) Push(event any) { *q = append(*q, event.(queuedEvent)) }

func (q *eventQueue) Pop() any {
	last := len(*q) - 1
	event := (*q)[last]
	(*q)[last], *q = queuedEvent{}, (*q)[:last]
	return event
}
