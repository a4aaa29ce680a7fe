package station

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/jsonshape"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/submit"
)

const (
	// MaxRoomBytes bounds a stored room: a line of the largest request, or two answers of the largest size.
	MaxRoomBytes = 12 << 20
	// valueBytes is what each key and value adds to a room's size, for the memory that it takes once decoded.
	valueBytes = 24

	// patience is how long a command waits for its room: long enough to outlast a dead sender's lease.
	patience = submit.Lease + 2*time.Second
	pollRoom = 25 * time.Millisecond
	// planLag is how long a replica may take to hear of a playbook that another already serves.
	planLag = time.Minute
)

var (
	errRoomBusy     = errors.New("the room is held by another call")
	errRoomTooLarge = errors.New("the room is too large")
	errPlanBehind   = errors.New("the room's playbook is newer than this replica's plan")
)

// visit is one reading of a room, with what has been decided since.
type visit struct {
	*journey.Transition
	station *Station
	served  *served
	key     protocol.RoomKey
	version store.Version
	// stored is the room as the store has it, and edition that of its selection.
	stored  []byte
	edition int
	// awaiting holds the ids of the approvals that the store lists for it.
	awaiting []string

	// These go with the next commit.
	receipts        []store.Receipt
	receiptsExpired time.Time
	unanswered      *store.Unanswered
	// releasedLocks are names that the call's locks give up.
	releasedLocks []string
	events        []protocol.QueuedEvent
	entries       []*protocol.LogEntry
	decisions     []protocol.Decision
	// essential is true if the commits record an outcome or an admin's act.
	essential bool
	// call is the agent's call that the visit is for, or nil.
	call *callState
	// logged is how many of the changes have an entry.
	logged int
	// digest and traceID mark the entries.
	digest, traceID string
}

// read gathers a room. Its caller, if it has one, is for the reader to fill in.
func (s *Station) read(ctx context.Context, key protocol.RoomKey) (*visit, error) {
	state, version, err := s.Store.Room(ctx, key)
	if err != nil {
		return nil, err
	}
	if version == 0 {
		return s.blank(key), nil
	}
	room, current, err := journey.DecodeRoom(state)
	if err != nil {
		s.noteUnreadable(key, err)
		return nil, err
	}
	if !current { // It is written in the new format only once it changes.
		state = journey.EncodeRoom(room)
	}
	v := s.visit(key, room, state)
	v.version, v.edition, v.awaiting = version, v.Room.SelectionVersion, approvalIDs(v.Room)
	if open := v.Room.Journey; open != nil && v.Playbook() == nil && open.OpenedAt.After(v.served.since) && v.Now.Sub(open.OpenedAt) < planLag {
		return nil, errPlanBehind
	}
	return v, nil
}

// blank is a visit to a room that is not stored.
func (s *Station) blank(key protocol.RoomKey) *visit {
	room := &journey.Room{UID: rand.Text()}
	return s.visit(key, room, journey.EncodeRoom(room))
}

func (s *Station) visit(key protocol.RoomKey, room *journey.Room, stored []byte) *visit {
	served := s.served.Load()
	return &visit{
		Transition: &journey.Transition{Plan: served.Plan, Room: room, Now: s.Now().UTC()},
		station:    s, served: served, key: key, stored: stored,
	}
}

// enter reads a room and brings it up to date: it ends the submit of a sender that died, and
// applies the time that has passed. A room that is left with a submit is held by a live sender.
func (s *Station) enter(ctx context.Context, key protocol.RoomKey) (*visit, error) {
	v, err := s.read(ctx, key)
	if err != nil {
		return nil, err
	}
	if inFlight := v.Room.Submit; inFlight != nil {
		if v.Now.Before(inFlight.LeaseUntil) {
			return v, nil
		}
		v.keepReceipt(inFlight.Receipt, receipt{Answer: protocol.Answer{Submit: v.Recover()}})
		v.essential = true
		if err := v.commit(ctx); err != nil {
			return nil, err
		}
		v.essential = false
	}
	uid := v.Room.UID
	v.Refresh(rand.Text(), key.Room == protocol.SharedRoom && v.Plan.Spec.Rooms.Fallback == v1alpha1.FallbackCaller)
	if v.Room.UID != uid {
		v.receiptsExpired = v.Now.Add(-v.Plan.Spec.Rooms.IdleTimeout.Duration)
	}
	return v, nil
}

