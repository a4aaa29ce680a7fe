package main

import (
	"context"
	"os"
	"slices"
	"time"

	"convoy.dev/convoy/internal/manifest"
)

const watchEvery = 250 * time.Millisecond

// watch polls files, which follows editors that replace them and folders that are mounts.
type watch struct {
	paths  []string
	served string
}

func newWatch(paths []string) *watch {
	return &watch{paths: paths, served: manifest.Stamp(paths)}
}

// run calls load at each change, and acts on it only if the files stood still before and during it:
// half of a save could be a valid station that lacks a playbook.
func (w *watch) run(ctx context.Context, load func() (apply func())) {
	if slices.ContainsFunc(w.paths, isPipe) {
		return
	}
	for last := w.served; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchEvery):
		}
		now := manifest.Stamp(w.paths)
		if now == last && now != w.served {
			if apply := load(); manifest.Stamp(w.paths) == now {
				apply()
				w.served = now
			}
		}
		last = now
	}
}

// isPipe reports whether a path can be read only once. A reload would find it empty.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}
