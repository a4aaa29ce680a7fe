package journey

import (
	"slices"

	"convoy.dev/convoy/internal/exactjson"
)

// AuditJourney is the journey of a playbook in audit mode, which is open alongside the real journey.
type AuditJourney struct {
	Journey *Journey `json:"journey"`
	// Submitted lists the submitted lines that the journey would still hold.
	Submitted []*Line `json:"submitted,omitempty"`
	// Tasks has the task of each pending line, by the line's id, if several tasks share its skill.
	Tasks map[string]string `json:"tasks,omitempty"`
	// Stale has the Stale field of each pending line that would have one, by the line's id.
	Stale map[string]string `json:"stale,omitempty"`
}

// CloneForAudit returns a copy of the transition under the AuditPlan, with the room as it would be under that plan.
func (t *Transition) CloneForAudit() (*Transition, error) {
	room := &Room{}
	if err := exactjson.DecodeInto(exactjson.Encode(t.Room), room); err != nil {
		return nil, err
	}
	audit := &Transition{Plan: t.Plan.AuditPlan, Room: room, Caller: t.Caller, Now: t.Now, ClockOffset: t.ClockOffset, Roomless: t.Roomless}
	if kept := room.Audit; kept != nil {
		if playbook := audit.Plan.PlaybookByName[kept.Journey.Playbook]; playbook != nil && playbook.Audit {
			room.Journey, room.Lines = kept.Journey, kept.with(room.Pending())
		}
	}
	if room.AuditReads != nil && (room.Journey == nil || audit.IsAuditJourney()) {
		room.ReadLog = *room.AuditReads
	}
	return audit, nil
}

// IsAuditJourney reports whether the open playbook is in audit mode.
func (t *Transition) IsAuditJourney() bool { return t.Playbook() != nil && t.Playbook().Audit }

// with returns the journey's submitted lines, followed by copies of these real lines that have the journey's tasks.
func (a *AuditJourney) with(lines []*Line) []*Line {
	lines = copies(lines)
	for _, line := range lines {
		line.Task, line.Stale = a.Tasks[line.ID], a.Stale[line.ID]
	}
	return slices.Concat(a.Submitted, lines)
}

// KeepAuditJourney stores in the real room the journey that an audit run has left open, if its playbook is in audit mode.
func (t *Transition) KeepAuditJourney(audit *Transition) {
	room := t.Room
	if audit.IsAuditJourney() && audit.IsProcedure() || audit.Room.Journey == nil && room.AuditReads != nil {
		room.AuditReads = &audit.Room.ReadLog
	} else {
		room.AuditReads = nil
	}
	if room.Audit = nil; !audit.IsAuditJourney() {
		return
	}
	room.Journeys = max(room.Journeys, audit.Room.Journeys) // The next journey needs another id, or this one's calls would leave its reads fresh.
	room.Audit = &AuditJourney{Journey: audit.Room.Journey, Submitted: filter(audit.Room.Lines, func(line *Line) bool { return line.Submitted }), Tasks: map[string]string{}}
	for _, line := range audit.Room.Pending() {
		if line.Stale != "" {
			room.Audit.Stale = with(room.Audit.Stale, line.ID, line.Stale)
		}
		if task := audit.taskOf(line); task != nil && task.Shared {
			room.Audit.Tasks[line.ID] = task.Path
		}
	}
	audit.Room.stored().Waits = nil // A dry run does not poll. It reads an open step once at each call, and never times out.
}

// AdvanceAuditJourney applies the lines that a real submit has sent to the audit journey, if one is open.
func (t *Transition) AdvanceAuditJourney(lines []*Line) {
	kept := t.Room.Audit
	if kept == nil || t.Plan.AuditPlan == nil {
		return
	}
	sent := filter(lines, func(line *Line) bool { return line.Submitted })
	room := &Room{Journey: kept.Journey, Lines: kept.with(slices.Concat(sent, t.Room.Pending())), Memory: t.Room.Memory, Answers: t.Room.Answers}
	room.History, room.Said = t.Room.History, t.Room.Said
	if t.Room.AuditReads != nil {
		room.ReadLog = *t.Room.AuditReads
	}
	sent = room.Lines[len(kept.Submitted):][:len(sent)]
	for _, line := range sent {
		line.Clock = room.Clock
	}
	audit := &Transition{Plan: t.Plan.AuditPlan, Caller: t.Caller, Now: t.Now, ClockOffset: t.ClockOffset, Room: room}
	audit.recordChanges(sent)
	audit.Advance(!t.AllImmediate(lines))
	t.KeepAuditJourney(audit)
}
