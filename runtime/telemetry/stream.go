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
	// flushGrace is how long the end of the process waits for a reader that has stopped.
	flushGrace = 2 * time.Second
)

// Stream writes the audit log as JSON Lines. A slow reader delays no call: past a backlog, entries
// are left to the store, and counted.
type Stream struct {
	telemetry     *Telemetry
	entries       chan *protocol.LogEntry
	stop, stopped chan struct{}
}

// Stream starts to write to out, until Close.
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

// Close writes what is queued.
func (s *Stream) Close() {
	close(s.stop)
	select {
	case <-s.stopped:
	case <-time.After(flushGrace):
	}
}
