package upstream

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store"
)

const (
	defaultIdleTimeout = 24 * time.Hour
	expiryBatch        = 64
	closingAtOnce      = 16
)

// Options are what a Pool works with.
type Options struct {
	// Store keeps the sessions of stateful MCP servers, so that any replica can continue one.
	Store  *store.Store
	Logger *slog.Logger
	// Now defaults to time.Now.
	Now func() time.Time
}

// keeper is what a pool's servers share to keep their sessions.
type keeper struct {
	Options
	idleTimeout atomic.Int64
}

func newKeeper(options Options) *keeper {
	if options.Now == nil {
		options.Now = time.Now
	}
	k := &keeper{Options: options}
	k.idleTimeout.Store(int64(defaultIdleTimeout))
	return k
}

func (k *keeper) idleSince() time.Time { return k.Now().Add(-time.Duration(k.idleTimeout.Load())) }

// sweepInterval is also how far the store's record of a session's last use may lag.
func (k *keeper) sweepInterval() time.Duration {
	return min(max(time.Duration(k.idleTimeout.Load())/10, 50*time.Millisecond), 30*time.Second)
}

// SetIdleTimeout says how long a session is kept when neither it nor its room is used. Sessions
// expire only once this has been called.
func (p *Pool) SetIdleTimeout(timeout time.Duration) {
	p.keeper.idleTimeout.Store(int64(timeout))
	select {
	case p.retimed <- struct{}{}:
	default:
	}
}

func (p *Pool) sweep() {
	var due <-chan time.Time
	for {
		select {
		case <-p.life.Done():
			return
		case <-p.retimed:
		case <-due:
		}
		if err := p.ExpireSessions(p.life); err != nil && p.life.Err() == nil {
			p.keeper.Logger.Error("Expiring the sessions of tool servers failed", "error", err)
		}
		due = time.After(p.keeper.sweepInterval())
	}
}

// ExpireSessions records which sessions and rooms have been used, and ends the sessions that are
// idle. The pool calls it regularly.
func (p *Pool) ExpireSessions(ctx context.Context) error {
	idleSince, sessions := p.keeper.idleSince(), p.keeper.Store
	uses, err := sessions.SessionsOfActiveRooms(ctx, idleSince)
	var local []openSession
	for _, server := range *p.servers.Load() {
		uses = append(uses, server.unrecordedUses()...)
		local = append(local, server.release(func(_ toolcall.Owner, held *heldSession) bool { return !held.used.After(idleSince) })...)
	}
	closeAll(ctx, local)
	for i := 0; i < len(uses) && err == nil; i++ {
		err = sessions.TouchSessions(ctx, uses[i].Owner, uses[i].At, idleSince)
	}
	for more := true; more && err == nil; {
		var idle []store.Session
		idle, err = sessions.TakeIdleSessions(ctx, idleSince, expiryBatch)
		closeAll(ctx, p.locate(idle))
		more = len(idle) == expiryBatch
	}
	return err
}

// EndSessions ends an owner's sessions, and tells their servers. An error means that they may still be continued.
func (p *Pool) EndSessions(ctx context.Context, owner toolcall.Owner) (err error) {
	if owner == everyone {
		return errors.New("the sessions to end have no owner")
	}
	wholeCaller := owner == toolcall.Owner{Caller: owner.Caller}
	mayBeStored := wholeCaller // Erasing must also find what an upstream that is gone has left.
	var ended []openSession
	for _, server := range *p.servers.Load() {
		mayBeStored = mayBeStored || !server.isREST() && server.stateless.Load() == nil
		if wholeCaller {
			ended = append(ended, server.release(func(other toolcall.Owner, _ *heldSession) bool { return other.Caller == owner.Caller })...)
		} else if held := server.heldBy(owner); held.id != "" {
			if server.releaseOne(owner, held); isLocal(owner) {
				ended = append(ended, openSession{server, held})
			}
		}
	}
	if mayBeStored && !isLocal(owner) {
		var stored []store.Session
		stored, err = p.keeper.Store.TakeSessions(ctx, store.StoredOwner(owner))
		ended = append(ended, p.locate(stored)...)
	}
	closeAll(context.WithoutCancel(ctx), ended)
	return err
}

// openSession is a session that its server has yet to be told to end.
type openSession struct {
	server *server
	session
}

// locate leaves out the sessions whose upstream is gone or has moved, as their ids are not for another server to see.
func (p *Pool) locate(stored []store.Session) (found []openSession) {
	servers := *p.servers.Load()
	for _, one := range stored {
		if server := servers[one.Upstream]; server != nil && server.endpoint == one.Endpoint {
			found = append(found, openSession{server, session{id: one.ID, version: one.Protocol}})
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
	closing.SetLimit(closingAtOnce)
	for _, one := range ended {
		closing.Go(func() error { one.server.closeSession(ctx, one.session); return nil })
	}
	_ = closing.Wait()
}
