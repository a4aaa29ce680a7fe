package journey

import (
	"slices"

	"convoy.dev/convoy/expression"
)

// Trial is an auditing playbook, open beside the real journey.
type Trial struct {
	Journey *Journey `json:"journey"`
	// Submitted are the lines that it would still hold.
	Submitted []*Line `json:"submitted,omitempty"`
}

// Imagine gives a copy of the turn under the plan's Trial, with the room as it would be there.
func (t *Turn) Imagine() (*Turn, error) {
	room := &Room{}
	if err := expression.DecodeInto(expression.Encode(t.Room), room); err != nil {
		return nil, err
	}
	imagined := &Turn{Plan: t.Plan.Trial, Room: room, Caller: t.Caller, Now: t.Now}
	if trial := room.Trial; trial != nil {
		if playbook := imagined.Plan.PlaybookByName[trial.Journey.Playbook]; playbook != nil && playbook.Audit {
			room.Journey, room.Lines = trial.Journey, slices.Concat(trial.Submitted, room.Pending())
		}
	}
	return imagined, nil
}

// KeepTrial stores what is left of an auditing playbook in an imagined turn.
func (t *Turn) KeepTrial(imagined *Turn) {
	t.Room.Trial = nil
	if playbook := imagined.Playbook(); playbook != nil && playbook.Audit {
		t.Room.Trial = &Trial{imagined.Room.Journey, filter(imagined.Room.Lines, func(line *Line) bool { return line.Submitted })}
	}
}

// FollowSubmit shows the auditing playbook, if one is open, the lines that a real submit has sent.
func (t *Turn) FollowSubmit(lines []*Line) {
	trial := t.Room.Trial
	if trial == nil || t.Plan.Trial == nil {
		return
	}
	sent := filter(lines, func(line *Line) bool { return line.Submitted })
	imagined := &Turn{Plan: t.Plan.Trial, Now: t.Now, Room: &Room{Journey: trial.Journey, Lines: slices.Concat(trial.Submitted, sent, t.Room.Pending())}}
	imagined.tidy(!t.allImmediate(lines))
	t.KeepTrial(imagined)
}
