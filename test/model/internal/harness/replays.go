package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/replay"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
)

// replayCoverage lists the situations that the checks of the replays must reach.
var replayCoverage = []string{
	"a replay repeats a refusal", "a change refuses a call that was served", "a change serves a call that was refused", "a report has a room's first refusal",
}

// revision is a station as it was served from some time on.
type revision struct {
	since time.Time
	input compiler.Input
}

func compile(input compiler.Input) *plan.Plan {
	compiled, _ := compiler.Compile(input)
	return compiled
}

func codeOf(answer protocol.Answer) string { return cmp.Or(answer.Refusal, &protocol.Refusal{}).Code }

// checkReplays replays what the station has recorded: once as it was served, and once under a changed station.
func (w *World) checkReplays(open func(name string) *store.Store) {
	var recordings *store.Recordings
	var err error
	for _, replica := range w.replicas { // Each stores what it still has in memory.
		recordings, err = replica.Recordings(w.T.Context(), store.RecordingQuery{})
		w.Must(err)
	}
	var events []*recording.Event
	for event, err := range recordings.Events(w.T.Context()) {
		w.Must(err)
		events = append(events, event)
	}
	calls := Filter(w.script, func(m *move) bool { return m.request != nil })
	verdicts := w.replayUnder(w.revisions, events)
	w.Require("EveryCallIsRecorded", len(verdicts) == len(calls), "%d calls were made, and %d recorded", len(calls), len(verdicts))
	for i, verdict := range verdicts {
		w.Require("AReplayGivesTheRecordedVerdicts", verdict.Answer == codeOf(calls[i].answer) && verdict.Doubt == "",
			"call %d, %s %s in %s, got %q, and its replay %+v", i+1, calls[i].request.Tool, calls[i].request.Arguments, calls[i].request.Room, codeOf(calls[i].answer), verdict)
		w.Reached.Count("a replay repeats a refusal", verdict.Refusal != nil)
		w.Reached["calls replayed under the same station"]++
	}
	if changed, description, ok := changedStation(Seeded(w.T, len(calls)), w.revisions[0].input); ok {
		w.Logf("the station for the replay: %s", description)
		w.checkChangedStation(changed, calls, events, open("changed"))
	}
}

