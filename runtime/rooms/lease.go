package rooms

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/store"
)

// errLeaseExpired stops a replica that was paused for so long that others may have taken over the room.
var errLeaseExpired = errors.New("the lease ran out before the call was made")

// lease is a submit's hold on its room.
type lease struct {
	// mutex keeps the renewals, which run on a timer, apart from the submit's own commits.
	mutex sync.Mutex
	// held is true once the room has been stored under the lease.
	held bool
	// renewal is nil unless the lease is being renewed.
	renewal *time.Timer
	until   time.Time
	// unanswered is the row that was last stored for the call's write, or nil.
	unanswered *store.Unanswered
}

// IsHeld reports whether the submit has stored anything. From then on, the call must never be decided again.
func (t *Txn) IsHeld() bool { return t.lease.held }

// Hold commits what a submit has done so far, and renews its lease until the submit ends or Release is called.
// It releases all of the call's locks except keepLocks. beforeSend makes sure that time is left for a call.
func (t *Txn) Hold(ctx context.Context, keepLocks []string, beforeSend bool) error {
	t.lease.mutex.Lock()
	defer t.lease.mutex.Unlock()
	room, now := t.State.Room, t.rooms.now().UTC()
	if room.Active = now; room.Submit != nil {
		room.Submit.LeaseUntil = now.Add(Lease)
	}
	var encoded []byte
	if !t.lease.held || room.Submit == nil || t.State.RoomChanged || slices.ContainsFunc(t.State.Journal, journey.JournalEntry.NeedsRoom) {
		encoded = journey.EncodeRoom(room)
	}
	released := t.call.Locks.keepOnly(keepLocks)
	if err := t.extendLease(ctx, now, func(ctx context.Context) error { return t.commitEffects(ctx, t.roomState(encoded), released) }); err != nil {
		return err
	}
	t.lease.held, t.essential = true, true
	if room.Submit == nil {
		t.stopRenewing()
		return nil
	}
	t.scheduleRenewal(ctx, room.UID)
	// A slow commit, as in an outage, leaves too little of the lease to reach the first renewal.
	if beforeSend && t.lease.until.Sub(t.rooms.now()) < Lease/2 {
		if err := t.renew(ctx, room.UID); err != nil || t.lease.until.After(t.rooms.now()) {
			return err
		}
		return errLeaseExpired
	}
	return nil
}

// extendLease makes a commit that starts a new lease. Once the room is held, it waits out a short outage of
// the store, because an outcome that is not stored becomes unknown.
func (t *Txn) extendLease(ctx context.Context, now time.Time, commit func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Lease)
	defer cancel()
	err := commit(ctx)
	for t.lease.held && isOutage(err) && ctx.Err() == nil {
		time.Sleep(retryInterval)
		err = commit(ctx)
	}
	if err == nil {
		t.lease.until = now.Truncate(time.Millisecond).Add(Lease) // The store keeps milliseconds.
	}
	return err
}

// renew extends the lease. It does not read the room, which the engine may be changing.
func (t *Txn) renew(ctx context.Context, uid string) error {
	now := t.rooms.now()
	return t.extendLease(ctx, now, func(ctx context.Context) error {
		room := &store.RoomState{From: t.version, To: store.NewVersion(), UID: uid, Active: now, Unsettled: true}
		return t.save(ctx, store.Commit{Key: t.Key, Room: room, Unanswered: t.unansweredRow(nil), Essential: true})
	})
}

func (t *Txn) scheduleRenewal(ctx context.Context, uid string) {
	t.stopRenewing()
	t.lease.renewal = time.AfterFunc(Lease/4, func() {
		t.lease.mutex.Lock()
		defer t.lease.mutex.Unlock()
		if t.lease.renewal != nil {
			_ = t.renew(ctx, uid) // If the room has been lost, the next Hold finds that out.
			t.scheduleRenewal(ctx, uid)
		}
	})
}

func (t *Txn) stopRenewing() {
	if t.lease.renewal != nil {
		t.lease.renewal.Stop()
		t.lease.renewal = nil
	}
}

// Release stops renewing the lease. If the submit has not ended, another call recovers it once the lease has expired.
func (t *Txn) Release() {
	t.lease.mutex.Lock()
	defer t.lease.mutex.Unlock()
	t.stopRenewing()
}

// IsRejection reports whether the store refused an intent to send, which leaves the rest of the submit able to go on.
func IsRejection(err error) bool {
	return errors.Is(err, journey.ErrLockLost) || errors.As(err, new(*journey.RateLimitError))
}

// isOutage reports whether the store failed, as opposed to refusing the commit.
func isOutage(err error) bool {
	return err != nil && !errors.Is(err, store.ErrConflict) && !errors.Is(err, store.ErrCommitUncertain) && !IsRejection(err)
}
