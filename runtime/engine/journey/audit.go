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
}

// CloneForAudit returns a copy of the transition under the AuditPlan, with the room as it would be under that plan.
func (t *Transition) CloneForAudit() (*Transition, error) {
	room := &Room{}
	if err := exactjson.DecodeInto(exactjson.Encode(t.Room), room); err != nil {
		return nil, err
	}
	audit := &Transition{Plan: t.Plan.AuditPlan, Room: room, Caller: t.Caller, Now: t.Now, Roomless: t.Roomless}
	if kept := room.Audit; kept != nil {
		if playbook := audit.Plan.PlaybookByName[kept.Journey.Playbook]; playbook != nil && playbook.Audit {
			room.Journey, room.Lines = kept.Journey, slices.Concat(kept.Submitted, room.Pending())
		}
	}
	return audit, nil
}

// KeepAuditJourney stores in the real room the journey that an audit run has left open, if its playbook is in audit mode.
func (t *Transition) KeepAuditJourney(audit *Transition) {
	t.Room.Audit = nil
	if playbook := audit.Playbook(); playbook != nil && playbook.Audit {
		t.Room.Audit = &AuditJourney{audit.Room.Journey, filter(audit.Room.Lines, func(line *Line) bool { return line.Submitted })}
	}
}

// AdvanceAuditJourney applies the lines that a real submit has sent to the audit journey, if one is open.
func (t *Transition) AdvanceAuditJourney(lines []*Line) {
	kept := t.Room.Audit
	if kept == nil || t.Plan.AuditPlan == nil {
		return
	}
	sent := filter(lines, func(line *Line) bool { return line.Submitted })
	audit := &Transition{Plan: t.Plan.AuditPlan, Now: t.Now, Room: &Room{Journey: kept.Journey, Lines: slices.Concat(kept.Submitted, sent, t.Room.Pending())}}
	audit.completeIfFinished(!t.AllImmediate(lines))
	t.KeepAuditJourney(audit)
}
