package protocol

import (
	"time"

	"convoy.dev/convoy/runtime/guidance/calibration"
)

// Decision is the first request that the model scored at one door of a room, or an imported request.
type Decision struct {
	// ID is the room's UID, or is derived from the imported text.
	ID   string
	Door calibration.Door
	RoomKey
	At   time.Time
	Text string
	// Skill is the skill that was called, at the write door.
	Skill string
	// Excluded names the playbooks that the caller was not eligible for.
	Excluded []string
	Mode     calibration.Mode
	// Opened names the playbook that the model opened. Left is true if that was then abandoned or replaced.
	Opened string
	Left   bool
	Label  string
	Source calibration.Source
	// Settled is true once the room has been idle for calibration.settleAfter, so that the decision counts as evidence.
	Settled bool
}

// LabelUpdate records what a room has shown about one of its decisions.
type LabelUpdate struct {
	// Decision is the ID of the decision.
	Decision string
	Door     calibration.Door
	// Left reports that the playbook which the model opened was abandoned or replaced. If it is false, the
	// update sets the label, or removes it if Source is empty.
	Left   bool
	Label  string
	Source calibration.Source
}
