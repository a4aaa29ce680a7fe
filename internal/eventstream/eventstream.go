// Package eventstream reads and writes the server-sent events in which MCP sends messages over HTTP. The MCP SDK
// does not export its own parser.
package eventstream

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"
)

// MediaType is the Content-Type of an event stream.
const MediaType = "text/event-stream"

// Position says how an interrupted stream can be resumed.
type Position struct {
	// LastID is the last event id that was read, or "".
	LastID string
	// Retry is the delay that the server has asked for before a new request, or 0.
	Retry time.Duration
}

// Messages yields the data of each message event, and keeps p up to date. It ends when the stream does, or at an
// event of more than maxBytes. A last event that lacks its blank line is yielded too, unless reading failed.
func (p *Position) Messages(stream io.Reader, maxBytes int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		lines := bufio.NewScanner(stream)
		lines.Buffer(nil, maxBytes)
		var data []byte
		id, isMessage := p.LastID, true
		for more := true; more && len(data) <= maxBytes; {
			more = lines.Scan()
			if line := lines.Bytes(); !more || len(line) == 0 {
				if more {
					p.LastID = id // An event that was cut short must be sent again when the stream is resumed.
				}
				if data = bytes.TrimSpace(data); len(data) > 0 && isMessage && lines.Err() == nil && !yield(data) {
					return
				}
				data, isMessage = nil, true
				continue
			}
			field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
			switch value = bytes.TrimPrefix(value, []byte(" ")); string(field) {
			case "data":
				data = append(append(slices.Grow(data, len(value)+1), value...), '\n')
			case "event":
				isMessage = len(value) == 0 || string(value) == "message"
			case "id":
				id = string(value)
			case "retry":
				if milliseconds, err := strconv.ParseUint(string(value), 10, 64); err == nil {
					p.Retry = time.Duration(min(milliseconds, math.MaxInt32)) * time.Millisecond
				}
			}
		}
	}
}

// Event returns the event that carries one JSON message. JSON has line breaks only as white space, so they become spaces.
func Event(message []byte) []byte {
	const prefix = "event: message\ndata: "
	event := slices.Concat([]byte(prefix), message, []byte("\n\n"))
	for i, char := range message {
		if char == '\n' || char == '\r' {
			event[len(prefix)+i] = ' '
		}
	}
	return event
}
