package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
)

// doubtLasts is how long the locks of a call that may still be at work outlast their holder.
const doubtLasts = 5 * time.Minute

// LockHolder is one call of an agent that locks lookups.
type LockHolder struct {
	ID string
	// Ticket orders the holders that wait for one lock: the lowest is served first.
	Ticket int64
	// Now is the present, and Until is when the holder's locks expire unless they are renewed.
	Now, Until time.Time
}

// LockState says whether a holder can have some locks. Of several, the highest counts.
type LockState int

// The states of a lock.
const (
	LockFree LockState = iota
	// LockTaken means that another write holds the lock, or has waited for it longer.
	LockTaken
	// LockUnresolved means that the write which held it may still be at work at its tool server.
	LockUnresolved
)

// LockChanges are what a commit does to locks.
type LockChanges struct {
	Holder LockHolder
	// Released names locks that the holder gives up.
	Released []string
	// CallLocks name locks that the holder must still have. They last until their call's key is in Resolved, or for five minutes.
	CallLocks []journey.CallLocks
	Resolved  []string
}

type lockRow struct {
	holder, callKey string
	ticket          int64
	granted         bool
}

const selectLocks = `SELECT holder, call_key, ticket, granted FROM locks WHERE station = $1 AND name = $2 AND expires_at > $3`

// stateOf says what the live rows of one lock mean for a holder.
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

// PeekLocks says whether Lock would succeed now, without writing anything.
func (s *Store) PeekLocks(ctx context.Context, holder LockHolder, names []string) (LockState, error) {
	return s.lockState(ctx, s.reader, holder, names)
}

// Lock takes all of the named locks, and gives LockFree, or takes none. If one is taken and queue is
// true, the holder gives up every lock that it has, and waits in line for those and for these.
func (s *Store) Lock(ctx context.Context, holder LockHolder, names []string, queue bool) (state LockState, err error) {
	names = slices.Sorted(slices.Values(names)) // In one order, so that no two transactions wait for each other.
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, name := range names {
			if err := s.takeTurn(ctx, tx, "lock "+name); err != nil {
				return err
			}
			// The holder of an expired lock finds its row gone before it sends anything.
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

// RenewLocks extends all that a holder has or waits for.
func (s *Store) RenewLocks(ctx context.Context, holder LockHolder) error {
	return s.exec(ctx, `UPDATE locks SET expires_at = CASE WHEN call_key = '' THEN CAST($3 AS BIGINT) ELSE $4 END
		WHERE station = $1 AND holder = $2`, s.station, holder.ID, holder.Until.UnixMilli(), holder.Now.Add(doubtLasts).UnixMilli())
}

// ExtendCallLocks makes the locks of a call in doubt last five minutes from now. It reports false if they have ended.
func (s *Store) ExtendCallLocks(ctx context.Context, callKey string, now time.Time) (bool, error) {
	return s.execChanged(ctx, `UPDATE locks SET expires_at = $4 WHERE station = $1 AND call_key = $2 AND call_key <> '' AND expires_at > $3`,
		s.station, callKey, now.UnixMilli(), now.Add(doubtLasts).UnixMilli())
}

// Unlock gives up all that a holder has or waits for, apart from the locks of its calls in doubt.
func (s *Store) Unlock(ctx context.Context, holder string) error {
	return s.exec(ctx, `DELETE FROM locks WHERE station = $1 AND holder = $2 AND call_key = ''`, s.station, holder)
}

// changeLocks fails with journey.ErrLockLost if the holder lacks a lock of a call that it is about to make.
func (s *Store) changeLocks(ctx context.Context, tx *sql.Tx, changes LockChanges) error {
	holder := changes.Holder
	for _, key := range changes.Resolved {
		if _, err := tx.ExecContext(ctx, `DELETE FROM locks WHERE station = $1 AND call_key = $2 AND call_key <> ''`, s.station, key); err != nil {
			return err
		}
	}
	for _, doubt := range changes.CallLocks {
		for _, name := range doubt.Locks {
			renewed, err := affected(tx.ExecContext(ctx, `UPDATE locks SET expires_at = $4
				WHERE station = $1 AND name = $2 AND holder = $3 AND call_key = '' AND granted`, s.station, name, holder.ID, holder.Until.UnixMilli()))
			if err == nil && renewed == 0 && !doubt.Ended {
				err = journey.ErrLockLost
			}
			if err == nil {
				err = s.putLock(ctx, tx, name, holder, doubt.Key, false, holder.Now.Add(doubtLasts))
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

// PruneLocks deletes the locks that expired before then.
func (s *Store) PruneLocks(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, "locks", "name, holder, call_key", `expires_at < $2`)
}
