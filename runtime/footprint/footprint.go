// Package footprint lets a busy gateway spend memory on speed, and has an idle one give it back.
// It acts on the whole process, so only a command calls it.
package footprint

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// ballastSize is how much more garbage the collector waits for. A gateway's live heap is so small
	// that it would otherwise run many times a second. Unlike a higher GOGC, a ballast does not
	// multiply the heap of a training.
	ballastSize = 24 << 20

	// softLimit is where the collector stops letting the heap double, so that large requests fit in the
	// 512 MiB that a pod asks for. SQLite's memory and the binary are outside it.
	softLimit = 320 << 20

	glance = time.Second
	// quiet is the most that an idle gateway allocates between two glances: about ten calls' worth.
	quiet = 512 << 10
	// worthwhile is the least garbage for which a collection is forced.
	worthwhile = 4 << 20
)

// Tend looks after the process's memory until ctx ends. Call it before the work of starting: a ballast
// takes no memory only if it lies on pages that were never used.
func Tend(ctx context.Context) {
	ballast := make([]byte, ballastSize)
	ownLimit := os.Getenv("GOMEMLIMIT") == ""
	follow := func() {
		if ownLimit {
			debug.SetMemoryLimit(limitFor(measure("/gc/heap/live:bytes")))
		}
	}
	follow()
	go func() {
		defer runtime.KeepAlive(ballast)
		ticker := time.NewTicker(glance)
		defer ticker.Stop()
		var work activity
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				if follow(); work.hasSettled(measure("/gc/heap/allocs:bytes")) {
					debug.FreeOSMemory()
					unmapProgram()
				}
			}
		}
	}()
}

// limitFor stays well above the live heap, since the collector would otherwise never rest.
func limitFor(live uint64) int64 { return max(softLimit, int64(live+live/2)) } //nolint:gosec // No heap has 2^62 bytes.

func measure(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// activity holds the bytes ever allocated, as of the last glance and the last release.
type activity struct{ glanced, released uint64 }

// hasSettled is true at the first quiet glance after enough work.
func (a *activity) hasSettled(allocated uint64) bool {
	settled := allocated-a.glanced <= quiet && allocated-a.released >= worthwhile
	if a.glanced = allocated; settled {
		a.released = allocated
	}
	return settled
}
