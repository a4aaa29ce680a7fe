package ranker

import "math"

// HiddenUnits is the size of a Calibrator's one hidden layer.
const HiddenUnits = 12

// Calibrator turns Signals into the log odds that a candidate is wanted rather
// than none. It is a linear function plus a few softsign units, which level off
// on signals unlike those that it was fitted on. hack/fitranker fits the built-in one.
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

// LogOdds returns the log odds of a candidate against none.
func (c *Calibrator) LogOdds(s *Signals) float64 {
	sum := float64(c.Direct.Apply(s))
	for i := range c.Hidden {
		x := float64(c.Hidden[i].Apply(s))
		sum += float64(c.Output[i]) * x / (1 + math.Abs(x))
	}
	return sum
}

// correction is a station's own part of the calibration: Platt scaling of the log odds.
type correction struct {
	Scale, Shift float64
}

var uncorrected = correction{Scale: 1}

func (c correction) odds(logOdds float64) float64 {
	const limit = 50 // keeps sums of odds finite
	return math.Exp(max(-limit, min(limit, c.Scale*logOdds+c.Shift)))
}

// A trial is a labelled text that was ranked by a model that had not seen it.
type trial struct {
	// The log odds of the candidate that was wanted, if any, and of its rivals.
	wanted float64
	none   bool
	rivals []float64
}

// loss is the negative log likelihood of the labels, with a pull towards the
// built-in calibrator that a few trials cannot overcome.
func (c correction) loss(trials []trial) float64 {
	loss := 20*(c.Scale-1)*(c.Scale-1) + 2*c.Shift*c.Shift
	for _, t := range trials {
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

// boldest bounds a station's correction. With hardly any label of "none", it has not
// shown that unrelated text is rare, only that nobody labels it. So a small station may
// not raise its high scores; a larger one leaves less unserved, and may in proportion.
func boldest(candidates, noneLabels int) correction {
	const small, enoughNoneLabels = 8, 10
	if noneLabels >= enoughNoneLabels {
		return correction{math.Inf(1), math.Inf(1)}
	}
	room := math.Log(max(1, float64(candidates)/small))
	return correction{Scale: 1 + room/8, Shift: room}
}

// fitCorrection searches by compass, as the loss is convex and has two variables.
func fitCorrection(trials []trial, most correction) correction {
	best, lowest := uncorrected, uncorrected.loss(trials)
	for step := 0.25; step > 0.01; {
		moved := false
		for _, move := range []correction{{step, 0}, {-step, 0}, {0, 2 * step}, {0, -2 * step}} {
			next := correction{best.Scale + move.Scale, best.Shift + move.Shift}
			if next.Scale <= 0 || next.Scale > most.Scale || next.Shift > most.Shift {
				continue
			}
			if loss := next.loss(trials); loss < lowest {
				best, lowest, moved = next, loss, true
			}
		}
		if !moved {
			step /= 2
		}
	}
	return best
}
