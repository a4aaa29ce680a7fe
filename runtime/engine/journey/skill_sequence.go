package journey

import (
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
)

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
