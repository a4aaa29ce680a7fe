package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
)

// ErrConflict is returned for a commit to a room that has changed since it was read.
var ErrConflict = errors.New("the room has changed since it was read")

// ErrCommitUncertain is returned for a write that may have been stored, because the database did not acknowledge its COMMIT.
var ErrCommitUncertain = errors.New("it is not known whether the commit was stored")

// Version is a room's fencing token. It is 0 for a room that is not stored.
type Version int64

// NewVersion returns a version for a commit. It is random, so that it shows whose commit was stored, and so that a
// version that was read from a deleted room never matches a new room with the same key.
func NewVersion() Version { return Version(1 + rand.Int64N(1<<62)) }

// Commit is everything that one step of a command stores. It is stored atomically.
type Commit struct {
	Key protocol.RoomKey
	// Room is nil if the room has not changed.
	Room *RoomState
	// Journal and FinishedRuns may only be set together with Room.
	Journal      []JournalRow
	FinishedRuns []FinishedRun
	// Receipts are the answers to keep for retries. Each replaces any earlier receipt of the same name.
	Receipts []Receipt
	// ReceiptsExpired, if set, deletes the room's receipts from before that time, because their conversation has ended.
	ReceiptsExpired time.Time
	// Unanswered is the call of the write that this commit belongs to, if its row is new or has changed.
	Unanswered *Unanswered
	Locks      LockUpdate
	// EventsTaken lists the events that no longer wait in the room.
	EventsTaken []protocol.QueuedEvent
	// Decisions are new. LabelUpdates apply to these decisions or to earlier ones.
	Decisions      []protocol.Decision
	LabelUpdates   []protocol.LabelUpdate
	RateLimitSlots RateLimitSlots
	// SkillUses are counted on the day of At.
	SkillUses []journey.SkillUse
	At        time.Time
	// Essential is true if the commit records an outcome or an admin's action, and so must succeed on a full disk too.
	Essential bool
	// Log holds the entries to append. The commit sets their ids.
	Log []*protocol.LogEntry
}

// RoomState is a new state for a room that is at version From.
type RoomState struct {
	From, To Version
	UID      string
	// State is nil to keep the stored state, as happens between the calls of a submit.
	State  []byte
	Active time.Time
	// Due is when the room next has work for the gateway, or zero. It is stored only together with State.
	Due time.Time
	// Unsettled marks a room with a submit in flight or a partly sent line. It is never deleted.
	Unsettled bool
	// Approvals lists all of the room's pending requests, or is nil if they have not changed.
	Approvals []Approval
}

// Receipt is the recorded answer to a submit.
type Receipt struct {
	Name   string
	At     time.Time
	Answer []byte
}

// Room reads a room. One that is not stored has no state and version 0.
func (s *Store) Room(ctx context.Context, key protocol.RoomKey) (state []byte, version Version, err error) {
	err = s.scan(ctx, []any{&state, &version}, `SELECT state, version FROM rooms WHERE station = $1 AND caller = $2 AND room = $3`,
		s.station, key.Caller, key.Room)
	return state, version, err
}

// CountRooms counts a caller's rooms, except the temporary rooms of calls that name no room.
func (s *Store) CountRooms(ctx context.Context, caller string) (count int, err error) {
	err = s.scan(ctx, []any{&count}, `SELECT COUNT(*) FROM rooms WHERE station = $1 AND caller = $2 AND room NOT LIKE '`+protocol.CallRoomPrefix+`%'`, s.station, caller)
	return count, err
}

// Receipt reads a recorded answer. It returns nil if there is none.
func (s *Store) Receipt(ctx context.Context, key protocol.RoomKey, name string) (answer []byte, err error) {
	err = s.scan(ctx, []any{&answer}, `SELECT answer FROM receipts WHERE station = $1 AND caller = $2 AND room = $3 AND name = $4`,
		s.station, key.Caller, key.Room, name)
	return answer, err
}

// Commit stores a step of a command.
func (s *Store) Commit(ctx context.Context, commit Commit) error {
	if s.groups != nil {
		return s.commitInGroup(ctx, &commit)
	}
	return s.commitToPostgres(ctx, &commit)
}

func (s *Store) apply(ctx context.Context, tx *sql.Tx, commit *Commit) error {
	if commit.Room != nil {
		if err := s.putRoom(ctx, tx, commit.Key, commit.Room); err != nil {
			return err
		}
	}
	var records, evidence statements
	s.queueJournal(&records, commit)
	s.queueFinishedRuns(&records, commit)
	s.queueReceipts(&records, commit)
	s.queueUnanswered(&records, commit.Unanswered)
	if err := records.exec(ctx, tx); err != nil {
		return err
	}
	if err := s.changeLocks(ctx, tx, commit.Locks); err != nil {
		return err
	}
	if err := s.putRateLimitSlots(ctx, tx, commit.RateLimitSlots); err != nil {
		return err
	}
	s.queueSkillUses(&evidence, commit.SkillUses, commit.At)
	s.queueEventsTaken(&evidence, commit.EventsTaken)
	s.queueDecisions(&evidence, commit.Decisions, commit.LabelUpdates)
	if err := evidence.exec(ctx, tx); err != nil {
		return err
	}
	return s.appendLog(ctx, tx, commit.Log)
}

