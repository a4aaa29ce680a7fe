// Package footprint lets a busy gateway spend memory on speed, and has an idle one give it back.
// It acts on the whole process, so only a command calls it.
package footprint

import (
	"context"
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
				if work.hasSettled(allocated()) {
					debug.FreeOSMemory()
					unmapProgram()
				}
			}
		}
	}()
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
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
