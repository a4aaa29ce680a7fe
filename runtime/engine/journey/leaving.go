package journey

import (
	"cmp"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// Who ends a journey, when it is not the caller.
const (
	byAdmin   = "admin"
	byStation = "station"
)

func (j *Journey) owns(line *Line) bool { return slices.Contains(j.Skills, line.Skill) }

func (t *Transition) hasSubmitted() bool {
	return slices.ContainsFunc(t.Room.Lines, func(line *Line) bool { return line.Submitted && t.Room.Journey.owns(line) })
}

// requiredTasksDone reports whether the open journey has submitted something, with its required tasks done
// and nothing pending.
func (t *Transition) requiredTasksDone() bool {
	return t.Playbook() != nil && t.hasSubmitted() && len(t.Room.Pending()) == 0 && t.ProgressOf(t.Room.Lines).RequiredDone()
}

func (t *Transition) complete() {
	t.Completed = cmp.Or(t.Completed, t.Room.Journey.Playbook)
	t.end(protocol.LogEntry{Event: protocol.EventCompleted})
}

// Abandon leaves the open playbook unfinished.
func (t *Transition) Abandon(reason string) *refusal.Refusal {
	if t.Room.Journey == nil {
		return refusal.NoPlaybookOpen.With()
	}
	return t.leave(protocol.EventAbandoned, reason)
}

func (t *Transition) leave(event, reason string) *refusal.Refusal {
	journey, allowed := t.Room.Journey, t.Playbook().Abandon
	if !allowed.Admits(t.Caller.Profiles) {
		return refusal.MayNotLeave.With(journey.Playbook)
	}
	if line := first(t.Room.Lines, func(line *Line) bool { return line.PartlySent() && journey.owns(line) }); line != nil {
		return refusal.PartlySent.With(line.ID)
	}
	if len(allowed) == 0 && (t.hasSubmitted() || journey.OpenedBy == activation.ByEvent) {
		return refusal.MayNotLeave.With(journey.Playbook)
	}
	if len(allowed) > 0 && event == protocol.EventAbandoned {
		t.barFromModel(journey.Playbook)
	}
	t.end(protocol.LogEntry{Event: event, Reason: reason})
	return nil
}

// EndByAdmin ends the open journey, whatever its playbook says.
func (t *Transition) EndByAdmin(reason string) *refusal.Refusal {
	if t.Room.Journey == nil {
		return refusal.NoPlaybookOpen.With()
	}
	t.barFromModel(t.Room.Journey.Playbook)
	t.end(protocol.LogEntry{Event: protocol.EventAbandoned, By: byAdmin, Reason: reason})
	return nil
}

// EndBySupervisor ends another caller's journey, if its playbook names one of these profiles.
func (t *Transition) EndBySupervisor(by string, profiles []string, reason string) bool {
	playbook := t.Playbook()
	if playbook == nil || !playbook.Abandon.Names(profiles) {
		return false
	}
	t.barFromModel(playbook.Name)
	t.end(protocol.LogEntry{Event: protocol.EventAbandoned, By: by, Reason: reason})
	return true
}

func (t *Transition) barFromModel(playbook string) {
	if !slices.Contains(t.Room.Barred, playbook) {
		t.Room.Barred = append(t.Room.Barred, playbook)
	}
}

// end closes the journey. The pending lines of its tasks go with it, so leaving is never a way to
// submit what it blocked.
func (t *Transition) end(change protocol.LogEntry) {
	change.Lines = t.discard(func(line *Line) bool { return line.Submitted || t.Room.Journey.owns(line) })
	t.Log(change)
	t.Room.Journey = nil
}

// discard takes lines out of the selection, and lists those that never went out. One that is partly
// sent goes to the admin's list.
func (t *Transition) discard(matches func(*Line) bool) (dropped []string) {
	for _, line := range filter(t.Room.Lines, matches) {
		if line.PartlySent() {
			t.Room.Stranded = append(t.Room.Stranded, line)
			t.Log(protocol.LogEntry{Event: protocol.EventStranded, Skill: line.Skill, Lines: []string{line.ID}})
		} else if !line.Submitted {
			dropped = append(dropped, line.ID)
			t.recordFinalState(line)
		}
	}
	t.Room.dropLines(matches)
	return dropped
}

// Refresh applies what has happened since the room was stored: time has passed, and the plan may
// have changed. nextUID serves if a new conversation starts. shared is true of the one room that a
// caller has under rooms.fallback. The room must have no submit in flight.
func (t *Transition) Refresh(nextUID string, shared bool) {
	room, spec := t.Room, &t.Plan.Spec
	t.followRenamedSkills()
	if t.Plan.AuditPlan == nil {
		room.Audit = nil
	}
	if playbook := t.Playbook(); playbook != nil {
		room.Journey.Skills = skillsOf(playbook)
	} else if room.Journey != nil {
		t.end(protocol.LogEntry{Event: protocol.EventAbandoned, By: byStation, Reason: "the playbook was deleted"})
	}
	switch {
	case t.idleFor(spec.Rooms.IdleTimeout.Duration):
		t.expire()
	case shared && t.idleFor(spec.Calibration.SettleAfter.Duration) && room.Journey == nil && len(room.Lines) == 0:
	default:
		return
	}
	room.renew(nextUID)
}

// followRenamedSkills moves the lines of a Skill that is gone to the one that now has its tool's name.
func (t *Transition) followRenamedSkills() {
	for _, line := range slices.Concat(t.Room.Stranded, t.Room.Lines) {
		if skill := cmp.Or(t.Plan.SkillByName[line.Skill], t.Plan.SkillByTool[line.Tool]); skill != nil {
			line.Skill, line.Tool = skill.Name, skill.Tool
		}
	}
}

// ResetByAdmin ends the room's conversation. nextUID is that of the next one.
func (t *Transition) ResetByAdmin(nextUID, reason string) {
	if t.Room.Journey != nil {
		t.end(protocol.LogEntry{Event: protocol.EventAbandoned, By: byAdmin, Reason: reason})
	}
	t.Log(protocol.LogEntry{Event: protocol.EventReset, By: byAdmin, Reason: reason, Lines: t.discard(func(*Line) bool { return true })})
	t.Room.renew(nextUID)
	t.Room.Active = t.Now // It is kept for as long as any other.
}

func (r *Room) renew(uid string) {
	*r = Room{UID: uid, Serial: r.Serial, Submits: r.Submits, Writes: r.Writes, Stranded: r.Stranded}
}

func (t *Transition) idleFor(duration time.Duration) bool {
	return !t.Room.Active.IsZero() && t.Now.Sub(t.Room.Active) >= duration
}

func (t *Transition) expire() {
	idle := protocol.LogEntry{Event: protocol.EventExpired, By: byStation, Reason: "the room was idle"}
	if t.requiredTasksDone() {
		t.complete()
	} else if t.Room.Journey != nil {
		t.end(idle)
	}
	if idle.Lines = t.discard(func(*Line) bool { return true }); len(idle.Lines) > 0 {
		t.Log(idle)
	}
}
