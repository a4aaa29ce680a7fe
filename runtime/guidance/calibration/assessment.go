package calibration

import (
	"math"
	"slices"
	"time"
)

// Doors lists the doors, in the order of a status.
var Doors = []Door{SeekGuidance, Write}

// Assessment is the result of evaluating one model at every door.
type Assessment struct {
	// Doors has the same order as the package variable Doors.
	Doors []Evidence `json:"doors"`
	// Openable holds the sorted names of the playbooks that the model may open.
	Openable []string `json:"openable"`
	// Alarms holds the time of each door's last drift alarm, as of the assessment.
	Alarms map[Door]time.Time `json:"alarms,omitempty"`
}

// Assess evaluates a model on the decisions at each door. previous is the last assessment of the same model
// with the same thresholds, or the zero value. A door that is proven in previous stays proven, even after its
// requests have expired, until a drift alarm fires or labelled decisions refute the proof.
func Assess(s Settings, decisions map[Door][]Decision, alarms map[Door]time.Time, previous Assessment) Assessment {
	previous = previous.Refresh(s, alarms)
	assessment := Assessment{Alarms: alarms}
	var all []Decision
	for i, door := range Doors {
		evidence := CountEvidence(s, door, decisions[door], alarms[door])
		if proof := previous.Doors[i]; s.Calibrated(proof) && !s.Calibrated(evidence) && !s.refuted(evidence) {
			evidence = proof
		}
		assessment.Doors = append(assessment.Doors, evidence)
		all = append(all, decisions[door]...)
	}
	assessment.Openable = slices.Compact(slices.Sorted(slices.Values(slices.Concat(Openable(all), previous.Openable))))
	return assessment
}

// Refresh returns the assessment recomputed with the current settings. It drops the evidence of any door whose
// alarm has fired since the assessment was made. The result has an entry for every door.
func (a Assessment) Refresh(s Settings, alarms map[Door]time.Time) Assessment {
	doors := make([]Evidence, len(Doors))
	for i, door := range Doors {
		doors[i] = Evidence{Door: door, Alarm: !alarms[door].IsZero()}
		if i < len(a.Doors) && a.Alarms[door].Equal(alarms[door]) {
			doors[i] = a.Doors[i]
		}
		doors[i].E, doors[i].Threshold = s.E(doors[i].Right, doors[i].Wrong), s.Threshold()
	}
	return Assessment{Doors: doors, Openable: a.Openable, Alarms: alarms}
}

// At returns a door's evidence.
func (a Assessment) At(door Door) Evidence { return a.Doors[slices.Index(Doors, door)] }

// CanReplace reports whether a model with this assessment is proven at every door where the serving model is.
func (a Assessment) CanReplace(s Settings, serving Assessment) bool {
	return !slices.ContainsFunc(serving.Doors, func(door Evidence) bool { return s.Calibrated(door) && !s.Calibrated(a.At(door.Door)) })
}

// refuted applies the drift alarm's test to the labelled decisions.
func (s Settings) refuted(door Evidence) bool {
	right, wrong := s.driftSteps()
	return float64(door.Right)*right+float64(door.Wrong-door.Awaiting)*wrong >= math.Log(driftOdds)
}
