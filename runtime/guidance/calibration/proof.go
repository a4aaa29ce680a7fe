package calibration

import (
	"math"
	"sort"

	"convoy.dev/convoy/api/v1alpha1"
)

// Settings is what a station must prove, from spec.calibration.
type Settings struct {
	// Precision is the share of right decisions in the enforce band that the model must exceed.
	Precision float64 `json:"precision"`
	// Confidence is one minus the probability of promoting a model that does not exceed Precision.
	Confidence float64 `json:"confidence"`
	// MinRooms is the number of rooms that must have a held-out decision.
	MinRooms int `json:"minRooms"`
}

// SettingsOf returns the Settings in a Station's spec.
func SettingsOf(spec v1alpha1.Calibration) Settings {
	return Settings{Precision: spec.Precision, Confidence: spec.Confidence, MinRooms: int(spec.MinRooms)}
}

// maxE keeps an E value finite, so that it can be written as JSON.
const maxE = 1e18

// provable is false for a target that no evidence could prove, or that any evidence would prove.
func (s Settings) provable() bool {
	return s.Precision > 0 && s.Precision < 1 && s.Confidence > 0 && s.Confidence < 1
}

// E returns an e-value, which measures the evidence that the true precision is above the target. It is a
// mixture of the likelihood ratios of three better models. For a model at or below the target it is a
// supermartingale. By Ville's inequality, the probability that it ever reaches Threshold is then at most 1 -
// Confidence, no matter how often it is checked.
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

// Threshold returns the value of E that proves the precision.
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

// Needed returns how many more right decisions would prove the precision, assuming no more wrong ones. It
// returns math.MaxInt32 if no number would.
func (s Settings) Needed(right, wrong int) int {
	return sort.Search(math.MaxInt32, func(more int) bool { return s.Proven(right+more, wrong) })
}

// Calibrated reports whether a door meets all three conditions. It uses the counts, because the door's E may
// have been computed with older settings.
func (s Settings) Calibrated(door Evidence) bool {
	return door.Rooms >= s.MinRooms && s.Proven(door.Right, door.Wrong) && !door.Alarm
}
