package main

import (
	"runtime/debug"
	"testing"
)

func TestTuneGCChangesOnlyWhatTheEnvironmentLeavesUnset(t *testing.T) {
	// The runtime reads the variables only at start, so each case sets this value itself.
	const startLimit = 1 << 30
	for _, c := range []struct {
		gogc, gomemlimit string
		ballast          int
		limit            int64
	}{
		{"", "", ballastBytes, memoryLimit},
		{"150", "", 0, memoryLimit},
		{"", "1GiB", ballastBytes, startLimit},
		{"150", "1GiB", 0, startLimit},
	} {
		t.Setenv("GOGC", c.gogc)
		t.Setenv("GOMEMLIMIT", c.gomemlimit)
		ballast = nil
		oldLimit := debug.SetMemoryLimit(startLimit)
		tuneGC()
		if limit := debug.SetMemoryLimit(oldLimit); len(ballast) != c.ballast || limit != c.limit {
			t.Errorf("GOGC=%q GOMEMLIMIT=%q: got %d and %d, want %d and %d", c.gogc, c.gomemlimit, len(ballast), limit, c.ballast, c.limit)
		}
	}
}
