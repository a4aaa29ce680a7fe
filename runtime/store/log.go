package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

// A page of the log is limited in both rows and bytes, because one entry can hold megabytes.
const logPage, logPageBytes = 500, 1 << 20

// maxRecentBytes bounds a list of recent entries or rooms, because each one can hold megabytes.
const maxRecentBytes = 16 << 20

const intoLog = `INSERT INTO log (station, made_at, caller, room, playbook, entry) `

// LogQuery selects log entries. An empty field matches every entry.
type LogQuery struct {
	Caller, Room, Playbook string
	Since                  time.Time
	// After is the id of the last entry already seen.
	After int64
}

func (s *Store) appendLog(ctx context.Context, tx *sql.Tx, entries []*protocol.LogEntry) error {
	for _, entry := range entries {
		if entry.ID = ""; entry.Auditing != "" {
			if _, err := tx.ExecContext(ctx, `INSERT INTO trials (station, object, refusals) VALUES ($1, $2, 1)
				ON CONFLICT (station, object) DO UPDATE SET refusals = trials.refusals + 1`, s.station, entry.Auditing); err != nil {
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

// Log yields the matching entries in the order of their ids.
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
	statement := fmt.Sprintf(`SELECT seq, entry FROM log WHERE %s ORDER BY seq LIMIT %d`, where, logPage+1)
	start := protocol.LogEntry{ID: strconv.FormatInt(query.After, 10)}
	return paged(start, func(last protocol.LogEntry) (page []protocol.LogEntry, more bool, err error) {
		if last.ID == start.ID {
			if args[3], err = s.endOfLog(ctx); err != nil {
				return nil, false, err
			}
		}
		args[0], _ = strconv.ParseInt(last.ID, 10, 64) // The store has formatted every id.
		return s.readEntries(ctx, logPage, logPageBytes, statement, args...)
	})
}

// RecentLog lists the newest entries, newest first, of one room or, if key is zero, of the whole station.
// more is true if older entries were left out.
func (s *Store) RecentLog(ctx context.Context, key protocol.RoomKey, limit int) (entries []protocol.LogEntry, more bool, err error) {
	where, args := s.logFilter, []any{limit + 1, s.station, 0}
	if key != (protocol.RoomKey{}) {
		where, args = where+` AND station = $2 AND room = $4 AND caller = $5`, append(args, key.Room, key.Caller)
	}
	return s.readEntries(ctx, limit, maxRecentBytes, `SELECT seq, entry FROM log WHERE `+where+` ORDER BY seq DESC LIMIT $1`, args...)
}

func (s *Store) readEntries(ctx context.Context, maxRows, maxBytes int, query string, args ...any) (entries []protocol.LogEntry, more bool, err error) {
	more, err = s.readUpTo(ctx, maxRows, maxBytes, func(rows *sql.Rows) (int, error) {
		var seq string
		var encoded sql.RawBytes
		if err := rows.Scan(&seq, &encoded); err != nil {
			return 0, err
		}
		var entry protocol.LogEntry
		err := json.Unmarshal(encoded, &entry)
		entry.ID = seq
		entries = append(entries, entry)
		return len(encoded), err
	}, query, args...)
	return entries, more, err
}

// endOfLog returns an id up to which every entry has been committed. Transactions do not commit in the order of
// their ids, so a reader that follows the log with After could otherwise miss a late entry.
func (s *Store) endOfLog(ctx context.Context) (end int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*queryTimeout)
	defer cancel()
	for {
		err = transact(ctx, s.reader, &sql.TxOptions{ReadOnly: true}, func(ctx context.Context, tx *sql.Tx) error {
			if err := execIfAny(ctx, tx, s.logFence, s.station); err != nil {
				return err
			}
			return tx.QueryRowContext(ctx, `SELECT COALESCE((SELECT seq FROM log WHERE `+s.logFilter+` AND seq > $1 ORDER BY seq DESC LIMIT 1), 0)`,
				0, s.station, 0).Scan(&end)
		})
		if !hasCode(err, lockNotAvailable) {
			return end, err
		}
		time.Sleep(retryInterval)
	}
}

// CallersOf lists the callers in the latest 1000 log entries that have this room id.
func (s *Store) CallersOf(ctx context.Context, room string) ([]protocol.RoomKey, error) {
	return collect(ctx, s.reader, scanRoomKey, `SELECT DISTINCT caller, room FROM
		(SELECT caller, room FROM log WHERE station = $1 AND room = $2 ORDER BY seq DESC LIMIT 1000) AS newest ORDER BY caller`, s.station, room)
}

// AuditCounts returns, by Kind/name, how many calls each object's rules in audit mode would have refused.
func (s *Store) AuditCounts(ctx context.Context) (map[string]int64, error) {
	counts := map[string]int64{}
	_, err := collect(ctx, s.reader, func(rows *sql.Rows, object *string) error {
		var count int64
		err := rows.Scan(object, &count)
		counts[*object] = count
		return err
	}, `SELECT object, refusals FROM trials WHERE station = $1`, s.station)
	return counts, err
}

// DeleteAuditCount deletes an object's count.
func (s *Store) DeleteAuditCount(ctx context.Context, object string) error {
	return s.exec(ctx, `DELETE FROM trials WHERE station = $1 AND object = $2`, s.station, object)
}
