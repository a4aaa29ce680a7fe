package station

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/inflight"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store"
)

const (
	// logGrace is how long a refusal waits to be logged in a store that may be down.
	logGrace = time.Second
)

// callState is what one call of a tool keeps while it is decided, however many tries that takes.
type callState struct {
	station *Station
	request *protocol.Request
	arrived time.Time
	heard   heard
	locks   lookupLocks

	// roomless is true of a call that names no room, under rooms.fallback: stateless.
	roomless bool
	// refused is set if such a call may add no line: an equal one may have arrived, or its arguments could not be compared.
	refused *refusal.Refusal
	// finishedWrites is the room's FinishedWrites when the call first saw it, or nil before that.
	finishedWrites *int
	// stopWatching ends the watch for the call's connection to close.
	stopWatching func()

	owner       toolcall.Owner
	sessionLost bool
}

// Call serves one call of a tool. A refusal is an answer: the only error is ErrUnknownTool.
func (s *Station) Call(ctx context.Context, request protocol.Request) (protocol.Answer, error) {
	served := s.served.Load()
	skill := served.SkillByTool[request.Tool]
	if ownTools[request.Tool] == nil && skill == nil {
		return protocol.Answer{}, fmt.Errorf("%w: %s", protocol.ErrUnknownTool, protocol.Truncate(request.Tool, protocol.MaxIDBytes))
	}
	state := &callState{station: s, request: &request, arrived: s.Now(), locks: lookupLocks{station: s}}
	key, refused := served.roomOf(request.Caller.ID, request.Room)
	if state.roomless = request.Room == "" && served.Spec.Rooms.Fallback == v1alpha1.FallbackStateless; state.roomless {
		if refused = nil; skill == nil || served.needsRoom[skill] {
			refused = refusal.RoomNeeded.With(request.Tool)
		}
	}
	if throttled, logged := s.throttle(key.Caller); throttled != nil {
		return s.refuseOutright(ctx, key, state, throttled, logged).answer, nil
	}
	if refused != nil {
		return s.refuseOutright(ctx, key, state, refused, true).answer, nil
	}

	if state.owner = ownerOf(key, &request); state.owner.Call != "" {
		defer s.endSessions(ctx, state.owner)
	}
	c := s.serve(ctx, served, key, state)
	state.locks.releaseAll(ctx)
	c.addNotices()
	c.awaitWriting(ctx)
	return c.answer, nil
}

// ownerOf says whose sessions of stateful tool servers a call uses.
func ownerOf(key protocol.RoomKey, request *protocol.Request) toolcall.Owner {
	switch {
	case key.Room != "":
		return toolcall.Owner{Caller: key.Caller, Room: key.Room}
	case protocol.IsID(request.HostSession):
		return toolcall.Owner{Caller: key.Caller, HostSession: request.HostSession}
	default:
		return toolcall.Owner{Caller: key.Caller, Call: rand.Text()}
	}
}

// serve returns the command that has the call's answer.
func (s *Station) serve(ctx context.Context, served *served, key protocol.RoomKey, state *callState) (c *command) {
	var err error
	request := state.request
	skill := served.SkillByTool[request.Tool]
	read, isPlain := readInRoom{key, request.Tool}, !state.roomless && served.isPlain(skill, request)
	if isPlain {
		if c, passed := s.pass(ctx, read, state); passed {
			return c
		}
	}
	switch {
	case !state.roomless:
		c, err = s.decideCall(ctx, key, state, skill)
	case skill.IsWrite():
		if key, err = s.roomForCall(ctx, state, skill); err == nil {
			c, err = s.decideCall(ctx, key, state, skill)
		}
	default:
		c = s.blank(key).command(state)
		err = c.run(ctx)
	}
	if err == nil {
		if isPlain {
			c.told(read)
		}
		return c
	}
	refused := refusalFor(err, served)
	if refusal.StateUnreadable.HasCode(refused.Code) && skill != nil && needsNoStore(served.Plan, skill) {
		c = s.blank(key).command(state)
		c.conclude(c.handle(ctx))
		c.finish()
		return c
	}
	if refused.Cause != nil && ctx.Err() == nil {
		s.Logger.Error("A call failed in the store", "caller", key.Caller, "room", key.Room, "tool", request.Tool, "error", err)
	}
	return s.refuseOutright(ctx, key, state, refused, true)
}

