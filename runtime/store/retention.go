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

// PruneLog deletes the log entries from before the given time.
func (s *Store) PruneLog(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, "log", "seq", `made_at < $2`)
}

// PruneReceipts deletes the recorded answers from before the given time, if their room no longer exists.
func (s *Store) PruneReceipts(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, "receipts", "caller, room, name", `made_at < $2 AND NOT EXISTS (`+roomOfRow+`)`)
}

// PruneEvents deletes the events from before the given time, except those that wait in a room that still exists.
func (s *Store) PruneEvents(ctx context.Context, before time.Time) error {
	return s.prune(ctx, before, "events", "sender, id", `made_at < $2 AND NOT (waiting AND EXISTS (`+roomOfRow+`))`)
}

// roomOfRow selects, as r, the room of the row that prune is looking at.
const roomOfRow = `SELECT 1 FROM rooms r WHERE r.station = t.station AND r.caller = t.caller AND r.room = t.room`

// prune deletes, in batches, the station's rows that meet a condition. key lists the columns of the table's
// primary key after station. In the condition, t is the row and $2 is before.
func (s *Store) prune(ctx context.Context, before time.Time, table, key, condition string) error {
	return s.pruneInBatches(ctx, pruneBatch, before, table, key, condition)
}

func (s *Store) pruneInBatches(ctx context.Context, largest int64, before time.Time, table, key, condition string) (err error) {
	statement := fmt.Sprintf(`DELETE FROM %[1]s WHERE (station, %[2]s) IN
		(SELECT station, %[2]s FROM %[1]s t WHERE station = $1 AND %[3]s LIMIT $3%[4]s)`, table, key, condition, s.skipLocked)
	for batch, deleted := largest, largest; err == nil && deleted == batch; {
		batch, err = s.writeBatch(ctx, min(2*batch, largest), func(ctx context.Context, tx *sql.Tx, batch int64) (err error) {
			deleted, err = affected(tx.ExecContext(ctx, statement, s.station, before.UnixMilli(), batch))
			return err
		})
	}
	return err
}

// writeBatch changes one batch of rows, and returns the batch size for which there was space. SQLite overwrites
// what it deletes, so until the next checkpoint a delete needs as much free space as the rows took.
func (s *Store) writeBatch(ctx context.Context, batch int64, work func(ctx context.Context, tx *sql.Tx, batch int64) error) (int64, error) {
	for ; ; batch = max(1, batch/4) {
		err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return work(ctx, tx, batch) })
		if batch == 1 || !errors.Is(err, protocol.ErrStoreFull) {
			return batch, err
		}
	}
}
