package station

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/store"
)

const (
	// recordDelay is how long an event waits for its batch, and so how much a crash can lose.
	recordDelay = 250 * time.Millisecond
	// Events are stored early once they take up flushBytes. Past maxWaitingBytes, new ones are dropped.
	flushBytes, maxWaitingBytes = 1 << 20, 32 << 20
	// eventBytes allows for the small fields of an event.
	eventBytes = 512
)

// recorder holds events until they are stored in a batch. A call never waits for it, because a recording that is lost
// only leaves its room unjudged in a replay.
type recorder struct {
	// flushing is held while events are being stored.
	flushing sync.Mutex
	// failing is true while batches cannot be stored, so that the log says so only once.
	failing bool

	mutex   sync.Mutex
	waiting []*recording.Event
	bytes   int
	timer   *time.Timer

	dropped atomic.Int64
}

func (s *Station) record(event *recording.Event) {
	size := eventBytes
	if request := event.Request; request != nil {
		size += len(request.Arguments) + len(request.Words) + len(request.Claims) + len(request.Schema)
	}
	for _, command := range event.Commands {
		for _, exchange := range command.Exchanges {
			size += len(exchange.Args) + len(exchange.Result)
		}
	}
	r := &s.recorder
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.bytes > maxWaitingBytes {
		r.dropped.Add(1)
		return
	}
	if r.timer == nil {
		r.timer = time.AfterFunc(recordDelay, s.flushRecordings)
	}
	if r.bytes < flushBytes && r.bytes+size >= flushBytes {
		r.timer.Reset(0)
	}
	r.waiting, r.bytes = append(r.waiting, event), r.bytes+size
}

func (s *Station) flushRecordings() {
	r := &s.recorder
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mutex.Lock()
	events := r.waiting
	if r.timer != nil {
		r.timer.Stop()
	}
	r.waiting, r.bytes, r.timer = nil, 0, nil
	r.mutex.Unlock()
	if len(events) == 0 {
		return
	}
	err := s.Store.Record(context.Background(), events)
	if err != nil {
		if r.dropped.Add(int64(len(events))); !r.failing {
			s.Logger.Error("Calls are being served, but cannot be recorded", "error", err)
		}
	}
	r.failing = err != nil
}

// UnrecordedEvents counts the events that this replica should have recorded, and has dropped.
func (s *Station) UnrecordedEvents() int64 { return s.recorder.dropped.Load() }

// Recordings selects what the station has recorded. It includes all that this replica has served so far.
func (s *Station) Recordings(ctx context.Context, query store.RecordingQuery) (*store.Recordings, error) {
	s.flushRecordings()
	return s.Store.Recordings(ctx, query)
}
