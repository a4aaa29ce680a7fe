package rooms

import (
	"context"
	"crypto/rand"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
)

// Txn is a room as it was read, with the changes that have been decided since. Its commit succeeds only if
// nobody else has written the room in between, so no database transaction spans a network call.
type Txn struct {
	State  *journey.Transition
	Key    protocol.RoomKey
	Served *Served

	rooms   *Rooms
	call    *Call
	version store.Version
	// stored is the room as the store has it. selectionVersion and approvals describe that state.
	stored           []byte
	selectionVersion int
	approvals        []string
	// essential is true if the commits record an outcome or an admin's action, so that they must succeed on a full disk.
	essential bool
	// receiptsExpired, if set, deletes the receipts from before that time at the next commit.
	receiptsExpired time.Time
	lease           lease
}

// Exists reports whether the room is stored.
func (t *Txn) Exists() bool { return t.version != 0 }

// Blank returns an empty room, without reading the store.
func (c *Call) Blank(key protocol.RoomKey) *Txn {
	room := &journey.Room{UID: rand.Text()}
	return c.newTxn(key, room, journey.EncodeRoom(room))
}

func (c *Call) newTxn(key protocol.RoomKey, room *journey.Room, stored []byte) *Txn {
	served := c.rooms.Served()
	return &Txn{
		State: &journey.Transition{Plan: served.Plan, Room: room, Now: c.rooms.now().UTC(), ClockOffset: c.rooms.clockOffset, Roomless: c.Roomless},
		Key:   key, Served: served, rooms: c.rooms, call: c,
		stored: stored, selectionVersion: room.SelectionVersion, approvals: approvalIDs(room),
	}
}

// ReadSnapshot returns a room as it was last stored whole, without the journal of a submit in progress. Use Access to decide on a room.
func (c *Call) ReadSnapshot(ctx context.Context, key protocol.RoomKey) (*Txn, error) {
	stored, version, err := c.rooms.store.Room(ctx, key)
	if err != nil {
		return nil, err
	}
	if version == 0 {
		return c.Blank(key), nil
	}
	room, isCurrentFormat, err := journey.DecodeRoom(stored)
	if err != nil {
		return nil, c.rooms.reportUnreadable(key, err)
	}
	if !isCurrentFormat { // It is written in the new format only once it changes.
		stored = journey.EncodeRoom(room)
	}
	txn := c.newTxn(key, room, stored)
	txn.version = version
	open, state := room.Journey, txn.State
	if open != nil && state.Playbook() == nil && open.OpenedAt.After(txn.Served.Since) && state.Now.Sub(open.OpenedAt) < MaxPlanLag {
		return nil, errPlanBehind
	}
	return txn, nil
}

// load reads a room and brings it up to date. It ends the submit of a replica that has died, and applies
// the time that has passed. If the room still has a submit afterwards, a live replica holds it.
func (c *Call) load(ctx context.Context, key protocol.RoomKey) (*Txn, error) {
	txn, err := c.ReadSnapshot(ctx, key)
	if err != nil {
		return nil, err
	}
	state := txn.State
	if submit := state.Room.Submit; submit != nil {
		if err := txn.readJournal(ctx); err != nil {
			return nil, err
		}
		if state.Now.Before(submit.LeaseUntil) {
			return txn, nil
		}
		state.Recover()
		txn.essential = true
		if err := txn.Commit(ctx); err != nil {
			return nil, err
		}
		txn.essential = false
	}
	uid, settings := state.Room.UID, state.Plan.Spec.Rooms
	state.Refresh(rand.Text(), key.Room == protocol.SharedRoom && settings.Fallback == v1alpha1.FallbackCaller)
	if state.Room.UID != uid {
		txn.receiptsExpired = state.Now.Add(-settings.IdleTimeout.Duration)
	}
	return txn, nil
}

// readJournal adds what the room's submit has committed since the room was last stored whole. If the submit
// has gone on since the room was read, the result is still a state that the room was in, and a commit of it conflicts.
func (t *Txn) readJournal(ctx context.Context) error {
	room := t.State.Room
	from := store.JournalRow{Began: room.Submit.BeganAt, Submit: room.Submits, Position: room.Submit.EndedCalls()}
	entries, version, active, err := t.rooms.store.Journal(ctx, t.Key, room.UID, from)
	if err != nil {
		return err
	}
	if active.After(room.Active) {
		room.Active, room.Submit.LeaseUntil = active.UTC(), active.UTC().Add(Lease)
	}
	switch err := t.State.ApplyJournal(entries); {
	case err != nil && version != t.version: // An entry belongs with a newer state of the room.
		t.call.see(room)
		return store.ErrConflict
	case err != nil:
		return t.rooms.reportUnreadable(t.Key, err)
	}
	t.stored, t.approvals = journey.EncodeRoom(room), approvalIDs(room)
	return nil
}

func approvalIDs(room *journey.Room) (ids []string) {
	for _, line := range room.AwaitingApproval() {
		ids = append(ids, line.Approval.ID)
	}
	return ids
}
