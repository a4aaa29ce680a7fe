package journey

import (
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
)

// Prediction tracks the model's first decision at one door of a room, until the room shows which playbook was
// wanted. A door is a point at which the model is asked.
type Prediction struct {
	Door calibration.Door `json:"door"`
	// Acting is true while a playbook that the model opened with this decision is still open.
	Acting bool `json:"acting,omitempty"`
	// Followed is true once a journey has opened after the decision. Closed is true once such a journey has completed.
	Followed bool `json:"followed,omitempty"`
	Closed   bool `json:"closed,omitempty"`
}

// SentKind is a kind of line that has been sent.
type SentKind struct {
	Skill string `json:"skill"`
	Kind  string `json:"kind"`
}

// TrackPrediction reports whether this is the door's first decision in the room, and if so starts to track it. A
// request that is made while no playbook can open does not count as a decision.
func (t *Transition) TrackPrediction(door calibration.Door, opens bool) bool {
	if !t.CanOpenPlaybook() || slices.ContainsFunc(t.Room.Predictions, func(prediction *Prediction) bool { return prediction.Door == door }) {
		return false
	}
	t.Room.Predictions = append(t.Room.Predictions, &Prediction{Door: door, Acting: opens})
	return true
}

func (t *Transition) labelFromEvent(entry *protocol.LogEntry) {
	for _, prediction := range t.Room.Predictions {
		update := protocol.LabelUpdate{Decision: t.Room.UID, Door: prediction.Door}
		switch {
		case prediction.Closed:
		case entry.Event == protocol.EventOpened:
			prediction.Followed = true
		case !prediction.Followed || t.Room.Journey == nil:
		// A journey whose required tasks are done may stay open for its optional tasks, long after its decision counts as evidence.
		case entry.Event == protocol.EventCompleted, entry.Event == protocol.EventSubmitted && t.requiredTasksDone():
			prediction.Closed, prediction.Acting = true, false
			if t.Room.Journey.OpenedBy != activation.ByModel {
				update.Label, update.Source = t.Room.Journey.Playbook, calibration.FromJourney
				t.LabelUpdates = append(t.LabelUpdates, update)
			}
		case entry.Event == protocol.EventAbandoned, entry.Event == protocol.EventReplaced, entry.Event == protocol.EventExpired:
			if update.Left = prediction.Acting && entry.By != ByStation; update.Left {
				t.LabelUpdates = append(t.LabelUpdates, update)
			}
			prediction.Acting = false
		case entry.Event == protocol.EventExited, entry.Event == protocol.EventUndone: // Neither shows whether the playbook was wanted.
			prediction.Acting = false
		}
	}
}

// labelFromWrite labels the room's decisions with a playbook, if that is the only one whose required tasks are
// covered by the writes that were sent with no journey open.
func (t *Transition) labelFromWrite(line *Line) {
	room, written := t.Room, SentKind{line.Skill, line.Kind}
	if room.Journey != nil || len(room.Predictions) == 0 || slices.Contains(room.SentOutsideJourney, written) {
		return
	}
	room.SentOutsideJourney = append(room.SentOutsideJourney, written)
	covered := t.coveredOutside()
	for _, prediction := range room.Predictions {
		update := protocol.LabelUpdate{Decision: room.UID, Door: prediction.Door}
		if len(covered) == 1 {
			update.Label, update.Source = covered[0].Name, calibration.FromWrites
		}
		if !prediction.Closed {
			t.LabelUpdates = append(t.LabelUpdates, update)
		}
	}
}

func (t *Transition) coveredOutside() []*plan.Playbook {
	var candidates []*plan.Playbook
	for _, sent := range t.Room.SentOutsideJourney {
		if skill := t.Plan.SkillByName[sent.Skill]; skill != nil {
			candidates = append(candidates, filter(skill.Playbooks, func(p *plan.Playbook) bool { return !slices.Contains(candidates, p) })...)
		}
	}
	return filter(candidates, func(playbook *plan.Playbook) bool {
		progress := &plan.Progress{Playbook: playbook}
		for _, sent := range t.Room.SentOutsideJourney {
			line := plan.Line{Skill: sent.Skill, Kind: sent.Kind, Task: playbook.TaskOf(sent.Skill), Started: true}
			if line.Task != nil {
				line.Method = line.Task.MethodFor(sent.Skill, sent.Kind)
			}
			progress.Lines = append(progress.Lines, line)
		}
		if playbook.IsProcedure { // Its reads and conditions on data are not known, so every required write has to be there.
			progress.Optimistic, progress.AssumeDone = true, map[*plan.Task]bool{}
			for _, task := range playbook.AllTasks {
				progress.AssumeDone[task] = task.IsRead
			}
		}
		return slices.ContainsFunc(progress.Steps(), func(step *plan.Task) bool { return progress.Started(step) != nil }) && progress.RequiredDone()
	})
}

// A skill sequence is limited in length and in the bytes of its names, because it must fit in a database index.
const maxSequence, maxSequenceBytes = 32, 1500

// SkillUse is a write that was made outside a journey, after the skills in After.
type SkillUse struct {
	Skill string
	After []string
	// First is true if the room had not made this write before.
	First bool
}

// RecordSkillUse records the use of a skill, if no journey is open. Recording a read costs a write to the store,
// so reads are skipped if the station has no write that could follow them outside a journey.
func (t *Transition) RecordSkillUse(skill *plan.Skill) {
	room := t.Room
	at := slices.Index(room.SkillSequence, skill.Name)
	first := at < 0
	if t.Roomless || room.Journey != nil || room.Submit != nil || !skill.IsWrite() && !t.Plan.HasUnguidedWrites {
		return
	}
	if first {
		if len(room.SkillSequence) == maxSequence || len(strings.Join(room.SkillSequence, " ")) > maxSequenceBytes {
			return
		}
		at, room.SkillSequence = len(room.SkillSequence), append(room.SkillSequence, skill.Name)
	}
	if skill.IsWrite() {
		t.SkillUses = append(t.SkillUses, SkillUse{skill.Name, room.SkillSequence[:at], first})
	}
}
