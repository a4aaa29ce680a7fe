package main

import (
	"context"
	"os"
	"slices"
	"time"

	"convoy.dev/convoy/internal/manifest"
)

const pollInterval = 250 * time.Millisecond

// fileWatcher polls files. Polling also works with editors that replace files, and with mounted folders.
type fileWatcher struct {
	paths  []string
	served string
}

func newFileWatcher(paths []string) *fileWatcher {
	return &fileWatcher{paths: paths, served: manifest.Fingerprint(paths)}
}

// run calls load after each change, and applies the result only if the files were unchanged before and during
// the load. A half-saved set of files could be a valid station that lacks a playbook.
func (w *fileWatcher) run(ctx context.Context, load func() (apply func())) {
	if slices.ContainsFunc(w.paths, isPipe) {
		return
	}
	for last := w.served; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
		now := manifest.Fingerprint(w.paths)
		if now == last && now != w.served {
			if apply := load(); manifest.Fingerprint(w.paths) == now {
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
