package rooms

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store"
)

// Under rooms.fallback: stateless, a write that names no room gets a room of its own, which is deleted
// once its answer has been delivered. A repeat is served in the room of the call that it repeats.
const (
	// keyRoomPrefix starts the id of the room for an idempotency key, which stays for rooms.idleTimeout.
	keyRoomPrefix = protocol.CallRoomPrefix + "key-"
	// closeDelay is how long it may take to notice that a host has disconnected, after its next call has arrived. It
	// allows for a host or a gateway that is short of CPU, because a close that is noticed later ends in a second write.
	closeDelay = 500 * time.Millisecond
)

func hexHash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// sessionPrefix starts the ids of the rooms that are created for the calls of one MCP session.
func (c *Call) sessionPrefix() string {
	return protocol.CallRoomPrefix + hexHash(c.Request.HostSession)[:8] + "-"
}

// OwnRoom returns the room for a write that names none and repeats no other.
func (c *Call) OwnRoom() protocol.RoomKey {
	if key := c.Request.IdempotencyKey; key != "" {
		return protocol.RoomKey{Caller: c.Request.Caller.ID, Room: keyRoomPrefix + hexHash(key)[:32]}
	}
	return protocol.RoomKey{Caller: c.Request.Caller.ID, Room: c.sessionPrefix() + strings.ToLower(rand.Text()[:16])}
}

// FindEqualCall searches the caller's earlier calls with this fingerprint. It returns the room of the call that this
// one repeats, or "". blocked is set if one of them has an unknown outcome.
func (c *Call) FindEqualCall(ctx context.Context, skill *plan.Skill, owner toolcall.Owner, fingerprint string) (room string, blocked *refusal.Refusal, err error) {
	search := &equalCallSearch{Call: c, skill: skill, owner: owner, began: time.Now(), leases: map[string]time.Time{}, alive: map[string]bool{}}
	room, err = search.run(ctx, fingerprint)
	return room, search.blocked, err
}

type equalCallSearch struct {
	*Call
	skill   *plan.Skill
	owner   toolcall.Owner
	began   time.Time
	blocked *refusal.Refusal
	// leases holds the lease of each running call as it was first seen. alive holds those that have been renewed since.
	leases map[string]time.Time
	alive  map[string]bool
}

// relation says how a new call relates to an earlier equal one.
type relation int

const (
	unrelated relation = iota
	undecided
	repeatOf
)

func (e *equalCallSearch) run(ctx context.Context, fingerprint string) (string, error) {
	var open []store.WriteRef // A call that arrives during the search cannot be the one that is repeated.
	for first := true; first || len(open) > 0; first = false {
		if !first {
			time.Sleep(pollInterval)
		}
		rows, err := e.rooms.store.EqualCalls(ctx, e.Request.Caller.ID, fingerprint)
		if err != nil {
			return "", err
		}
		considered := open
		open = nil
		for _, row := range rows {
			if !first && !slices.Contains(considered, row.WriteRef) {
				continue
			}
			switch relation, err := e.relate(ctx, row); {
			case err != nil:
				return "", err
			case relation == repeatOf:
				return row.Room, nil
			case relation == undecided:
				open = append(open, row.WriteRef)
			}
		}
	}
	return "", nil
}

func (e *equalCallSearch) relate(ctx context.Context, row store.Unanswered) (relation, error) {
	if marked := e.rooms.marks.latest(row.RoomKey); isAnsweredBy(&row, marked) && !marked.LineWaits {
		return unrelated, nil
	}
	if e.rooms.marks.flushRepeats(row.RoomKey) { // The row may be gone now.
		return undecided, nil
	}
	txn, err := e.rooms.NewCall(&protocol.Request{}, true).load(ctx, row.RoomKey)
	if errors.Is(err, store.ErrConflict) { // The room has just changed.
		return undecided, ctx.Err()
	}
	if err != nil {
		return unrelated, err
	}
	state, running, waited := txn.State, txn.State.Room.Submit, time.Since(e.began)
	for _, line := range state.Room.Unsettled() {
		if running == nil && line.UnknownCall() != nil {
			e.blocked = state.OutcomeUnknown(e.skill, line)
		}
	}
	switch isOthers, err := e.isAnotherConversation(ctx, row); {
	case e.Request.IdempotencyKey != "" || !txn.Exists() || isOthers || err != nil: // A call with a key repeats only a call with that key.
		return unrelated, err
	case running == nil && (len(state.Room.Stranded) > 0 || slices.ContainsFunc(state.Room.Pending(), state.HasUnsentWrite)):
		return repeatOf, nil
	case row.Delivery == store.DeliveryWritten || running == nil && state.Now.Sub(row.At) >= RepeatWindow:
		return unrelated, nil
	case row.Delivery == store.DeliveryLost || running == nil && waited > markTimeout:
		return repeatOf, nil
	case running == nil:
		return undecided, nil
	}
	return e.relateToRunning(row.WriteRef, running.LeaseUntil, waited)
}

// isAnotherConversation reports whether an equal call came from another MCP session, while this session has its own
// state in the tool server, such as a cart. A session with no state may be a host that has reconnected to retry.
func (e *equalCallSearch) isAnotherConversation(ctx context.Context, row store.Unanswered) (bool, error) {
	if e.owner.HostSession == "" || strings.HasPrefix(row.Room, e.sessionPrefix()) {
		return false, nil
	}
	for _, call := range e.skill.Submit {
		if own, err := e.rooms.store.Session(ctx, store.StoredOwner(e.owner), call.Upstream); own.ID != "" || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// relateToRunning decides whether a running call that is not marked as lost is really still connected.
func (e *equalCallSearch) relateToRunning(write store.WriteRef, lease time.Time, waited time.Duration) (relation, error) {
	connection, isHere := e.rooms.connections.Load(write)
	first, known := e.leases[write.Room]
	switch {
	case isHere && connection.(context.Context).Err() != nil:
		return repeatOf, nil
	case (isHere || e.alive[write.Room]) && waited > closeDelay:
		return unrelated, nil
	case waited > 2*Lease:
		return unrelated, ErrBusy
	case !known:
		e.leases[write.Room] = lease
	}
	// Another replica may have died with the connection, unless it renews its lease. That commit also records
	// whether the connection was open, so it must have begun after this call arrived. The row is then read once more.
	e.alive[write.Room] = known && lease.After(first) && lease.After(e.arrived.Add(closeDelay+Lease))
	return undecided, nil
}
