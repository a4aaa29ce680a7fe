package server

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"

	"convoy.dev/convoy/internal/inflight"
)

const (
	// writePatience is how long a client may take nothing of its answer.
	writePatience = time.Minute
	// writeGlance is how often a write that waits looks for progress. The kernel would only wake it once
	// a third of the socket's buffer is free, which a slow reader may need minutes for.
	writeGlance = 250 * time.Millisecond
	// maxUnread bounds the memory of the answers that wait for slow readers.
	maxUnread = 64 << 20
)

// slowReaders cuts off the clients that stop reading their answers, and keeps them from holding up others.
type slowReaders struct {
	patience time.Duration
	limit    int64
	unread   atomic.Int64
}

type watchedListener struct {
	net.Listener
	readers *slowReaders
}

func (l watchedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &watchedConn{Conn: conn, readers: l.readers}, nil
}

// watchedConn does not embed the TCP connection, whose ReadFrom would go around Write.
type watchedConn struct {
	net.Conn
	readers *slowReaders
	// share is that of the request being served.
	share atomic.Pointer[inflight.Share]
}

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// CloseWrite lets net/http deliver a refusal before it closes a connection with unread input.
func (c *watchedConn) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

func (c *watchedConn) Write(p []byte) (written int, err error) {
	written, waiting, err := c.attempt(p)
	if !waiting {
		return written, err
	}
	// The request's work is done. From here on its answer counts against the slow readers' own limit.
	if share := c.share.Load(); share != nil {
		share.Release()
	}
	size := int64(len(p))
	fits := c.readers.unread.Add(size) <= c.readers.limit
	defer c.readers.unread.Add(-size)
	patience := c.readers.patience
	if !fits {
		patience = 0
	}
	for progress := time.Now(); ; {
		var n int
		n, waiting, err = c.attempt(p[written:])
		switch written += n; {
		case !waiting:
			return written, err
		case n > 0:
			progress = time.Now()
		case time.Since(progress) >= patience:
			_ = c.Conn.(*net.TCPConn).SetLinger(0) // The kernel would keep the unsent bytes for minutes more.
			return written, errors.Join(err, c.Close())
		}
	}
}

// attempt writes what the client takes within one glance.
func (c *watchedConn) attempt(p []byte) (n int, waiting bool, err error) {
	if err := c.SetWriteDeadline(time.Now().Add(writeGlance)); err != nil {
		return 0, false, err
	}
	n, err = c.Conn.Write(p)
	return n, errors.Is(err, os.ErrDeadlineExceeded), err
}
