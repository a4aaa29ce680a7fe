package journey

import (
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
)

// Prediction follows a door's first decision in a room, until the room has shown what was wanted.
type Prediction struct {
	Door calibration.Door `json:"door"`
	// Acting is true while the playbook that the model opened on it is open.
	Acting bool `json:"acting,omitempty"`
	// Followed is true once a journey has opened after it, and Closed once such a one has completed.
	Followed bool `json:"followed,omitempty"`
	Closed   bool `json:"closed,omitempty"`
}

// SentKind is a kind of line that has gone out.
type SentKind struct {
	Skill string `json:"skill"`
	Kind  string `json:"kind"`
}

// TrackPrediction reports whether this is the door's first decision in the room, and if so follows it.
// A request made while a playbook holds the room could open nothing, and so is no decision.
func (t *Transition) TrackPrediction(door calibration.Door, opens bool) bool {
	if !t.CanOpenPlaybook() || slices.ContainsFunc(t.Room.Predictions, func(d *Prediction) bool { return d.Door == door }) {
		return false
	}
	t.Room.Predictions = append(t.Room.Predictions, &Prediction{Door: door, Acting: opens})
	return true
}

func (t *Transition) labelFromEvent(change *protocol.LogEntry) {
	for _, d := range t.Room.Predictions {
		lesson := protocol.LabelUpdate{Decision: t.Room.UID, Door: d.Door}
		switch {
		case d.Closed:
		case change.Event == protocol.EventOpened:
			d.Followed = true
		case !d.Followed || t.Room.Journey == nil:
		// A fulfilled journey may stay open for its optional tasks, long after its decision counts.
		case change.Event == protocol.EventCompleted, change.Event == protocol.EventSubmitted && t.requiredTasksDone():
			d.Closed, d.Acting = true, false
			if t.Room.Journey.OpenedBy != activation.ByModel {
				lesson.Label, lesson.Source = t.Room.Journey.Playbook, calibration.FromJourney
				t.LabelUpdates = append(t.LabelUpdates, lesson)
			}
		case change.Event == protocol.EventAbandoned, change.Event == protocol.EventReplaced, change.Event == protocol.EventExpired:
			if lesson.Left = d.Acting && change.By != byStation; lesson.Left {
				t.LabelUpdates = append(t.LabelUpdates, lesson)
			}
			d.Acting = false
		}
	}
}

// labelFromWrite labels the room's decisions with the one playbook whose required tasks are covered
// by what has gone out with no journey open.
func (t *Transition) labelFromWrite(line *Line) {
	room, written := t.Room, SentKind{line.Skill, line.Kind}
	if room.Journey != nil || len(room.Predictions) == 0 || slices.Contains(room.SentOutsideJourney, written) {
		return
	}
	room.SentOutsideJourney = append(room.SentOutsideJourney, written)
	covered := t.coveredOutside()
	for _, d := range room.Predictions {
		lesson := protocol.LabelUpdate{Decision: room.UID, Door: d.Door}
		if len(covered) == 1 {
			lesson.Label, lesson.Source = covered[0].Name, calibration.FromWrites
		}
		if !d.Closed {
			t.LabelUpdates = append(t.LabelUpdates, lesson)
		}
	}
}

func (t *Transition) coveredOutside() []*plan.Playbook {
	var concerned []*plan.Playbook
	for _, sent := range t.Room.SentOutsideJourney {
		if skill := t.Plan.SkillByName[sent.Skill]; skill != nil {
			concerned = append(concerned, filter(skill.Playbooks, func(p *plan.Playbook) bool { return !slices.Contains(concerned, p) })...)
		}
	}
	return filter(concerned, func(playbook *plan.Playbook) bool {
		progress := &plan.Progress{Playbook: playbook}
		for _, sent := range t.Room.SentOutsideJourney {
			_, method := playbook.MethodFor(sent.Skill, sent.Kind)
			progress.Add(sent.Kind, method, true)
		}
		return slices.ContainsFunc(progress.Steps(), progress.Done) && progress.RequiredDone()
	})
}

// A trail has at most so many skills, and so many bytes of their names, which an index must hold.
const maxSequence, maxSequenceBytes = 32, 1500

// SkillUse is a write made outside a journey, after these other skills.
type SkillUse struct {
	Skill string
	After []string
	// First is true if the room had not made it before.
	First bool
}

// RecordSkillUse notes the use of a skill, if no journey is open. Noting a read costs a write of the room, so it
// is left out where no write could follow it outside a journey.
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
