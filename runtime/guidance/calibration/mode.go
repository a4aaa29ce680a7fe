// Package calibration turns a station's evidence into the mode that it proves.
//
// Weigh counts one door's decisions, Conditions judges the doors, and InForce
// gives the station's mode. Nothing here reads a clock, a store or a network.
package calibration

import "fmt"

// Mode is how far the model may act. An unknown Mode counts as Observe.
type Mode string

// The modes, from the lowest to the highest.
const (
	Observe Mode = "observe"
	Suggest Mode = "suggest"
	Enforce Mode = "enforce"
)

// AtLeast reports whether m allows all that other does.
func (m Mode) AtLeast(other Mode) bool {
	return Lower(m, other) == Lower(other, other)
}

// Lower returns the mode that allows less.
func Lower(a, b Mode) Mode {
	switch {
	case a == Enforce && b == Enforce:
		return Enforce
	case (a == Enforce || a == Suggest) && (b == Enforce || b == Suggest):
		return Suggest
	default:
		return Observe
	}
}

// Promotion is what a station waits for before it leaves Observe. An unknown
// Promotion waits for everything, as Approved does.
type Promotion string

// The values of spec.calibration.promotion.
const (
	Automatic Promotion = "automatic"
	Approved  Promotion = "approved"
	Unchecked Promotion = "unchecked"
)

// The reasons of a Verdict, besides those of the condition that holds it back.
const (
	ReasonCeiling          = "Ceiling"
	ReasonUnchecked        = "Unchecked"
	ReasonAwaitingApproval = "AwaitingApproval"
)

// Verdict is the mode in force and why, fit for a status or an Event.
type Verdict struct {
	Mode    Mode   `json:"mode"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// InForce gives a station's mode. The ceiling is spec.guidance.maxMode, and
// approved says whether the station bears the annotation convoy.dev/approve: enforce.
func InForce(conditions []Condition, ceiling Mode, promotion Promotion, approved bool) Verdict {
	ceiling = Lower(ceiling, Enforce)
	calibrated := Condition{Reason: ReasonTooFewRooms, Message: "no evidence has been read yet"}
	for _, c := range conditions {
		if c.Type == Calibrated {
			calibrated = c
		}
	}
	switch {
	case ceiling == Observe:
		return Verdict{Observe, ReasonCeiling, "spec.guidance.maxMode is observe: raise it to let a proven model act"}
	case promotion == Unchecked:
		return Verdict{ceiling, ReasonUnchecked, fmt.Sprintf(
			"nothing was proved: spec.calibration.promotion is unchecked, so the model acts in %s without evidence", ceiling)}
	case !calibrated.Status:
		return Verdict{Observe, calibrated.Reason, calibrated.Message}
	case promotion != Automatic && !approved:
		return Verdict{Observe, ReasonAwaitingApproval,
			calibrated.Message + "; to promote, annotate the station with convoy.dev/approve: enforce"}
	default:
		return Verdict{ceiling, calibrated.Reason, calibrated.Message}
	}
}

// AtDoor gives the mode that a pod uses at one door: the station's, if that
// door has proved the model that the pod serves.
func AtDoor(station Mode, promotion Promotion, s Settings, door Evidence) Mode {
	if promotion == Unchecked || s.Calibrated(door) {
		return Lower(station, Enforce)
	}
	return Observe
}
