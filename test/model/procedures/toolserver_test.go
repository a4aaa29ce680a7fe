package procedures

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/test/model/internal/harness"
)

// toolServer is the fake tool server. It records each call in the World's events.
type toolServer struct {
	*harness.World
	// weather chooses what reads say. faults, if it is set, makes calls fail and answers incomplete.
	weather, faults harness.Random
	// slow keeps reads from being ok, although none of them fails. terse leaves fields out of their answers.
	slow, terse bool
	serial      int
}

// delivery is one call, as the tool server received and answered it.
type delivery struct {
	// call is empty for a read.
	skill, call string
	undo        bool
	key         string
	time        time.Time
	args        struct {
		arguments
		Param  any
		Serial int
	}
	state state
	response
}

func (s *toolServer) Call(ctx context.Context, request toolcall.Request) toolcall.Result {
	s.ReadLog(ctx)
	d := &delivery{key: request.Key, time: s.Now, state: sent}
	tool, undo := strings.CutSuffix(request.Tool, undoSuffix)
	d.skill, d.call, _ = strings.Cut(tool, ".")
	if d.undo = undo; json.Unmarshal(request.Args, &d.args) != nil {
		s.T.Errorf("%s got %s", request.Tool, request.Args)
	}
	s.Happened, d.response = append(s.Happened, d), s.respond(d)
	if d.call == "" && s.goesWrong(8) || d.call != "" && s.goesWrong(35) {
		outcome := harness.Pick(s.faults, []toolcall.Outcome{toolcall.Refused, toolcall.Refused, toolcall.Unreached, toolcall.Errored, toolcall.Unknown})
		d.state = map[toolcall.Outcome]state{toolcall.Refused: failed, toolcall.Unreached: failed, toolcall.Errored: errored, toolcall.Unknown: unknown}[outcome]
		result := toolcall.Result{Outcome: outcome, Reason: "injected fault"}
		if outcome == toolcall.Errored {
			result.Raw = json.RawMessage(`{"content": [], "isError": true}`)
		}
		return result
	}
	if d.Rejected = d.call != "" && !d.undo && s.goesWrong(6); d.Rejected {
		d.state = failed
	}
	return harness.Answered(d.response)
}

func (s *toolServer) goesWrong(percent int) bool { return s.faults != nil && s.faults.Chance(percent) }

func (s *toolServer) respond(d *delivery) response {
	s.serial++
	r := response{Serial: s.serial, ID: d.args.ID, Flag: new(s.weather.Chance(55)), OK: !s.slow && !s.goesWrong(40), Solved: s.weather.Chance(25)}
	r.Names = harness.Pick(s.weather, [][]string{{"a", "b"}, {"a", "b"}, {"b", "a"}, {"b"}, {"a", "a"}, {}})
	if !s.goesWrong(25) {
		r.Receipt = object{"number": s.serial}
	}
	if d.call == "" && (s.terse || s.goesWrong(12)) {
		r.Flag, r.Names = nil, nil
	}
	return r
}
