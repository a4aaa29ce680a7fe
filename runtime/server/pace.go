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
	// readPatience is how long a request may keep the gateway waiting for its next bytes.
	readPatience = 10 * time.Second
	// slowestBody is the rate, in bytes a second, below which a body uses that patience up.
	slowestBody = 32 << 10
)

var errTooSlow = fmt.Errorf("the body is too slow: it fell behind %d KiB a second by the limit of %s", slowestBody>>10, readPatience)

// paced cuts off a body that stalls or trickles. One deadline for the whole would also cut off a large restore.
func paced(w http.ResponseWriter, body io.ReadCloser) io.ReadCloser {
	return &pacedBody{ReadCloser: body, control: http.NewResponseController(w), patience: readPatience}
}

type pacedBody struct {
	io.ReadCloser
	control  *http.ResponseController
	patience time.Duration
	// ended keeps a deadline off a connection whose body is over, where it would cancel the request.
	ended error
}

func (b *pacedBody) Read(p []byte) (n int, err error) {
	if b.ended != nil {
		return 0, b.ended
	}
	start := time.Now()
	if err := b.control.SetReadDeadline(start.Add(b.patience)); err != nil {
		return 0, err
	}
	if n, b.ended = b.ReadCloser.Read(p); errors.Is(b.ended, os.ErrDeadlineExceeded) {
		b.ended = errTooSlow
	}
	b.patience = min(readPatience, b.patience-time.Since(start)+time.Duration(n)*time.Second/slowestBody)
	return n, b.ended
}
