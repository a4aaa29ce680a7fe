package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"convoy.dev/convoy/internal/inflight"
)

const (
	// readTimeout is how long the gateway waits for the next bytes of a request.
	readTimeout = 10 * time.Second
	// minBodyRate is in bytes per second. A body that arrives more slowly gradually uses up readTimeout.
	minBodyRate = 32 << 10
)

var errTooSlow = fmt.Errorf("the body is too slow: its delay behind the minimum rate of %d KiB per second exceeds the limit of %s", minBodyRate>>10, readTimeout)

// minRateBody fails a request body that stalls or arrives too slowly. A single deadline for the whole body
// would also fail a large restore.
type minRateBody struct {
	io.ReadCloser
	control *http.ResponseController
	timeout time.Duration
	// err is the error that ended the body. No deadline is set after that, because it would cancel the request.
	err error
}

func (b *minRateBody) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	start := time.Now()
	if err := b.control.SetReadDeadline(start.Add(b.timeout)); err != nil {
		return 0, err
	}
	if n, b.err = b.ReadCloser.Read(p); errors.Is(b.err, os.ErrDeadlineExceeded) {
		b.err = errTooSlow
	}
	b.timeout = min(readTimeout, b.timeout-time.Since(start)+time.Duration(n)*time.Second/minBodyRate)
	return n, b.err
}

const (
	// writeTimeout is how long a client may go without reading any of its response.
	writeTimeout = time.Minute
	// writePollInterval is how often a blocked write checks for progress. The kernel wakes a writer only when a
	// third of the socket's buffer is free, which can take minutes with a slow reader.
	writePollInterval = 250 * time.Millisecond
	// maxUnreadBytes limits the total size of the responses that wait for slow readers.
	maxUnreadBytes = 64 << 20
)

// slowReaders holds the limits and the shared count that are used to disconnect clients that stop reading their
// responses, so that they do not block others.
type slowReaders struct {
	timeout time.Duration
	limit   int64
	unread  atomic.Int64
}

type slowReaderListener struct {
	net.Listener
	readers *slowReaders
}

func (l slowReaderListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &slowReaderConn{Conn: conn, readers: l.readers}, nil
}

// slowReaderConn does not embed *net.TCPConn, because its ReadFrom method would bypass Write.
type slowReaderConn struct {
	net.Conn
	readers *slowReaders
	// share is the memory budget of the request being served.
	share atomic.Pointer[inflight.Share]
}

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// CloseWrite lets net/http deliver a refusal before it closes a connection with unread input.
func (c *slowReaderConn) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

func (c *slowReaderConn) Write(p []byte) (written int, err error) {
	written, waiting, err := c.tryWrite(p)
	if !waiting {
		return written, err
	}
	// The request's work is done, so its response counts against the limit for slow readers instead of the budget.
	if share := c.share.Load(); share != nil {
		share.Release()
	}
	size := int64(len(p))
	fits := c.readers.unread.Add(size) <= c.readers.limit
	defer c.readers.unread.Add(-size)
	timeout := c.readers.timeout
	if !fits {
		timeout = 0
	}
	for progress := time.Now(); ; {
		var n int
		n, waiting, err = c.tryWrite(p[written:])
		switch written += n; {
		case !waiting:
			return written, err
		case n > 0:
			progress = time.Now()
		case time.Since(progress) >= timeout:
			_ = c.Conn.(*net.TCPConn).SetLinger(0) // Otherwise the kernel keeps the unsent bytes for minutes.
			return written, errors.Join(err, c.Close())
		}
	}
}

// tryWrite writes as much as the client accepts within writePollInterval.
func (c *slowReaderConn) tryWrite(p []byte) (n int, waiting bool, err error) {
	if err := c.SetWriteDeadline(time.Now().Add(writePollInterval)); err != nil {
		return 0, false, err
	}
	n, err = c.Conn.Write(p)
	return n, errors.Is(err, os.ErrDeadlineExceeded), err
}
