package calibration

import (
	"math"
	"sort"

	"convoy.dev/convoy/api/v1alpha1"
)

// Settings is what a station must prove, from spec.calibration.
type Settings struct {
	// Precision is the share of right decisions to beat in the enforce band.
	Precision float64 `json:"precision"`
	// Confidence is one minus the risk of promoting a model that does not beat it.
	Confidence float64 `json:"confidence"`
	// MinRooms is how many rooms must have a judging decision.
	MinRooms int `json:"minRooms"`
}

// SettingsOf reads the Settings in a Station's spec.
func SettingsOf(spec v1alpha1.Calibration) Settings {
	return Settings{Precision: spec.Precision, Confidence: spec.Confidence, MinRooms: int(spec.MinRooms)}
}

// maxE keeps an E value finite, so that it can be written as JSON.
const maxE = 1e18

// provable is false for targets that no evidence could prove, or that any would.
func (s Settings) provable() bool {
	return s.Precision > 0 && s.Precision < 1 && s.Confidence > 0 && s.Confidence < 1
}

// E is the evidence that the true precision is above the target: a mixture of
// likelihood ratios against three better models. For a model at or under the
// target it is a supermartingale, so by Ville's inequality the chance that it
// ever reaches Threshold is at most 1 - Confidence, however often it is read.
func (s Settings) E(right, wrong int) float64 {
	if !s.provable() {
		return 0
	}
	p, sum := s.Precision, 0.0
	gains := [...]float64{0.4, 0.7, 0.9}
	for _, gain := range gains {
		q := p + (1-p)*gain
		sum += math.Exp(float64(right)*math.Log(q/p) + float64(wrong)*math.Log(1-gain))
	}
	return min(sum/float64(len(gains)), maxE)
}

// Threshold is the value of E that proves the precision.
func (s Settings) Threshold() float64 {
	if !s.provable() {
		return maxE
	}
	return 1 / (1 - s.Confidence)
}

// Proven reports whether these counts prove the precision.
func (s Settings) Proven(right, wrong int) bool {
	return s.E(right, wrong) >= s.Threshold()
}

// Needed is how many more right decisions would prove the precision, if no
// wrong one came. It is math.MaxInt32 when no number would.
func (s Settings) Needed(right, wrong int) int {
	return sort.Search(math.MaxInt32, func(more int) bool { return s.Proven(right+more, wrong) })
}

// Calibrated reports whether a door meets all three conditions. It reads the
// counts, not the door's E, which may have been worked out under older settings.
func (s Settings) Calibrated(door Evidence) bool {
	return door.Rooms >= s.MinRooms && s.Proven(door.Right, door.Wrong) && !door.Alarm
}
