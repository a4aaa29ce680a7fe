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

// The errors of a restore that are the user's to mend.
var (
	ErrBadBackup = errors.New("this is not a whole backup")
	ErrNotEmpty  = errors.New("the station already has rooms, a log or evidence, which a restore would overwrite")
)

// backupFormat changes with the tables below. Restore must then go on reading the older ones.
const backupFormat = 3

// table lists what a backup holds of one. It leaves the station out, so another may restore it.
type table struct {
	name                       string
	texts, numbers, flags, raw string
	// derived rows are made by any station that has started, and a restore replaces them.
	derived bool
}

var tables = []table{
	{name: "rooms", texts: "caller room uid", numbers: "version active_at", flags: "unsettled", raw: "state"},
	{name: "journal", texts: "uid caller room", numbers: "began_at submit position", raw: "entry"},
	{name: "receipts", texts: "caller room name", numbers: "made_at", raw: "answer"},
	{name: "unanswered", texts: "caller room fingerprint request delivery", numbers: "number arrived_at made_at", raw: "answer"},
	{name: "events", texts: "sender id caller room type", numbers: "seq made_at", flags: "waiting"},
	{name: "log", texts: "caller room playbook", numbers: "seq made_at", raw: "entry"},
	{name: "decisions", texts: "id door caller room skill left_out mode opened label source", numbers: "made_at", flags: "was_left settled fresh", raw: "request"},
	{name: "approvals", texts: "id caller room skill", numbers: "made_at", raw: "request"},
	{name: "places", texts: "place tally", numbers: "made_at"},
	{name: "trials", texts: "object", numbers: "refusals"},
	{name: "trails", texts: "skill earlier", numbers: "day shard calls rooms"},
	{name: "alarms", texts: "door", numbers: "rang_at"},
	{name: "editions", numbers: "edition", derived: true},
	{name: "models", texts: "ranked holder model_id", numbers: "held_until", raw: "standing model", derived: true},
}

// row gives the table's columns, and a place of the right type for each.
func (t table) row() (columns string, places []any) {
	var names []string
	add := func(list string, place func() any) {
		for name := range strings.FieldsSeq(list) {
			names, places = append(names, name), append(places, place())
		}
	}
	add(t.texts, func() any { return new(string) })
	add(t.numbers, func() any { return new(int64) })
	add(t.flags, func() any { return new(bool) })
	add(t.raw, func() any { return new([]byte) })
	return strings.Join(names, ", "), places
}

// backupLine is one JSON line. The first has the Format, and the last the count of Rows.
type backupLine struct {
	Format int             `json:"convoyBackup,omitempty"`
	Table  string          `json:"table,omitempty"`
	Row    json.RawMessage `json:"row,omitempty"`
	Rows   *int            `json:"rows,omitempty"`
}

// Backup writes all that the station has, as of one instant, in a form that either database restores.
// It waits while two others are running.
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
	// The snapshot has kept the write-ahead log growing, and any text that was erased meanwhile on disk.
	_ = s.scrub(context.WithoutCancel(ctx)) // The next checkpoint does as much.
	return err
}

func (s *Store) dump(ctx context.Context, tx *sql.Tx, t table, write func(json.RawMessage) error) error {
	columns, places := t.row()
	rows, err := tx.QueryContext(ctx, `SELECT `+columns+` FROM `+t.name+` WHERE station = $1`, s.station)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return err
		}
		row, err := json.Marshal(places)
		if err == nil {
			err = write(row)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}

// Restore fills an empty station from a backup, whole or not at all, and says how many rows it had.
func (s *Store) Restore(ctx context.Context, r io.Reader) (count int, err error) {
	err = s.writeOnce(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := execIfAny(ctx, tx, s.beforeRestore); err != nil {
			return err
		}
		if err := s.makeRoom(ctx, tx); err != nil {
			return err
		}
		count, err = readBackup(r, func(t table, columns string, values []any) error {
			marks := make([]string, len(values))
			for i := range marks {
				marks[i] = fmt.Sprint("$", i+2)
			}
			_, err := tx.ExecContext(ctx, `INSERT INTO `+t.name+` (station, `+columns+`) VALUES ($1, `+strings.Join(marks, ", ")+`)`,
				append([]any{s.station}, values...)...)
			return err
		})
		if err != nil {
			return err
		}
		return execIfAny(ctx, tx, s.afterRestore)
	})
	if err != nil {
		s.reclaim(ctx, err) // The body cannot be read twice, but the space is worth having back.
	}
	return count, err
}

// CheckBackup reads a backup to its end, and says how many rows it has.
func CheckBackup(r io.Reader) (int, error) {
	return readBackup(r, func(table, string, []any) error { return nil })
}

func readBackup(r io.Reader, each func(t table, columns string, values []any) error) (int, error) {
	lines := json.NewDecoder(r)
	var first backupLine
	if err := lines.Decode(&first); err != nil || first.Format == 0 {
		return 0, fmt.Errorf("%w: it does not start as convoy store backup writes one", ErrBadBackup)
	}
	if first.Format > backupFormat {
		return 0, fmt.Errorf("%w: a later version of Convoy wrote it", ErrBadBackup)
	}
	for count := 0; ; count++ {
		var line backupLine
		if err := lines.Decode(&line); err != nil {
			return 0, fmt.Errorf("%w: it breaks off at line %d: %w", ErrBadBackup, count+2, err)
		}
		if line.Rows != nil && *line.Rows == count && !lines.More() {
			return count, nil
		}
		i := slices.IndexFunc(tables, func(t table) bool { return t.name == line.Table })
		if i < 0 {
			return 0, fmt.Errorf("%w: line %d is neither a row nor its true end", ErrBadBackup, count+2)
		}
		columns, places := tables[i].row()
		values := slices.Clone(places)
		if err := json.Unmarshal(line.Row, &values); err != nil || len(values) != len(places) {
			return 0, fmt.Errorf("%w: line %d is no row of %s", ErrBadBackup, count+2, line.Table)
		}
		if err := each(tables[i], columns, places); err != nil {
			return 0, err
		}
	}
}

func (s *Store) makeRoom(ctx context.Context, tx *sql.Tx) error {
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

// maxBackups is how many backups run at once. Each holds a connection for as long as its client takes.
const maxBackups = 2

var errBackupInterrupted = errors.New("the backup was stopped, since its snapshot held the space that calls needed")

// backups keeps the running backups from taking the connections and the disk that calls need.
type backups struct {
	turns chan struct{}
	// interruptions is received from by each running backup.
	interruptions chan struct{}
}

func newBackups() backups { return backups{make(chan struct{}, maxBackups), make(chan struct{})} }

// begin waits for a backup's turn. The context that it returns ends if the backup is interrupted.
func (b backups) begin(ctx context.Context) (_ context.Context, end func(), _ error) {
	select {
	case b.turns <- struct{}{}:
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
	return ctx, func() { cancel(nil); <-b.turns }, nil
}

// interrupt ends the snapshots of the running backups, even of those that are waiting for their clients.
func (b backups) interrupt() {
	for range maxBackups {
		select {
		case b.interruptions <- struct{}{}:
		default:
		}
	}
}
