package station

import (
	"context"
	"errors"
	"sync"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/inflight"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/store"
)

const (
	// dueInterval is how often a replica looks for waits and undos that no call is doing.
	dueInterval = time.Second
	// maxWorking limits the rooms whose waits and undos one replica does at the same time.
	maxWorking = 64
)

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// runToEnd runs the call in its room, and again for as long as it asks to be resumed. It holds nothing while it pauses.
func (c *call) runToEnd(ctx context.Context, key protocol.RoomKey, skill *plan.Skill) (*engine.Result, error) {
	result, err := c.runInRoom(ctx, key, skill)
	for err == nil && !result.ResumeAt.IsZero() {
		c.Locks.ReleaseAll(ctx)
		c.earlier, c.gathered, c.txn = result, gathered{}, c.Blank(key)
		if !c.pauseUntil(ctx, result.ResumeAt) {
			if c.tape != nil {
				c.tape.CutShort = true
			}
			if c.waitUntil = (time.Time{}); result.IsAnswered() {
				break
			}
		}
		if result, err = c.runInRoom(ctx, key, skill); err != nil && c.earlier.IsAnswered() && !c.background {
			return c.earlier, nil // What is left is stored, so it is done later.
		}
	}
	return result, err
}

// pauseUntil reports false if the pause was cut short, because the host has gone or the gateway is stopping.
func (c *call) pauseUntil(ctx context.Context, until time.Time) bool {
	s := c.station
	pause := until.Sub(s.Now())
	if pause <= 0 {
		return true
	}
	inflight.Yield(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.waits, cancel)()
	s.Sleep(ctx, pause)
	return ctx.Err() == nil
}

// NextDue returns when the next wait or undo needs the gateway, or zero if none does.
func (s *Station) NextDue(ctx context.Context) (time.Time, error) {
	due, err := s.Store.DueRooms(ctx, 1)
	if len(due) == 0 {
		return time.Time{}, err
	}
	return due[0].At, nil
}

// RunDue makes the reads and sends the undos that are due in any room, and returns once they are done.
func (s *Station) RunDue(ctx context.Context) error {
	var group sync.WaitGroup
	defer group.Wait()
	return s.startDue(ctx, &group)
}

// startDue starts the work of each due room that this replica can claim. A claim lasts for one lease, so the work of a
// replica that dies is taken over.
func (s *Station) startDue(ctx context.Context, group *sync.WaitGroup) error {
	if s.rooms.Served() == nil || s.stopBy.Load() != nil {
		return nil
	}
	due, err := s.Store.DueRooms(ctx, maxWorking)
	for _, room := range due {
		now := s.Now()
		if room.At.After(now) || s.working.Load() >= maxWorking {
			break
		}
		claim := store.DueRoom{RoomKey: room.RoomKey, At: now.Add(rooms.Lease).Truncate(time.Millisecond)}
		claimed, failure := s.Store.PostponeDue(ctx, room, claim.At)
		if err = errors.Join(err, failure); claimed {
			s.working.Add(1)
			group.Go(func() {
				defer s.working.Add(-1)
				s.work(ctx, claim)
			})
		}
	}
	return err
}

func (s *Station) work(ctx context.Context, claim store.DueRoom) {
	c := &call{Call: s.rooms.NewCall(&protocol.Request{}, false), station: s, background: true, owner: toolcall.Owner{Caller: claim.Caller, Room: claim.Room}}
	defer c.End(ctx)
	c.event = s.newEvent(s.rooms.Served(), recording.Work, claim.RoomKey)
	_, err := c.runToEnd(ctx, claim.RoomKey, nil)
	if c.event != nil && len(c.event.Commands) > 0 {
		s.record(c.event)
	}
	if err == nil && c.txn.State.Room.Submit == nil { // If nothing had to be committed, the claim is still in place.
		_, err = s.Store.PostponeDue(ctx, claim, c.txn.State.Room.DueAt(s.Now()))
	}
	if err != nil && ctx.Err() == nil && !rooms.CannotOpen(err) {
		s.Logger.Error("A wait or an undo could not go on, and will be tried again", "caller", claim.Caller, "room", claim.Room, "error", err)
	}
}

// runDueUntilDone looks for due rooms at regular intervals, until ctx ends.
func (s *Station) runDueUntilDone(ctx context.Context) {
	var group sync.WaitGroup
	defer group.Wait()
	for failing := false; ctx.Err() == nil; sleep(ctx, dueInterval) {
		err := s.startDue(ctx, &group)
		if err != nil && ctx.Err() == nil && !failing {
			s.Logger.Error("Looking for waits and undos failed", "error", err)
		}
		failing = err != nil
	}
}
