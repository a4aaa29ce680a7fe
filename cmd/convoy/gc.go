package main

import (
	"os"
	"runtime/debug"
)

const (
	// ballastBytes raises the heap size at which garbage is collected. A gateway's live heap is so small that
	// it would otherwise collect many times a second. A higher GOGC would also multiply the heap of a large
	// request or a training run. The ballast is never written to, so it takes no memory.
	ballastBytes = 24 << 20

	// memoryLimit keeps the process under 512 MiB with sixteen concurrent 4 MiB writes. SQLite's memory and the
	// binary do not count towards it.
	memoryLimit = 320 << 20
)

var ballast []byte

// tuneGC configures the garbage collector for a gateway. GOGC and GOMEMLIMIT take precedence if they are set.
// Call it before anything else, so that the ballast gets pages that have never been used.
func tuneGC() {
	addBallast()
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
}

func addBallast() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, ballastBytes)
	}
}
