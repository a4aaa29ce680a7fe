package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

// A page of the log ends at whichever it reaches first: one entry can hold megabytes.
const logPage, logPageBytes = 500, 1 << 20

const intoLog = `INSERT INTO log (station, made_at, caller, room, playbook, entry) `

// LogQuery selects entries. What is left out selects all.
type LogQuery struct {
	Caller, Room, Playbook string
	Since                  time.Time
	// After is the id of the last entry already seen.
	After int64
}

func (s *Store) appendLog(ctx context.Context, tx *sql.Tx, entries []*protocol.LogEntry) error {
	for _, entry := range entries {
		if entry.ID = ""; entry.Auditing != "" {
			if err := s.countTrial(ctx, tx, entry.Auditing); err != nil {
				return err
			}
		}
		encoded, err := json.Marshal(entry)
		if err != nil {
			return err
		}
		seq, err := s.insertEntry(ctx, tx, s.station, entry.Time.UnixMilli(), entry.Caller, entry.Room, entry.Playbook, encoded)
		if err != nil {
			return err
		}
		entry.ID = strconv.FormatInt(seq, 10)
	}
	return nil
}

// Log yields the entries in order. It reads a page at a time, so a slow reader holds no connection.
func (s *Store) Log(ctx context.Context, query LogQuery) iter.Seq2[protocol.LogEntry, error] {
	where, args := `seq > $1 AND seq <= $4 AND `+s.logFilter, []any{query.After, s.station, query.Since.UnixMilli(), nil}
	if query.Room != "" {
		where, args = where+` AND station = $2 AND room = $5`, append(args, query.Room)
	}
	for _, filter := range [][2]string{{"playbook", query.Playbook}, {"caller", query.Caller}} {
		if filter[1] != "" {
			args = append(args, filter[1])
			where += fmt.Sprintf(` AND %s = $%d`, filter[0], len(args))
		}
	}
	statement := fmt.Sprintf(`SELECT seq, entry FROM log WHERE %s ORDER BY seq LIMIT %d`, where, logPage)
	return func(yield func(protocol.LogEntry, error) bool) {
		end, err := s.endOfLog(ctx)
		if err != nil {
			yield(protocol.LogEntry{}, err)
			return
		}
		for last, more := query.After, true; more; {
			args[0], args[3] = last, end
			var page []protocol.LogEntry
			size := 0
			_, err := collect(ctx, s.reader, func(rows *sql.Rows, _ *struct{}) error {
				var encoded sql.RawBytes
				if err := rows.Scan(&last, &encoded); err != nil {
					return err
				}
				page, size = append(page, protocol.LogEntry{ID: strconv.FormatInt(last, 10)}), size+len(encoded)
				if err := json.Unmarshal(encoded, &page[len(page)-1]); err != nil || size < logPageBytes {
					return err
				}
				return errEnough
			}, statement, args...)
			if err != nil && !errors.Is(err, errEnough) {
				yield(protocol.LogEntry{}, err)
				return
			}
			for _, entry := range page {
				if !yield(entry, nil) {
					return
				}
			}
			more = len(page) == logPage || size >= logPageBytes
		}
	}
}

// endOfLog gives an id up to which every entry has been committed. Transactions do not commit in the
// order of their ids, and a reader that follows the log with After would pass over a late one.
func (s *Store) endOfLog(ctx context.Context) (end int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	for {
		err = transact(ctx, s.reader, &sql.TxOptions{ReadOnly: true}, func(ctx context.Context, tx *sql.Tx) error {
			if s.logFence != "" {
				if _, err := tx.ExecContext(ctx, s.logFence, s.station); err != nil {
					return err
				}
			}
			return tx.QueryRowContext(ctx, `SELECT COALESCE((SELECT seq FROM log WHERE `+s.logFilter+` AND seq > $1 ORDER BY seq DESC LIMIT 1), 0)`,
				0, s.station, 0).Scan(&end)
		})
		if !isLockTimeout(err) {
			return end, err
		}
		time.Sleep(fenceRest)
	}
}
