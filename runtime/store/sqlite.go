package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	sqlitedriver "modernc.org/sqlite"
)

const sqliteReaders = 4

var sqlite = dialect{
	// RETURNING would build a table for each row.
	insertEntry: func(ctx context.Context, tx *sql.Tx, columns ...any) (int64, error) {
		result, err := tx.ExecContext(ctx, intoLog+`VALUES ($1, $2, $3, $4, $5, $6)`, columns...)
		if err != nil {
			return 0, err
		}
		return result.LastInsertId()
	},
	// The no-op operators keep the planner off the index by age, which would sort the log for each page.
	logFilter:  `station || '' = $2 AND made_at + 0 >= $3`,
	afterErase: `PRAGMA wal_checkpoint(TRUNCATE)`,
}

func openSQLite(ctx context.Context, path string) (*Store, error) {
	// Made here so that only its owner can read it. SQLite gives its side files the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	// synchronous(FULL): an intent to send must outlive a power cut, or the call could go out twice.
	source := "file:" + (&url.URL{Path: filepath.ToSlash(filepath.Clean(path))}).EscapedPath() +
		"?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=secure_delete(ON)"
	writing, err := sqlitedriver.NewConnector(source)
	if err != nil {
		return nil, err
	}
	// Each commit empties the readers' caches, so larger ones would only take memory.
	reading, err := sqlitedriver.NewConnector(source + "&_pragma=cache_size(-256)")
	if err != nil {
		return nil, err
	}
	writer, reader := sql.OpenDB(preparing{writing}), sql.OpenDB(preparing{reading})
	writer.SetMaxOpenConns(1) // SQLite has one writer, and a queue here is fairer than its busy loop.
	reader.SetMaxOpenConns(sqliteReaders)
	reader.SetMaxIdleConns(sqliteReaders)
	s := &Store{reader: reader, writer: writer, dialect: sqlite, groups: &groups{turn: make(chan struct{}, 1)}}
	if err := migrate(ctx, writer, goose.DialectSQLite3, "sqlite"); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}
