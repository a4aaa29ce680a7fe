package station_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
)

func TestACallNeedsARoom(t *testing.T) {
	s := open(t)
	for _, room := range []string{"", "a\nb", strings.Repeat("r", 257)} {
		answer, err := s.Call(t.Context(), protocol.Request{Caller: visitor, Room: room, Tool: "drink"})
		must(t, err)
		equal(t, "refusal", code(answer), "RoomMissing")
	}
	equal(t, "arguments logged though never read", string(s.log()[0].Arguments), "")
}

func TestTheFallbackRoomRestartsOnlyWhenNothingIsPending(t *testing.T) {
	s := open(t, "  audit:", "  rooms: {fallback: caller}\n  audit:")
	call := func(tool string) protocol.Answer {
		answer, err := s.Call(t.Context(), protocol.Request{Caller: visitor, Tool: tool})
		must(t, err)
		return answer
	}
	call("programme")
	s.advanceClock(time.Hour)
	equal(t, "a read of the last conversation", code(call("review")), "DependencyMissing")
	call("drink")
	s.advanceClock(time.Hour)
	equal(t, "lines", len(call(plan.GetSelection).Selection.Lines), 1)
}

func TestAnIdleRoomIsLoggedAndDeleted(t *testing.T) {
	s := open(t)
	s.call("complaint")
	s.advanceClock(24 * time.Hour)
	must(t, s.Maintain(t.Context()))
	_, err := s.Room(t.Context(), theRoom.Caller, theRoom.Room)
	equal(t, "the room is gone", errors.Is(err, protocol.ErrNotFound), true)
	equal(t, "log", s.events(), "opened/autoTrigger expired/station")
}

func TestAnEditAppliesAtOnce(t *testing.T) {
	s := open(t)
	s.call(plan.StartPlaybook, `{"playbook":"joining"}`)
	s.call("membership")
	s.call("drink")
	s.Apply(compile(t, "skill: donate, required: false", "skill: donate"), "r2")
	equal(t, "a task made required", code(s.submit()), "RequiredTaskMissing")

	s.Apply(compile(t, "{name: joining}", "{name: renamed}", "  kinds: [{name: drink}]", "  suspend: true\n  kinds: [{name: drink}]"), "r3")
	answer := s.submit()
	equal(t, "a suspended skill's line", code(answer), "NotAllowed")
	equal(t, "a deleted playbook has ended, with its line", answer.Journey == nil && len(answer.Selection.Lines) == 1, true)
	equal(t, "calls", s.called(), "")
}

func TestWithNoStoreOnlyReadsThatNeedNoRoomAnswer(t *testing.T) {
	s := open(t, "tasks: [{name: exchange, skill: exchange}]",
		`tasks: [{name: exchange, skill: exchange}, {name: look, skill: takings, required: false, guards: [{check: "false", message: m}]}]`,
		"  dependsOn: [programme]\n", "")
	must(t, s.store.Close())
	for _, tool := range []string{"drink", "print", "identify", "complaint", "takings"} {
		equal(t, tool, code(s.send(protocol.Request{Caller: protocol.Caller{ID: "m", Groups: []string{"managers"}}, Tool: tool})), "StateUnreadable")
	}
	equal(t, "programme", code(s.call("programme")), "")
	equal(t, "calls", s.called(), "programme")
}

func TestLimits(t *testing.T) {
	s := open(t)
	equal(t, "a long request", code(s.call(plan.SeekGuidance, `{"request":"`, strings.Repeat("a", protocol.MaxRequestBytes+1), `"}`)), "LimitExceeded")
	s.answer = always(answered(`{"curtain": "2031-01-01", "seats": [` + strings.Repeat("1,", engine.MaxForEach) + `1]}`))
	equal(t, "a long forEach", code(s.call("exchange", `{"ticket":"T1"}`)), "LimitExceeded")
	for range journey.MaxLines {
		equal(t, "a line within the limit", code(s.call("glass")), "")
	}
	equal(t, "a line over the limit", code(s.call("glass")), "LimitExceeded")
}

