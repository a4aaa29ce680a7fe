package station

import (
	"context"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/store"
)

// trackedReads bounds what a replica remembers of the reads that it has served.
const trackedReads = 20_000

// anyRoom marks answers that hold whatever the room has submitted.
const anyRoom = -1

type readInRoom struct {
	store.RoomKey
	tool string
}

// isPlain reports whether no rule could tell in which room a call is made.
func (p *served) isPlain(skill *plan.Skill, request *Request) bool {
	return skill != nil && request.Words == "" && p.Trial == nil && len(p.PlaybooksByEvent) == 0 && needsNoRoom(p.Plan, skill)
}

// pass serves a plain read without its room, if that has just been told of such a read: all that a
// second would leave there is a slightly later time of activity. It gives false if the room is needed after all.
func (s *Station) pass(ctx context.Context, read readInRoom, request *Request, answers *heard) (Answer, bool) {
	if until, told := s.reads.Get(read); !told || !s.Now().Before(until.(time.Time)) {
		return Answer{}, false
	}
	c := s.blank(read.RoomKey).command(request, answers)
	refused := c.handle(ctx)
	answers.submits = anyRoom
	return c.answer, refused == nil && c.answer.Raw != nil
}

// told notes that a room has seen a read, unless its trail still waits for that.
func (v *visit) told(read readInRoom) {
	skill := v.Plan.SkillByTool[read.tool]
	if skill != nil && v.Room.Submit == nil && (!v.Plan.HasLooseWrites || v.Room.Journey != nil || slices.Contains(v.Room.Trail, skill.Name)) {
		v.station.reads.Add(read, v.Now.Add(v.coarseness()))
	}
}
