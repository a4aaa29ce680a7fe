package ranker

import "math"

// HiddenUnits is the size of a Calibrator's one hidden layer.
const HiddenUnits = 12

// Calibrator turns Signals into the log odds that a candidate is wanted, against no candidate being wanted. It
// is a linear function plus a few softsign units, which saturate on signals that are unlike the training data.
// hack/fitranker fits the built-in Calibrator.
type Calibrator struct {
	Direct Unit
	Hidden [HiddenUnits]Unit
	Output [HiddenUnits]float32
}

// Unit is a linear function of Signals.
type Unit struct {
	Weights Signals
	Bias    float32
}

// Apply returns the unit's value.
func (u *Unit) Apply(s *Signals) float32 {
	sum := u.Bias
	for i := range s {
		sum += u.Weights[i] * s[i]
	}
	return sum
}

// LogOdds returns the log odds that the candidate is wanted, against no candidate being wanted.
func (c *Calibrator) LogOdds(s *Signals) float64 {
	sum := float64(c.Direct.Apply(s))
	for i := range c.Hidden {
		x := float64(c.Hidden[i].Apply(s))
		sum += float64(c.Output[i]) * x / (1 + math.Abs(x))
	}
	return sum
}

// correction is the station-specific part of the calibration: Platt scaling of the log odds.
type correction struct {
	Scale, Shift float64
}

var uncorrected = correction{Scale: 1}

func (c correction) odds(logOdds float64) float64 {
	const limit = 50 // keeps sums of odds finite
	return math.Exp(max(-limit, min(limit, c.Scale*logOdds+c.Shift)))
}

// A validationSample is a labelled text, scored by a model that was not trained on it.
type validationSample struct {
	// wanted and rivals are the log odds of the wanted candidate and of the others. none is true if no
	// candidate was wanted.
	wanted float64
	none   bool
	rivals []float64
}

// loss is the negative log likelihood of the labels, plus a penalty that keeps a few samples from moving the
// result far from the built-in calibrator.
func (c correction) loss(samples []validationSample) float64 {
	loss := 20*(c.Scale-1)*(c.Scale-1) + 2*c.Shift*c.Shift
	for _, t := range samples {
		wanted, total := 1.0, 1.0
		if !t.none {
			wanted = c.odds(t.wanted)
			total += wanted
		}
		for _, rival := range t.rivals {
			total += c.odds(rival)
		}
		loss -= math.Log(wanted / total)
	}
	return loss
}

// maxCorrection returns the upper bound of a station's correction. Having very few "none" labels does not show
// that unrelated text is rare, only that nobody labels it. In that case a small station may not raise its high
// scores. A larger station serves more of the possible requests, so it may raise them in proportion to its
// size.
func maxCorrection(candidates, noneLabels int) correction {
	const small, enoughNoneLabels = 8, 10
	if noneLabels >= enoughNoneLabels {
		return correction{math.Inf(1), math.Inf(1)}
	}
	headroom := math.Log(max(1, float64(candidates)/small))
	return correction{Scale: 1 + headroom/8, Shift: headroom}
}

// fitCorrection uses compass search, which is enough for a convex loss in two variables.
func fitCorrection(samples []validationSample, limit correction) correction {
	best, lowest := uncorrected, uncorrected.loss(samples)
	for step := 0.25; step > 0.01; {
		moved := false
		for _, move := range []correction{{step, 0}, {-step, 0}, {0, 2 * step}, {0, -2 * step}} {
			next := correction{best.Scale + move.Scale, best.Shift + move.Shift}
			if next.Scale <= 0 || next.Scale > limit.Scale || next.Shift > limit.Shift {
				continue
			}
			if loss := next.loss(samples); loss < lowest {
				best, lowest, moved = next, loss, true
			}
		}
		if !moved {
			step /= 2
		}
	}
	return best
}