func TestMalformedArguments(t *testing.T) {
	s := open(t)
	for _, args := range []string{`[]`, `"text"`, `{"a":`, `{} {}`} {
		equal(t, args, code(s.call("drink", args)), "InvalidArguments")
	}
}

func TestARefusalNamesItsEntryWhichNamesTheRule(t *testing.T) {
	s := open(t)
	refused, entry := s.call("exchange").Refusal, s.log()[0]
	equal(t, "id", refused.ID, entry.ID)
	equal(t, "rule", entry.Rule+": "+entry.Error, "Skill/exchange spec.guards[0]: $args.ticket is absent")
}

func TestEvents(t *testing.T) {
	s := open(t)
	bot, event := protocol.Caller{ID: "bot", Groups: []string{"bots"}}, protocol.Event{ID: "1", Type: "show.moved", Caller: theRoom.Caller, Room: theRoom.Room}
	equal(t, "a visitor is forbidden", errors.Is(s.PostEvent(t.Context(), visitor, event), protocol.ErrForbidden), true)
	equal(t, "a blank event is invalid", errors.Is(s.PostEvent(t.Context(), bot, protocol.Event{}), protocol.ErrInvalid), true)
	must(t, s.PostEvent(t.Context(), bot, event))
	equal(t, "opener", s.call(plan.GetSelection).Journey.OpenedBy, string(activation.ByEvent))
	must(t, s.EndJourney(t.Context(), station.EndRequest{RoomKey: theRoom}))
	must(t, s.PostEvent(t.Context(), bot, event))
	equal(t, "the journey after the same event again", s.call(plan.GetSelection).Journey, nil)
}

func TestTheToolListDependsOnTheCaller(t *testing.T) {
	s := open(t)
	listed := func(caller protocol.Caller) (names []string) {
		for _, tool := range s.Tools(t.Context(), caller, "") {
			if slices.Contains([]string{"box", "coach", "seat", "takings"}, tool.Name) {
				names = append(names, tool.Name)
			}
		}
		return names
	}
	equal(t, "a visitor's", strings.Join(listed(visitor), " "), "seat")
	equal(t, "a manager's", strings.Join(listed(protocol.Caller{Groups: []string{"managers", "schools"}}), " "), "coach seat takings")
	equal(t, "a visitor is told of the school trip", strings.Contains(s.Instructions(t.Context(), visitor), "school-trip"), false)
}

func TestAPlaybookThatIsNotProvedIsOnlySuggestedWithAQuestion(t *testing.T) {
	s := open(t, "spec:\n  upstreams", "spec:\n  language: fr\n  upstreams")
	s.ranking = activation.Ranking{Mode: calibration.Enforce, Playbooks: map[string]float64{"night-out": 0.99, "gala": 0.6}}
	answer := s.call(plan.SeekGuidance, `{"request":"des places"}`)
	equal(t, "band", answer.Guidance.Band, calibration.Suggest)
	equal(t, "question", answer.Guidance.Question, "Que voulez-vous : « an evening at the theatre is booked » ou « gala » ?")
	equal(t, "the text has it too", strings.Contains(answer.Text, answer.Guidance.Question), true)
}

func TestTheTextEndsWithWhatToDoNext(t *testing.T) {
	s := open(t)
	s.call(plan.StartPlaybook, `{"playbook":"night-out"}`)
	equal(t, "text", s.call("seat", `{"row":"C"}`).Text, `Playbook night-out: Your seats (staged, not sent), Your tickets (to do)
Staged, not sent:
- l1 seat {"row":"C"}
Next: call handover (kind mobile or post).`)
}

func TestEveryCallToAToolServerCarriesItsCaller(t *testing.T) {
	t.Parallel()
	s := bank(t, payNow+guarded)
	s.answer = always(answered(`{"refunded": false}`))
	caller := protocol.Caller{ID: "agent", Groups: []string{"support"}, Claims: map[string]any{"tenant": "a"}}
	s.send(protocol.Request{Caller: caller, Tool: "pay", Arguments: []byte(`{"ticket": 1}`)})
	equal(t, "calls", s.called(), "ticket pay")
	for _, request := range s.got {
		equal(t, "the caller of "+request.Tool, fmt.Sprint(request.Caller), fmt.Sprint(caller))
	}
}
