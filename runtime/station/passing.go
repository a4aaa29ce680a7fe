package station

import (
	"context"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol"
)

// trackedReads bounds what a replica remembers of the reads that it has served.
const trackedReads = 20_000

// anyRoom marks answers that hold whatever the room has submitted.
const anyRoom = -1

type readInRoom struct {
	protocol.RoomKey
	tool string
}

// isPlain reports whether no rule could tell in which room a call is made.
func (p *served) isPlain(skill *plan.Skill, request *protocol.Request) bool {
	return skill != nil && request.Words == "" && p.AuditPlan == nil && len(p.PlaybooksByEvent) == 0 && needsNoStore(p.Plan, skill)
}

// pass serves a plain read without its room, if that has just been told of such a read: all that a
// second would leave there is a slightly later time of activity. It gives false if the room is needed after all.
func (s *Station) pass(ctx context.Context, read readInRoom, state *callState) (*command, bool) {
	if until, told := s.reads.Get(read); !told || !s.Now().Before(until.(time.Time)) {
		return nil, false
	}
	c := s.blank(read.RoomKey).command(state)
	refused := c.handle(ctx)
	state.heard.submits = anyRoom
	return c, refused == nil && c.answer.Raw != nil
}

// told notes that a room has seen a read, unless its trail still waits for that.
func (v *visit) told(read readInRoom) {
	skill := v.Plan.SkillByTool[read.tool]
	if skill != nil && v.Room.Submit == nil && (!v.Plan.HasUnguidedWrites || v.Room.Journey != nil || slices.Contains(v.Room.SkillSequence, skill.Name)) {
		v.station.reads.Add(read, v.Now.Add(v.coarseness()))
	}
}

// needsNoStore reports whether a skill is a read that can be served while the store is down.
func needsNoStore(p *plan.Plan, skill *plan.Skill) bool {
	if skill.IsWrite() || len(skill.DependsOn)+len(skill.Guards)+len(skill.Lookups)+len(skill.Remember)+len(skill.Playbooks) > 0 {
		return false
	}
	return !skill.IsDependency && !skill.AnswerIsRead && skill.AutoTrigger == nil && !p.Spec.Audit.Reads &&
		!expression.Uses(skill.Invoke.Args.Reads(), expression.Memory, expression.LastRead)
}
