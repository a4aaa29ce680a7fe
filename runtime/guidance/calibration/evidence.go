package calibration

import (
	"slices"
	"time"
)

// Door is a place where the model may open a playbook.
type Door string

// The two doors.
const (
	SeekGuidance Door = "seek_guidance"
	Write        Door = "write"
)

// Source is where a decision's label came from.
type Source string

// The sources of a label.
const (
	Unlabelled  Source = ""
	FromJourney Source = "journey"
	FromWrites  Source = "writes"
	FromAdmin   Source = "admin"
	FromImport  Source = "import"
)

// Decision is a room's first decision at one door, once it has settled.
type Decision struct {
	Room string
	// At is when the decision was made or imported.
	At time.Time
	// Mode is the mode that was in force for it.
	Mode Mode
	// Opened says that the model then in service opened a playbook on it.
	Opened bool

	// Label is the playbook that was really wanted. With a Source, "" means none.
	Label  string
	Source Source

	// Best is the playbook that the model under test ranks first.
	Best string
	// Enforces says that the model under test puts Best in the enforce band.
	Enforces bool
}

// IsEvidence reports whether the decision may judge a model: it is in the
// judging half, and no model can have swayed its label.
func (d Decision) IsEvidence() bool {
	return Judges(d.Room) && (d.vouched() || d.Mode == Observe && !d.Opened)
}

// AwaitsLabel reports whether the decision counts as wrong only for want of a label.
func (d Decision) AwaitsLabel() bool {
	return d.Enforces && d.Source == Unlabelled && d.IsEvidence()
}

func (d Decision) vouched() bool { return d.Source == FromAdmin || d.Source == FromImport }

func (d Decision) right() bool { return d.Source != Unlabelled && d.Label != "" && d.Label == d.Best }

// Evidence is what one door's decisions say about one model.
type Evidence struct {
	Door Door `json:"door"`
	// Rooms is how many rooms have a judging decision, in any band.
	Rooms int `json:"rooms"`
	// Right and Wrong count the judging decisions in the enforce band.
	Right int `json:"right"`
	Wrong int `json:"wrong"`
	// Awaiting is how many of the wrong ones have no label.
	Awaiting int `json:"awaiting"`
	// E proves the precision once it reaches Threshold.
	E         float64 `json:"e"`
	Threshold float64 `json:"threshold"`
	// Alarm says that a drift alarm stands. The counts are then those made since.
	Alarm bool `json:"alarm"`
}

// Weigh counts a door's settled decisions, of both halves. A room counts once,
// by its first entry. alarmAt is when the door's drift alarm last rang, or zero:
// only later decisions count, and the alarm stands until they prove the model.
func Weigh(s Settings, door Door, decisions []Decision, alarmAt time.Time) Evidence {
	e := Evidence{Door: door, Threshold: s.Threshold()}
	rang := !alarmAt.IsZero()
	seen := make(map[string]bool, len(decisions))
	for _, d := range decisions {
		if seen[d.Room] || !d.IsEvidence() || rang && !d.At.After(alarmAt) {
			continue
		}
		seen[d.Room] = true
		e.Rooms++
		switch {
		case !d.Enforces:
		case d.right():
			e.Right++
		default:
			e.Wrong++
			if d.Source == Unlabelled {
				e.Awaiting++
			}
		}
	}
	e.E = s.E(e.Right, e.Wrong)
	e.Alarm = rang && !s.Calibrated(e)
	return e
}

// RightToOpen is how many right decisions a playbook needs before the model may open it.
const RightToOpen = 5

// Openable lists, sorted, the playbooks that have RightToOpen right decisions of
// their own, from either half and any band that did not open them. The model
// only suggests the others.
func Openable(decisions []Decision) []string {
	type roomOf struct{ playbook, room string }
	seen, right := map[roomOf]bool{}, map[string]int{}
	var names []string
	for _, d := range decisions {
		key := roomOf{d.Best, d.Room}
		if d.Opened || !d.right() || seen[key] {
			continue
		}
		seen[key] = true
		if right[d.Best]++; right[d.Best] == RightToOpen {
			names = append(names, d.Best)
		}
	}
	slices.Sort(names)
	return names
}
