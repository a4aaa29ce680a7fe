// Package store holds a station's rooms, its journal of submits, its log and the evidence for its model.
//
// No transaction spans a network call: a room has a version, and a commit that lost the race fails
// with ErrConflict.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"reflect"
	"strings"
	"time"

	"github.com/pressly/goose/v3"

	"convoy.dev/convoy/internal/inflight"
	"convoy.dev/convoy/runtime/protocol"
)

//go:embed migrations
var migrations embed.FS

// queryTimeout is how long a call waits for a database that does not answer.
const queryTimeout = 5 * time.Second

// Store is one station's part of a database. It is safe for concurrent use.
type Store struct {
	station        string
	reader, writer *sql.DB
	dialect
	// groups is nil for PostgreSQL, which allows concurrent writers and groups their flushes itself.
	groups *groups
	// volume is nil for PostgreSQL, and replication is nil for SQLite.
	volume      *volume
	replication *replication
	backups     backups
}

// dialect holds the differences between SQLite and PostgreSQL.
type dialect struct {
	// skipLocked is appended to a maintenance query, so that it skips the rows that a call has locked.
	skipLocked string
	// insertEntry adds a row to the log. logFence waits for the inserts that are in progress.
	insertEntry func(ctx context.Context, tx *sql.Tx, columns ...any) (seq int64, err error)
	logFence    string
	// advisoryLock takes a named lock until the transaction ends.
	advisoryLock string
	// logFilter selects a station's entries since a time, for reading in the order of their ids.
	logFilter string
	// beforeBackup and beforeRestore let a transaction wait for a slow client. afterRestore advances the sequences.
	beforeBackup, beforeRestore, afterRestore string
	// remote is true if a commit can be stored and its acknowledgement lost.
	remote bool
}

// Open opens a SQLite file, which it creates if needed, or a postgres:// URL, and migrates the schema. station
// separates the stations that share a database.
func Open(ctx context.Context, location, station string) (*Store, error) {
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case scheme == "postgres" || scheme == "postgresql":
		return OpenPostgres(ctx, func() (string, error) { return location, nil }, station)
	case isURL || strings.Contains(location, "password="): // An error about a file would include the password.
		return nil, errors.New("a store is a file, or a URL that starts with postgres://")
	}
	s, err := openSQLite(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("opening the store %s: %w", location, err)
	}
	s.station = station
	return s, nil
}

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder string, options ...goose.ProviderOption) error {
	files, err := fs.Sub(migrations, "migrations/"+folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files,
		append(options, goose.WithDisableGlobalRegistry(true), goose.WithTableName("convoy_migrations"))...)
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

// Ping fails if the store cannot be read, or if PostgreSQL cannot commit. It succeeds on a full volume, because an
// admin must still be able to reach the gateway.
func (s *Store) Ping(ctx context.Context) error {
	if s.remote {
		return s.pingPostgres(ctx)
	}
	return s.scan(ctx, []any{new(int)}, `SELECT 1`)
}

// Close closes the database.
func (s *Store) Close() error {
	err := errors.Join(s.reader.Close(), s.writer.Close())
	if s.volume != nil {
		s.volume.close()
	}
	return err
}

// write runs a short transaction, which is durable once write has returned nil. It may use the volume's reserve,
// so work that only adds data must call checkSpace first. On a full volume, work may run twice.
func (s *Store) write(ctx context.Context, work func(ctx context.Context, tx *sql.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return s.writeWithoutTimeout(ctx, work)
}

// exec is like write, for a single statement.
func (s *Store) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.execChanged(ctx, statement, args...)
	return err
}

// execChanged is like exec, and reports whether the statement changed a row.
func (s *Store) execChanged(ctx context.Context, statement string, args ...any) (bool, error) {
	var changed int64
	err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		changed, err = affected(tx.ExecContext(ctx, statement, args...))
		return err
	})
	return changed > 0 && err == nil, err
}

// writeWithoutTimeout is like write without a timeout, for an admin's large changes.
func (s *Store) writeWithoutTimeout(ctx context.Context, work func(ctx context.Context, tx *sql.Tx) error) error {
	err := s.writeOnce(ctx, work)
	if err != nil && s.reclaim(ctx, err) {
		err = s.writeOnce(ctx, work)
	}
	return err
}

