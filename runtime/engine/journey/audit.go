package journey

import (
	"slices"

	"convoy.dev/convoy/internal/exactjson"
)

// AuditJourney is an auditing playbook, open beside the real journey.
type AuditJourney struct {
	Journey *Journey `json:"journey"`
	// Submitted are the lines that it would still hold.
	Submitted []*Line `json:"submitted,omitempty"`
}

// CloneForAudit gives a copy of the turn under the plan's Trial, with the room as it would be there.
func (t *Transition) CloneForAudit() (*Transition, error) {
	room := &Room{}
	if err := exactjson.DecodeInto(exactjson.Encode(t.Room), room); err != nil {
		return nil, err
	}
	imagined := &Transition{Plan: t.Plan.AuditPlan, Room: room, Caller: t.Caller, Now: t.Now, Roomless: t.Roomless}
	if trial := room.Audit; trial != nil {
		if playbook := imagined.Plan.PlaybookByName[trial.Journey.Playbook]; playbook != nil && playbook.Audit {
			room.Journey, room.Lines = trial.Journey, slices.Concat(trial.Submitted, room.Pending())
		}
	}
	return imagined, nil
}

// KeepAuditJourney stores what is left of an auditing playbook in an imagined turn.
func (t *Transition) KeepAuditJourney(imagined *Transition) {
	t.Room.Audit = nil
	if playbook := imagined.Playbook(); playbook != nil && playbook.Audit {
		t.Room.Audit = &AuditJourney{imagined.Room.Journey, filter(imagined.Room.Lines, func(line *Line) bool { return line.Submitted })}
	}
}

// AdvanceAuditJourney shows the auditing playbook, if one is open, the lines that a real submit has sent.
func (t *Transition) AdvanceAuditJourney(lines []*Line) {
	trial := t.Room.Audit
	if trial == nil || t.Plan.AuditPlan == nil {
		return
	}
	sent := filter(lines, func(line *Line) bool { return line.Submitted })
	imagined := &Transition{Plan: t.Plan.AuditPlan, Now: t.Now, Room: &Room{Journey: trial.Journey, Lines: slices.Concat(trial.Submitted, sent, t.Room.Pending())}}
	imagined.completeIfFinished(!t.AllImmediate(lines))
	t.KeepAuditJourney(imagined)
}
