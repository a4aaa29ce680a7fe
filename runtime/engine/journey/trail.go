package journey

import (
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
)

// A trail has at most so many skills, and so many bytes of their names, which an index must hold.
const maxTrail, maxTrailBytes = 32, 1500

// Step is a write made outside a journey, after these other skills.
type Step struct {
	Skill string
	After []string
	// First is true if the room had not made it before.
	First bool
}

// Tread notes the use of a skill, if no journey is open. Noting a read costs a write of the room, so it
// is left out where no write could follow it outside a journey.
func (t *Turn) Tread(skill *plan.Skill) {
	room := t.Room
	at := slices.Index(room.Trail, skill.Name)
	first := at < 0
	if room.Journey != nil || room.Submit != nil || !skill.IsWrite() && !t.Plan.HasLooseWrites {
		return
	}
	if first {
		if len(room.Trail) == maxTrail || len(strings.Join(room.Trail, " ")) > maxTrailBytes {
			return
		}
		at, room.Trail = len(room.Trail), append(room.Trail, skill.Name)
	}
	if skill.IsWrite() {
		t.Steps = append(t.Steps, Step{skill.Name, room.Trail[:at], first})
	}
}
