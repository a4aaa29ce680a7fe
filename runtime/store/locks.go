package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
)

// callLockDuration is how long the locks of a call that may still be running last after their holder has gone.
const callLockDuration = 5 * time.Minute

// LockHolder is one tool call that locks lookups.
type LockHolder struct {
	ID string
	// Ticket orders the holders that wait for one lock: the lowest is served first.
	Ticket int64
	// Now is the current time. Until is when the holder's locks expire unless they are renewed.
	Now, Until time.Time
}

// LockState says whether a holder can take a set of locks. The state of a set is the highest state of any of its locks.
type LockState int

// The states of a lock.
const (
	LockFree LockState = iota
	// LockTaken means that another write holds the lock, or has waited for it longer.
	LockTaken
	// LockUnresolved means that the write that held the lock may still be running on its tool server.
	LockUnresolved
)

// LockUpdate holds the changes that a commit makes to locks.
type LockUpdate struct {
	Holder LockHolder
	// Released names the locks that the holder releases.
	Released []string
	// CallLocks names locks that the holder must still have. They last for five minutes, or until their call's key is in Resolved.
	CallLocks []journey.CallLocks
	Resolved  []string
}

type lockRow struct {
	holder, callKey string
	ticket          int64
	granted         bool
}

const selectLocks = `SELECT holder, call_key, ticket, granted FROM locks WHERE station = $1 AND name = $2 AND expires_at > $3`

// stateOf returns the state of one lock for this holder, given the lock's unexpired rows.
func (h LockHolder) stateOf(rows []lockRow) LockState {
	state := LockFree
	for _, row := range rows {
		isHoldersGrant := func(other lockRow) bool { return other.granted && other.holder == row.holder }
		switch {
		case row.callKey != "" && !slices.ContainsFunc(rows, isHoldersGrant):
			return LockUnresolved
		case row.callKey != "" || row.holder == h.ID:
		case row.granted || row.ticket < h.Ticket || row.ticket == h.Ticket && row.holder < h.ID:
			state = LockTaken
		}
	}
	return state
}

func (s *Store) lockState(ctx context.Context, db querier, holder LockHolder, names []string) (state LockState, err error) {
	for _, name := range names {
		rows, err := collect(ctx, db, func(rows *sql.Rows, row *lockRow) error {
			return rows.Scan(&row.holder, &row.callKey, &row.ticket, &row.granted)
		}, selectLocks, s.station, name, holder.Now.UnixMilli())
		if err != nil {
			return LockTaken, err
		}
		state = max(state, holder.stateOf(rows))
	}
	return state, nil
}

// PeekLocks returns the state that Lock would find now, without writing anything.
func (s *Store) PeekLocks(ctx context.Context, holder LockHolder, names []string) (LockState, error) {
	return s.lockState(ctx, s.reader, holder, names)
}

// Lock takes all of the named locks and returns LockFree, or takes none of them. If one is taken and queue is
// true, the holder releases every lock that it has, and queues for both those locks and the named ones.
func (s *Store) Lock(ctx context.Context, holder LockHolder, names []string, queue bool) (state LockState, err error) {
	names = slices.Sorted(slices.Values(names)) // A fixed order prevents deadlocks.
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, name := range names {
			if err := s.serializeOn(ctx, tx, "lock "+name); err != nil {
				return err
			}
			// The holder of an expired lock will find that its row is gone before it sends anything.
			if _, err := tx.ExecContext(ctx, `DELETE FROM locks WHERE station = $1 AND name = $2 AND expires_at <= $3`,
				s.station, name, holder.Now.UnixMilli()); err != nil {
				return err
			}
		}
		if state, err = s.lockState(ctx, tx, holder, names); err != nil || state == LockUnresolved || state == LockTaken && !queue {
			return err
		}
		for _, name := range names {
			if err := s.putLock(ctx, tx, name, holder, "", state == LockFree, holder.Until); err != nil {
				return err
			}
		}
		if state == LockTaken {
			_, err = tx.ExecContext(ctx, `UPDATE locks SET granted = FALSE WHERE station = $1 AND holder = $2`, s.station, holder.ID)
		}
		return err
	})
	return state, err
}

func (s *Store) putLock(ctx context.Context, tx *sql.Tx, name string, holder LockHolder, callKey string, granted bool, until time.Time) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO locks (station, name, holder, call_key, ticket, granted, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (station, name, holder, call_key) DO UPDATE SET ticket = $5, granted = $6, expires_at = $7`,
		s.station, name, holder.ID, callKey, holder.Ticket, granted, until.UnixMilli())
	return err
}

// RenewLocks extends every lock that a holder has or is waiting for.
func (s *Store) RenewLocks(ctx context.Context, holder LockHolder) error {
	return s.exec(ctx, `UPDATE locks SET expires_at = CASE WHEN call_key = '' THEN CAST($3 AS BIGINT) ELSE $4 END
		WHERE station = $1 AND holder = $2`, s.station, holder.ID, holder.Until.UnixMilli(), holder.Now.Add(callLockDuration).UnixMilli())
}

// ExtendCallLocks makes the locks of an unknown call last five minutes from now. It reports false if they have already ended.
func (s *Store) ExtendCallLocks(ctx context.Context, callKey string, now time.Time) (bool, error) {
	return s.execChanged(ctx, `UPDATE locks SET expires_at = $4 WHERE station = $1 AND call_key = $2 AND call_key <> '' AND expires_at > $3`,
		s.station, callKey, now.UnixMilli(), now.Add(callLockDuration).UnixMilli())
}

// Unlock releases every lock that a holder has or is waiting for, except the locks of its unresolved calls.
func (s *Store) Unlock(ctx context.Context, holder string) error {
	return s.exec(ctx, `DELETE FROM locks WHERE station = $1 AND holder = $2 AND call_key = ''`, s.station, holder)
}

// changeLocks returns journey.ErrLockLost if the holder has lost a lock for a call that it is about to make.
func (s *Store) changeLocks(ctx context.Context, tx *sql.Tx, changes LockUpdate) error {
	holder := changes.Holder
	for _, key := range changes.Resolved {
		if _, err := tx.ExecContext(ctx, `DELETE FROM locks WHERE station = $1 AND call_key = $2 AND call_key <> ''`, s.station, key); err != nil {
			return err
		}
	}
	for _, call := range changes.CallLocks {
		for _, name := range call.Locks {
			renewed, err := affected(tx.ExecContext(ctx, `UPDATE locks SET expires_at = $4
				WHERE station = $1 AND name = $2 AND holder = $3 AND call_key = '' AND granted`, s.station, name, holder.ID, holder.Until.UnixMilli()))
			if err == nil && renewed == 0 && !call.Ended {
				err = journey.ErrLockLost
			}
			if err == nil {
				err = s.putLock(ctx, tx, name, holder, call.Key, false, holder.Now.Add(callLockDuration))
			}
			if err != nil {
				return err
			}
		}
	}
	for _, name := range changes.Released {
		if _, err := tx.ExecContext(ctx, `DELETE FROM locks WHERE station = $1 AND name = $2 AND holder = $3 AND call_key = ''`,
			s.station, name, holder.ID); err != nil {
			return err
		}
	}
	return nil
}

// PruneLocks deletes the locks that expired before the given time.
func (s *Store) PruneLocks(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, "locks", "name, holder, call_key", `expires_at < $2`)
}
