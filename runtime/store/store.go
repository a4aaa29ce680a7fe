// Package store keeps a station's rooms, its journal of submits, its log and its evidence.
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

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

// Store is one station's share of a database. It is safe for concurrent use.
type Store struct {
	station        string
	reader, writer *sql.DB
}

// Open opens the SQLite file at location, making it if need be, and brings its schema up to date.
// station keeps the stations of one database apart.
func Open(ctx context.Context, location, station string) (*Store, error) {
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
	provider, err := goose.NewProvider(dialect, db, files, append(options, goose.WithDisableGlobalRegistry(true))...)
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

// Ping fails if the store cannot be read.
func (s *Store) Ping(ctx context.Context) error { return s.reader.PingContext(ctx) }

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }

// write runs a transaction, which is durable once it has returned nil.
func (s *Store) write(ctx context.Context, work func(tx *sql.Tx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // The work's error is the one that says what went wrong.
		return err
	}
	return tx.Commit()
}

// collect runs a query and scans each row.
func collect[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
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

// affected gives how many rows a statement changed.
func affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
