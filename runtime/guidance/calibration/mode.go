// Package calibration works out which mode a station's evidence justifies.
//
// CountEvidence counts the decisions at one door, Conditions checks those counts against the settings, and
// EffectiveMode returns the station's mode. The package uses no clock, store or network.
package calibration

import "fmt"

// Mode limits what the model may do. An unknown Mode counts as Observe.
type Mode string

// The modes, from the lowest to the highest.
const (
	Observe Mode = "observe"
	Suggest Mode = "suggest"
	Enforce Mode = "enforce"
)

// AtLeast reports whether m allows everything that other allows.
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

// Promotion says what a station needs before it leaves Observe. An unknown value is treated as Approved, the
// strictest.
type Promotion string

// The values of spec.calibration.promotion.
const (
	Automatic Promotion = "automatic"
	Approved  Promotion = "approved"
	Unchecked Promotion = "unchecked"
)

// The reasons of a ModeStatus. A ModeStatus may also have the reason of the Calibrated condition.
const (
	ReasonCeiling          = "Ceiling"
	ReasonUnchecked        = "Unchecked"
	ReasonAwaitingApproval = "AwaitingApproval"
)

// ModeStatus is the mode in force, with a reason and a message for a status or an Event.
type ModeStatus struct {
	Mode    Mode   `json:"mode"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// EffectiveMode returns a station's mode. ceiling is spec.guidance.maxMode, and approved is true if the Station has
// the annotation convoy.dev/approve: enforce.
func EffectiveMode(conditions []Condition, ceiling Mode, promotion Promotion, approved bool) ModeStatus {
	ceiling = Lower(ceiling, Enforce)
	calibrated := Condition{Reason: ReasonTooFewRooms, Message: "no evidence has been read yet"}
	for _, c := range conditions {
		if c.Type == Calibrated {
			calibrated = c
		}
	}
	switch {
	case ceiling == Observe:
		return ModeStatus{Observe, ReasonCeiling, "spec.guidance.maxMode is observe: raise it to let a proven model act"}
	case promotion == Unchecked:
		return ModeStatus{ceiling, ReasonUnchecked, fmt.Sprintf(
			"nothing was proved: spec.calibration.promotion is unchecked, so the model acts in %s without evidence", ceiling)}
	case !calibrated.Status:
		return ModeStatus{Observe, calibrated.Reason, calibrated.Message}
	case promotion != Automatic && !approved:
		return ModeStatus{Observe, ReasonAwaitingApproval,
			calibrated.Message + "; to promote, annotate the station with convoy.dev/approve: enforce"}
	default:
		return ModeStatus{ceiling, calibrated.Reason, calibrated.Message}
	}
}

// ModeAtDoor returns the mode that a pod uses at one door. It is the station's mode if promotion is unchecked
// or the pod's model is proven at that door, and Observe otherwise.
func ModeAtDoor(station Mode, promotion Promotion, s Settings, door Evidence) Mode {
	if promotion == Unchecked || s.Calibrated(door) {
		return Lower(station, Enforce)
	}
	return Observe
}
