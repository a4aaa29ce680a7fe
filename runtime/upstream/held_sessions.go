package upstream

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"convoy.dev/convoy/internal/eventstream"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store"
)

// maxHeldSessions limits how many sessions of one server a replica listens to. Over the limit, the replica stops
// listening to the least recently used session until its next call. Sessions with a call in flight are always
// kept.
const maxHeldSessions = 1024

// heldSession is a session that this process has used, and listens to.
type heldSession struct {
	session
	*listener

	// The server's mutex guards the rest.
	calls int
	// used is when the owner was last active. recorded is the last value of used that was reported to the store.
	used, recorded time.Time
}

func (s *server) heldBy(owner toolcall.Owner) session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.held[owner]; held != nil {
		return held.session
	}
	return session{}
}

// hold starts listening to a session, unless this process already does. It returns nil once the server is closed.
func (s *server) hold(owner toolcall.Owner, in session) *heldSession {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.held[owner]
	switch {
	case s.closed:
		return nil
	case held != nil && held.session == in:
		return held
	case held != nil:
		held.stop()
	case len(s.held) >= maxHeldSessions:
		s.evict()
	}
	now := s.config.Now()
	held = &heldSession{session: in, listener: s.listen(in), used: now}
	s.held[owner] = held
	return held
}

func (s *server) evict() {
	var oldestOwner toolcall.Owner
	var oldest *heldSession
	for owner, held := range s.held {
		if !isLocal(owner) && held.calls == 0 && (oldest == nil || held.used.Before(oldest.used)) {
			oldestOwner, oldest = owner, held
		}
	}
	if oldest != nil {
		oldest.stop()
		delete(s.held, oldestOwner)
	}
}

// beginCall marks the start of a call in a session, and waits until the session's listener can receive the
// server's pings. Call endCall when the call ends.
func (s *server) beginCall(ctx context.Context, owner toolcall.Owner, in session) (endCall func()) {
	var held *heldSession
	if isLocal(owner) { // Calling hold here could revive a session that has just been ended.
		s.mu.Lock()
		held = s.held[owner]
		s.mu.Unlock()
	} else {
		held = s.hold(owner, in)
	}
	if held == nil {
		return func() {}
	}
	count := func(calls int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		held.calls, held.used = held.calls+calls, s.config.Now()
	}
	count(1)
	held.await(ctx)
	return func() { count(-1) }
}

// recordActivity keeps an owner's session alive while the owner calls other servers.
func (s *server) recordActivity(owner toolcall.Owner) {
	if s.stateful.Load() == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.held[owner]; held != nil {
		held.used = s.config.Now()
	}
}

// unrecordedUses returns the activity that has not been reported to the store yet, and marks it as reported.
func (s *server) unrecordedUses() (uses []store.SessionUse) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for owner, held := range s.held {
		if held.calls > 0 {
			held.used = s.config.Now()
		}
		if !isLocal(owner) && held.used.After(held.recorded) {
			uses, held.recorded = append(uses, store.SessionUse{Owner: store.StoredOwner(owner), At: held.used}), held.used
		}
	}
	return uses
}

func (s *server) releaseOne(owner toolcall.Owner, in session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.held[owner]; held != nil && held.session == in {
		held.stop()
		delete(s.held, owner)
	}
}

// releaseSessions stops listening to the chosen sessions. It returns those that only this process knows, which the caller
// must close.
func (s *server) releaseSessions(chosen func(toolcall.Owner, *heldSession) bool) (local []openSession) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for owner, held := range s.held {
		if chosen(owner, held) {
			held.stop()
			if delete(s.held, owner); isLocal(owner) {
				local = append(local, openSession{s, held.session})
			}
		}
	}
	return local
}

// close stops listening to the server's sessions. If abandoned is true, it also ends the stored sessions that it holds.
// Otherwise it leaves them for other replicas and for the next start.
func (s *server) close(abandoned bool) {
	s.mu.Lock()
	s.closed = true
	var ended []openSession
	for owner, held := range s.held {
		if held.stop(); abandoned || isLocal(owner) {
			ended = append(ended, openSession{s, held.session})
		}
	}
	clear(s.held)
	s.mu.Unlock()
	s.listeners.Wait()
	closeAll(context.Background(), ended)
}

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
				isStream := status == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), eventstream.MediaType)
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
	for data := range new(eventstream.Position).Messages(stream, maxEventBytes) {
		switch message := decodeReceived(data); {
		case message == nil:
		case message.isRequest():
			s.post(ctx, in, replyTo(message))
			answered = true
		case message.Method == "notifications/tools/list_changed":
			s.tools.refreshSoon(missingToolInterval)
		}
	}
	return answered
}
