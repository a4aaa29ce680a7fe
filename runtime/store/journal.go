package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

// JournalRow is one encoded entry of a room's journal. A later row with the same key replaces it.
type JournalRow struct {
	Began            time.Time
	Submit, Position int
	Entry            []byte
}

func (s *Store) queueJournal(queue *statements, commit *Commit) {
	for _, row := range commit.Journal {
		queue.add(`INSERT INTO journal (station, began_at, uid, submit, position, caller, room, entry)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (station, began_at, uid, submit, position) DO UPDATE SET entry = $8`,
			s.station, row.Began.UnixMilli(), commit.Room.UID, row.Submit, row.Position, commit.Key.Caller, commit.Key.Room, row.Entry)
	}
}

// Journal returns the entries of a submit from one position on, with the room's version and time of last
// activity at the same instant. The version is 0 if the room is gone.
func (s *Store) Journal(ctx context.Context, key protocol.RoomKey, uid string, from JournalRow) (entries [][]byte, version Version, active time.Time, err error) {
	entries, err = collect(ctx, s.reader, func(rows *sql.Rows, entry *[]byte) error { return rows.Scan(&version, unixMilli{&active}, entry) },
		`SELECT r.version, r.active_at, j.entry FROM rooms r
		LEFT JOIN journal j ON j.station = r.station AND j.began_at = $4 AND j.uid = $5 AND j.submit = $6 AND j.position >= $7
		WHERE r.station = $1 AND r.caller = $2 AND r.room = $3 ORDER BY j.position`,
		s.station, key.Caller, key.Room, from.Began.UnixMilli(), uid, from.Submit, from.Position)
	return slices.DeleteFunc(entries, func(entry []byte) bool { return entry == nil }), version, active, err
}

// PruneJournal deletes the entries of submits that began before the given time, if their conversation has ended.
func (s *Store) PruneJournal(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, "journal", "began_at, uid, submit, position", `began_at < $2 AND NOT EXISTS (`+roomOfRow+` AND r.uid = t.uid)`)
}