// replayUnder returns the verdict on each call.
func (w *World) replayUnder(revisions []revision, events []*recording.Event) (verdicts []replay.Verdict) {
	judge, rooms := replay.NewJudge(compile(revisions[0].input)), map[protocol.RoomKey]*replay.Room{}
	for _, event := range events {
		for ; len(revisions) > 1 && revisions[1].since.Before(event.Time); revisions = revisions[1:] {
			judge.Apply(compile(revisions[1].input))
			for key, room := range rooms { // The model looks at the room after an edit, which makes the room follow it.
				judge.Event(room, &recording.Event{RoomKey: key, Type: recording.Work, Time: revisions[1].since})
			}
		}
		if rooms[event.RoomKey] == nil {
			rooms[event.RoomKey] = judge.NewRoom()
		}
		if verdict := judge.Event(rooms[event.RoomKey], event); event.Type == recording.Call {
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts
}

// checkChangedStation plays the script at a live gateway with the changed station. In each room, the replay must give
// that gateway's verdicts up to the first that differs from the recorded one, after which the agent would act otherwise.
func (w *World) checkChangedStation(changed compiler.Input, calls []*move, events []*recording.Event, stored *store.Store) {
	verdicts, live := w.replayUnder([]revision{{input: changed}}, events), w.playScript(compile(changed), stored)
	over, numbers, firstRefusals := map[string]bool{}, map[string]int{}, map[string]string{}
	for i, call := range calls {
		room, verdict, recorded := call.request.Room, verdicts[i], codeOf(call.answer)
		if numbers[room]++; verdict.Doubt != "" || live[i].hasGuessed {
			w.Reached.Count("a room is not judged under a change", !over[room] && verdict.Doubt != "")
			over[room] = true
		}
		// Whether another room still holds a lock depends on what that room would have sent.
		if over[room] || len(over) > 0 && recorded == "OutcomeUnknown" {
			over[room] = true
			continue
		}
		w.Require("AReplayGivesTheLiveVerdicts", verdict.Answer == live[i].code,
			"call %d, %s %s in %s, got %q, at the changed gateway %q, and in its replay %+v", i+1, call.request.Tool, call.request.Arguments, room, recorded, live[i].code, verdict)
		w.Reached["calls replayed under a changed station"]++
		w.Reached.Count("a change refuses a call that was served", recorded == "" && live[i].code != "")
		w.Reached.Count("a change serves a call that was refused", recorded != "" && live[i].code == "")
		if firstRefusals[room] == "" && verdict.Refusal != nil {
			firstRefusals[room] = fmt.Sprint(numbers[room], " ", cmp.Or(live[i].code, verdict.Refusal.Code))
		}
		if live[i].code != recorded {
			over[room] = true
		}
	}
	w.checkReport(changed, events, firstRefusals)
}

func (w *World) checkReport(changed compiler.Input, events []*recording.Event, firstRefusals map[string]string) {
	judging, reported := replay.New(compile(changed), nil, replay.Options{Examples: len(events)}), map[string]string{}
	for _, event := range events {
		judging.Event(event)
	}
	for _, rule := range judging.Finish().Rules {
		for _, finding := range rule.Refusals {
			reported[finding.ID] = fmt.Sprint(finding.Call.Number, " ", finding.Code)
		}
	}
	for room, first := range firstRefusals {
		w.Require("AReportHasTheFirstRefusal", reported[room] == first, "in %s it is at call %s, and the report has %q", room, first, reported[room])
		w.Reached["a report has a room's first refusal"]++
	}
}

// liveAnswer is the changed gateway's answer to a call of the script.
type liveAnswer struct {
	code string
	// hasGuessed is true if an earlier answer of the tool server had to be made up, or the lines have other ids, so that the script no longer fits.
	hasGuessed bool
}

// understudy answers the changed gateway as the real tool server and ranker answered during the same move.
type understudy struct {
	*World
	mutex   sync.Mutex
	move    *move
	used    map[*exchange]bool
	guessed map[string]bool
}

func (w *World) playScript(changed *plan.Plan, stored *store.Store) (answers []liveAnswer) {
	var now time.Time
	server, digests := &understudy{World: w, used: map[*exchange]bool{}, guessed: map[string]bool{}}, map[string]string{}
	gateway := station.New(station.Options{
		Store: stored, Upstreams: server, Ranker: server, Now: func() time.Time { return now }, Sleep: func(_ context.Context, d time.Duration) { now = now.Add(d) },
	})
	gateway.Apply(changed, "changed")
	for _, m := range w.script {
		if server.move, now = m, m.at; m.request == nil {
			_ = m.repeat(gateway) // Under the change, there may be nothing to settle or to end.
			continue
		}
		request, room := *m.request, m.request.Room
		var args Object
		if request.Tool == plan.SubmitSelection && json.Unmarshal(request.Arguments, &args) == nil {
			request.Arguments, _ = json.Marshal(args.With(digests[room+args["digest"].(string)] != "", "digest", digests[room+args["digest"].(string)]))
		}
		hadGuessed := server.guessed[room]
		answer, err := gateway.Call(w.T.Context(), request)
		w.Must(err)
		if m.answer.Selection != nil && answer.Selection != nil {
			digests[room+m.answer.Selection.Digest] = answer.Selection.Digest
		}
		if was, is := m.answer.Line, answer.Line; was != nil && is != nil && was.ID != is.ID { // The script's later moves would name the wrong lines.
			server.guessed[room] = true
		}
		answers = append(answers, liveAnswer{codeOf(answer), hadGuessed})
	}
	return answers
}

func (u *understudy) Call(_ context.Context, request toolcall.Request) toolcall.Result {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	ofTool := Filter(u.move.exchanges, func(e *exchange) bool { return e.request.Owner == request.Owner && e.request.Tool == request.Tool })
	equal := Filter(ofTool, func(e *exchange) bool { return bytes.Equal(e.request.Args, request.Args) })
	if request.Key != "" {
		equal = slices.Concat(equal, ofTool)
	}
	if next := Find(equal, func(e *exchange) bool { return !u.used[e] }); next != nil {
		u.used[next] = true
		return next.result
	}
	if request.Key == "" && len(equal) > 0 {
		return equal[len(equal)-1].result
	}
	u.guessed[request.Owner.Room] = true
	return Answered(Object{"left": true})
}

func (u *understudy) Rank(_ context.Context, question activation.Question) activation.Ranking {
	if question.Task == nil || len(u.move.rankings) == 0 {
		return activation.Ranking{}
	}
	for _, ranking := range u.move.rankings {
		if slices.Contains(ranking.Proved, question.Methods[0]) {
			return ranking
		}
	}
	return u.move.rankings[0]
}
