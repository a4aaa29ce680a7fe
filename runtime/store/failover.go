package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// hostConnectTimeout is how long each of several hosts may take to accept a connection. It leaves time to try the next host.
const hostConnectTimeout = 2 * time.Second

var errWaitCancelled = errors.New("the wait for a synchronous standby was cancelled")

// followPrimary allows connections only to a writable server, and closes them if that server becomes read-only.
func followPrimary(config *pgconn.Config) {
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	staysOpen := config.OnPgError
	config.OnPgError = func(conn *pgconn.PgConn, failure *pgconn.PgError) bool {
		return failure.Code != readOnlyTransaction && staysOpen(conn, failure)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = queryTimeout
		if slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool { return f.Host != config.Host || f.Port != config.Port }) {
			config.ConnectTimeout = hostConnectTimeout
		}
	}
}

// replication prevents a commit from counting as durable before the synchronous standbys have it. If the wait for
// them is cancelled, PostgreSQL makes the commit visible and reports success, with only a warning.
type replication struct {
	cancelledWaits atomic.Int64
	// stalled is true if the outcome of the last commit was uncertain.
	stalled atomic.Bool
}

// notice recognises the warning by the routine that raises it, because its text may be translated.
func (r *replication) notice(_ *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" {
		r.cancelledWaits.Add(1)
	}
}

// transact returns ErrCommitUncertain if the COMMIT failed, or if any connection's wait was cancelled in the meantime.
func (r *replication) transact(ctx context.Context, db *sql.DB, work func(ctx context.Context, tx *sql.Tx) error) error {
	committing, cancelled := false, int64(0)
	err := transact(ctx, db, nil, func(ctx context.Context, tx *sql.Tx) error {
		err := work(ctx, tx)
		committing, cancelled = err == nil, r.cancelledWaits.Load()
		return err
	})
	if !committing {
		return err
	}
	if err == nil && r.cancelledWaits.Load() != cancelled {
		err = errWaitCancelled
	}
	if err != nil {
		r.stalled.Store(true)
		return fmt.Errorf("%w: %w", ErrCommitUncertain, err)
	}
	return nil
}

// commitToPostgres applies a commit. If it is the retry of an uncertain commit that was in fact stored, it returns
// ErrConflict only once the standbys have the first one. A caller that then finds the room at the commit's own
// version can rely on it being durable.
func (s *Store) commitToPostgres(ctx context.Context, commit *Commit) error {
	err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return s.apply(ctx, tx, commit) })
	if !errors.Is(err, ErrConflict) || commit.Room == nil {
		return err
	}
	// A standby that has this update also has everything before it. After an ordinary conflict, it changes no row.
	if err := s.exec(ctx, `UPDATE rooms SET version = version WHERE station = $1 AND caller = $2 AND room = $3 AND version = $4`,
		s.station, commit.Key.Caller, commit.Key.Room, int64(commit.Room.To)); err != nil {
		return err
	}
	return err
}

// pingPostgres fails on a read-only server. After an uncertain commit, it also fails until a commit succeeds.
func (s *Store) pingPostgres(ctx context.Context) error {
	var readOnly bool
	if err := s.scan(ctx, []any{&readOnly}, `SELECT current_setting('transaction_read_only') = 'on'`); err != nil {
		return err
	}
	if !readOnly && !s.replication.stalled.Load() {
		return nil
	}
	// On a read-only server this fails, which closes the connection.
	err := s.exec(ctx, `INSERT INTO editions (station, edition) VALUES ($1, 0)
		ON CONFLICT (station) DO UPDATE SET edition = editions.edition`, s.station)
	if err == nil {
		s.replication.stalled.Store(false)
	}
	return err
}
