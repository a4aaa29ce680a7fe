package calibration

import (
	"math"
	"slices"
	"time"
)

// Assessment is the result of evaluating one model at each of its doors.
type Assessment struct {
	Doors []Evidence `json:"doors"`
	// Openable holds the sorted names of the playbooks that the model may open, or of the methods that it may pick.
	Openable []string `json:"openable"`
	// Alarms holds the time of each door's last drift alarm, as of the assessment.
	Alarms map[Door]time.Time `json:"alarms,omitempty"`
}

// Assess evaluates a model on the decisions at each of its doors. previous is the last assessment of the same model
// with the same thresholds, or the zero value. A door that is proven in previous stays proven, even after its
// requests have expired, until a drift alarm fires or labelled decisions refute the proof.
func Assess(s Settings, doors []Door, decisions map[Door][]Decision, alarms map[Door]time.Time, previous Assessment) Assessment {
	previous = previous.Refresh(s, doors, alarms)
	assessment := Assessment{Alarms: alarms}
	var all []Decision
	for i, door := range doors {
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
func (a Assessment) Refresh(s Settings, doors []Door, alarms map[Door]time.Time) Assessment {
	fresh := Assessment{Doors: make([]Evidence, len(doors)), Openable: a.Openable, Alarms: alarms}
	for i, door := range doors {
		evidence := a.At(door)
		if !a.Alarms[door].Equal(alarms[door]) {
			evidence = Evidence{Door: door, Alarm: !alarms[door].IsZero()}
		}
		evidence.E, evidence.Threshold = s.E(evidence.Right, evidence.Wrong), s.Threshold()
		fresh.Doors[i] = evidence
	}
	return fresh
}

// At returns a door's evidence. It is empty if the door was not assessed.
func (a Assessment) At(door Door) Evidence {
	if i := slices.IndexFunc(a.Doors, func(e Evidence) bool { return e.Door == door }); i >= 0 {
		return a.Doors[i]
	}
	return Evidence{Door: door}
}

// CanReplace reports whether a model with this assessment is proven at every door where the serving model is.
func (a Assessment) CanReplace(s Settings, serving Assessment) bool {
	return !slices.ContainsFunc(serving.Doors, func(door Evidence) bool { return s.Calibrated(door) && !s.Calibrated(a.At(door.Door)) })
}

// refuted applies the drift alarm's test to the labelled decisions.
func (s Settings) refuted(door Evidence) bool {
	right, wrong := s.driftSteps()
	return float64(door.Right)*right+float64(door.Wrong-door.Awaiting)*wrong >= math.Log(driftOdds)
}
