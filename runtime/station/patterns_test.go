package station_test

import (
	"fmt"
	"testing"
	"time"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

func TestPatternsCountWritesOutsideJourneysForAWeek(t *testing.T) {
	s := bank(t, "Skill look: invoke: {tool: look}", "Skill pay: kinds: [{name: pay}]", "Skill close: kinds: [{name: close}], autoTrigger: closing",
		"Playbook closing: tasks: [{name: close, skill: close}]")
	play := func(room string, tools ...string) {
		for i, tool := range tools {
			replica := s
			if i%2 == 1 {
				replica = s.replica()
			}
			replica.send(protocol.Request{Room: room, Tool: tool, Arguments: []byte(`{"private": 1}`), Words: "private"})
		}
	}
	patterns := func() string {
		found, err := s.Patterns(t.Context())
		must(t, err)
		return string(exactjson.Encode(found))
	}
	for room := range 5 {
		equal(t, "under five rooms", patterns(), "[]")
		play(fmt.Sprint("outside", room), "look", "look", "pay", "pay")
		play(fmt.Sprint("inside", room), "close", "pay")
		s.advanceClock(24 * time.Hour)
	}
	equal(t, "patterns", patterns(), `[{"skill":"pay","after":["look"],"count":10,"rooms":5}]`)
	s.advanceClock(2 * 24 * time.Hour)
	equal(t, "once the first day is a week old", patterns(), "[]")
	for _, want := range []int{1, 0} {
		must(t, s.Maintain(t.Context()))
		suggestions, err := s.Suggestions(t.Context())
		must(t, err)
		equal(t, "suggestions", len(suggestions), want)
		s.advanceClock(28 * 24 * time.Hour)
	}
}
