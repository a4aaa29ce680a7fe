package store

import (
	"context"
	"database/sql"

	"convoy.dev/convoy/runtime/protocol"
)

// PostEvent queues an event in a room and logs the entry. It ignores an event that was posted before.
func (s *Store) PostEvent(ctx context.Context, key protocol.RoomKey, event protocol.QueuedEvent, entry *protocol.LogEntry) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := s.checkSpace(ctx, tx, entrySize(entry)); err != nil {
			return err
		}
		added, err := affected(tx.ExecContext(ctx, `INSERT INTO events (station, sender, id, caller, room, type, made_at, waiting)
			VALUES ($1, $2, $3, $4, $5, $6, $7, TRUE) ON CONFLICT DO NOTHING`,
			s.station, event.Sender, event.ID, key.Caller, key.Room, event.Type, event.At.UnixMilli()))
		if added == 0 {
			return err
		}
		return s.appendLog(ctx, tx, []*protocol.LogEntry{entry})
	})
}

// WaitingEvents lists the first events that wait in a room, oldest first.
func (s *Store) WaitingEvents(ctx context.Context, key protocol.RoomKey) ([]protocol.QueuedEvent, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows, event *protocol.QueuedEvent) error {
		return rows.Scan(&event.Sender, &event.ID, &event.Type)
	},
		`SELECT sender, id, type FROM events WHERE station = $1 AND caller = $2 AND room = $3 AND waiting ORDER BY seq LIMIT 1000`,
		s.station, key.Caller, key.Room)
}

func (s *Store) queueEventsTaken(queue *statements, events []protocol.QueuedEvent) {
	for _, event := range events {
		queue.add(`UPDATE events SET waiting = FALSE WHERE station = $1 AND sender = $2 AND id = $3`, s.station, event.Sender, event.ID)
	}
}
