package calibration

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"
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

// IsTrusted reports whether the label came from an admin or an import, so that no model can have influenced it.
func (s Source) IsTrusted() bool { return s == FromAdmin || s == FromImport }

// Decision is a room's first decision at one door. It counts once the room has become idle.
type Decision struct {
	Room string
	// At is when the decision was made or imported.
	At time.Time
	// Mode is the mode that was in force when the decision was made.
	Mode Mode
	// Opened is true if the model that was serving at the time opened a playbook or picked a method.
	Opened bool

	// Label is the playbook or the method that was really wanted. If Source is set, "" means that none was wanted.
	Label  string
	Source Source

	// Best is the candidate that the model under test ranks first.
	Best string
	// Enforces is true if the model under test puts Best in the enforce band.
	Enforces bool
}

// IsEvidence reports whether the decision may be used to evaluate a model: its room is held out from training,
// and no model can have influenced its label.
func (d Decision) IsEvidence() bool {
	return IsHeldOut(d.Room) && (d.Source.IsTrusted() || d.Mode == Observe && !d.Opened)
}

// AwaitsLabel reports whether the decision counts as wrong only because it has no label.
func (d Decision) AwaitsLabel() bool {
	return d.Enforces && d.Source == Unlabelled && d.IsEvidence()
}

func (d Decision) right() bool { return d.Source != Unlabelled && d.Label != "" && d.Label == d.Best }

// Evidence summarises how one model does on the decisions at one door.
type Evidence struct {
	Door Door `json:"door"`
	// Rooms is the number of rooms that have a held-out decision, in any band.
	Rooms int `json:"rooms"`
	// Right and Wrong count the held-out decisions in the enforce band.
	Right int `json:"right"`
	Wrong int `json:"wrong"`
	// Awaiting is the number of wrong decisions that have no label.
	Awaiting int `json:"awaiting"`
	// E is the e-value of Settings.E. The precision is proven once E reaches Threshold.
	E         float64 `json:"e"`
	Threshold float64 `json:"threshold"`
	// Alarm is true while a drift alarm is active. The counts then cover only the decisions since it fired.
	Alarm bool `json:"alarm"`
}

// CountEvidence counts the decisions at one door. It skips those that are not evidence, and counts only the
// first entry of each room. alarmAt is when the door's drift alarm last fired, or zero. Only later decisions
// count, and the alarm stays active until they prove the model.
func CountEvidence(s Settings, door Door, decisions []Decision, alarmAt time.Time) Evidence {
	e := Evidence{Door: door, Threshold: s.Threshold()}
	fired := !alarmAt.IsZero()
	seen := make(map[string]bool, len(decisions))
	for _, d := range decisions {
		if seen[d.Room] || !d.IsEvidence() || fired && !d.At.After(alarmAt) {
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
	e.Alarm = fired && !s.Calibrated(e)
	return e
}

// MinRightToOpen is the number of right decisions that a playbook needs before the model may open it, and that a
// method needs before the model may pick it.
const MinRightToOpen = 5

// Openable returns the sorted names of the candidates that have at least MinRightToOpen right decisions.
// Decisions from training and held-out rooms count, in any band, unless the model acted on them.
// The model may only suggest the other candidates.
func Openable(decisions []Decision) []string {
	type playbookRoom struct{ playbook, room string }
	seen, right := map[playbookRoom]bool{}, map[string]int{}
	var names []string
	for _, d := range decisions {
		key := playbookRoom{d.Best, d.Room}
		if d.Opened || !d.right() || seen[key] {
			continue
		}
		seen[key] = true
		if right[d.Best]++; right[d.Best] == MinRightToOpen {
			names = append(names, d.Best)
		}
	}
	slices.Sort(names)
	return names
}

// IsHeldOut reports whether a room is in the half that evaluates the ranker. The ranker trains on the other
// half, and must never train on a held-out room.
func IsHeldOut(room string) bool {
	return hashToUnit("half", room) < 0.5
}

// InControl reports whether a room is in the control group, which stays in Observe after promotion so that
// evidence keeps arriving. The result is independent of IsHeldOut.
func InControl(room string, share float64) bool {
	return hashToUnit("control", room) < share
}

// hashToUnit maps a room uniformly to [0, 1). It must never change: rooms that stored models were trained on
// would move into the held-out half.
func hashToUnit(purpose, room string) float64 {
	sum := sha256.Sum256([]byte(purpose + "\x00" + room))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}
