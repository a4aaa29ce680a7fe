package inflight

import (
	"context"
	"io"
	"net/http"
	"time"
)

// Body wraps a request body so that budget is reserved before it is read. Reads fail with ErrBusy if that times
// out. A request that is rejected unread, for example for a bad token, reserves nothing. The code that decodes the
// body must reserve budget for that work separately.
func (s *Share) Body(ctx context.Context, body io.ReadCloser, length int64) io.ReadCloser {
	return metered(body, length, func(bytes int) error {
		err := s.upload.await(ctx, bytes)
		if err != nil { // Many clients read no answer until they have sent their whole request.
			_, _ = io.CopyN(io.Discard, body, maxStream)
		}
		return err
	})
}

// Answer wraps a tool server's response body so that the request in ctx reserves budget before reading it. It
// waits for at most half of the call's remaining time. After that, the answer to a read fails with ErrBusy. The
// answer to a write is read anyway, because the write's outcome would otherwise be unknown.
func Answer(ctx context.Context, response *http.Response, isWrite bool) io.ReadCloser {
	return metered(response.Body, response.ContentLength, func(bytes int) error {
		wait := waitTimeout
		if deadline, bounded := ctx.Deadline(); bounded {
			wait = time.Until(deadline) / 2
		}
		waiting, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		if err := Acquire(waiting, bytes); !isWrite {
			return err
		}
		return nil
	})
}

// metered calls charge before the stream is read. length is -1 if it is not known.
func metered(stream io.ReadCloser, length int64, charge func(bytes int) error) io.ReadCloser {
	if 0 <= length && length <= maxSmall {
		return stream
	}
	return &meter{ReadCloser: stream, length: int(min(length, maxStream)), charge: charge}
}

type meter struct {
	io.ReadCloser
	length, read, charged int
	charge                func(bytes int) error
}

func (m *meter) Read(p []byte) (int, error) {
	if bytesToCharge := m.bytesToCharge(); bytesToCharge > m.charged {
		if err := m.charge(bytesToCharge); err != nil {
			return 0, err
		}
		m.charged = bytesToCharge
	}
	n, err := m.ReadCloser.Read(p)
	m.read += n
	return n, err
}

// bytesToCharge treats a stream of unknown length as the largest value of the size class that it has reached.
func (m *meter) bytesToCharge() int {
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
