package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/test/model/internal/harness"
)

const (
	readTool  = "read"
	stockTool = "stock"
	unbound   = "unbound"
	agent     = "agent"
)

// environment is the real engine, with a fake clock and a fake tool server.
type environment struct {
	*harness.World

	// faults chooses the outcome of each write. If it is nil, every write succeeds.
	faults           harness.Random
	noStock, flagged bool
	answers          int
}

func newEnvironment(world *harness.World) *environment {
	w := &environment{World: world}
	w.Start(station.Options{Upstreams: w})
	return w
}

// serve applies a station, and reports whether it compiled.
func (w *environment) serve(d *stationModel) bool { return w.Serve(d) == nil }

func (w *environment) Call(ctx context.Context, request toolcall.Request) toolcall.Result {
	skill, call, isWrite := strings.Cut(request.Tool, ".")
	if !isWrite {
		return harness.Answered(harness.Object{"left": !w.noStock, "flagged": w.flagged})
	}
	w.ReadLog(ctx)
	w.answers++
	d := &delivery{skill: skill, call: call, attempt: attempt{state: sent, key: request.Key, args: string(request.Args), kept: fmt.Sprint("id", w.answers)}}
	if err := json.Unmarshal(request.Args, d); err != nil {
		w.T.Errorf("%s got %s: %v", request.Tool, request.Args, err)
	}
	w.Happened = append(w.Happened, d)
	outcome := toolcall.Answered
	if w.faults != nil && w.faults.Chance(35) {
		outcome = harness.Pick(w.faults, []toolcall.Outcome{toolcall.Refused, toolcall.Unreached, toolcall.Errored, toolcall.Unknown})
	}
	switch outcome {
	case toolcall.Answered:
		d.sellsOut = w.faults != nil && w.faults.Chance(15)
		w.noStock = w.noStock || d.sellsOut
		return harness.Answered(harness.Object{"id": d.kept})
	case toolcall.Unknown:
		if d.state, d.finished = unknown, w.faults.Chance(40); d.finished {
			return toolcall.Result{Outcome: outcome, Reason: "injected fault", Fault: &toolcall.Fault{Status: http.StatusInternalServerError}}
		}
	case toolcall.Errored:
		d.state = errored
	default:
		d.state = failed
	}
	return toolcall.Result{Outcome: outcome, Reason: "injected fault"}
}