// decide runs a step on a room until its commit wins. An exclusive step waits its turn first. Any
// other waits only if it turns out to change a room that a submit holds.
func (s *Station) decide(ctx context.Context, key protocol.RoomKey, exclusive bool, step func(*visit) error) error {
	return s.decideOrWait(ctx, key, exclusive, step, func(*journey.Room) {})
}

// decideOrWait is decide for a step that must know when it waits. beforeWait is given the room as it is then.
func (s *Station) decideOrWait(ctx context.Context, key protocol.RoomKey, exclusive bool, step func(*visit) error, beforeWait func(*journey.Room)) error {
	waiting, stopWaiting := context.WithTimeout(ctx, patience)
	defer stopWaiting()
	if exclusive {
		leave, err := s.turns.join(waiting, key, func() {
			if v, err := s.read(ctx, key); err == nil {
				beforeWait(v.Room)
			}
		})
		if err != nil {
			return errRoomBusy
		}
		defer leave()
	}
	for {
		v, err := s.enter(ctx, key)
		switch {
		case err != nil:
		case exclusive && v.Room.Submit != nil:
			beforeWait(v.Room)
			err = errRoomBusy
		default:
			err = step(v)
		}
		switch {
		case errors.Is(err, errRoomBusy):
			if time.Sleep(pollRoom); waiting.Err() != nil {
				return err
			}
		case !errors.Is(err, store.ErrConflict):
			return err
		case ctx.Err() != nil:
			return errRoomBusy
		}
	}
}

// settle commits a step that does not hold the room. heard says that the caller made it.
func (v *visit) settle(ctx context.Context, heard bool) error {
	if offersTooLarge(v.Room.Offers) {
		return errRoomTooLarge
	}
	stamp := heard && v.Room.Submit == nil
	if stamp && v.Room.SelectionVersion != v.edition { // It has surely changed, so it need not be encoded twice.
		v.Room.Active, stamp = v.Now, false
	}
	state := journey.EncodeRoom(v.Room)
	changed := !bytes.Equal(state, v.stored)
	switch {
	case changed && v.Room.Submit != nil:
		return errRoomBusy
	case changed && isTooLarge(state) && weight(state) > weight(v.stored):
		return errRoomTooLarge
	case stamp && (changed || v.looksQuiet()):
		v.Room.Active = v.Now
		return v.commit(ctx)
	default:
		return v.save(ctx, state)
	}
}

// weight is a room's size, as its limit counts it.
func weight(state []byte) int { return len(state) + valueBytes*jsonshape.Of(state).Values }

func isTooLarge(state []byte) bool {
	return len(state)*(1+valueBytes) > MaxRoomBytes && weight(state) > MaxRoomBytes
}

// offersTooLarge stops a room before it is encoded: each offer repeats the arguments of the call that
// showed it, so one request could make it hundreds of times its limit.
func offersTooLarge(offers []*journey.Offer) bool {
	size := 0
	for i := 0; i < len(offers) && size <= MaxRoomBytes; i++ {
		if len(offers[i].Args) > 0 {
			size += len(exactjson.Encode(offers[i].Args))
		}
	}
	return size > MaxRoomBytes
}

// looksQuiet reports whether a stored room's last activity is worth writing again. Doing so at each
// read would cost a durable write, and the time-outs that it serves are coarse.
func (v *visit) looksQuiet() bool { return v.version != 0 && v.Now.Sub(v.Room.Active) > v.coarseness() }

func (v *visit) coarseness() time.Duration {
	return min(v.Plan.Spec.Rooms.IdleTimeout.Duration, v.Plan.Spec.Calibration.SettleAfter.Duration) / 50
}
