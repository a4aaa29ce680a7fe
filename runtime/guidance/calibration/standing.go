package calibration

import (
	"math"
	"slices"
	"time"
)

// Doors lists the doors, in the order of a status.
var Doors = []Door{SeekGuidance, Write}

// Standing is what one model has proved.
type Standing struct {
	// Doors is in the order of the package's Doors.
	Doors []Evidence `json:"doors"`
	// Openable lists, sorted, the playbooks that the model may open.
	Openable []string `json:"openable"`
	// Alarms says when each door's alarm had last rung, when the model was judged.
	Alarms map[Door]time.Time `json:"alarms,omitempty"`
}

// Judge weighs a model on each door's decisions. earned is the same model's last standing under the
// same thresholds, or the zero value. A proof in it stays, even once its texts have expired, until
// an alarm rings or labelled decisions refute it.
func Judge(s Settings, decisions map[Door][]Decision, alarms map[Door]time.Time, earned Standing) Standing {
	earned = earned.Since(s, alarms)
	standing := Standing{Alarms: alarms}
	var all []Decision
	for i, door := range Doors {
		evidence := Weigh(s, door, decisions[door], alarms[door])
		if proof := earned.Doors[i]; s.Calibrated(proof) && !s.Calibrated(evidence) && !s.refuted(evidence) {
			evidence = proof
		}
		standing.Doors = append(standing.Doors, evidence)
		all = append(all, decisions[door]...)
	}
	standing.Openable = slices.Compact(slices.Sorted(slices.Values(slices.Concat(Openable(all), earned.Openable))))
	return standing
}

// Since is the standing under today's settings, without the evidence of a door whose alarm has rung
// after it was judged. It has every door.
func (st Standing) Since(s Settings, alarms map[Door]time.Time) Standing {
	doors := make([]Evidence, len(Doors))
	for i, door := range Doors {
		doors[i] = Evidence{Door: door, Alarm: !alarms[door].IsZero()}
		if i < len(st.Doors) && st.Alarms[door].Equal(alarms[door]) {
			doors[i] = st.Doors[i]
		}
		doors[i].E, doors[i].Threshold = s.E(doors[i].Right, doors[i].Wrong), s.Threshold()
	}
	return Standing{Doors: doors, Openable: st.Openable, Alarms: alarms}
}

// At returns a door's evidence.
func (st Standing) At(door Door) Evidence { return st.Doors[slices.Index(Doors, door)] }

// Succeeds reports whether a model with this standing may take over: it is proven wherever the one in service is.
func (st Standing) Succeeds(s Settings, serving Standing) bool {
	return !slices.ContainsFunc(serving.Doors, func(door Evidence) bool { return s.Calibrated(door) && !s.Calibrated(st.At(door.Door)) })
}

// refuted holds the labelled decisions to the drift alarm's own test.
func (s Settings) refuted(door Evidence) bool {
	right, wrong := s.driftSteps()
	return float64(door.Right)*right+float64(door.Wrong-door.Awaiting)*wrong >= math.Log(driftOdds)
}
