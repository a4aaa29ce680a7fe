package main

import (
	"math"
	"math/rand/v2"

	"convoy.dev/convoy/runtime/guidance/ranker"
)

const (
	epochs              = 12
	batchSize           = 64
	initialLearningRate = 0.03
	weightDecay         = 2e-5
)

func parameters(c *ranker.Calibrator) []*float32 {
	var all []*float32
	add := func(u *ranker.Unit) {
		for i := range u.Weights {
			all = append(all, &u.Weights[i])
		}
		all = append(all, &u.Bias)
	}
	add(&c.Direct)
	for i := range c.Hidden {
		add(&c.Hidden[i])
		all = append(all, &c.Output[i])
	}
	return all
}

// fit maximises the likelihood of the labels with Adam, and returns the last epoch's mean loss.
func fit(samples []sample, rng *rand.Rand) (*ranker.Calibrator, float64) {
	var c, gradient ranker.Calibrator
	values, slopes := parameters(&c), parameters(&gradient)
	for _, value := range values {
		*value = float32(rng.NormFloat64() * 0.5)
	}
	mean, square := make([]float64, len(values)), make([]float64, len(values))
	steps, step, loss := float64(epochs*len(samples)/batchSize), 0.0, 0.0
	for range epochs {
		loss = 0
		for n, s := range shuffled(samples, rng) {
			loss += accumulate(&c, &gradient, s)
			if (n+1)%batchSize != 0 {
				continue
			}
			step++
			rate := initialLearningRate * (1 - step/steps) * math.Sqrt(1-math.Pow(0.999, step))
			for i, value := range values {
				slope := float64(*slopes[i])/batchSize + weightDecay*float64(*value)
				mean[i] += 0.1 * (slope - mean[i])
				square[i] += 0.001 * (slope*slope - square[i])
				*value -= float32(rate * mean[i] / (math.Sqrt(square[i]) + 1e-8))
			}
			gradient = ranker.Calibrator{}
		}
	}
	return &c, loss / float64(len(samples))
}

// accumulate adds the gradient of one sample's loss, and returns that loss.
func accumulate(c, gradient *ranker.Calibrator, s sample) float64 {
	odds, total := make([]float64, len(s.options)), 1.0
	for i := range s.options {
		odds[i] = s.options[i].count * math.Exp(c.LogOdds(&s.options[i].signals))
		total += odds[i]
	}
	loss := math.Log(total)
	for i := range s.options {
		signals, slope := &s.options[i].signals, float32(odds[i]/total)
		if i == s.wanted {
			slope--
			loss -= math.Log(odds[i])
		}
		addGradient(&gradient.Direct, signals, slope)
		for h := range c.Hidden {
			x := c.Hidden[h].Apply(signals)
			damping := 1 / (1 + max(x, -x))
			gradient.Output[h] += slope * x * damping
			addGradient(&gradient.Hidden[h], signals, slope*c.Output[h]*damping*damping)
		}
	}
	return loss
}

func addGradient(u *ranker.Unit, signals *ranker.Signals, slope float32) {
	u.Bias += slope
	for i := range signals {
		u.Weights[i] += slope * signals[i]
	}
}
