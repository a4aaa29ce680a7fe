package station

import (
	"context"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/rooms"
)

// trackedReads limits how many recent reads a replica remembers.
const trackedReads = 20_000

type readInRoom struct {
	protocol.RoomKey
	tool string
}

// isPlainRead reports whether a call is a read whose result and rules do not depend on its room.
func isPlainRead(served *rooms.Served, skill *plan.Skill, request *protocol.Request) bool {
	return skill != nil && request.Words == "" && served.AuditPlan == nil && len(served.PlaybooksByEvent) == 0 && !served.NeedsStore(skill)
}

// skipRoom serves a plain read without loading its room, if the same read was recorded there a moment ago. A second
// one would only move the time of the last activity a little. It returns nil if the room is needed after all.
func (c *call) skipRoom(ctx context.Context, key protocol.RoomKey) *engine.Result {
	if until, found := c.station.recentReads.Get(readInRoom{key, c.Request.Tool}); !found || !c.station.Now().Before(until.(time.Time)) {
		return nil
	}
	result, err := c.runWithoutStore(ctx, key)
	if c.gathered.anyRoom = true; err != nil || result.Answer.Raw == nil {
		return nil
	}
	return result
}

// rememberRead notes that the room has recorded a plain read, unless its skill sequence still lacks that read.
func (c *call) rememberRead(skill *plan.Skill) {
	state := c.txn.State
	if room := state.Room; room.Submit == nil && (!state.Plan.HasUnguidedWrites || room.Journey != nil || slices.Contains(room.SkillSequence, skill.Name)) {
		c.station.recentReads.Add(readInRoom{c.txn.Key, skill.Tool}, state.Now.Add(c.txn.Served.ActivityResolution()))
	}
}
