package station

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/httpjson/shape"
	"convoy.dev/convoy/runtime/journey"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/submit"
)

const (
	// MaxRoomBytes bounds a stored room: a line of the largest request, or two answers of the largest size.
	MaxRoomBytes = 12 << 20
	// valueBytes is what each key and value adds to a room's size, for the memory that it takes once decoded.
	valueBytes = 24
	// SharedRoom is the id of a caller's one room under rooms.fallback.
	SharedRoom = "-"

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
	*journey.Turn
	station *Station
	served  *served
	key     store.RoomKey
	version store.Version
	// stored is the room as the store has it, and edition that of its selection.
	stored  []byte
	edition int
	// awaiting holds the ids of the approvals that the store lists for it.
	awaiting []string

	// These go with the next commit.
	receipt   *store.Receipt
	events    []store.Event
	entries   []*store.Entry
	decisions []store.Decision
	// logged is how many of the changes have an entry.
	logged int
	// digest and traceID mark the entries.
	digest, traceID string
}

// read gathers a room. Its caller, if it has one, is for the reader to fill in.
func (s *Station) read(ctx context.Context, key store.RoomKey) (*visit, error) {
	state, version, err := s.Store.Room(ctx, key)
	if err != nil {
		return nil, err
	}
	if version == 0 {
		return s.blank(key), nil
	}
	v := s.visit(key, &journey.Room{}, state)
	if err := expression.DecodeInto(state, v.Room); err != nil {
		return nil, fmt.Errorf("decoding the room: %w", err)
	}
	v.version, v.edition, v.awaiting = version, v.Room.Edition, approvalIDs(v.Room)
	if open := v.Room.Journey; open != nil && v.Playbook() == nil && open.OpenedAt.After(v.served.since) && v.Now.Sub(open.OpenedAt) < planLag {
		return nil, errPlanBehind
	}
	return v, nil
}

// blank is a visit to a room that is not stored.
func (s *Station) blank(key store.RoomKey) *visit {
	room := &journey.Room{UID: rand.Text()}
	return s.visit(key, room, expression.Encode(room))
}

func (s *Station) visit(key store.RoomKey, room *journey.Room, stored []byte) *visit {
	served := s.served.Load()
	return &visit{
		Turn:    &journey.Turn{Plan: served.Plan, Room: room, Now: s.Now().UTC()},
		station: s, served: served, key: key, stored: stored,
	}
}

// enter reads a room and brings it up to date: it ends the submit of a sender that died, and
// applies the time that has passed. A room that is left with a submit is held by a live sender.
func (s *Station) enter(ctx context.Context, key store.RoomKey) (*visit, error) {
	v, err := s.read(ctx, key)
	if err != nil {
		return nil, err
	}
	if inFlight := v.Room.Submit; inFlight != nil {
		if v.Now.Before(inFlight.LeaseUntil) {
			return v, nil
		}
		v.keepReceipt(inFlight, Answer{Submit: v.Recover()})
		if err := v.commit(ctx); err != nil {
			return nil, err
		}
	}
	v.CatchUp(rand.Text(), key.Room == SharedRoom && v.Plan.Spec.Rooms.Fallback == v1alpha1.FallbackCaller)
	return v, nil
}

// decide runs a step on a room until its commit wins. An exclusive step waits its turn first. Any
// other waits only if it turns out to change a room that a submit holds.
func (s *Station) decide(ctx context.Context, key store.RoomKey, exclusive bool, step func(*visit) error) error {
	waiting, stopWaiting := context.WithTimeout(ctx, patience)
	defer stopWaiting()
	if exclusive {
		leave, err := s.turns.join(waiting, key)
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
	if stamp && v.Room.Edition != v.edition { // It has surely changed, so it need not be encoded twice.
		v.Room.Active, stamp = v.Now, false
	}
	state := expression.Encode(v.Room)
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
func weight(state []byte) int { return len(state) + valueBytes*shape.Of(state).Values }

func isTooLarge(state []byte) bool {
	return len(state)*(1+valueBytes) > MaxRoomBytes && weight(state) > MaxRoomBytes
}

// offersTooLarge stops a room before it is encoded: each offer repeats the arguments of the call that
// showed it, so one request could make it hundreds of times its limit.
func offersTooLarge(offers []*journey.Offer) bool {
	size := 0
	for i := 0; i < len(offers) && size <= MaxRoomBytes; i++ {
		if len(offers[i].Args) > 0 {
			size += len(expression.Encode(offers[i].Args))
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

// commit stores the room, if it has changed, with all that goes with it.
func (v *visit) commit(ctx context.Context) error { return v.save(ctx, expression.Encode(v.Room)) }

func (v *visit) save(ctx context.Context, state []byte) error {
	v.logChanges()
	commit := store.Commit{Key: v.key, Receipt: v.receipt, EventsTaken: v.events, Decisions: v.decisions, Steps: v.Steps, At: v.Now, Log: v.entries}
	commit.Places = store.Places{Claims: v.Claims, Released: v.Released}
	if len(v.Claims) > 0 {
		commit.Places.At = v.station.Now()
	}
	for _, lesson := range v.Lessons {
		commit.Lessons = append(commit.Lessons, store.Lesson(lesson))
	}
	if !bytes.Equal(state, v.stored) {
		commit.Room = &store.RoomState{
			From: v.version, To: store.NewVersion(), UID: v.Room.UID, State: state, Active: v.Room.Active,
			Unsettled: v.Room.Submit != nil || len(v.Room.Unsettled()) > 0, Approvals: v.changedApprovals(),
		}
	} else if len(v.entries) == 0 && len(v.events) == 0 {
		return nil
	}
	if commit.Room != nil && v.version == 0 {
		if err := v.admitRoom(ctx); err != nil {
			return err
		}
	}
	err := v.station.Store.Commit(ctx, commit)
	if errors.Is(err, store.ErrInDoubt) && commit.Room != nil && v.confirm(ctx, commit) {
		err = nil
	}
	if err == nil {
		v.committed(commit)
	}
	return err
}

// confirm makes a commit in doubt again, until it is known to be stored. If someone else has written
// the room since, the doubt stays: to decide the command again might add its line twice.
func (v *visit) confirm(ctx context.Context, commit store.Commit) bool {
	ctx, cancel := context.WithTimeout(ctx, submit.Lease)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(storeRetry) {
		switch err := v.station.Store.Commit(ctx, commit); {
		case err == nil:
			return true
		case errors.Is(err, store.ErrConflict):
			if _, version, err := v.station.Store.Room(ctx, v.key); err == nil {
				return version == commit.Room.To
			}
		}
	}
	return false
}

func (v *visit) committed(commit store.Commit) {
	if commit.Room != nil {
		v.version, v.stored, v.edition, v.awaiting = commit.Room.To, commit.Room.State, v.Room.Edition, approvalIDs(v.Room)
	}
	v.Claims, v.Released, v.Steps = nil, nil, nil
	v.station.publish(v.entries...)
	v.receipt, v.events, v.entries, v.decisions, v.Lessons = nil, nil, nil, nil, nil
}
