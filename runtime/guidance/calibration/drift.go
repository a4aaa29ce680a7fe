package calibration

import "math"

const (
	// driftDrop is the drop in precision that the alarm is tuned to detect fastest.
	driftDrop = 0.15
	// driftOdds is the likelihood ratio, of that drop against no drop, at which the alarm fires.
	driftOdds = 1000
)

// Drift is a CUSUM (cumulative sum) change detector over the decisions on which the model acted at one door. The
// zero value is ready to use. Start from the zero value again after each alarm.
type Drift struct {
	Sum float64 `json:"sum"`
}

// After returns the state after the model has acted once more. The decision counts as wrong if its result was
// abandoned, replaced or labelled wrong.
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

// driftSteps returns the log likelihood ratios that a right and a wrong decision add to the sum.
func (s Settings) driftSteps() (right, wrong float64) {
	p := s.Precision
	degraded := max(p-driftDrop, p/2)
	return math.Log(degraded / p), math.Log((1 - degraded) / (1 - p))
}

// Alarm reports whether the alarm has fired. Later right decisions do not clear it.
func (d Drift) Alarm() bool {
	return d.Sum >= math.Log(driftOdds)
}
