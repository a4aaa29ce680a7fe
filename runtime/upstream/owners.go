package upstream

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store"
)

var (
	// everyone owns the one session of a server with session: shared.
	everyone = toolcall.Owner{}
	// lister owns the session in which the tools of any other server are listed.
	lister = toolcall.Owner{Call: "tools/list"}

	errNoStore = errors.New("the gateway cannot reach its store, which says what session of the tool server to use")
	errMoved   = errors.New("the call was not sent, because the tool server's URL has changed since its session began")
)

// sessions is what this process knows of one MCP server's sessions. Until a handshake has shown that
// the server is stateless or stateful, it is neither.
type sessions struct {
	// stateless is set while the server gives out no session ids. All calls then use it.
	stateless atomic.Pointer[session]
	// stateful is set while it does, and is the protocol version that it speaks.
	stateful atomic.Pointer[string]

	mu      sync.Mutex
	opening map[toolcall.Owner]*opening
	held    map[toolcall.Owner]*heldSession
	closed  bool
	// listeners are the goroutines of the held sessions.
	listeners sync.WaitGroup
}

// opening is an attempt to open a session, which the owner's other calls wait for.
type opening struct {
	done    chan struct{}
	session session
	err     error
}

func (s *server) listingOwner() toolcall.Owner {
	if s.settings.Load().shared {
		return everyone // Some servers allow only one session.
	}
	return lister
}

// sessionOf finds or opens the owner's session. It fails with errMoved, once, if the owner's
// session was left behind at the upstream's earlier URL.
func (s *server) sessionOf(ctx context.Context, owner toolcall.Owner) (session, error) {
	for {
		if common := s.stateless.Load(); common != nil {
			return *common, nil
		}
		opener := s.listingOwner() // Its handshake shows whether the server has sessions at all.
		if s.stateful.Load() != nil {
			if found, err := s.find(ctx, owner); found.id != "" || err != nil {
				return found, err
			}
			opener = owner
		}
		switch opened, err := s.openOnce(ctx, opener); {
		case ctx.Err() != nil:
			return session{}, errors.New(reasonLate(ctx, s.settings.Load()))
		case err != nil, opener == owner && opened.id != "":
			return opened, err
		}
	}
}

// find returns the owner's session, or one with no id. It asks the store each time, since another
// replica may have ended or replaced the session.
func (s *server) find(ctx context.Context, owner toolcall.Owner) (session, error) {
	if isLocal(owner) {
		return s.heldBy(owner), nil
	}
	stored, err := s.keeper.Store.Session(ctx, store.StoredOwner(owner), s.name)
	if err != nil || stored.ID == "" {
		return session{}, s.storeError(err)
	}
	found, now := session{id: stored.ID, version: stored.Protocol}, s.keeper.Now()
	isHere, isIdle := stored.Endpoint == s.endpoint, !stored.Used.After(s.keeper.idleSince())
	if isHere && !isIdle {
		if now.Sub(stored.Used) > s.keeper.sweepInterval() {
			// If this fails, the session is still the owner's, and the next sweep records its use.
			_ = s.keeper.Store.TouchSessions(ctx, stored.Owner, now, s.keeper.idleSince())
		}
		return found, nil
	}
	if err := s.forget(ctx, owner, found); err != nil {
		return session{}, err
	}
	if isHere {
		s.closeSession(ctx, found)
	} else if !isIdle {
		return session{}, errMoved
	}
	return session{}, nil
}

// storeError keeps the store's own error, which may have its address, for the log.
func (s *server) storeError(err error) error {
	if err == nil {
		return nil
	}
	s.keeper.Logger.Error("A tool server's session cannot be read or stored", "upstream", s.name, "error", err)
	return errNoStore
}

// openOnce opens the owner's session, or waits for the call that is already doing so.
func (s *server) openOnce(ctx context.Context, owner toolcall.Owner) (session, error) {
	s.mu.Lock()
	attempt, underWay := s.opening[owner]
	if !underWay {
		attempt = &opening{done: make(chan struct{})}
		s.opening[owner] = attempt
	}
	s.mu.Unlock()
	if underWay {
		select {
		case <-attempt.done:
			return attempt.session, attempt.err
		case <-ctx.Done():
			return session{}, ctx.Err()
		}
	}
	if opened, err := s.open(ctx, owner); ctx.Err() == nil { // If this call ran out of time, those that wait try again.
		attempt.session, attempt.err = opened, err
	}
	s.mu.Lock()
	delete(s.opening, owner)
	s.mu.Unlock()
	close(attempt.done)
	return attempt.session, attempt.err
}

// open returns a session with no id if the owner's is to be looked for again.
func (s *server) open(ctx context.Context, owner toolcall.Owner) (session, error) {
	if s.stateless.Load() != nil {
		return session{}, nil
	}
	var version string
	if known := s.stateful.Load(); known != nil {
		if found, err := s.find(ctx, owner); found.id != "" || err != nil {
			return found, err
		}
		if owner != s.listingOwner() { // The listing's handshake follows the server's upgrades for all.
			version = *known
		}
	}
	opened, err := s.handshake(ctx, version)
	if err != nil {
		return session{}, err
	}
	if opened.id == "" {
		s.stateless.Store(&opened)
		s.stateful.Store(nil)
		return session{}, nil
	}
	defer s.stateful.Store(&opened.version)
	var kept bool
	if isLocal(owner) {
		if kept = s.hold(owner, opened) != nil; !kept {
			err = errNoSuchUpstream
		}
	} else {
		kept, err = s.claim(ctx, owner, opened)
	}
	if !kept {
		s.closeSession(context.WithoutCancel(ctx), opened)
		return session{}, err
	}
	return opened, nil
}

// claim stores a session as the owner's, and reports whether it was before any other replica's.
func (s *server) claim(ctx context.Context, owner toolcall.Owner, opened session) (bool, error) {
	stored, err := s.keeper.Store.ClaimSession(ctx, store.Session{
		Owner: store.StoredOwner(owner), Upstream: s.name, Endpoint: s.endpoint, ID: opened.id, Protocol: opened.version, Used: s.keeper.Now(),
	})
	return err == nil && stored.ID == opened.id, s.storeError(err)
}

// forget makes the owner's next call open a new session, unless another call has seen to that.
func (s *server) forget(ctx context.Context, owner toolcall.Owner, lost session) error {
	if lost.id == "" {
		if common := s.stateless.Load(); common != nil && *common == lost {
			s.stateless.CompareAndSwap(common, nil)
		}
		return nil
	}
	s.releaseOne(owner, lost)
	if isLocal(owner) {
		return nil
	}
	return s.storeError(s.keeper.Store.ForgetSession(ctx, store.StoredOwner(owner), s.name, lost.id))
}

// isLocal reports whether the owner's sessions are known only to this process, and not to the store.
func isLocal(owner toolcall.Owner) bool { return owner.Call != "" }
