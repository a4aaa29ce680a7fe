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
	// listenPatience is how long a session's first call waits for its stream. A server drops a ping
	// that it has no stream for, but some send a stream's headers only with its first event.
	listenPatience = 250 * time.Millisecond
	// The pause before a stream is opened again doubles between these, while it fails.
	shortestPause = 500 * time.Millisecond
	longestPause  = 30 * time.Second
	// maxEvent is far more than a ping needs. A stream with a larger event is opened again.
	maxEvent = 256 << 10
)

// listener answers what a server asks on a session's standalone stream. Servers end a session whose
// pings go unanswered.
type listener struct {
	stop context.CancelFunc
	// ready is closed once the first attempt to listen has been answered, or has taken too long.
	ready <-chan struct{}
	// wake cuts a pause short.
	wake chan struct{}
}

// listen is called with the server's mutex held.
func (s *server) listen(in session) *listener {
	ctx, stop := context.WithCancel(context.Background())
	starting, started := context.WithTimeout(ctx, listenPatience)
	l := &listener{stop: stop, ready: starting.Done(), wake: make(chan struct{}, 1)}
	s.listeners.Go(func() {
		defer started()
		for pause := shortestPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
			response, err := s.sendIn(ctx, in, http.MethodGet, nil)
			if started(); err == nil {
				status := response.StatusCode
				isStream := status == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
				if began := time.Now(); isStream && (s.answerRequests(ctx, in, response.Body) || time.Since(began) > shortestPause) {
					pause = shortestPause
				}
				if _ = response.Body.Close(); !isStream && !mayPass(status) {
					return // The server has no such stream, or no longer has the session.
				}
			}
			l.rest(ctx, pause)
		}
	})
	return l
}

// mayPass reports whether a stream that was denied with this status is worth asking for again. A
// 409 says that another replica has it.
func mayPass(status int) bool {
	return status >= http.StatusInternalServerError && status != http.StatusNotImplemented || slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests,
	}, status)
}

func (l *listener) rest(ctx context.Context, pause time.Duration) {
	sleep(ctx, shortestPause)
	select {
	case <-ctx.Done():
	case <-l.wake:
	case <-time.After(pause - shortestPause):
	}
}

// await is called as a call begins. It has a listener that rests try again soon.
func (l *listener) await(ctx context.Context) {
	select {
	case l.wake <- struct{}{}:
	default:
	}
	select {
	case <-l.ready:
	case <-ctx.Done():
	}
}

// answerRequests reads server-sent events until the stream ends, and reports whether it answered
// any. The SDK reads this stream only in a session that it has opened itself.
func (s *server) answerRequests(ctx context.Context, in session, stream io.Reader) (answered bool) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxEvent)
	var data []byte
	for lines.Scan() && len(data) <= maxEvent {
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

// reply does not report a failure. If the server ends the session for it, the next call finds that out.
func (s *server) reply(ctx context.Context, in session, answer *jsonrpc.Response) {
	ctx, cancel := context.WithTimeout(ctx, s.settings.Load().timeout)
	defer cancel()
	body, err := jsonrpc.EncodeMessage(answer)
	if err != nil {
		return
	}
	if response, err := s.sendIn(ctx, in, http.MethodPost, body); err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // This frees the connection for the next.
		_ = response.Body.Close()
	}
}
