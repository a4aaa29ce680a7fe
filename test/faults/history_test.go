//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/test/rig"
)

// toolCall is one call in a history: a tool, and the note, line or digest that it names.
type toolCall struct{ tool, subject string }

// observed is what the answer to a call showed.
type observed struct {
	refusal, digest string
	// lines are the selection's lines after the call, and sent are the lines that a submit reports.
	lines, sent []noteLine
}

type noteLine struct{ id, text string }

// roomModel is a sequential model of a room. It does not use the engine.
type roomModel struct {
	Serial int
	Digest string
	Lines  []noteLine
	// Past holds each digest that the room has had, with the lines that it submitted, if it did.
	Past map[string][]noteLine
}

func (n roomModel) step(m toolCall, got observed) (bool, roomModel) {
	before, want := n, observed{}
	at := slices.IndexFunc(n.Lines, func(line noteLine) bool { return line.id == m.subject })
	switch {
	case m.tool == "get_selection":
	case m.tool == "note":
		n.Serial++
		n.Lines = append(slices.Clone(n.Lines), noteLine{fmt.Sprint("l", n.Serial), m.subject})
	case m.tool == "remove_from_selection" && at < 0:
		want.refusal = "UnknownLine"
	case m.tool == "remove_from_selection":
		n.Lines = slices.Delete(slices.Clone(n.Lines), at, at+1)
	case n.Past[m.subject] != nil:
		want.sent = n.Past[m.subject]
	case m.subject != n.Digest:
		want.refusal = "SelectionChanged"
	case len(n.Lines) == 0:
		want.refusal = "EmptySelection"
	default:
		want.sent, n.Lines = n.Lines, nil
	}
	if len(n.Lines) != len(before.Lines) {
		n.Digest, n.Past = got.digest, map[string][]noteLine{before.Digest: want.sent}
		for digest, lines := range before.Past {
			n.Past[digest] = lines
		}
	}
	_, reused := n.Past[got.digest]
	return !reused && got.digest == n.Digest && got.refusal == want.refusal && slices.Equal(got.lines, n.Lines) && slices.Equal(got.sent, want.sent), n
}

var linearizabilityModel = porcupine.Model{
	Init: func() any { return roomModel{Digest: "empty"} },
	Step: func(state, input, output any) (bool, any) {
		return state.(roomModel).step(input.(toolCall), output.(observed))
	},
	// A digest names one state of the room.
	Equal: func(a, b any) bool { return a.(roomModel).Digest == b.(roomModel).Digest },
}

func observe(answer protocol.Answer) (got observed) {
	if answer.Refusal != nil {
		got.refusal = answer.Refusal.Code
	}
	got.digest = answer.Selection.Digest
	for _, line := range answer.Selection.Lines {
		got.lines = append(got.lines, noteLine{line.ID, exactjson.Text(line.Item["text"])})
	}
	if answer.Submit != nil {
		for _, call := range answer.Submit.Calls {
			result, _ := call.Result.(rig.Object)
			args, _ := result["args"].(rig.Object)
			got.sent = append(got.sent, noteLine{call.Lines[0], exactjson.Text(args["text"])})
		}
	}
	return got
}

// runClient makes one client's calls, each based on the previous answer.
func runClient(t *testing.T, room string, client int, random *rand.Rand, start time.Time, replica *rig.Replica) (history []porcupine.Operation) {
	const calls = 20
	last := observed{digest: "empty"}
	for i := range calls {
		m, argument := toolCall{"note", fmt.Sprint(client, "-", i)}, "text"
		switch roll := random.IntN(10); {
		case roll < 2:
			m, argument = toolCall{tool: "get_selection"}, ""
		case roll < 6:
			m, argument = toolCall{"submit_selection", last.digest}, "digest"
		case roll < 7 && len(last.lines) > 0:
			m, argument = toolCall{"remove_from_selection", last.lines[0].id}, "line"
		}
		args := rig.Object{argument: m.subject}
		delete(args, "")
		called := time.Since(start)
		answer, err := replica.Call(rig.Request{Room: room, Tool: m.tool, Args: args})
		if refusedWith(answer, "RoomBusy") {
			continue // It must have had no effect.
		}
		if err != nil || answer.Selection == nil {
			t.Errorf("%v got %s: %v", m, answer.Raw, err)
			break
		}
		last = observe(answer)
		history = append(history, porcupine.Operation{ClientId: client, Input: m, Call: int64(called), Output: last, Return: int64(time.Since(start))})
	}
	return history
}

func TestOneRoomOnTwoReplicasIsLinearizable(t *testing.T) {
	t.Parallel()
	const rooms, clients = 5, 4
	s := newShop(t)
	replicas := []*rig.Replica{s.replica(), s.replica()}
	reported := map[string]bool{}
	for seed := range uint64(rooms) {
		var group sync.WaitGroup
		histories, start := make([][]porcupine.Operation, clients), time.Now()
		for client := range clients {
			group.Go(func() {
				random := rand.New(rand.NewPCG(seed, uint64(client)))
				histories[client] = runClient(t, fmt.Sprint("room-", seed), client, random, start, replicas[client%2])
			})
		}
		group.Wait()
		history := slices.Concat(histories...)
		if !porcupine.CheckOperations(linearizabilityModel, history) {
			slices.SortFunc(history, func(a, b porcupine.Operation) int { return int(a.Call - b.Call) })
			for _, operation := range history {
				t.Logf("%+v", operation)
			}
			t.Fatal("no order of these calls explains their answers")
		}
		for _, operation := range history {
			for _, line := range operation.Output.(observed).sent {
				reported[fmt.Sprint(seed, line)] = true
			}
		}
	}
	if writes := s.tools.Writes(); len(writes) != len(reported) || len(writes) == 0 {
		t.Errorf("%d lines were reported as sent, and %d writes arrived", len(reported), len(writes))
	}
}

func TestTheModelRefusesALostLineAndAStaleRead(t *testing.T) {
	first := porcupine.Operation{Input: toolCall{"note", "a"}, Call: 0, Output: observed{digest: "1", lines: []noteLine{{"l1", "a"}}}, Return: 2}
	for name, second := range map[string]porcupine.Operation{
		"a lost line":  {Input: toolCall{"note", "b"}, Call: 1, Output: observed{digest: "2", lines: []noteLine{{"l1", "b"}}}, Return: 3},
		"a stale read": {Input: toolCall{tool: "get_selection"}, Call: 3, Output: observed{digest: "empty"}, Return: 4},
	} {
		if porcupine.CheckOperations(linearizabilityModel, []porcupine.Operation{first, second}) {
			t.Errorf("%s passes", name)
		}
	}
}
