package calibration

import "fmt"

// The types of the four conditions.
const (
	EvidenceSufficient = "EvidenceSufficient"
	PrecisionProven    = "PrecisionProven"
	Stable             = "Stable"
	Calibrated         = "Calibrated"
)

// The reasons of the conditions. When Calibrated is false, it has the reason of the condition that failed.
const (
	ReasonEnoughRooms     = "EnoughRooms"
	ReasonTooFewRooms     = "TooFewRooms"
	ReasonProven          = "Proven"
	ReasonTooFewDecisions = "TooFewDecisions"
	ReasonAwaitingLabels  = "AwaitingLabels"
	ReasonBelowTarget     = "BelowTarget"
	ReasonUnprovable      = "UnprovableTarget"
	ReasonNoDrift         = "NoDrift"
	ReasonDriftAlarm      = "DriftAlarm"
)

// Condition is the result of one calibration check. Its message says what is missing and what to do.
type Condition struct {
	Type    string `json:"type"`
	Status  bool   `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Conditions returns EvidenceSufficient, PrecisionProven, Stable and Calibrated,
// in that order, for the door with the strongest evidence.
func Conditions(s Settings, doors []Evidence) []Condition {
	door := StrongestDoor(s, doors)
	rooms, precision, stable := roomsCondition(s, door), precisionCondition(s, door), stableCondition(door, doors)
	calibrated := Condition{Calibrated, true, ReasonProven, fmt.Sprintf("%s, over %d rooms", precision.Message, door.Rooms)}
	for _, c := range []Condition{stable, rooms, precision} {
		if !c.Status {
			calibrated = Condition{Calibrated, false, c.Reason, c.Message}
			break
		}
	}
	return []Condition{rooms, precision, stable, calibrated}
}

// StrongestDoor returns the door that the conditions describe. If no door is calibrated, it prefers a door with
// a drift alarm, because the alarm explains why the station was demoted.
func StrongestDoor(s Settings, doors []Evidence) Evidence {
	best := Evidence{Door: SeekGuidance}
	for i, door := range doors {
		if i == 0 || stronger(s, door, best) {
			best = door
		}
	}
	return best
}

func stronger(s Settings, a, b Evidence) bool {
	ea, eb := s.E(a.Right, a.Wrong), s.E(b.Right, b.Wrong)
	switch {
	case s.Calibrated(a) != s.Calibrated(b):
		return s.Calibrated(a)
	case a.Alarm != b.Alarm:
		return a.Alarm
	case ea != eb && max(ea, eb) > 1:
		return ea > eb
	default:
		// An unused door has E = 1, so comparing E would hide a busy door that needs attention.
		return a.Rooms > b.Rooms
	}
}

func roomsCondition(s Settings, door Evidence) Condition {
	if door.Rooms >= s.MinRooms {
		return Condition{EvidenceSufficient, true, ReasonEnoughRooms,
			fmt.Sprintf("at %s, %d rooms have a held-out decision; %d are needed", door.Door, door.Rooms, s.MinRooms)}
	}
	return Condition{EvidenceSufficient, false, ReasonTooFewRooms, fmt.Sprintf(
		"at %s, %d of %d rooms have a held-out decision (about half of all rooms are held out): "+
			"wait for traffic, or import past requests with `%s`", door.Door, door.Rooms, s.MinRooms, door.Door.Wording().Import)}
}

func precisionCondition(s Settings, door Evidence) Condition {
	if !s.provable() {
		return Condition{PrecisionProven, false, ReasonUnprovable,
			"set spec.calibration.precision and spec.calibration.confidence above 0 and below 1"}
	}
	total := door.Right + door.Wrong
	message := fmt.Sprintf("at %s, %d of %d right", door.Door, door.Right, total)
	if s.Proven(door.Right, door.Wrong) {
		return Condition{PrecisionProven, true, ReasonProven,
			fmt.Sprintf("%s: precision is above %v at confidence %v", message, s.Precision, s.Confidence)}
	}
	message += fmt.Sprintf("; at least %d more needed", s.Needed(door.Right, door.Wrong))
	if door.Awaiting > 0 {
		message += fmt.Sprintf("; %d await a label", door.Awaiting)
	}
	// A few early mistakes prove little, so BelowTarget is reported only from this many.
	const minWrong = 5
	labelledWrong := door.Wrong - door.Awaiting
	switch {
	case labelledWrong >= minWrong && float64(total-labelledWrong) <= s.Precision*float64(total):
		return Condition{PrecisionProven, false, ReasonBelowTarget, fmt.Sprintf(
			"%s: the model is not above the target of %v; add examples to the %ss that it confuses, or raise the enforce threshold",
			message, s.Precision, door.Door.Wording().Noun)}
	case door.Awaiting > 0:
		return Condition{PrecisionProven, false, ReasonAwaitingLabels,
			message + " and count as wrong until they get one: run `convoy labels review`"}
	default:
		return Condition{PrecisionProven, false, ReasonTooFewDecisions,
			message + ": wait for traffic, or import past requests with `" + door.Door.Wording().Import + "`"}
	}
}

func stableCondition(door Evidence, doors []Evidence) Condition {
	if words := door.Door.Wording(); door.Alarm {
		return Condition{Stable, false, ReasonDriftAlarm, fmt.Sprintf(
			"at %s, too many %ss that the model %s were abandoned, replaced or labelled wrong: "+
				"check that the %ss still fit the requests; only new evidence clears the alarm (so far %d rooms, %d of %d right)",
			door.Door, words.Noun, words.Past, words.Noun, door.Rooms, door.Right, door.Right+door.Wrong)}
	}
	message := fmt.Sprintf("at %s, there is no drift alarm", door.Door)
	for _, other := range doors {
		if other.Alarm {
			message += fmt.Sprintf("; there is one at %s, which stays in observe", other.Door)
		}
	}
	return Condition{Stable, true, ReasonNoDrift, message}
}
