package main

import (
	"os"
	"runtime/debug"
)

const (
	// gcPercent is high because a gateway's live heap is only a few MiB. With Go's default of 100, a busy
	// gateway would collect many times a second. Twice this value is only 2% faster, and takes 65 MiB more.
	gcPercent = 400

	// memoryLimit keeps the process under 512 MiB with sixteen concurrent 4 MiB writes. SQLite's memory and the
	// binary do not count towards it.
	memoryLimit = 320 << 20
)

// tuneGC configures the garbage collector for a gateway. GOGC and GOMEMLIMIT take precedence if they are set.
func tuneGC() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
}
