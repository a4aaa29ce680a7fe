package station_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/station"
)

func (s testStation) nothingIsDue() bool {
	due, err := s.NextDue(s.t.Context())
	must(s.t, err)
	return due.IsZero()
}

func TestStepsWhoseReadsKeepOpeningEachOtherComeToRest(t *testing.T) {
	t.Parallel()
	s := bank(t, "Skill ping: invoke: {tool: ping}, remember: [{name: ping, value: $response.count}]",
		"Skill pong: invoke: {tool: pong}, remember: [{name: pong, value: $response.count}]",
		`Playbook p: values: [{name: ping, value: "$($memory?.ping ?? 0)"}, {name: pong, value: "$($memory?.pong ?? 0)"}], tasks: [
			{name: ping, read: ping, onOpen: {args: {after: $values.pong}}}, {name: pong, read: pong, onOpen: {args: {after: $values.ping}}}]`)
	count := 0
	s.answer = func(toolcall.Request) toolcall.Result {
		if count++; count > 100 {
			return toolcall.Result{Outcome: toolcall.Refused}
		}
		return answered(fmt.Sprintf(`{"count": %d}`, count))
	}
	text := s.start("p").Text
	s.runDueAfter(time.Minute)
	equal(t, "each step is read at most eight times", count <= 16, true)
	equal(t, text, strings.Contains(text, "the gateway has stopped reading") && s.nothingIsDue(), true)
}

func TestAWaitEndsInAFullRoom(t *testing.T) {
	t.Parallel()
	var steps []string
	for i := range 8 {
		steps = append(steps, fmt.Sprintf(`{name: s%d, read: get, until: $response.ok, onOpen: {args: {id: %[1]d}, interval: 1m, timeout: 5m}}`, i))
	}
	s := bank(t, getAccount, "Playbook p: tasks: ["+strings.Join(steps, ", ")+"]")
	s.answer = always(answered(`{"ok": false}`))
	s.start("p")
	s.answer = always(answered(`{"ok": false, "text": "` + strings.Repeat("x", 1000<<10) + `"}`))
	s.runDueAfter(time.Minute)
	s.runDueAfter(5 * time.Minute)
	equal(t, "the waits have ended", s.nothingIsDue(), true)
	equal(t, "the agent is told", strings.Contains(s.call(plan.GetSelection).Text, "no space left"), true)
}

// Each level has its own variable, which only a step after the next level names, and which every read could set.
func BenchmarkNestedSubjects(b *testing.B) {
	objects := []string{getAccount, holdFunds, "Playbook p4: tasks: [{name: hold, skill: hold}, {name: look, read: get, subject: {id: $args.id}, after: [hold]}]"}
	for level := 1; level < 4; level++ {
		objects = append(objects, fmt.Sprintf("Playbook p%d: tasks: [{name: inner, playbook: p%d}, {name: look, read: get, subject: {id: $args.id}, after: [inner]}]", level, level+1))
	}
	s := bank(b, objects...)
	s.start("p1")
	for id := range 64 {
		s.call("get", fmt.Sprintf(`{"id": %d}`, id))
	}
	for b.Loop() {
		s.call(plan.GetSelection)
	}
}

func TestAnAdminCannotMakeARoomExceedItsLimit(t *testing.T) {
	t.Parallel()
	s := bank(t, moveFunds, "Skill hold: immediate: true, kinds: [{name: hold}], submit: [{name: hold, tool: hold, keep: {text: $response.text}}]",
		"Playbook p: tasks: [{name: hold, skill: hold}, {name: move, skill: move, after: [hold]}]")
	s.start("p")
	s.answer = always(toolcall.Result{Outcome: toolcall.Unknown})
	s.call("hold")
	err := s.Settle(t.Context(), station.SettleRequest{RoomKey: theRoom, Settlement: journey.Settlement{
		Line: "l1", Outcome: protocol.Sent, Response: map[string]any{"text": strings.Repeat("x", journey.MaxRoomBytes)},
	}})
	equal(t, fmt.Sprint(err), errors.Is(err, rooms.ErrTooLarge), true)
}
