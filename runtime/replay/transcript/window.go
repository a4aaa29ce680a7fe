package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	maxConversationBytes = 64 << 20
	readSize             = 64 << 10
)

var errTooLarge = fmt.Errorf("the conversation is larger than the limit of %d MiB", maxConversationBytes>>20)

// window is the part of a stream that has been read but not yet consumed. It lets a value be tried and then skipped in another way.
type window struct {
	from   io.Reader
	buffer []byte
	start  int
	err    error

	line int
	// indent counts the white space that starts the line, and midLine is true once anything else on it has been consumed.
	indent  int
	midLine bool
}

func newWindow(from io.Reader) *window { return &window{from: from, line: 1} }

func (w *window) unread() []byte { return w.buffer[w.start:] }

// failure returns the error of the stream itself, if it has had one.
func (w *window) failure() error {
	if errors.Is(w.err, io.EOF) {
		return nil
	}
	return w.err
}

// peek returns the unread byte at an offset, or false if the stream ends before it.
func (w *window) peek(offset int) (byte, bool) {
	for w.start+offset >= len(w.buffer) {
		if w.err != nil {
			return 0, false
		}
		w.fill()
	}
	return w.buffer[w.start+offset], true
}

func (w *window) fill() {
	if w.start > 0 {
		w.buffer, w.start = w.buffer[:copy(w.buffer, w.unread())], 0
	}
	w.buffer = slices.Grow(w.buffer, readSize)
	n, err := w.from.Read(w.buffer[len(w.buffer):cap(w.buffer)])
	w.buffer, w.err = w.buffer[:len(w.buffer)+n], err
}

// consume moves past bytes that have been peeked at.
func (w *window) consume(n int) {
	passed := w.unread()[:n]
	w.start += n
	if lines := bytes.Count(passed, []byte{'\n'}); lines > 0 {
		w.line, w.indent, w.midLine = w.line+lines, 0, false
		passed = passed[bytes.LastIndexByte(passed, '\n')+1:]
	}
	if !w.midLine {
		rest := bytes.TrimLeft(passed, " \t\r")
		w.indent, w.midLine = w.indent+len(passed)-len(rest), len(rest) > 0
	}
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// skipSpace consumes white space, and returns the byte after it.
func (w *window) skipSpace() (byte, bool) {
	for {
		c, ok := w.peek(0)
		if !ok || !isSpace(c) {
			return c, ok
		}
		w.consume(1)
	}
}

func (w *window) skipLine() {
	for _, ok := w.peek(0); ok; _, ok = w.peek(0) {
		if end := bytes.IndexByte(w.unread(), '\n'); end >= 0 {
			w.consume(end + 1)
			return
		}
		w.consume(len(w.unread()))
	}
}

// lookahead reads a window from an offset without consuming it.
type lookahead struct {
	text   *window
	offset int
}

func (l *lookahead) Read(into []byte) (int, error) {
	if _, ok := l.text.peek(l.offset); !ok {
		return 0, io.EOF
	}
	if l.offset >= maxConversationBytes {
		return 0, errTooLarge
	}
	// The decoder's buffer may be large, and what it takes beyond its value is copied for nothing.
	limit := min(len(into), max(l.offset, 4096), maxConversationBytes-l.offset)
	n := copy(into[:limit], l.text.unread()[l.offset:])
	l.offset += n
	return n, nil
}