// decideCall decides a call in its room, again whenever it has lost a race or has waited for a lock.
func (s *Station) decideCall(ctx context.Context, key protocol.RoomKey, state *callState, skill *plan.Skill) (c *command, err error) {
	own := ownTools[state.request.Tool]
	exclusive := own != nil && !own.readOnly || skill != nil && skill.IsWrite()
	lockDeadline := time.Now().Add(patience)
	step := func(v *visit) error {
		state.see(v.Room)
		c = v.command(state)
		err := c.run(ctx)
		if errors.Is(err, errLockTaken) {
			clear(state.heard.results)
			if err = state.locks.wait(ctx, lockDeadline); err == nil {
				return store.ErrConflict
			}
		}
		return err
	}
	beforeWait := func(room *journey.Room) {
		state.see(room)
		state.locks.releaseAll(ctx)
	}
	for {
		err = s.decideOrWait(ctx, key, exclusive, step, beforeWait)
		if !errors.Is(err, errRoomBusy) || ctx.Err() != nil || !s.isRunningEqualWrite(ctx, key, state) {
			return c, err
		}
	}
}

func (state *callState) see(room *journey.Room) {
	if state.finishedWrites == nil {
		state.finishedWrites = new(room.FinishedWrites())
	}
}

// committed is told of each commit that is made for the call.
func (state *callState) committed(commit store.Commit) {
	state.locks.released(commit.Locks.Released)
	if commit.Unanswered != nil {
		state.watchConnection(commit.Unanswered)
	}
}

// refusalFor says why a call could not be decided or stored.
func refusalFor(err error, served *served) *refusal.Refusal {
	switch {
	case errors.Is(err, errRoomBusy):
		return refusal.RoomBusy.With()
	case errors.Is(err, errLockTaken):
		return refusal.LookupBusy.With()
	case errors.Is(err, inflight.ErrBusy):
		return refusal.Overloaded.With()
	case errors.Is(err, protocol.ErrStoreFull):
		return refusal.StoreFull.With().Because("", err)
	case errors.Is(err, errRoomTooLarge):
		return refusal.RoomTooLarge.With(MaxRoomBytes >> 20)
	case errors.Is(err, errTooManyRooms):
		return refusal.TooManyRooms.With(served.Spec.PerCaller.Rooms)
	case errors.Is(err, errInterrupted):
		return refusal.SubmitInterrupted.With().Because("", err)
	case errors.Is(err, journey.ErrDamagedRoom):
		return refusal.RoomDamaged.With().Because("", err)
	case errors.Is(err, journey.ErrNewerRoom):
		return refusal.RoomNewer.With().Because("", err)
	default:
		return refusal.StateUnreadable.With().Because("", err)
	}
}

func (p *served) roomOf(caller, room string) (protocol.RoomKey, *refusal.Refusal) {
	switch {
	case room == "" && p.Spec.Rooms.Fallback == v1alpha1.FallbackCaller:
		return protocol.RoomKey{Caller: caller, Room: protocol.SharedRoom}, nil
	case room == "":
		return protocol.RoomKey{Caller: caller}, refusal.RoomMissing.With()
	case !protocol.IsID(room) || strings.HasPrefix(strings.ToLower(room), protocol.CallRoomPrefix):
		return protocol.RoomKey{Caller: caller}, refusal.RoomMalformed.With(protocol.MaxIDBytes, protocol.CallRoomPrefix)
	default:
		return protocol.RoomKey{Caller: caller, Room: room}, nil
	}
}

// refuseOutright answers a call that got no room. It is logged if the store allows.
func (s *Station) refuseOutright(ctx context.Context, key protocol.RoomKey, state *callState, refused *refusal.Refusal, logged bool) *command {
	c := s.blank(key).command(state)
	c.conclude(refused)
	ctx, cancel := context.WithTimeout(ctx, logGrace)
	defer cancel()
	if logged && c.commit(ctx) != nil {
		c.refusalEntry.ID = ""
		s.publish(c.refusalEntry)
	}
	c.answer.Refusal.ID = c.refusalEntry.ID
	c.answer.Text = c.narrate()
	return c
}
