package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
)

// ErrUnsettled is the error of erasing a caller who has a write that is partly sent.
var ErrUnsettled = errors.New("the caller has a submit in flight or a partly sent line: settle it first")

// Erase deletes a caller's rooms and decisions, and takes every free text out of their entries in the
// log, which keeps who did what. Each receipt becomes the tombstone, so that a retry still sends nothing.
func (s *Store) Erase(ctx context.Context, caller string, tombstone []byte, entry *Entry) error {
	err := transact(ctx, s.writer, nil, func(ctx context.Context, tx *sql.Tx) error {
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
		for _, step := range [][]any{
			{`UPDATE receipts SET answer = $3 WHERE station = $1 AND caller = $2`, s.station, caller, tombstone},
			{`UPDATE events SET waiting = FALSE WHERE station = $1 AND caller = $2`, s.station, caller},
			{`DELETE FROM approvals WHERE station = $1 AND caller = $2`, s.station, caller},
			{`DELETE FROM decisions WHERE station = $1 AND caller = $2`, s.station, caller},
			// Undoing an edit must not bring back a model that learnt from the caller.
			{`DELETE FROM models WHERE station = $1 AND held_until < (SELECT MAX(held_until) FROM models WHERE station = $1)`, s.station},
		} {
			if _, err := tx.ExecContext(ctx, step[0].(string), step[1:]...); err != nil {
				return err
			}
		}
		if err := s.nextEdition(ctx, tx); err != nil {
			return err
		}
		return s.appendLog(ctx, tx, []*Entry{entry})
	})
	if err == nil {
		err = s.redactLog(ctx, caller)
	}
	if err == nil && s.afterErase != "" {
		_, err = s.writer.ExecContext(ctx, s.afterErase)
	}
	return err
}

// redactLog goes entry by entry, so that calls do not wait behind it.
func (s *Store) redactLog(ctx context.Context, caller string) error {
	for entry, err := range s.Log(ctx, LogQuery{Caller: caller}) {
		if err != nil {
			return err
		}
		if entry.Reason == "" && entry.Error == "" && entry.Arguments == nil {
			continue
		}
		seq := entry.ID
		entry.ID, entry.Reason, entry.Error, entry.Arguments = "", "", "", nil
		encoded, err := json.Marshal(entry)
		if err != nil {
			return err
		}
		if _, err := s.writer.ExecContext(ctx, `UPDATE log SET entry = $3 WHERE station = $1 AND seq = $2`, s.station, seq, encoded); err != nil {
			return err
		}
	}
	return nil
}
