package store

import (
	"context"
	"database/sql"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

// Delivery is what is known about whether the answer to a write has reached the agent.
type Delivery string

// The states of a delivery. A call whose answer was written usually has no row at all.
const (
	// DeliveryPending means that the replica that serves the call has not reported yet.
	DeliveryPending Delivery = "pending"
	// DeliveryLost means that the call's connection closed, or that it was cancelled, before its answer was written.
	DeliveryLost Delivery = "lost"
	// DeliveryWritten is kept for a call with no room whose line still waits, so that an equal call finds that line.
	DeliveryWritten Delivery = "written"
)

// WriteRef names a call of a write, by its number in its room.
type WriteRef struct {
	protocol.RoomKey
	Number int
}

// Unanswered is a call of a write whose answer may not have reached the agent.
type Unanswered struct {
	WriteRef
	// Fingerprint is set only for a call that names no room.
	Fingerprint string
	// Request is the id by which the host would cancel the call, at any time after Arrived.
	Request     string
	Arrived, At time.Time
	Delivery    Delivery
	// Answer is the answer to replay to a repeat, or nil.
	Answer []byte
}

// DeliveryMark records that the answer to a write has been written to the connection.
type DeliveryMark struct {
	WriteRef
	// Request and Arrived are those of the call that got the answer, which may be a repeat.
	Request string
	Arrived time.Time
	// From is the first write number that the mark covers. An agent that has received a new write's answer no longer
	// waits for earlier ones.
	From int
	// LineWaits is true if the call names no room and its line is still pending.
	LineWaits bool
	// DeleteRoom is the version of a room that was made for this call alone and is no longer needed, or 0.
	DeleteRoom Version
}

func (s *Store) queueUnanswered(queue *statements, u *Unanswered) {
	if u == nil {
		return
	}
	queue.add(`INSERT INTO unanswered (station, caller, room, number, fingerprint, request, arrived_at, made_at, delivery, answer)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (station, caller, room, number) DO UPDATE SET
		fingerprint = $5, request = $6, arrived_at = $7, made_at = $8, delivery = $9, answer = $10`,
		s.station, u.Caller, u.Room, u.Number, u.Fingerprint, u.Request, u.Arrived.UnixMilli(), u.At.UnixMilli(), u.Delivery, u.Answer)
}

const selectUnanswered = `SELECT room, number, request, arrived_at, made_at, CASE WHEN delivery = 'pending' AND EXISTS (SELECT 1 FROM cancellations c
	WHERE c.station = u.station AND c.caller = u.caller AND c.request = u.request AND c.made_at >= u.arrived_at) THEN 'lost' ELSE delivery END, `

func (s *Store) unanswered(ctx context.Context, caller, rest string, args ...any) ([]Unanswered, error) {
	return collect(ctx, s.reader, func(rows *sql.Rows, u *Unanswered) error {
		u.Caller = caller
		return rows.Scan(&u.Room, &u.Number, &u.Request, unixMilli{&u.Arrived}, unixMilli{&u.At}, &u.Delivery, &u.Answer)
	}, selectUnanswered+rest, append([]any{s.station, caller}, args...)...)
}

// Unanswered reads what is known about a call's answer. It returns nil once the answer has been written.
func (s *Store) Unanswered(ctx context.Context, write WriteRef) (*Unanswered, error) {
	rows, err := s.unanswered(ctx, write.Caller, `answer FROM unanswered u WHERE station = $1 AND caller = $2 AND room = $3 AND number = $4`, write.Room, write.Number)
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], err
}

// EqualCalls lists, without their answers, a caller's calls that name no room and have this fingerprint.
func (s *Store) EqualCalls(ctx context.Context, caller, fingerprint string) ([]Unanswered, error) {
	return s.unanswered(ctx, caller, `NULL FROM unanswered u WHERE station = $1 AND caller = $2 AND fingerprint = $3 AND fingerprint <> ''`, fingerprint)
}

// MarkLost records that a call's connection has closed, unless a repeat has taken over since.
func (s *Store) MarkLost(ctx context.Context, call *Unanswered) error {
	return s.exec(ctx, `UPDATE unanswered SET delivery = 'lost' WHERE station = $1 AND caller = $2 AND room = $3 AND number = $4
		AND request = $5 AND arrived_at = $6`, s.station, call.Caller, call.Room, call.Number, call.Request, call.Arrived.UnixMilli())
}

// MarkDelivered records that answers have been written, except the answers to cancelled requests.
func (s *Store) MarkDelivered(ctx context.Context, answers []DeliveryMark) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, a := range answers {
			change := `DELETE FROM unanswered`
			if a.LineWaits {
				change = `UPDATE unanswered SET delivery = 'written', answer = NULL`
			}
			changed, err := affected(tx.ExecContext(ctx, change+` WHERE station = $1 AND caller = $2 AND room = $3 AND number BETWEEN $4 AND $5
				AND NOT EXISTS (SELECT 1 FROM cancellations WHERE station = $1 AND caller = $2 AND request = $6 AND made_at >= $7)`,
				s.station, a.Caller, a.Room, a.From, a.Number, a.Request, a.Arrived.UnixMilli()))
			if err == nil && changed > 0 && a.DeleteRoom != 0 {
				_, err = tx.ExecContext(ctx, deleteRoom, s.station, a.Caller, a.Room, int64(a.DeleteRoom))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Cancel records that a host has cancelled one of a caller's requests. Any replica may be serving it.
func (s *Store) Cancel(ctx context.Context, caller, request string, at time.Time) error {
	return s.exec(ctx, `INSERT INTO cancellations (station, caller, request, made_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (station, caller, request) DO UPDATE SET made_at = $4`, s.station, caller, request, at.UnixMilli())
}

// PruneUnanswered deletes the calls and the cancellations from before the given time. It keeps a call while its
// room has a write that is in progress or unresolved, and keeps a call that names no room until its temporary room
// is deleted.
func (s *Store) PruneUnanswered(ctx context.Context, before time.Time) error {
	if err := s.prune(ctx, before, "unanswered", "caller, room, number",
		`made_at < $2 AND NOT EXISTS (`+roomOfRow+` AND (r.unsettled OR t.fingerprint <> ''))`); err != nil {
		return err
	}
	return s.prune(ctx, before, "cancellations", "caller, request", `made_at < $2`)
}
