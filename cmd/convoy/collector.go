package main

// ballast makes the collector wait for this much garbage more. A gateway's live heap is so small that
// it would otherwise run many times a second. Its pages are never touched, so they take no memory, and
// unlike a higher GOGC it does not multiply the heap of a training.
var ballast []byte //nolint:unused // It works by being reachable.

func calmCollector() { ballast = make([]byte, 24<<20) }
