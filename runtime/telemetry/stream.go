package telemetry

import (
	"bufio"
	"encoding/json"
	"io"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

const (
	streamBacklog = 8192
	// flushTimeout is how long Close waits for a reader that has stalled.
	flushTimeout = 2 * time.Second
)

// Stream writes the audit log as JSON Lines. A slow reader never delays a call: when the backlog is full, new
// entries are dropped from the stream and counted. They are still in the store.
type Stream struct {
	telemetry     *Telemetry
	entries       chan *protocol.LogEntry
	stop, stopped chan struct{}
}

// Stream starts writing entries to out, until Close is called.
func (t *Telemetry) Stream(out io.Writer, station string) *Stream {
	s := &Stream{t, make(chan *protocol.LogEntry, streamBacklog), make(chan struct{}), make(chan struct{})}
	go s.write(bufio.NewWriter(out), station)
	return s
}

// Add queues a copy of an entry.
func (s *Stream) Add(entry *protocol.LogEntry) {
	select {
	case s.entries <- new(*entry):
	default:
		s.telemetry.unstreamed.Inc()
	}
}

func (s *Stream) write(out *bufio.Writer, station string) {
	defer close(s.stopped)
	lines := json.NewEncoder(out)
	for stopping := false; !stopping || len(s.entries) > 0; {
		select {
		case <-s.stop:
			stopping = true
		case entry := <-s.entries:
			err := lines.Encode(struct {
				Station string `json:"station"`
				*protocol.LogEntry
			}{station, entry})
			if err == nil && len(s.entries) == 0 {
				err = out.Flush()
			}
			if err != nil {
				s.telemetry.unstreamed.Inc()
			}
		}
	}
}

// Close writes the queued entries and stops the stream.
func (s *Stream) Close() {
	close(s.stop)
	select {
	case <-s.stopped:
	case <-time.After(flushTimeout):
	}
}
