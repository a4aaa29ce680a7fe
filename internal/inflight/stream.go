package inflight

import (
	"context"
	"io"
	"net/http"
	"time"
)

// Body makes a request pay for its upload before reading it, and fails with ErrBusy if it cannot. A request
// that is turned away unread, as for a bad token, pays nothing. Whoever decodes the body calls Need.
func (s *Share) Body(ctx context.Context, body io.ReadCloser, length int64) io.ReadCloser {
	return metered(body, length, func(bytes int) error {
		err := s.upload.await(ctx, bytes)
		if err != nil { // Many clients read no answer until they have sent their whole request.
			_, _ = io.CopyN(io.Discard, body, maxStream)
		}
		return err
	})
}

// Answer makes the request of ctx pay for a tool server's answer before reading it. It waits for at most
// half of the time that the call has left. Then the answer to a read fails with ErrBusy, and that to a
// write is read all the same, since the write's outcome would otherwise be unknown.
func Answer(ctx context.Context, response *http.Response, isWrite bool) io.ReadCloser {
	return metered(response.Body, response.ContentLength, func(bytes int) error {
		wait := patience
		if deadline, bounded := ctx.Deadline(); bounded {
			wait = time.Until(deadline) / 2
		}
		waiting, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		if err := Need(waiting, bytes); !isWrite {
			return err
		}
		return nil
	})
}

// metered takes a length of -1 for one that is not known.
func metered(stream io.ReadCloser, length int64, pay func(bytes int) error) io.ReadCloser {
	if 0 <= length && length <= maxSmall {
		return stream
	}
	return &meter{ReadCloser: stream, length: int(min(length, maxStream)), pay: pay}
}

type meter struct {
	io.ReadCloser
	length, read, paid int
	pay                func(bytes int) error
}

func (m *meter) Read(p []byte) (int, error) {
	if due := m.due(); due > m.paid {
		if err := m.pay(due); err != nil {
			return 0, err
		}
		m.paid = due
	}
	n, err := m.ReadCloser.Read(p)
	m.read += n
	return n, err
}

// due takes a stream of unknown length for the largest of the class that it has reached.
func (m *meter) due() int {
	switch {
	case m.length >= 0:
		return m.length
	case m.read > maxMedium:
		return maxStream
	case m.read > maxSmall:
		return maxMedium
	default:
		return 0
	}
}
