package main

import (
	"runtime/debug"
	"testing"
)

func TestTuneGCChangesOnlyWhatTheEnvironmentLeavesUnset(t *testing.T) {
	// The runtime reads the variables only at start, so each case sets these values itself.
	const startPercent, startLimit = 150, 1 << 30
	for _, c := range []struct {
		gogc, gomemlimit string
		percent          int
		limit            int64
	}{
		{"", "", gcPercent, memoryLimit},
		{"150", "", startPercent, memoryLimit},
		{"", "1GiB", gcPercent, startLimit},
		{"150", "1GiB", startPercent, startLimit},
	} {
		t.Setenv("GOGC", c.gogc)
		t.Setenv("GOMEMLIMIT", c.gomemlimit)
		oldPercent, oldLimit := debug.SetGCPercent(startPercent), debug.SetMemoryLimit(startLimit)
		tuneGC()
		percent, limit := debug.SetGCPercent(oldPercent), debug.SetMemoryLimit(oldLimit)
		if percent != c.percent || limit != c.limit {
			t.Errorf("GOGC=%q GOMEMLIMIT=%q: got %d and %d, want %d and %d", c.gogc, c.gomemlimit, percent, limit, c.percent, c.limit)
		}
	}
}
