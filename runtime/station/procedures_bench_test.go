package station_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// BenchmarkForEach rolls through 200 runs on a real store, and reports what the second and the last run cost. Each run
// has a read, two staged writes, a submit and a read of the gateway. The parent has undoOn and reads the results, so
// that everything about a finished run has to be kept. A task after the runs keeps the last one from ending the journey.
func BenchmarkForEach(b *testing.B) {
	names := make([]string, plan.MaxRuns)
	for i := range names {
		names[i] = fmt.Sprintf(`"node-%03d"`, i)
	}
	list := answered(`{"names": [` + strings.Join(names, ",") + `]}`)
	s := bank(b, "Skill list: invoke: {tool: list}", "Skill get: invoke: {tool: get}",
		"Skill drain: kinds: [{name: drain}], submit: [{name: run, tool: drain, undo: {tool: uncordon}}]",
		"Skill restart: kinds: [{name: restart}], submit: [{name: run, tool: restart, undo: {tool: roll_back}}]",
		"Skill report: params: [{name: nodes}], kinds: [{name: report}], submit: [{name: run, tool: report, args: {nodes: $params.nodes}}]",
		`Playbook one: result: {node: $subject.node}, tasks: [{name: look, read: get, subject: &node {node: $args.node}},
			{name: drain, skill: drain, subject: *node, when: "not $read[look].drained"}, {name: restart, skill: restart, subject: *node, after: [look, drain]},
			{name: healthy, read: get, subject: *node, after: [restart], until: $response.ready, onOpen: {args: {node: $subject.node}}}]`,
		`Playbook all: undoOn: [failure], tasks: [{name: pool, read: list, onOpen: {}}, {name: each, playbook: one, forEach: "$read[pool].names", subject: {node: $each}},
			{name: report, skill: report, params: {nodes: "$result[each]"}}]`)
	s.answer = func(request toolcall.Request) toolcall.Result {
		if request.Tool == "list" {
			return list
		}
		return answered(`{"drained": false, "ready": true}`)
	}
	costs := make([][]time.Duration, len(names))
	for journey := 0; b.Loop(); journey++ {
		call := func(tool, args string) protocol.Answer {
			s.advanceClock(time.Second) // The caller's rate limit is not what is measured.
			answer := s.send(protocol.Request{Room: fmt.Sprint("r", journey), Tool: tool, Arguments: []byte(args)})
			equal(b, tool, code(answer), "")
			return answer
		}
		call(plan.StartPlaybook, `{"playbook": "all"}`)
		for run, name := range names {
			args, began := `{"node": `+name+`}`, time.Now()
			call("get", args)
			call("drain", args)
			call(plan.SubmitSelection, `{"digest": "`+call("restart", args).Selection.Digest+`"}`)
			costs[run] = append(costs[run], time.Since(began))
		}
		call("report", "")
		s.got = nil
	}
	median := func(run int) float64 {
		return float64(slices.Sorted(slices.Values(costs[run-1]))[len(costs[0])/2].Microseconds())
	}
	b.ReportMetric(median(2), "µs/run-2")
	b.ReportMetric(median(100), "µs/run-100")
	b.ReportMetric(median(200), "µs/run-200")
	b.ReportMetric(median(200)/median(2), "run-200/run-2")
}

// BenchmarkPlainJourney plays a playbook that has only ordered writes, for comparing one commit with another.
func BenchmarkPlainJourney(b *testing.B) {
	s := bank(b, payThenMail, "Skill note: kinds: [{name: note}], submit: [{name: run, tool: note}]", "Skill wrap: kinds: [{name: wrap}], submit: [{name: run, tool: wrap}]",
		`Playbook p: tasks: [{name: pay, skill: pay}, {name: wrap, skill: wrap, when: "'pay' in $selection.kinds"}, {name: note, skill: note, after: [pay, wrap]}]`)
	s.answer = always(answered(`{"id": "r"}`))
	b.ReportAllocs()
	for journey := 0; b.Loop(); journey++ {
		call := func(tool, args string) protocol.Answer {
			s.advanceClock(time.Second)
			return s.send(protocol.Request{Room: fmt.Sprint("r", journey), Tool: tool, Arguments: []byte(args)})
		}
		call(plan.StartPlaybook, `{"playbook": "p"}`)
		call("pay", `{"sum": 5}`)
		call("wrap", `{"paper": "red"}`)
		equal(b, "state", call(plan.SubmitSelection, `{"digest": "`+call("note", `{"text": "hello"}`).Selection.Digest+`"}`).Submit.State, protocol.Complete)
		s.got = nil
	}
}
