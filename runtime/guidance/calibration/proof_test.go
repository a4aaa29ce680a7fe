package calibration

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var strict = Settings{Precision: 0.95, Confidence: 0.95, MinRooms: 100}

func TestDecisionsNeededForAProof(t *testing.T) {
	for wrong, total := range []int{79, 123, 164, 203} {
		right := total - wrong
		if got := strict.Needed(0, wrong); got != right {
			t.Errorf("with %d wrong, %d right are needed, want %d", wrong, got, right)
		}
		if strict.Proven(right-1, wrong) || !strict.Proven(right, wrong) || strict.Needed(right, wrong) != 0 {
			t.Errorf("with %d wrong, the proof does not come at exactly %d right", wrong, right)
		}
	}
}

func TestUnprovableSettingsProveNothing(t *testing.T) {
	for _, s := range []Settings{{}, {1, 0.95, 0}, {0.9, 1, 0}, {0.9, 0, 0}, {0, 0.95, 0}, {math.NaN(), 0.95, 0}} {
		if s.Proven(1_000_000, 0) {
			t.Errorf("%+v was proven", s)
		}
	}
}

// stoppingTimes simulates 2,000 decisions on each of 2,000 stations whose model has the given precision. It
// returns the number of the decision at which each station stopped, or math.MaxInt, in sorted order.
func stoppingTimes(precision float64, station func() (stops func(wrong bool) bool)) []int {
	rng := rand.New(rand.NewPCG(1, 2))
	times := make([]int, 2000)
	for i := range times {
		times[i] = math.MaxInt
		stops := station()
		for n := 1; n <= 2000; n++ {
			if stops(rng.Float64() >= precision) {
				times[i] = n
				break
			}
		}
	}
	slices.Sort(times)
	return times
}

func shareStopped(times []int) float64 {
	stopped, _ := slices.BinarySearch(times, math.MaxInt)
	return float64(stopped) / float64(len(times))
}

func promotionCheck() func(bool) bool {
	var rights, wrongs int
	return func(wrong bool) bool {
		if wrong {
			wrongs++
		} else {
			rights++
		}
		return strict.Proven(rights, wrongs)
	}
}

func driftCheck() func(bool) bool {
	var d Drift
	return func(wrong bool) bool {
		d = d.After(strict, wrong)
		return d.Alarm()
	}
}

func TestSimulatedStations(t *testing.T) {
	atTarget := shareStopped(stoppingTimes(0.95, promotionCheck))
	good := stoppingTimes(0.99, promotionCheck)[1000]
	degraded := stoppingTimes(0.80, driftCheck)[1000]
	falseAlarms := shareStopped(stoppingTimes(0.98, driftCheck))
	t.Logf("promoted at the target: %.4f; median to promote at 0.99: %d; median to alarm at 0.80: %d; false alarms at 0.98: %.4f",
		atTarget, good, degraded, falseAlarms)

	// 0.01 is two standard errors of a share of 0.05 over 2,000 stations.
	if atTarget > 0.05+0.01 {
		t.Errorf("%.3f of the models at the target were promoted", atTarget)
	}
	if good > 130 {
		t.Errorf("a model at 0.99 was promoted after a median of %d decisions", good)
	}
	if degraded > 50 {
		t.Errorf("the alarm came after a median of %d decisions", degraded)
	}
	if falseAlarms > 0.005 {
		t.Errorf("the alarm fired for %.3f of the models at 0.98", falseAlarms)
	}
}

func TestAnAlarmIsNotClearedByRightDecisions(t *testing.T) {
	fires := driftCheck()
	for n := 1; n <= 5; n++ {
		if got := fires(true); got != (n == 5) {
			t.Fatalf("after %d wrong in a row, alarm = %v", n, got)
		}
	}
	for range 100 {
		if !fires(false) {
			t.Fatal("a right decision cleared the alarm")
		}
	}
}