func (s *Store) queueReceipts(queue *statements, commit *Commit) {
	key := commit.Key
	if !commit.ReceiptsExpired.IsZero() {
		queue.add(`DELETE FROM receipts WHERE station = $1 AND caller = $2 AND room = $3 AND made_at < $4`,
			s.station, key.Caller, key.Room, commit.ReceiptsExpired.UnixMilli())
	}
	for _, receipt := range commit.Receipts {
		queue.add(`INSERT INTO receipts (station, caller, room, name, made_at, answer) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (station, caller, room, name) DO UPDATE SET made_at = $5, answer = $6`,
			s.station, key.Caller, key.Room, receipt.Name, receipt.At.UnixMilli(), receipt.Answer)
	}
}

func (s *Store) putRoom(ctx context.Context, tx *sql.Tx, key protocol.RoomKey, room *RoomState) error {
	statement := `INSERT INTO rooms (station, caller, room, version, active_at, unsettled, state, uid, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`
	due := sql.NullInt64{Int64: dueMillis(room.Due), Valid: room.State != nil}
	args := []any{s.station, key.Caller, key.Room, int64(room.To), room.Active.UnixMilli(), room.Unsettled, room.State, room.UID, due}
	if room.From != 0 {
		statement = `UPDATE rooms SET version = $4, active_at = $5, unsettled = $6, state = COALESCE($7, state), uid = $8, due_at = COALESCE($9, due_at)
			WHERE station = $1 AND caller = $2 AND room = $3 AND version = $10`
		args = append(args, int64(room.From))
	}
	err := conflictIfUnchanged(tx.ExecContext(ctx, statement, args...))
	if err == nil && room.Approvals != nil {
		return s.putApprovals(ctx, tx, key, room.Approvals)
	}
	return err
}

func scanRoomKey(rows *sql.Rows, key *protocol.RoomKey) error {
	return rows.Scan(&key.Caller, &key.Room)
}

// UnsettledRooms lists the rooms with a submit in flight or a partly sent line.
func (s *Store) UnsettledRooms(ctx context.Context) ([]protocol.RoomKey, error) {
	// With ORDER BY, SQLite would avoid a sort by reading every room in key order.
	keys, err := collect(ctx, s.reader, scanRoomKey, `SELECT caller, room FROM rooms WHERE station = $1 AND unsettled`, s.station)
	slices.SortFunc(keys, func(a, b protocol.RoomKey) int {
		return cmp.Or(cmp.Compare(a.Caller, b.Caller), cmp.Compare(a.Room, b.Room))
	})
	return keys, err
}

// IdleRooms lists at most limit rooms that have been idle since the given time and are not unsettled.
func (s *Store) IdleRooms(ctx context.Context, since time.Time, limit int) ([]protocol.RoomKey, error) {
	return collect(ctx, s.reader, scanRoomKey,
		`SELECT caller, room FROM rooms WHERE station = $1 AND active_at <= $2 AND NOT unsettled ORDER BY active_at LIMIT $3`,
		s.station, since.UnixMilli(), limit)
}

const deleteRoom = `DELETE FROM rooms WHERE station = $1 AND caller = $2 AND room = $3 AND version = $4`

// DeleteRoom deletes a room that is still at that version, and logs the entries.
func (s *Store) DeleteRoom(ctx context.Context, key protocol.RoomKey, version Version, log []*protocol.LogEntry) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := conflictIfUnchanged(tx.ExecContext(ctx, deleteRoom, s.station, key.Caller, key.Room, int64(version)))
		if err != nil {
			return err
		}
		if err := s.putApprovals(ctx, tx, key, nil); err != nil {
			return err
		}
		return s.appendLog(ctx, tx, log)
	})
}

// RecentRooms calls visit for the rooms that were active most recently, newest first. state is only valid
// until visit returns. more is true if older rooms were left out.
func (s *Store) RecentRooms(ctx context.Context, limit int, visit func(key protocol.RoomKey, state []byte) error) (more bool, err error) {
	return s.readUpTo(ctx, limit, maxRecentBytes, func(rows *sql.Rows) (int, error) {
		var key protocol.RoomKey
		var state sql.RawBytes
		if err := rows.Scan(&key.Caller, &key.Room, &state); err != nil {
			return 0, err
		}
		return len(state), visit(key, state)
	}, `SELECT caller, room, state FROM rooms WHERE station = $1 ORDER BY active_at DESC LIMIT $2`, s.station, limit+1)
}
