// Package harness is the plumbing that the model tests share: real stations on a real store with a fake clock,
// random choices, and coverage counters. It knows no rule of a journey.
package harness

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"pgregory.net/rapid"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
)

// World is the real engine with a fake clock.
type World struct {
	T       *rapid.T
	Now     time.Time
	Reached Coverage
	// Happened queues the log's entries and the tool server's calls, in order, until the model processes them.
	Happened []any

	// replicas take turns, which checks that the engine keeps no state outside the store.
	replicas [2]*station.Station
	store    *store.Store
	plan     *plan.Plan
	// leadOn holds the states from which the next steps have been followed under this plan.
	leadOn     map[string]bool
	turns      int
	logRead    int64
	transcript []string
	// script and revisions are for the checks of the replays.
	script    []*move
	revisions []revision
}

// Start creates the replicas. The caller provides their tool server and their ranker.
func (w *World) Start(options station.Options) {
	w.Now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	options.Store, options.Now = w.store, func() time.Time { return w.Now }
	watched := &observed{Upstreams: options.Upstreams, ranker: options.Ranker, world: w}
	options.Upstreams, options.Ranker = watched, watched
	for i := range w.replicas {
		w.replicas[i] = station.New(options)
	}
}

// Engine returns the replica whose turn it is. Each turn takes a second.
func (w *World) Engine() Replica {
	w.turns++
	w.Now = w.Now.Add(time.Second)
	return Replica{w.replicas[w.turns/3%len(w.replicas)], w}
}

// Serve compiles a station's resources and applies them.
func (w *World) Serve(resources fmt.GoStringer) error {
	compiled, err := manifest.Parse("made-up.yaml", []byte(resources.GoString())).Station()
	if err != nil {
		return err
	}
	compiled.Plan.Spec.Audit.Record, w.revisions = true, append(w.revisions, revision{w.Now, compiled.Input})
	w.plan, w.leadOn = compiled.Plan, map[string]bool{}
	for _, replica := range w.replicas {
		replica.Apply(compiled.Plan, strconv.Itoa(w.turns))
	}
	return nil
}

// Schema lets every tool of the fake tool server accept any arguments.
func (*World) Schema(context.Context, protocol.Caller, string, string) (*inputschema.Schema, error) {
	return inputschema.Any, nil
}

// ReadLog adds the log's new entries to Happened.
func (w *World) ReadLog(ctx context.Context) {
	for entry, err := range w.store.Log(ctx, store.LogQuery{After: w.logRead}) {
		if err != nil {
			w.T.Errorf("reading the log: %v", err)
			return
		}
		w.logRead, _ = strconv.ParseInt(entry.ID, 10, 64)
		w.Happened = append(w.Happened, entry)
	}
}

// TakeEvents returns everything that has happened since it was last called.
func (w *World) TakeEvents() []any {
	w.ReadLog(w.T.Context())
	happened := w.Happened
	w.Happened = nil
	return happened
}

// Logf adds a line to the transcript that a failure prints.
func (w *World) Logf(format string, args ...any) {
	w.transcript = append(w.transcript, fmt.Sprintf(format, args...))
}

// Require fails the test if an invariant is broken, and prints the conversation so far.
func (w *World) Require(invariant string, holds bool, format string, args ...any) {
	if !holds {
		w.T.Helper()
		w.T.Fatalf("%s is broken: %s\n%s", invariant, fmt.Sprintf(format, args...), strings.Join(w.transcript, "\n"))
	}
}

// Must fails the test if there is an error.
func (w *World) Must(err error) {
	w.T.Helper()
	w.Require("NoError", err == nil, "%v", err)
}
