package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

// pruneBatch keeps each transaction short, so that calls do not wait behind it.
const pruneBatch = 1000

// PruneLog deletes the log's entries from before then.
func (s *Store) PruneLog(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, `DELETE FROM log WHERE (station, seq) IN (SELECT station, seq FROM log WHERE station = $1 AND made_at < $2 LIMIT $3%s)`)
}

// PruneReceipts deletes the recorded answers from before then whose room is gone.
func (s *Store) PruneReceipts(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, `DELETE FROM receipts WHERE (station, caller, room, name) IN
		(SELECT station, caller, room, name FROM receipts p WHERE station = $1 AND made_at < $2
		AND NOT EXISTS (SELECT 1 FROM rooms r WHERE r.station = p.station AND r.caller = p.caller AND r.room = p.room) LIMIT $3%s)`)
}

// PruneEvents deletes the events from before then, but for those that wait in a room still in use.
func (s *Store) PruneEvents(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, `DELETE FROM events WHERE (station, sender, id) IN (SELECT station, sender, id FROM events e WHERE station = $1 AND made_at < $2
		AND NOT (waiting AND EXISTS (SELECT 1 FROM rooms r WHERE r.station = e.station AND r.caller = e.caller AND r.room = e.room))
		LIMIT $3%s)`)
}

func (s *Store) prune(ctx context.Context, before time.Time, statement string) (err error) {
	for batch, deleted := int64(pruneBatch), int64(pruneBatch); err == nil && deleted == batch; {
		batch, err = s.writeBatch(ctx, min(2*batch, pruneBatch), func(ctx context.Context, tx *sql.Tx, batch int64) (err error) {
			deleted, err = affected(tx.ExecContext(ctx, fmt.Sprintf(statement, s.skipLocked), s.station, before.UnixMilli(), batch))
			return err
		})
	}
	return err
}

// writeBatch changes at most a batch of rows, and returns the size of batch that fitted. SQLite overwrites
// what it deletes, so deleting takes as much free space as the rows did until the next checkpoint.
func (s *Store) writeBatch(ctx context.Context, batch int64, work func(ctx context.Context, tx *sql.Tx, batch int64) error) (int64, error) {
	for ; ; batch = max(1, batch/4) {
		err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return work(ctx, tx, batch) })
		if batch == 1 || !errors.Is(err, protocol.ErrStoreFull) {
			return batch, err
		}
	}
}
