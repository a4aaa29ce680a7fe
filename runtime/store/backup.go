package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Errors from Restore that the user must fix.
var (
	ErrBadBackup = errors.New("this is not a complete backup")
	ErrNotEmpty  = errors.New("the station already has rooms, a log or evidence, which a restore would overwrite")
)

// backupFormat must increase whenever the tables below change. Restore must still read the older formats.
const backupFormat = 5

// table lists the columns that a backup holds. The station column is left out, so that another station can restore it.
type table struct {
	name                       string
	texts, numbers, flags, raw string
	// sinceFormat4 is a number that earlier formats do not have. It comes last, and defaults to 0.
	sinceFormat4 string
	// derived is true if any station that has started has rows in the table. A restore replaces them.
	derived bool
}

var tables = []table{
	{name: "rooms", texts: "caller room uid", numbers: "version active_at", flags: "unsettled", raw: "state", sinceFormat4: "due_at"},
	{name: "finished_runs", texts: "caller room journey uid", numbers: "position made_at", raw: "entry"},
	{name: "journal", texts: "uid caller room", numbers: "began_at submit position", raw: "entry"},
	{name: "receipts", texts: "caller room name", numbers: "made_at", raw: "answer"},
	{name: "unanswered", texts: "caller room fingerprint request delivery", numbers: "number arrived_at made_at", raw: "answer"},
	{name: "events", texts: "sender id caller room type", numbers: "seq made_at", flags: "waiting"},
	{name: "log", texts: "caller room playbook", numbers: "seq made_at", raw: "entry"},
	{name: "recordings", texts: "caller", numbers: "made_at id until_at events", raw: "batch"},
	{name: "decisions", texts: "id door caller room skill left_out mode opened label source", numbers: "made_at", flags: "was_left settled fresh", raw: "request"},
	{name: "approvals", texts: "id caller room skill", numbers: "made_at", raw: "request"},
	{name: "places", texts: "place tally", numbers: "made_at"},
	{name: "trials", texts: "object", numbers: "refusals"},
	{name: "trails", texts: "skill earlier", numbers: "day shard calls rooms"},
	{name: "alarms", texts: "door", numbers: "rang_at"},
	{name: "editions", numbers: "edition", derived: true},
	{name: "models", texts: "ranked holder model_id", numbers: "held_until", raw: "standing model", derived: true},
}

// row returns the table's columns, and a scan target of the right type for each.
func (t table) row() (columns string, targets []any) {
	var names []string
	add := func(list string, newTarget func() any) {
		for name := range strings.FieldsSeq(list) {
			names, targets = append(names, name), append(targets, newTarget())
		}
	}
	add(t.texts, func() any { return new(string) })
	add(t.numbers, func() any { return new(int64) })
	add(t.flags, func() any { return new(bool) })
	add(t.raw, func() any { return new([]byte) })
	add(t.sinceFormat4, func() any { return new(int64) })
	return strings.Join(names, ", "), targets
}

// backupLine is one line of JSON. The first line has the Format, and the last has the number of Rows.
type backupLine struct {
	Format int             `json:"convoyBackup,omitempty"`
	Table  string          `json:"table,omitempty"`
	Row    json.RawMessage `json:"row,omitempty"`
	Rows   *int            `json:"rows,omitempty"`
}

// Backup writes a consistent snapshot of the station's data, in a form that either database can restore. It waits
// while two other backups are running.
func (s *Store) Backup(ctx context.Context, w io.Writer) error {
	ctx, end, err := s.backups.begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	err = transact(ctx, s.reader, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}, func(ctx context.Context, tx *sql.Tx) error {
		lines, count := json.NewEncoder(w), 0
		err := execIfAny(ctx, tx, s.beforeBackup)
		if err == nil {
			err = lines.Encode(backupLine{Format: backupFormat})
		}
		for i := 0; i < len(tables) && err == nil; i++ {
			err = s.dump(ctx, tx, tables[i], func(row json.RawMessage) error {
				count++
				return lines.Encode(backupLine{Table: tables[i].name, Row: row})
			})
		}
		if err != nil {
			return err
		}
		return lines.Encode(backupLine{Rows: &count})
	})
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	// The snapshot has made the write-ahead log grow, and has kept on disk any text that was erased in the meantime.
	_ = s.scrub(context.WithoutCancel(ctx)) // If this fails, the next checkpoint does the same.
	return err
}

