package store

import (
	"context"
	"database/sql"
	"iter"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

const approvalPage = 100

// Approval is a copy of an approval request that is pending in a room.
type Approval struct {
	ID string
	protocol.RoomKey
	Skill   string
	At      time.Time
	Request []byte
}

func (s *Store) putApprovals(ctx context.Context, tx *sql.Tx, key protocol.RoomKey, approvals []Approval) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM approvals WHERE station = $1 AND caller = $2 AND room = $3`, s.station, key.Caller, key.Room)
	for i := 0; i < len(approvals) && err == nil; i++ {
		a := approvals[i]
		_, err = tx.ExecContext(ctx, `INSERT INTO approvals (station, id, caller, room, skill, made_at, request) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			s.station, a.ID, key.Caller, key.Room, a.Skill, a.At.UnixMilli(), a.Request)
	}
	return err
}

// Approval finds the room and the skill of a request. skill is "" if no pending request has that id.
func (s *Store) Approval(ctx context.Context, id string) (key protocol.RoomKey, skill string, err error) {
	err = s.scan(ctx, []any{&key.Caller, &key.Room, &skill}, `SELECT caller, room, skill FROM approvals WHERE station = $1 AND id = $2`, s.station, id)
	return key, skill, err
}

// Approvals yields the pending requests, oldest first.
func (s *Store) Approvals(ctx context.Context) iter.Seq2[Approval, error] {
	return paged(Approval{At: time.UnixMilli(0)}, func(last Approval) ([]Approval, bool, error) {
		page, err := collect(ctx, s.reader, func(rows *sql.Rows, a *Approval) error {
			err := rows.Scan(&a.ID, &a.Caller, &a.Room, &a.Skill, unixMilli{&a.At}, &a.Request)
			a.At = a.At.UTC()
			return err
		}, `SELECT id, caller, room, skill, made_at, request FROM approvals WHERE station = $1 AND (made_at, id) > ($2, $3)
			ORDER BY made_at, id LIMIT $4`, s.station, last.At.UnixMilli(), last.ID, approvalPage)
		return page, len(page) == approvalPage, err
	})
}
