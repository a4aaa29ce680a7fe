package server

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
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