func (s *Store) dump(ctx context.Context, tx *sql.Tx, t table, write func(json.RawMessage) error) error {
	columns, targets := t.row()
	rows, err := tx.QueryContext(ctx, `SELECT `+columns+` FROM `+t.name+` WHERE station = $1`, s.station)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		row, err := json.Marshal(targets)
		if err == nil {
			err = write(row)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}

// Restore fills an empty station from a backup in one transaction, and returns the number of rows.
func (s *Store) Restore(ctx context.Context, r io.Reader) (count int, err error) {
	err = s.writeOnce(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := execIfAny(ctx, tx, s.beforeRestore); err != nil {
			return err
		}
		if err := s.prepareForRestore(ctx, tx); err != nil {
			return err
		}
		count, err = readBackup(r, func(t table, columns string, values []any) error {
			placeholders := make([]string, len(values))
			for i := range placeholders {
				placeholders[i] = fmt.Sprint("$", i+2)
			}
			_, err := tx.ExecContext(ctx, `INSERT INTO `+t.name+` (station, `+columns+`) VALUES ($1, `+strings.Join(placeholders, ", ")+`)`,
				append([]any{s.station}, values...)...)
			return err
		})
		if err != nil {
			return err
		}
		return execIfAny(ctx, tx, s.afterRestore)
	})
	if err != nil {
		s.reclaim(ctx, err) // The backup cannot be read again for a retry, but the space should still be freed.
	}
	return count, err
}

// CheckBackup validates a backup to its end, and returns the number of rows.
func CheckBackup(r io.Reader) (int, error) {
	return readBackup(r, func(table, string, []any) error { return nil })
}

func readBackup(r io.Reader, each func(t table, columns string, values []any) error) (int, error) {
	lines := json.NewDecoder(r)
	var first backupLine
	if err := lines.Decode(&first); err != nil || first.Format == 0 {
		return 0, fmt.Errorf("%w: it does not start with the header that convoy store backup writes", ErrBadBackup)
	}
	if first.Format > backupFormat {
		return 0, fmt.Errorf("%w: a later version of Convoy wrote it", ErrBadBackup)
	}
	for count := 0; ; count++ {
		var line backupLine
		if err := lines.Decode(&line); err != nil {
			return 0, fmt.Errorf("%w: it is cut off at line %d: %w", ErrBadBackup, count+2, err)
		}
		if line.Rows != nil && *line.Rows == count && !lines.More() {
			return count, nil
		}
		i := slices.IndexFunc(tables, func(t table) bool { return t.name == line.Table })
		if i < 0 {
			return 0, fmt.Errorf("%w: line %d is neither a row nor a valid last line", ErrBadBackup, count+2)
		}
		columns, targets := tables[i].row()
		values, wanted := slices.Clone(targets), len(targets)
		if first.Format < 4 && tables[i].sinceFormat4 != "" {
			wanted--
		}
		if err := json.Unmarshal(line.Row, &values); err != nil || len(values) != wanted {
			return 0, fmt.Errorf("%w: line %d is not a valid row of %s", ErrBadBackup, count+2, line.Table)
		}
		if err := each(tables[i], columns, targets); err != nil {
			return 0, err
		}
	}
}

func (s *Store) prepareForRestore(ctx context.Context, tx *sql.Tx) error {
	for _, t := range tables {
		var used bool
		var err error
		if t.derived {
			_, err = tx.ExecContext(ctx, `DELETE FROM `+t.name+` WHERE station = $1`, s.station)
		} else {
			err = tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM `+t.name+` WHERE station = $1)`, s.station).Scan(&used)
		}
		if used {
			return ErrNotEmpty
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// maxBackups limits concurrent backups, because each one holds a connection until its client has read it all.
const maxBackups = 2

var errBackupInterrupted = errors.New("the backup was stopped, because its snapshot was using disk space that calls needed")

// backups prevents running backups from using up the connections and the disk space that calls need.
type backups struct {
	running chan struct{}
	// Each running backup receives from interruptions.
	interruptions chan struct{}
}

func newBackups() backups { return backups{make(chan struct{}, maxBackups), make(chan struct{})} }

// begin waits until a backup may start. The returned context is cancelled if the backup is interrupted.
func (b backups) begin(ctx context.Context) (_ context.Context, end func(), _ error) {
	select {
	case b.running <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-b.interruptions:
			cancel(errBackupInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil); <-b.running }, nil
}

// interrupt ends the snapshots of the running backups, including those that are waiting for their clients.
func (b backups) interrupt() {
	for range maxBackups {
		select {
		case b.interruptions <- struct{}{}:
		default:
		}
	}
}
