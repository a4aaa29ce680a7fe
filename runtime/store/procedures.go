package store

import (
	"context"
	"database/sql"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

// FinishedRun is the encoded form of a journey.ArchivedRun.
type FinishedRun struct {
	Journey  string
	Position int
	Entry    []byte
}

func (s *Store) queueFinishedRuns(queue *statements, commit *Commit) {
	for _, run := range commit.FinishedRuns {
		queue.add(`INSERT INTO finished_runs (station, caller, room, journey, position, uid, made_at, entry) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (station, caller, room, journey, position) DO UPDATE SET entry = $8`,
			s.station, commit.Key.Caller, commit.Key.Room, run.Journey, run.Position, commit.Room.UID, commit.At.UnixMilli(), run.Entry)
	}
}

// FinishedRuns returns the entries of a journey's finished runs, oldest first.
func (s *Store) FinishedRuns(ctx context.Context, key protocol.RoomKey, journey string) ([][]byte, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows, entry *[]byte) error { return rows.Scan(entry) },
		`SELECT entry FROM finished_runs WHERE station = $1 AND caller = $2 AND room = $3 AND journey = $4 ORDER BY position`,
		s.station, key.Caller, key.Room, journey)
}

// PruneFinishedRuns deletes the runs from before the given time, if their conversation has ended and has left no undo.
func (s *Store) PruneFinishedRuns(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, "finished_runs", "caller, room, journey, position",
		`made_at < $2 AND NOT EXISTS (`+roomOfRow+` AND (r.uid = t.uid OR r.unsettled))`)
}

// DueRoom is a room with work for the gateway.
type DueRoom struct {
	protocol.RoomKey
	At time.Time
}

// DueRooms lists at most limit rooms that have a wait or an undo, the earliest first, whether or not its time has come.
func (s *Store) DueRooms(ctx context.Context, limit int) ([]DueRoom, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows, room *DueRoom) error {
		return rows.Scan(&room.Caller, &room.Room, unixMilli{&room.At})
	},
		`SELECT caller, room, due_at FROM rooms WHERE station = $1 AND due_at > 0 ORDER BY due_at LIMIT $2`, s.station, limit)
}

// PostponeDue moves a room's time, unless it has changed since it was listed. A replica claims the room's work in this
// way, so that others leave it alone until then. If until is zero, the room has no work.
func (s *Store) PostponeDue(ctx context.Context, room DueRoom, until time.Time) (postponed bool, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		count, err := affected(tx.ExecContext(ctx, `UPDATE rooms SET due_at = $5 WHERE station = $1 AND caller = $2 AND room = $3 AND due_at = $4`,
			s.station, room.Caller, room.Room, room.At.UnixMilli(), dueMillis(until)))
		postponed = count > 0
		return err
	})
	return postponed && err == nil, err
}

// dueMillis rounds up, so that a room is never listed before its work is due.
func dueMillis(due time.Time) int64 {
	if due.IsZero() {
		return 0
	}
	return due.Add(time.Millisecond - 1).UnixMilli()
}
