package station

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/render"
	"convoy.dev/convoy/runtime/rooms"
)

// call is one call of a tool, across all of its attempts.
type call struct {
	*rooms.Call
	station *Station
	// txn is the room of the current attempt.
	txn      *rooms.Txn
	gathered gathered
	// blocked becomes engine.Call.Blocked.
	blocked      *refusal.Refusal
	lockDeadline time.Time
	// withoutStore is true while a read that needs no room is served without loading or committing one.
	withoutStore bool
	// earlier, waitUntil and background become the engine.Call fields of those names.
	earlier    *engine.Result
	waitUntil  time.Time
	background bool

	owner       toolcall.Owner
	sessionLost bool

	// event is nil unless the call is recorded. tape belongs to the current attempt.
	event *recording.Event
	tape  *tape
}

// Call serves one call of a tool. A refusal is an answer, so the only error is protocol.ErrUnknownTool.
func (s *Station) Call(ctx context.Context, request protocol.Request) (protocol.Answer, error) {
	served := s.rooms.Served()
	skill := served.SkillByTool[request.Tool]
	if skill == nil && !slices.Contains(plan.OwnTools, request.Tool) {
		return protocol.Answer{}, fmt.Errorf("%w: %s", protocol.ErrUnknownTool, protocol.Truncate(request.Tool, protocol.MaxIDBytes))
	}
	roomless := request.Room == "" && served.Spec.Rooms.Fallback == v1alpha1.FallbackStateless
	c := &call{Call: s.rooms.NewCall(&request, roomless), station: s}
	c.waitUntil = c.Arrived().Add(engine.MaxWait)
	c.event = s.newEvent(served, recording.Call, protocol.RoomKey{Caller: request.Caller.ID, Room: request.Room})
	key, refused := served.Key(request.Caller.ID, request.Room)
	if roomless {
		if refused = nil; !served.ServesWithoutRoom(skill) {
			refused = refusal.RoomNeeded.With(request.Tool)
		}
	}
	throttled, shouldLog := s.throttle(key.Caller)
	if refused = cmp.Or(throttled, refused); refused != nil {
		return c.answer(ctx, c.refuse(ctx, key, refused, throttled == nil || shouldLog)), nil
	}
	if c.owner = ownerOf(key, &request); c.owner.Call != "" {
		defer s.endSessions(ctx, c.owner)
	}
	return c.answer(ctx, c.serve(ctx, served, key, skill)), nil
}

// serve picks the call's room and runs the call there. skill is nil for one of Convoy's own tools.
func (c *call) serve(ctx context.Context, served *rooms.Served, key protocol.RoomKey, skill *plan.Skill) *engine.Result {
	isPlain := !c.Roomless && isPlainRead(served, skill, c.Request)
	if isPlain {
		if result := c.skipRoom(ctx, key); result != nil {
			return result
		}
	}
	var result *engine.Result
	var err error
	switch {
	case !c.Roomless:
		result, err = c.runToEnd(ctx, key, skill)
	case skill.IsWrite():
		if key, err = c.roomForWrite(ctx, skill); err == nil {
			result, err = c.runInRoom(ctx, key, skill)
		}
	default:
		result, err = c.run(ctx, c.Blank(key))
	}
	if err == nil {
		if isPlain {
			c.rememberRead(skill)
		}
		return result
	}
	refused := refusalFor(err, served)
	if refusal.StateUnreadable.HasCode(refused.Code) && skill != nil && !served.NeedsStore(skill) {
		if result, err := c.runWithoutStore(ctx, key); err == nil {
			return result
		}
	}
	if refused.Cause != nil && ctx.Err() == nil {
		c.station.Logger.Error("A call failed in the store", "caller", key.Caller, "room", key.Room, "tool", c.Request.Tool, "error", err)
	}
	return c.refuse(ctx, key, refused, true)
}

// runInRoom runs the call, and runs it again whenever it has lost a race for the room or has waited for a lock.
func (c *call) runInRoom(ctx context.Context, key protocol.RoomKey, skill *plan.Skill) (result *engine.Result, err error) {
	exclusive := skill == nil && c.Request.Tool != plan.GetSelection || skill != nil && skill.IsWrite()
	if c.background || c.earlier != nil && c.earlier.IsAnswered() { // A slow read of the gateway must not hold up the agent's next write.
		exclusive = false
	}
	c.lockDeadline = time.Now().Add(rooms.WaitTimeout)
	access := c.Access(key, exclusive)
	defer access.Close()
	for again := true; again; {
		var txn *rooms.Txn
		if txn, err = access.Load(ctx); err == nil {
			result, err = c.run(ctx, txn)
		}
		again, err = access.Retry(ctx, err)
		// A repeat waits for its first call however long that takes. Telling it to try again would end in a second write.
		if !again && errors.Is(err, rooms.ErrBusy) && ctx.Err() == nil && exclusive && c.repeatsRunningWrite(ctx, key, skill) {
			again = true
			access.ExtendWait()
		}
	}
	return result, err
}

func (c *call) runWithoutStore(ctx context.Context, key protocol.RoomKey) (*engine.Result, error) {
	c.withoutStore = true
	defer func() { c.withoutStore = false }()
	return c.run(ctx, c.Blank(key))
}

func (c *call) fingerprint(ctx context.Context, skill *plan.Skill) (string, *refusal.Refusal) {
	schema := &engine.ReadSchema{Skill: skill}
	if skill != nil {
		c.station.readSchema(ctx, c.Request.Caller, schema)
	}
	return engine.Fingerprint(c.Request, schema)
}

// repeatsRunningWrite reports whether the room is held by the very write that this call repeats.
func (c *call) repeatsRunningWrite(ctx context.Context, key protocol.RoomKey, skill *plan.Skill) bool {
	txn, err := c.ReadSnapshot(ctx, key)
	fingerprint, refused := c.fingerprint(ctx, skill)
	if err != nil || refused != nil {
		return false
	}
	write := txn.State.Room.EqualWrite(fingerprint)
	return write != nil && write.Number > txn.State.Room.FinishedWrites()
}

// roomForWrite picks the room of a write that names none.
func (c *call) roomForWrite(ctx context.Context, skill *plan.Skill) (key protocol.RoomKey, err error) {
	var fingerprint, repeated string
	if fingerprint, c.blocked = c.fingerprint(ctx, skill); c.blocked == nil {
		repeated, c.blocked, err = c.FindEqualCall(ctx, skill, c.owner, fingerprint)
	}
	key = c.OwnRoom()
	key.Room = cmp.Or(repeated, key.Room)
	return key, err
}

// answer ends the call, and puts its result into words.
func (c *call) answer(ctx context.Context, result *engine.Result) protocol.Answer {
	c.End(ctx)
	c.recordCall(result)
	answer := render.Answer(result, c.txn.Served.Spec.Language, c.sessionLost)
	if write := result.Write; write != nil {
		answer.Written = c.txn.OnDelivery(ctx, write.Number, write.IsRepeat)
	}
	return answer
}

// Cancel records that a host no longer waits for the answer to the request with this id. The call goes
// on, and an equal call will be treated as its repeat.
func (s *Station) Cancel(ctx context.Context, caller protocol.Caller, id string) error {
	if _, err := s.servedTo(caller); err != nil {
		return err
	}
	return s.Store.Cancel(context.WithoutCancel(ctx), caller.ID, id, s.Now())
}
