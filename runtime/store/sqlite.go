package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	sqlitedriver "modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"
)

const (
	// sqliteReaders leaves four connections for calls, however many backups are running.
	sqliteReaders = 4 + maxBackups
	// busyMillis is how long a statement waits for a lock on the file.
	busyMillis = 10_000
	// pageBytes and checkpointPages are SQLite's defaults.
	pageBytes, checkpointPages = 4096, 1000
)

var sqlite = dialect{
	// RETURNING would build a table for each row.
	insertEntry: func(ctx context.Context, tx *sql.Tx, columns ...any) (int64, error) {
		result, err := tx.ExecContext(ctx, intoLog+`VALUES ($1, $2, $3, $4, $5, $6)`, columns...)
		if err != nil {
			return 0, err
		}
		return result.LastInsertId()
	},
	// The no-op operators stop the planner from using the index by age, which would sort the log for each page.
	logFilter: `station || '' = $2 AND made_at + 0 >= $3`,
}

func openSQLite(ctx context.Context, path string) (*Store, error) {
	volume := openVolume(path)
	// The file is created here so that only its owner can read it. SQLite gives its -wal and -shm files the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	// synchronous(FULL): an intent to send must survive a power failure, or the call could be sent twice.
	source := "file:" + (&url.URL{Path: filepath.ToSlash(filepath.Clean(path))}).EscapedPath() +
		fmt.Sprintf("?_txlock=immediate&_pragma=busy_timeout(%d)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=secure_delete(ON)", busyMillis)
	// The write-ahead log must stay small enough for its checkpoint to fit in the reserve.
	walLimit := volume.reserve / 4
	writing, err := sqlitedriver.NewConnector(source +
		fmt.Sprintf("&_pragma=wal_autocheckpoint(%d)&_pragma=journal_size_limit(%d)", min(checkpointPages, walLimit/2/pageBytes), walLimit))
	if err != nil {
		return nil, err
	}
	// Each commit empties the readers' caches, so larger ones would only take memory.
	reading, err := sqlitedriver.NewConnector(source + "&_pragma=cache_size(-256)")
	if err != nil {
		return nil, err
	}
	writer, reader := sql.OpenDB(preparingConnector{writing}), sql.OpenDB(preparingConnector{reading})
	writer.SetMaxOpenConns(1) // SQLite has one writer, and a queue here is fairer than its busy loop.
	reader.SetMaxOpenConns(sqliteReaders)
	reader.SetMaxIdleConns(sqliteReaders)
	s := &Store{reader: reader, writer: writer, dialect: sqlite, volume: volume, backups: newBackups(), groups: &groups{writing: make(chan struct{}, 1)}}
	if err := migrate(ctx, writer, goose.DialectSQLite3, "sqlite"); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// emptyWAL moves the write-ahead log into the database and truncates it, unless a reader still needs
// it. Calls wait behind this, so it gives up on a reader almost at once.
func (s *Store) emptyWAL(ctx context.Context) (emptied bool, err error) {
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	ctx = context.WithoutCancel(ctx)
	if _, err := conn.ExecContext(ctx, `PRAGMA busy_timeout = 50`); err != nil {
		return false, err
	}
	var busy bool
	err = conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int))
	_, restoreErr := conn.ExecContext(ctx, fmt.Sprintf(`PRAGMA busy_timeout = %d`, busyMillis))
	return err == nil && !busy, errors.Join(err, restoreErr)
}

// isDiskFull reports whether the file system had no space for SQLite's files.
func isDiskFull(err error) bool {
	failure, ok := errors.AsType[*sqlitedriver.Error](err)
	return ok && (failure.Code() == sqlitecodes.SQLITE_FULL || failure.Code() == sqlitecodes.SQLITE_IOERR_SHMSIZE)
}
