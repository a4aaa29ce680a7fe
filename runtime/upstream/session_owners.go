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
	// listOwner owns the session that is used to list the tools, unless the server has "session: shared".
	listOwner = toolcall.Owner{Call: "tools/list"}

	errNoStore    = errors.New("the gateway cannot reach its store to look up the tool server's session")
	errURLChanged = errors.New("the call was not sent, because the tool server's URL or kind of credential has changed since its session began")
)

// sessions is this process's state for the sessions of one MCP server. Both stateless and stateful are nil until a
// handshake shows which kind of server it is.
type sessions struct {
	// stateless is set while the server issues no session IDs. All calls then use it.
	stateless atomic.Pointer[session]
	// stateful is set while the server issues session IDs, and holds the server's protocol version.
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
		return s.sharedOwner // Some servers allow only one session.
	}
	return listOwner
}

// sessionOf finds or opens the owner's session. It returns errURLChanged, once, if the owner's session was opened
// at the upstream's previous URL.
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
			return session{}, errors.New(reasonTimeoutOrCancel(ctx, s.settings.Load()))
		case err != nil, opener == owner && opened.id != "":
			return opened, err
		}
	}
}

// find returns the owner's session, or a session with no ID if there is none. It reads the store each time,
// because another replica may have ended or replaced the session.
func (s *server) find(ctx context.Context, owner toolcall.Owner) (session, error) {
	if isLocal(owner) {
		return s.heldBy(owner), nil
	}
	stored, err := s.config.Store.Session(ctx, store.StoredOwner(owner), s.name)
	if err != nil || stored.ID == "" {
		return session{}, s.storeError(err)
	}
	found, now := session{id: stored.ID, version: stored.Protocol}, s.config.Now()
	isHere, isIdle := stored.Endpoint == s.endpoint, !stored.Used.After(s.config.idleSince())
	if isHere && !isIdle {
		if now.Sub(stored.Used) > s.config.sweepInterval() {
			// If this fails, the session is still the owner's, and the next sweep records its use.
			_ = s.config.Store.TouchSessions(ctx, stored.Owner, now, s.config.idleSince())
		}
		return found, nil
	}
	if err := s.forget(ctx, owner, found); err != nil {
		return session{}, err
	}
	if isHere {
		s.closeSession(ctx, found)
	} else if !isIdle {
		return session{}, errURLChanged
	}
	return session{}, nil
}

// storeError logs a store error, which may contain the store's address, and returns an error that is safe to show.
func (s *server) storeError(err error) error {
	if err == nil {
		return nil
	}
	s.config.Logger.Error("A tool server's session cannot be read or stored", "upstream", s.name, "error", err)
	return errNoStore
}

// openOnce opens the owner's session, or waits for the call that is already doing so.
func (s *server) openOnce(ctx context.Context, owner toolcall.Owner) (session, error) {
	s.mu.Lock()
	attempt, inProgress := s.opening[owner]
	if !inProgress {
		attempt = &opening{done: make(chan struct{})}
		s.opening[owner] = attempt
	}
	s.mu.Unlock()
	if inProgress {
		select {
		case <-attempt.done:
			return attempt.session, attempt.err
		case <-ctx.Done():
			return session{}, ctx.Err()
		}
	}
	if opened, err := s.open(ctx, owner); ctx.Err() == nil { // If this call timed out, the waiting calls try again.
		attempt.session, attempt.err = opened, err
	}
	s.mu.Lock()
	delete(s.opening, owner)
	s.mu.Unlock()
	close(attempt.done)
	return attempt.session, attempt.err
}

// open opens a session for the owner. If the returned session has no ID, the caller must look for the session
// again.
func (s *server) open(ctx context.Context, owner toolcall.Owner) (session, error) {
	if s.stateless.Load() != nil {
		return session{}, nil
	}
	var version string
	if known := s.stateful.Load(); known != nil {
		if found, err := s.find(ctx, owner); found.id != "" || err != nil {
			return found, err
		}
		if owner != s.listingOwner() { // Only the listing negotiates a version. The other owners follow it, including after a server upgrade.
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
		kept, err = s.storeSession(ctx, owner, opened)
	}
	if !kept {
		s.closeSession(context.WithoutCancel(ctx), opened)
		return session{}, err
	}
	return opened, nil
}

// storeSession stores a session as the owner's. It reports false if another replica stored one first.
func (s *server) storeSession(ctx context.Context, owner toolcall.Owner, opened session) (bool, error) {
	stored, err := s.config.Store.ClaimSession(ctx, store.Session{
		Owner: store.StoredOwner(owner), Upstream: s.name, Endpoint: s.endpoint, ID: opened.id, Protocol: opened.version, Used: s.config.Now(),
	})
	return err == nil && stored.ID == opened.id, s.storeError(err)
}

// forget makes the owner's next call open a new session, unless another call has already replaced the lost one.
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
	return s.storeError(s.config.Store.ForgetSession(ctx, store.StoredOwner(owner), s.name, lost.id))
}

// isLocal reports whether the owner's sessions are known only to this process, and not to the store.
func isLocal(owner toolcall.Owner) bool { return owner.Call != "" }
