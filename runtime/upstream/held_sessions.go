package upstream

import (
	"context"
	"time"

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

// release stops listening to the chosen sessions. It returns those that only this process knows, which the caller
// must close.
func (s *server) release(chosen func(toolcall.Owner, *heldSession) bool) (local []openSession) {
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

// close releases the server's resources. If abandoned is true, it also ends the stored sessions that it holds.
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
	s.reads.CloseIdleConnections()
}
