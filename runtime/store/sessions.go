package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"time"

	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// SessionOwner is a caller's room, or a caller's host session. The zero value is the owner that all callers share.
type SessionOwner struct{ Caller, Room, HostSession string }

// StoredOwner returns the name under which an owner's sessions are stored. The host's session id is hashed,
// because the host chooses it, so it may have any length or encoding.
func StoredOwner(owner toolcall.Owner) SessionOwner {
	stored := SessionOwner{Caller: owner.Caller, Room: owner.Room}
	if owner.HostSession != "" {
		stored.HostSession = fmt.Sprintf("%x", sha256.Sum256([]byte(owner.HostSession)))
	}
	return stored
}

// Session is an open session of a stateful MCP server. Backups leave these out, as a restored
// station must not share a session with the original.
type Session struct {
	Owner    SessionOwner
	Upstream string
	// Endpoint identifies the URL at which the session was opened.
	Endpoint string
	// ID is the server's Mcp-Session-Id, and Protocol the version that was agreed.
	ID, Protocol string
	Used         time.Time
}

const (
	sessionColumns = `caller, room, host_session, upstream, endpoint, id, protocol, used_at`
	ofOwner        = `station = $1 AND caller = $2 AND room = $3 AND host_session = $4`
	selectSession  = `SELECT ` + sessionColumns + ` FROM sessions WHERE ` + ofOwner + ` AND upstream = $5`
)

func (s *Store) ownerArgs(owner SessionOwner, more ...any) []any {
	return append([]any{s.station, owner.Caller, owner.Room, owner.HostSession}, more...)
}

// unixMilli scans a column into a time.
type unixMilli struct{ to *time.Time }

func (u unixMilli) Scan(value any) error {
	var milliseconds sql.NullInt64
	err := milliseconds.Scan(value)
	*u.to = time.UnixMilli(milliseconds.Int64)
	return err
}

func (s *Session) columns() []any {
	return []any{&s.Owner.Caller, &s.Owner.Room, &s.Owner.HostSession, &s.Upstream, &s.Endpoint, &s.ID, &s.Protocol, unixMilli{&s.Used}}
}

func scanSession(rows *sql.Rows, session *Session) error { return rows.Scan(session.columns()...) }

// Session reads an owner's session of an upstream. Its ID is empty if there is none.
func (s *Store) Session(ctx context.Context, owner SessionOwner, upstream string) (found Session, err error) {
	err = s.scan(ctx, found.columns(), selectSession, s.ownerArgs(owner, upstream)...)
	return found, err
}

// ClaimSession stores a session unless its owner already has one, and returns the one that is stored.
func (s *Store) ClaimSession(ctx context.Context, opened Session) (stored Session, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		// The update changes nothing. It makes the statement return the row that it conflicts with.
		return tx.QueryRowContext(ctx, `INSERT INTO sessions (station, `+sessionColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
			ON CONFLICT (station, caller, room, host_session, upstream) DO UPDATE SET id = sessions.id RETURNING `+sessionColumns,
			s.ownerArgs(opened.Owner, opened.Upstream, opened.Endpoint, opened.ID, opened.Protocol, opened.Used.UnixMilli())...).Scan(stored.columns()...)
	})
	return stored, err
}

// ForgetSession deletes a session, unless another one has already replaced it.
func (s *Store) ForgetSession(ctx context.Context, owner SessionOwner, upstream, id string) error {
	return s.exec(ctx, `DELETE FROM sessions WHERE `+ofOwner+` AND upstream = $5 AND id = $6`, s.ownerArgs(owner, upstream, id)...)
}

// TouchSessions records that an owner was active. It does not update sessions that have been idle since idleSince.
func (s *Store) TouchSessions(ctx context.Context, owner SessionOwner, used, idleSince time.Time) error {
	return s.exec(ctx, `UPDATE sessions SET used_at = $5 WHERE `+ofOwner+` AND used_at < $5 AND used_at > $6`,
		s.ownerArgs(owner, used.UnixMilli(), idleSince.UnixMilli())...)
}

// SessionUse says when an owner was last active.
type SessionUse struct {
	Owner SessionOwner
	At    time.Time
}

// SessionsOfActiveRooms lists the rooms that were active after the last use of one of their sessions.
func (s *Store) SessionsOfActiveRooms(ctx context.Context, idleSince time.Time) ([]SessionUse, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows, use *SessionUse) error {
		return rows.Scan(&use.Owner.Caller, &use.Owner.Room, unixMilli{&use.At})
	}, `SELECT s.caller, s.room, r.active_at FROM sessions s CROSS JOIN rooms r
		WHERE s.station = $1 AND s.used_at > $2 AND s.room <> '' AND r.station = s.station AND r.caller = s.caller AND r.room = s.room AND r.active_at > s.used_at`,
		s.station, idleSince.UnixMilli())
}

// TakeSessions deletes an owner's sessions and returns them. An owner with only a Caller matches all of that
// caller's sessions.
func (s *Store) TakeSessions(ctx context.Context, owner SessionOwner) ([]Session, error) {
	if owner.Room == "" && owner.HostSession == "" {
		return s.takeSessions(ctx, `station = $1 AND caller = $2`, s.station, owner.Caller)
	}
	return s.takeSessions(ctx, ofOwner, s.ownerArgs(owner)...)
}

// TakeIdleSessions deletes at most limit sessions that have been idle since the given time, and returns them.
func (s *Store) TakeIdleSessions(ctx context.Context, since time.Time, limit int) ([]Session, error) {
	return s.takeSessions(ctx, `station = $1 AND used_at <= $2 AND (caller, room, host_session, upstream) IN
		(SELECT caller, room, host_session, upstream FROM sessions WHERE station = $1 AND used_at <= $2 LIMIT $3)`, s.station, since.UnixMilli(), limit)
}

func (s *Store) takeSessions(ctx context.Context, condition string, args ...any) (taken []Session, err error) {
	// Most stations have no sessions, so check first with a read, which does not queue behind writes.
	var exists bool
	if err := s.scan(ctx, []any{&exists}, `SELECT EXISTS (SELECT 1 FROM sessions WHERE `+condition+`)`, args...); err != nil || !exists {
		return nil, err
	}
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		taken, err = collect(ctx, tx, scanSession, `DELETE FROM sessions WHERE `+condition+` RETURNING `+sessionColumns, args...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return taken, nil
}
