package upstream

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store"
)

const (
	defaultIdleTimeout  = 24 * time.Hour
	expiryBatch         = 64
	maxConcurrentCloses = 16
)

// Options holds the dependencies of a Pool.
type Options struct {
	// Store keeps the sessions of stateful MCP servers, so that any replica can continue one.
	Store  *store.Store
	Logger *slog.Logger
	// Now defaults to time.Now.
	Now func() time.Time
	// RunsProcesses allows stdio servers. Without it, their calls fail.
	RunsProcesses bool
	// Redirected, if set, is told where each redirect leads.
	Redirected func(to url.URL)
}

// sessionConfig holds what a pool's servers share in order to store and expire their sessions.
type sessionConfig struct {
	Options
	idleTimeout atomic.Int64
}

func newSessionConfig(options Options) *sessionConfig {
	if options.Now == nil {
		options.Now = time.Now
	}
	config := &sessionConfig{Options: options}
	config.idleTimeout.Store(int64(defaultIdleTimeout))
	return config
}

func (c *sessionConfig) idleSince() time.Time {
	return c.Now().Add(-time.Duration(c.idleTimeout.Load()))
}

// sweepInterval returns the time between sweeps. The stored time of a session's last use may be out of date by
// this much.
func (c *sessionConfig) sweepInterval() time.Duration {
	return min(max(time.Duration(c.idleTimeout.Load())/10, 50*time.Millisecond), 30*time.Second)
}

// SetIdleTimeout sets how long a session is kept when neither it nor its room is used. The periodic sweep that
// expires sessions starts at the first call.
func (p *Pool) SetIdleTimeout(timeout time.Duration) {
	p.config.idleTimeout.Store(int64(timeout))
	select {
	case p.timeoutChanged <- struct{}{}:
	default:
	}
}

func (p *Pool) sweep() {
	var due <-chan time.Time
	for {
		select {
		case <-p.life.Done():
			return
		case <-p.timeoutChanged:
		case <-due:
		}
		if err := p.ExpireSessions(p.life); err != nil && p.life.Err() == nil {
			p.config.Logger.Error("Expiring the sessions of tool servers failed", "error", err)
		}
		due = time.After(p.config.sweepInterval())
	}
}

// ExpireSessions records which sessions and rooms have been used, and ends the sessions that are
// idle. The pool calls it regularly.
func (p *Pool) ExpireSessions(ctx context.Context) error {
	idleSince, sessions := p.config.idleSince(), p.config.Store
	uses, err := sessions.SessionsOfActiveRooms(ctx, idleSince)
	var local []openSession
	for _, t := range *p.servers.Load() {
		for _, server := range t.allStarted() {
			uses = append(uses, server.unrecordedUses()...)
			local = append(local, server.releaseSessions(func(_ toolcall.Owner, held *heldSession) bool { return !held.used.After(idleSince) })...)
		}
		defer t.retireCallers(func(_ string, lastUse time.Time) bool { return !lastUse.After(idleSince) })
	}
	closeAll(ctx, local)
	for i := 0; i < len(uses) && err == nil; i++ {
		err = sessions.TouchSessions(ctx, uses[i].Owner, uses[i].At, idleSince)
	}
	for more := true; more && err == nil; {
		var idle []store.Session
		idle, err = sessions.TakeIdleSessions(ctx, idleSince, expiryBatch)
		closeAll(ctx, p.resolveSessions(idle))
		more = len(idle) == expiryBatch
	}
	return err
}

// EndSessions ends an owner's sessions and notifies their servers. If it returns an error, the sessions may still
// be usable.
func (p *Pool) EndSessions(ctx context.Context, owner toolcall.Owner) (err error) {
	if owner == (toolcall.Owner{}) {
		return errors.New("the sessions to end have no owner")
	}
	wholeCaller := owner == toolcall.Owner{Caller: owner.Caller}
	mayBeStored := wholeCaller // Erasing a caller must also find the sessions of removed upstreams.
	var ended []openSession
	for _, t := range *p.servers.Load() {
		server := t.started(owner.Caller)
		if mayBeStored = mayBeStored || !t.isREST() && (server == nil || server.stateless.Load() == nil); server == nil {
			continue
		}
		if wholeCaller {
			defer t.retireCallers(func(caller string, _ time.Time) bool { return caller == owner.Caller })
			ended = append(ended, server.releaseSessions(func(other toolcall.Owner, _ *heldSession) bool { return other.Caller == owner.Caller })...)
		} else if held := server.heldBy(owner); held.id != "" {
			if server.releaseOne(owner, held); isLocal(owner) {
				ended = append(ended, openSession{server, held})
			}
		}
	}
	if mayBeStored && !isLocal(owner) {
		var stored []store.Session
		stored, err = p.config.Store.TakeSessions(ctx, store.StoredOwner(owner))
		ended = append(ended, p.resolveSessions(stored)...)
	}
	closeAll(context.WithoutCancel(ctx), ended)
	return err
}

// openSession is a session that still has to be closed on its server.
type openSession struct {
	server *server
	session
}

// resolveSessions pairs stored sessions with their servers. It skips a session whose upstream was removed or has a
// new URL, because its ID must not be sent to another server.
func (p *Pool) resolveSessions(stored []store.Session) (found []openSession) {
	servers := *p.servers.Load()
	for _, entry := range stored {
		if t := servers[entry.Upstream]; t != nil && t.endpoint == entry.Endpoint {
			server := t.started(entry.Owner.Caller)
			if server == nil {
				server = t.newServer(protocol.Caller{ID: entry.Owner.Caller})
			}
			found = append(found, openSession{server, session{id: entry.ID, version: entry.Protocol}})
		}
	}
	return found
}

func closeAll(ctx context.Context, ended []openSession) {
	if len(ended) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	var closing errgroup.Group
	closing.SetLimit(maxConcurrentCloses)
	for _, entry := range ended {
		closing.Go(func() error { entry.server.closeSession(ctx, entry.session); return nil })
	}
	_ = closing.Wait()
}