func (s *Store) writeOnce(ctx context.Context, work func(ctx context.Context, tx *sql.Tx) error) error {
	var err error
	if s.remote {
		err = s.replication.transact(ctx, s.writer, work)
	} else { // Only the wait for the write connection needs a timeout.
		err = transact(ctx, s.writer, nil, func(ctx context.Context, tx *sql.Tx) error { return work(context.WithoutCancel(ctx), tx) })
	}
	if isDiskFull(err) || hasCode(err, diskFull) {
		return fmt.Errorf("%w: %w", protocol.ErrStoreFull, err)
	}
	return err
}

func transact(ctx context.Context, db *sql.DB, options *sql.TxOptions, work func(ctx context.Context, tx *sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	if err := work(ctx, tx); err != nil {
		_ = tx.Rollback() // The error from work is the more useful one.
		return err
	}
	return tx.Commit()
}

// bounded limits the wait for PostgreSQL. SQLite needs no timeout, which would cost one goroutine for each statement.
func (s *Store) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.remote {
		return context.WithTimeout(ctx, queryTimeout)
	}
	return context.WithoutCancel(ctx), func() {}
}

// scan reads one row, and leaves the targets unchanged if there is none. If the request must wait for memory to
// handle the row, scan drops the row while it waits and then reads it again.
func (s *Store) scan(ctx context.Context, targets []any, query string, args ...any) error {
	if err := s.scanOnce(ctx, targets, query, args...); err != nil {
		return err
	}
	size := 0
	for _, target := range targets {
		if blob, isBlob := target.(*[]byte); isBlob {
			size += len(*blob)
		}
	}
	if inflight.TryAcquire(ctx, size) {
		return nil
	}
	for _, target := range targets {
		reflect.ValueOf(target).Elem().SetZero()
	}
	if err := inflight.Acquire(ctx, size); err != nil {
		return err
	}
	return s.scanOnce(ctx, targets, query, args...)
}

func (s *Store) scanOnce(ctx context.Context, targets []any, query string, args ...any) error {
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()
	if err := s.reader.QueryRowContext(ctx, query, args...).Scan(targets...); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return nil
}

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// collect runs a query and scans each row.
func collect[T any](ctx context.Context, db querier, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := scan(rows, &row); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

var errEnough = errors.New("enough rows were read")

// readUpTo scans rows until it has maxRows of them, or more than maxBytes. more is true if a row was left unread.
func (s *Store) readUpTo(ctx context.Context, maxRows, maxBytes int, scan func(*sql.Rows) (size int, err error), query string, args ...any) (more bool, err error) {
	_, err = collect(ctx, s.reader, func(rows *sql.Rows, _ *struct{}) error {
		if maxRows == 0 || maxBytes < 0 {
			return errEnough
		}
		size, err := scan(rows)
		maxRows, maxBytes = maxRows-1, maxBytes-size
		return err
	}, query, args...)
	if errors.Is(err, errEnough) {
		return true, nil
	}
	return false, err
}

// paged yields rows one page at a time, so that a slow reader holds no connection. readAfter returns
// the page that follows a row, and is first called with start.
func paged[T any](start T, readAfter func(last T) (page []T, more bool, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for last := start; ; {
			page, more, err := readAfter(last)
			if err != nil {
				var zero T
				yield(zero, err)
				return
			}
			for _, last = range page {
				if !yield(last, nil) {
					return
				}
			}
			if !more {
				return
			}
		}
	}
}

// statements is a queue of SQL statements whose results are not needed.
type statements []statement

type statement struct {
	query string
	args  []any
}

func (q *statements) add(query string, args ...any) { *q = append(*q, statement{query, args}) }

// exec runs the statements in order, and stops at the first error.
func (q *statements) exec(ctx context.Context, tx *sql.Tx) error {
	for _, next := range *q {
		if _, err := tx.ExecContext(ctx, next.query, next.args...); err != nil {
			return err
		}
	}
	return nil
}

// execIfAny runs a statement unless it is empty, which means that this dialect does not need it.
func execIfAny(ctx context.Context, tx *sql.Tx, statement string, args ...any) (err error) {
	if statement != "" {
		_, err = tx.ExecContext(ctx, statement, args...)
	}
	return err
}

// affected returns the number of rows that a statement changed.
func affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// conflictIfUnchanged returns ErrConflict if a statement succeeded without changing a row.
func conflictIfUnchanged(result sql.Result, err error) error {
	changed, err := affected(result, err)
	if err == nil && changed == 0 {
		return ErrConflict
	}
	return err
}
