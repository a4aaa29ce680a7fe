package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const (
	// postgresConnections lets a server with the default max_connections of 100 serve several replicas.
	postgresConnections = 12
	// retryInterval lets other writes run between two attempts at the log's fence, or at emptying SQLite's write-ahead log.
	retryInterval = 200 * time.Millisecond
)

var postgres = dialect{
	remote:     true,
	skipLocked: ` FOR UPDATE SKIP LOCKED`,
	insertEntry: func(ctx context.Context, tx *sql.Tx, columns ...any) (seq int64, err error) {
		err = tx.QueryRowContext(ctx, intoLog+`SELECT $1, $2, $3, $4, $5, $6
			FROM pg_advisory_xact_lock_shared(hashtextextended($1, 0)) RETURNING seq`, columns...).Scan(&seq)
		return seq, err
	},
	// Appends queue behind a fence that is waiting, so the fence has a short timeout.
	logFence:     `SELECT pg_advisory_xact_lock(hashtextextended($1, 0)) FROM set_config('lock_timeout', '100ms', TRUE)`,
	advisoryLock: `SELECT pg_advisory_xact_lock(hashtextextended($1, 1))`,
	logFilter:    `station = $2 AND made_at + 0 >= $3`,
	// The session counts as idle while a slow client reads the rows that the server has already sent.
	beforeBackup:  `SET LOCAL idle_in_transaction_session_timeout = '1h'`,
	beforeRestore: `SET LOCAL idle_in_transaction_session_timeout = '2min'`,
	afterRestore: `SELECT setval(name, last) FROM (
		SELECT pg_get_serial_sequence('log', 'seq') AS name, (SELECT MAX(seq) FROM log) AS last
		UNION ALL SELECT pg_get_serial_sequence('events', 'seq'), (SELECT MAX(seq) FROM events)) AS sequences WHERE last >= nextval(name)`,
}

// A replica that is paused in a transaction must not keep its locks for longer than a submit's lease. An intent to
// send must be on disk, including on each synchronous standby, before its call is sent.
const postgresSession = `SET idle_in_transaction_session_timeout = '4s';
	SET default_transaction_isolation = 'read committed';
	SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') <> 'remote_apply'`

// OpenPostgres opens a PostgreSQL database and migrates the schema. source returns the connection string. It is
// called for each new connection, so that the password can be rotated.
func OpenPostgres(ctx context.Context, source func() (string, error), station string) (*Store, error) {
	standbys := &replication{}
	configure := func(_ context.Context, config *pgx.ConnConfig) error {
		written, err := source()
		if err != nil {
			return err
		}
		parsed, err := pgx.ParseConfig(strings.TrimSpace(written))
		if err != nil || strings.TrimSpace(written) == "" { // The error may quote the password.
			return errors.New("its connection string does not parse, or names a file that cannot be read: write postgres://user:password@host/database, with each part percent-encoded")
		}
		*config = *parsed
		followPrimary(&config.Config)
		config.OnNotice = standbys.notice
		return nil
	}
	db := stdlib.OpenDB(pgx.ConnConfig{}, stdlib.OptionBeforeConnect(configure), stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, postgresSession)
		return err
	}))
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	db.SetConnMaxIdleTime(time.Minute)
	s := &Store{station: station, reader: db, writer: db, dialect: postgres, replication: standbys, backups: newBackups()}

	// Replicas that start together migrate one at a time.
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err == nil {
		err = s.Ping(ctx)
	}
	if err == nil {
		err = migrate(ctx, db, goose.DialectPostgres, "postgres", goose.WithSessionLocker(locker))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the PostgreSQL store: %w", err), db.Close())
	}
	return s, nil
}

// PostgreSQL's error codes.
const (
	lockNotAvailable    = "55P03"
	readOnlyTransaction = "25006"
	diskFull            = "53100"
)

func hasCode(err error, code string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == code
}
