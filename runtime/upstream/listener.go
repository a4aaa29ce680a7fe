package upstream

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// streamWaitTimeout is how long a session's first call waits for the stream to open. A server drops a ping if
	// there is no stream, but some servers send a stream's headers only with its first event.
	streamWaitTimeout = 250 * time.Millisecond
	// The delay before a failed stream is reopened doubles from minBackoff up to maxBackoff.
	minBackoff = 500 * time.Millisecond
	maxBackoff = 30 * time.Second
	// maxEventBytes is far more than a ping needs. A stream with a larger event is reopened.
	maxEventBytes = 256 << 10
)

// listener answers the requests that a server sends on a session's standalone stream. Servers end a session whose
// pings are not answered.
type listener struct {
	stop context.CancelFunc
	// ready is closed when the first attempt to open the stream gets a response or times out.
	ready <-chan struct{}
	// wake ends a backoff early.
	wake chan struct{}
}

// listen starts a listener. The caller must hold the server's mutex.
func (s *server) listen(in session) *listener {
	ctx, stop := context.WithCancel(context.Background())
	starting, started := context.WithTimeout(ctx, streamWaitTimeout)
	l := &listener{stop: stop, ready: starting.Done(), wake: make(chan struct{}, 1)}
	s.listeners.Go(func() {
		defer started()
		for backoff := minBackoff; ctx.Err() == nil; backoff = min(2*backoff, maxBackoff) {
			response, err := s.sendInSession(ctx, in, http.MethodGet, nil)
			if started(); err == nil {
				status := response.StatusCode
				isStream := status == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
				if began := time.Now(); isStream && (s.answerRequests(ctx, in, response.Body) || time.Since(began) > minBackoff) {
					backoff = minBackoff
				}
				if _ = response.Body.Close(); !isStream && !isRetryableStatus(status) {
					return // The server has no such stream, or no longer has the session.
				}
			}
			l.waitToRetry(ctx, backoff)
		}
	})
	return l
}

// isRetryableStatus reports whether a request for the stream should be retried after this status. A 409 means that
// another replica has the stream.
func isRetryableStatus(status int) bool {
	return status >= http.StatusInternalServerError && status != http.StatusNotImplemented || slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests,
	}, status)
}

func (l *listener) waitToRetry(ctx context.Context, backoff time.Duration) {
	waitFor(ctx, time.After(minBackoff))
	select {
	case <-ctx.Done():
	case <-l.wake:
	case <-time.After(backoff - minBackoff):
	}
}

// await is called when a call begins. It shortens the listener's backoff, and waits until the listener is ready.
func (l *listener) await(ctx context.Context) {
	select {
	case l.wake <- struct{}{}:
	default:
	}
	waitFor(ctx, l.ready)
}

// answerRequests reads server-sent events until the stream ends, and reports whether it answered
// any. The SDK reads this stream only in a session that it has opened itself.
func (s *server) answerRequests(ctx context.Context, in session, stream io.Reader) (answered bool) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxEventBytes)
	var data []byte
	for lines.Scan() && len(data) <= maxEventBytes {
		if more, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isData {
			data = append(append(data, more...), '\n')
		} else if len(lines.Bytes()) == 0 && data != nil {
			message, _ := jsonrpc.DecodeMessage(data)
			if request, isRequest := message.(*jsonrpc.Request); isRequest && request.IsCall() {
				s.reply(ctx, in, replyTo(request))
				answered = true
			}
			data = nil
		}
	}
	return answered
}

// reply ignores errors. If the server ends the session as a result, the next call detects that.
func (s *server) reply(ctx context.Context, in session, answer *jsonrpc.Response) {
	ctx, cancel := context.WithTimeout(ctx, s.settings.Load().timeout)
	defer cancel()
	body, err := jsonrpc.EncodeMessage(answer)
	if err != nil {
		return
	}
	if response, err := s.sendInSession(ctx, in, http.MethodPost, body); err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // Drain the body so that the connection can be reused.
		_ = response.Body.Close()
	}
}
