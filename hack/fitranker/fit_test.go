package main

import (
	"math"
	"math/rand/v2"
	"testing"

	"convoy.dev/convoy/runtime/guidance/ranker"
)

func TestFitRecoversKnownOdds(t *testing.T) {
	logOdds := func(s *ranker.Signals) float64 { return 8*math.Abs(float64(s[0])-0.5) - 2 }
	rng := rand.New(rand.NewPCG(1, 1))
	samples := make([]sample, 20_000)
	for i := range samples {
		signals := ranker.Signals{rng.Float32()}
		samples[i] = sample{options: []option{{signals, 1}}}
		if rng.Float64() < 1/(1+math.Exp(logOdds(&signals))) {
			samples[i].wanted = -1
		}
	}
	fitted, _ := fit(samples, rng)
	for _, x := range []float32{0.1, 0.3, 0.5, 0.7, 0.9} {
		signals := ranker.Signals{x}
		if got, want := fitted.LogOdds(&signals), logOdds(&signals); math.Abs(got-want) > 0.7 {
			t.Errorf("at %v: got log odds of %.2f, want %.2f", x, got, want)
		}
	}
}
