package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/protocol/recording"
)

// spaceForCalls is how much of a volume recordings leave free, unless that is more than a quarter of it.
const spaceForCalls = 256 << 20

// ErrNoSpaceToRecord is returned well before the volume is full, so that recordings never keep calls from being served.
var ErrNoSpaceToRecord = errors.New("the space that is left on the store's volume is kept for calls")

// recordingsLock keeps a batch from being added between an erasure's check and its commit.
const recordingsLock = "recordings"

const insertBatch = `INSERT INTO recordings (station, made_at, id, caller, until_at, events, batch) VALUES ($1, $2, $3, $4, $5, $6, $7)`

// Record stores events, apart from those whose caller has been erased since they happened.
func (s *Store) Record(ctx context.Context, events []*recording.Event) error {
	if space, err := s.Space(ctx); err != nil {
		return err
	} else if space != nil && space.Available < min(space.Capacity/4, spaceForCalls) {
		return ErrNoSpaceToRecord
	}
	batches, err := batchesOf(events) // This is done first, because calls wait while the transaction is open.
	if err != nil {
		return err
	}
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := s.serializeOn(ctx, tx, recordingsLock); err != nil {
			return err
		}
		var queue statements
		for _, b := range batches {
			kept, err := s.withoutErased(ctx, tx, b)
			if err != nil {
				return err
			}
			for _, b := range kept {
				queue.add(insertBatch, s.station, b.madeAt, b.id, b.caller, b.untilAt, b.events, b.encoded)
			}
		}
		return queue.exec(ctx, tx)
	})
}

// withoutErased returns the batch, or what is left of it if its caller was erased while it was in memory.
func (s *Store) withoutErased(ctx context.Context, tx *sql.Tx, b *batch) ([]*batch, error) {
	var erasedAt int64
	err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(until_at), 0) FROM recordings WHERE station = $1 AND caller = $2 AND events = 0`,
		s.station, b.caller).Scan(&erasedAt)
	if err != nil || erasedAt < b.madeAt {
		return []*batch{b}, err
	}
	events, err := decodeBatch[recording.Event](b)
	if err != nil {
		return nil, err
	}
	return batchesOf(slices.DeleteFunc(events, func(event *recording.Event) bool { return event.Time.UnixMilli() <= erasedAt }))
}

func (s *Store) eraseRecordings(ctx context.Context, tx *sql.Tx, caller string, at time.Time) error {
	if err := s.serializeOn(ctx, tx, recordingsLock); err != nil {
		return err
	}
	var queue statements
	queue.add(`DELETE FROM recordings WHERE station = $1 AND caller = $2`, s.station, caller)
	queue.add(insertBatch, s.station, at.UnixMilli(), 0, caller, at.UnixMilli(), 0, []byte{batchFormat})
	return queue.exec(ctx, tx)
}

// PruneRecordings deletes the batches that ended before the given time.
func (s *Store) PruneRecordings(ctx context.Context, before time.Time) error {
	return s.pruneInBatches(ctx, recordingsPruned, before, "recordings", "made_at, id, caller", `made_at < $2 AND until_at < $2`)
}

// recordingsPruned is how many rows one transaction deletes. Each can hold a megabyte.
const recordingsPruned = 32
