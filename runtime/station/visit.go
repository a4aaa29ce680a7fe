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
	"convoy.dev/convoy/runtime/journey"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/submit"
)

const (
	// MaxRoomBytes bounds a stored room: a few answers of the largest size.
	MaxRoomBytes = 16 << 20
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
	// stored is the room as the store has it.
	stored []byte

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
	v := s.blank(key)
	if version == 0 {
		return v, nil
	}
	v.version, v.stored, v.Room = version, state, &journey.Room{}
	if err := expression.DecodeInto(state, v.Room); err != nil {
		return nil, fmt.Errorf("decoding the room: %w", err)
	}
	if open := v.Room.Journey; open != nil && v.Playbook() == nil && open.OpenedAt.After(v.served.since) && v.Now.Sub(open.OpenedAt) < planLag {
		return nil, errPlanBehind
	}
	return v, nil
}

// blank is a visit to a room that is not stored.
func (s *Station) blank(key store.RoomKey) *visit {
	served, room := s.served.Load(), &journey.Room{UID: rand.Text()}
	return &visit{
		Turn:    &journey.Turn{Plan: served.Plan, Room: room, Now: s.Now().UTC()},
		station: s, served: served, key: key, stored: expression.Encode(room),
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
	state := expression.Encode(v.Room)
	changed := !bytes.Equal(state, v.stored)
	switch {
	case changed && v.Room.Submit != nil:
		return errRoomBusy
	case len(state) > MaxRoomBytes && len(state) > len(v.stored):
		return errRoomTooLarge
	case heard && v.Room.Submit == nil && (changed || v.looksQuiet()):
		v.Room.Active = v.Now
		return v.commit(ctx)
	default:
		return v.save(ctx, state)
	}
}

// looksQuiet reports whether a stored room's last activity is worth writing again. Doing so at each
// read would cost a durable write, and the time-outs that it serves are coarse.
func (v *visit) looksQuiet() bool {
	spec := &v.Plan.Spec
	return v.version != 0 && v.Now.Sub(v.Room.Active) > min(spec.Rooms.IdleTimeout.Duration, spec.Calibration.SettleAfter.Duration)/50
}

// commit stores the room, if it has changed, with all that goes with it.
func (v *visit) commit(ctx context.Context) error { return v.save(ctx, expression.Encode(v.Room)) }

func (v *visit) save(ctx context.Context, state []byte) error {
	v.logChanges()
	commit := store.Commit{Key: v.key, Receipt: v.receipt, EventsTaken: v.events, Decisions: v.decisions, Log: v.entries}
	for _, lesson := range v.Lessons {
		commit.Lessons = append(commit.Lessons, store.Lesson(lesson))
	}
	if !bytes.Equal(state, v.stored) {
		commit.Room = &store.RoomState{
			From: v.version, To: v.version.Next(), UID: v.Room.UID, State: state, Active: v.Room.Active,
			Unsettled: v.Room.Submit != nil || len(v.Room.Unsettled()) > 0,
		}
	} else if len(v.entries) == 0 && len(v.events) == 0 {
		return nil
	}
	if commit.Room != nil && v.version == 0 {
		if err := v.admitRoom(ctx); err != nil {
			return err
		}
	}
	if err := v.station.Store.Commit(ctx, commit); err != nil {
		return err
	}
	v.committed(commit)
	return nil
}

func (v *visit) committed(commit store.Commit) {
	if commit.Room != nil {
		v.version, v.stored = commit.Room.To, commit.Room.State
	}
	v.station.publish(v.entries...)
	v.receipt, v.events, v.entries, v.decisions, v.Lessons = nil, nil, nil, nil, nil
}
