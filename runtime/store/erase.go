package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

const (
	// redactionBytes is how much of the log one transaction of an erasure rewrites.
	redactionBytes = 64 << 10
	scrubAttempts  = 5
)

// ErrUnsettled is returned by Erase if the caller has a write that is partly sent.
var ErrUnsettled = fmt.Errorf("%w: the caller has a submit in flight or a partly sent line: settle it first", protocol.ErrInvalid)

// Erase deletes a caller's rooms, decisions and recordings, and removes all free text from their log entries, which still say
// who did what. It replaces each receipt with tombstone, so that a retry still sends nothing.
func (s *Store) Erase(ctx context.Context, caller string, tombstone []byte, entry *protocol.LogEntry) error {
	err := s.writeWithoutTimeout(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM rooms WHERE station = $1 AND caller = $2 AND NOT unsettled`, s.station, caller); err != nil {
			return err
		}
		var unsettled bool
		if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM rooms WHERE station = $1 AND caller = $2 AND unsettled)`,
			s.station, caller).Scan(&unsettled); err != nil {
			return err
		}
		if unsettled {
			return ErrUnsettled
		}
		var queue statements
		queue.add(`UPDATE receipts SET answer = $3 WHERE station = $1 AND caller = $2`, s.station, caller, tombstone)
		queue.add(`UPDATE events SET waiting = FALSE WHERE station = $1 AND caller = $2`, s.station, caller)
		for _, table := range []string{"journal", "finished_runs", "unanswered", "cancellations", "approvals", "decisions"} {
			queue.add(`DELETE FROM `+table+` WHERE station = $1 AND caller = $2`, s.station, caller)
		}
		// Undoing an edit must not bring back a model that was trained on the caller's data.
		queue.add(deleteUnusedModels, s.station)
		queue.add(nextEdition, s.station)
		if err := queue.exec(ctx, tx); err != nil {
			return err
		}
		if err := s.eraseRecordings(ctx, tx, caller, entry.Time); err != nil {
			return err
		}
		return s.appendLog(ctx, tx, []*protocol.LogEntry{entry})
	})
	if err == nil {
		err = s.redactLog(ctx, caller)
	}
	if err == nil {
		err = s.scrub(ctx)
	}
	return err
}

// redactLog rewrites a few entries at a time, so that calls do not wait behind it.
func (s *Store) redactLog(ctx context.Context, caller string) error {
	var batch []protocol.LogEntry
	size := 0
	for entry, err := range s.Log(ctx, LogQuery{Caller: caller}) {
		if err != nil {
			return err
		}
		if kept := redacted(&entry); !reflect.DeepEqual(kept, entry) {
			batch, size = append(batch, kept), size+entrySize(&entry)
		}
		if size >= redactionBytes {
			if err := s.replaceEntries(ctx, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	return s.replaceEntries(ctx, batch)
}

func (s *Store) replaceEntries(ctx context.Context, entries []protocol.LogEntry) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, entry := range entries {
			seq := entry.ID
			entry.ID = ""
			encoded, err := json.Marshal(entry)
			if err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, `UPDATE log SET entry = $3 WHERE station = $1 AND seq = $2`, s.station, seq, encoded); err != nil {
				return err
			}
		}
		return nil
	})
}

// scrub removes the copies of deleted rows that SQLite keeps in its write-ahead log. It retries for long enough
// that a short read can end. A backup that is still running calls scrub when it ends.
func (s *Store) scrub(ctx context.Context) error {
	for try := 0; !s.remote && try < scrubAttempts; try++ {
		if emptied, err := s.emptyWAL(ctx); emptied || err != nil {
			return err
		}
		time.Sleep(retryInterval)
	}
	return nil
}

// redacted rebuilds an entry from the fields that say who did what, so that a field which is added
// later is erased unless it is listed here.
func redacted(e *protocol.LogEntry) protocol.LogEntry {
	kept := protocol.LogEntry{
		ID: e.ID, Time: e.Time, Revision: e.Revision, Caller: e.Caller, Room: e.Room, Event: e.Event,
		Playbook: e.Playbook, Task: e.Task, Skill: e.Skill, Tool: e.Tool, Lines: e.Lines, Call: e.Call, Undo: e.Undo, Key: e.Key,
		Code: e.Code, By: e.By, Auditing: e.Auditing, Rule: e.Rule, TraceID: e.TraceID, Unchecked: e.Unchecked,
	}
	if e.Event == protocol.EventSubmitted { // The digest in a refusal's entry is free text from the agent.
		kept.Digest = e.Digest
	}
	return kept
}
