package calibration

import "math"

const (
	// driftFall is the loss of precision that the alarm is quickest to catch.
	driftFall = 0.15
	// driftOdds is how much likelier that fall must be than no fall.
	driftOdds = 1000
)

// Drift is a CUSUM over the playbooks that the model opened at one door. The
// zero value is a fresh one: start from it again after each alarm.
type Drift struct {
	Sum float64 `json:"sum"`
}

// After returns the state after one more opened playbook. It is wrong if it was
// abandoned, replaced or labelled so, and right otherwise.
func (d Drift) After(s Settings, wrong bool) Drift {
	if d.Alarm() || !s.provable() {
		return d
	}
	step, wrongStep := s.driftSteps()
	if wrong {
		step = wrongStep
	}
	return Drift{max(0, d.Sum+step)}
}

// driftSteps are the log odds that a right and a wrong decision give to a fall.
func (s Settings) driftSteps() (right, wrong float64) {
	p := s.Precision
	fallen := max(p-driftFall, p/2)
	return math.Log(fallen / p), math.Log((1 - fallen) / (1 - p))
}

// Alarm reports whether the alarm has rung. Right decisions do not silence it.
func (d Drift) Alarm() bool {
	return d.Sum >= math.Log(driftOdds)
}
