package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"pgregory.net/rapid"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
)

const (
	readTool  = "read"
	stockTool = "stock"
	unbound   = "unbound"
	agent     = "agent"
)

// environment is the real engine, with a fake clock and a fake tool server.
type environment struct {
	t *rapid.T
	// replicas take turns, which checks that the engine keeps no state outside the store.
	replicas [2]*station.Station
	store    *store.Store
	now      time.Time
	turns    int
	reached  coverage

	// faults chooses the outcome of each write. If it is nil, every write succeeds.
	faults           random
	noStock, flagged bool
	answers          int

	// happened queues the log's entries and the tool server's writes, in order, until the model processes them.
	happened   []any
	logRead    int64
	transcript []string
}

func newEnvironment(t *rapid.T, rooms *store.Store, reached coverage) *environment {
	w := &environment{t: t, store: rooms, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), reached: reached}
	for i := range w.replicas {
		w.replicas[i] = station.New(station.Options{Store: rooms, Upstreams: w, Now: func() time.Time { return w.now }})
	}
	return w
}

func (w *environment) engine() *station.Station {
	w.turns++
	w.now = w.now.Add(time.Second)
	return w.replicas[w.turns/3%len(w.replicas)]
}

// serve applies a station, and reports whether it compiled.
func (w *environment) serve(d *stationModel) bool {
	compiled, err := manifest.Parse("made-up.yaml", []byte(d.GoString())).Station()
	if err != nil {
		return false
	}
	for _, replica := range w.replicas {
		replica.Apply(compiled.Plan, strconv.Itoa(w.turns))
	}
	return true
}

func (w *environment) Call(ctx context.Context, request toolcall.Request) toolcall.Result {
	skill, call, isWrite := strings.Cut(request.Tool, ".")
	if !isWrite {
		return answered(object{"left": !w.noStock, "flagged": w.flagged})
	}
	w.readLog(ctx)
	w.answers++
	d := &delivery{skill: skill, call: call, attempt: attempt{state: sent, key: request.Key, args: string(request.Args), kept: fmt.Sprint("id", w.answers)}}
	if err := json.Unmarshal(request.Args, d); err != nil {
		w.t.Errorf("%s got %s: %v", request.Tool, request.Args, err)
	}
	w.happened = append(w.happened, d)
	outcome := toolcall.Answered
	if w.faults != nil && w.faults.chance(35) {
		outcome = pick(w.faults, []toolcall.Outcome{toolcall.Refused, toolcall.Unreached, toolcall.Errored, toolcall.Unknown})
	}
	switch outcome {
	case toolcall.Answered:
		d.sellsOut = w.faults != nil && w.faults.chance(15)
		w.noStock = w.noStock || d.sellsOut
		return answered(object{"id": d.kept})
	case toolcall.Unknown:
		if d.state, d.finished = unknown, w.faults.chance(40); d.finished {
			return toolcall.Result{Outcome: outcome, Reason: "injected fault", Fault: &toolcall.Fault{Status: http.StatusInternalServerError}}
		}
	case toolcall.Errored:
		d.state = errored
	default:
		d.state = failed
	}
	return toolcall.Result{Outcome: outcome, Reason: "injected fault"}
}

func answered(data object) toolcall.Result {
	raw, _ := json.Marshal(object{"content": []any{}, "structuredContent": data})
	return toolcall.Result{Outcome: toolcall.Answered, Raw: raw}
}

func (*environment) Schema(context.Context, string, string) (*inputschema.Schema, error) {
	return inputschema.Any, nil
}

func (w *environment) readLog(ctx context.Context) {
	for entry, err := range w.store.Log(ctx, store.LogQuery{After: w.logRead}) {
		if err != nil {
			w.t.Errorf("reading the log: %v", err)
			return
		}
		w.logRead, _ = strconv.ParseInt(entry.ID, 10, 64)
		w.happened = append(w.happened, entry)
	}
}

func (w *environment) logf(format string, args ...any) {
	w.transcript = append(w.transcript, fmt.Sprintf(format, args...))
}

// require fails the test if an invariant is broken, and prints the conversation so far.
func (w *environment) require(invariant string, holds bool, format string, args ...any) {
	if !holds {
		w.t.Helper()
		w.t.Fatalf("%s is broken: %s\n%s", invariant, fmt.Sprintf(format, args...), strings.Join(w.transcript, "\n"))
	}
}

func (w *environment) must(err error) {
	w.t.Helper()
	w.require("NoError", err == nil, "%v", err)
}
