package station

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/submit"
)

// storeRetry is the pause between tries of a commit.
const storeRetry = 200 * time.Millisecond

// commit stores the room, if it has changed, with all that goes with it.
func (v *visit) commit(ctx context.Context) error { return v.save(ctx, journey.EncodeRoom(v.Room)) }

func (v *visit) save(ctx context.Context, state []byte) error {
	v.logChanges()
	v.keepEndedWrites()
	commit := store.Commit{
		Key: v.key, Receipts: v.receipts, ReceiptsExpired: v.receiptsExpired, Unanswered: v.unanswered, EventsTaken: v.events,
		Decisions: v.decisions, Steps: v.Steps, At: v.Now, Log: v.entries, Essential: v.essential,
		Locks: store.LockChanges{Released: v.releasedLocks, Doubts: v.Doubts, Resolved: v.Unlocked},
	}
	if len(v.releasedLocks)+len(v.Doubts) > 0 {
		commit.Locks.Holder = v.call.locks.holder()
	}
	commit.RateLimitSlots = store.RateLimitSlots{Taken: v.Claims, Released: v.Released}
	if len(v.Claims) > 0 {
		commit.RateLimitSlots.At = v.station.Now()
	}
	for _, lesson := range v.Lessons {
		commit.LabelUpdates = append(commit.LabelUpdates, protocol.LabelUpdate(lesson))
	}
	if !bytes.Equal(state, v.stored) && v.key.Room != "" { // A read that names no room leaves none.
		commit.Room = &store.RoomState{
			From: v.version, To: store.NewVersion(), UID: v.Room.UID, State: state, Active: v.Room.Active,
			Unsettled: v.Room.Submit != nil || len(v.Room.Unsettled()) > 0, Approvals: v.changedApprovals(),
		}
	} else if len(v.entries) == 0 && len(v.events) == 0 && v.unanswered == nil {
		return nil
	}
	if commit.Room != nil && v.version == 0 && !strings.HasPrefix(v.key.Room, protocol.CallRoomPrefix) {
		if err := v.admitRoom(ctx); err != nil {
			return err
		}
	}
	err := v.station.Store.Commit(ctx, commit)
	if errors.Is(err, store.ErrCommitUncertain) && commit.Room != nil && v.confirm(ctx, commit) {
		err = nil
	}
	if err == nil {
		v.committed(commit)
	}
	return err
}

// confirm makes a commit in doubt again, until it is known to be stored. If someone else has written
// the room since, the doubt stays: to decide the command again might add its line twice.
func (v *visit) confirm(ctx context.Context, commit store.Commit) bool {
	ctx, cancel := context.WithTimeout(ctx, submit.Lease)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(storeRetry) {
		switch err := v.station.Store.Commit(ctx, commit); {
		case err == nil:
			return true
		case errors.Is(err, store.ErrConflict):
			if _, version, err := v.station.Store.Room(ctx, v.key); err == nil {
				return version == commit.Room.To
			}
		}
	}
	return false
}

func (v *visit) committed(commit store.Commit) {
	if commit.Room != nil {
		v.version, v.stored, v.edition, v.awaiting = commit.Room.To, commit.Room.State, v.Room.SelectionVersion, approvalIDs(v.Room)
	}
	if v.call != nil {
		v.call.committed(commit)
	}
	v.Claims, v.Released, v.Steps, v.Doubts, v.Unlocked, v.releasedLocks = nil, nil, nil, nil, nil, nil
	v.receiptsExpired, v.unanswered = time.Time{}, nil
	v.station.publish(v.entries...)
	v.receipts, v.events, v.entries, v.decisions, v.Lessons = nil, nil, nil, nil, nil
}
