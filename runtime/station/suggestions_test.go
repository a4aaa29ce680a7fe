package station_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/runtime/guidance/patterns"
	"convoy.dev/convoy/runtime/protocol"
)

const (
	lookSkill = "Skill look: invoke: {tool: look}"
	paySkill  = "Skill pay: immediate: true, kinds: [{name: pay}], submit: [{name: pay, tool: pay}]"
)

// playRooms calls the tools in count rooms side by side, each about an account of its own.
func (s testStation) playRooms(prefix string, count int, tools ...string) {
	for _, tool := range tools {
		for n := range count {
			s.send(protocol.Request{Room: fmt.Sprint(prefix, n), Tool: tool, Arguments: fmt.Appendf(nil, `{"account": "private-%d"}`, n)})
			s.advanceClock(time.Millisecond)
		}
	}
}

func (s testStation) onlySuggestion() patterns.Suggestion {
	s.t.Helper()
	suggestions, err := s.Suggestions(s.t.Context())
	if must(s.t, err); len(suggestions) != 1 {
		s.t.Fatalf("got %+v", suggestions)
	}
	return suggestions[0]
}

func figureOf(suggestion patterns.Suggestion) string {
	if suggestion.Figure == nil {
		return fmt.Sprintf("seen in %d, no figure", suggestion.SeenIn)
	}
	return fmt.Sprintf("seen in %d, refuses %d of %d, %d not judged", suggestion.SeenIn, suggestion.Refused, suggestion.Rooms, suggestion.NotJudged)
}

func TestSuggestionsGetAFigureOnceTheRecordingsShowAProcedure(t *testing.T) {
	s := bank(t, lookSkill, paySkill)
	s.playRooms("unrecorded", 10, "look", "pay")
	s.playRooms("halfway", 8, "look")
	s.Apply(bankPlan(t, "Station bank: audit: {record: true}", lookSkill, paySkill), "r2")
	started := s.now()
	s.playRooms("halfway", 8, "pay")
	equal(t, "with only the ends of rooms", figureOf(s.onlySuggestion()), "seen in 18, no figure")

	s.playRooms("whole", 19, "look", "pay")
	s.playRooms("hasty", 1, "pay")
	suggestion := s.onlySuggestion()
	equal(t, "with whole rooms", figureOf(suggestion), "seen in 20, refuses 1 of 28, 8 not judged")
	equal(t, "since", suggestion.Since, started)
	equal(t, "has a subject", strings.Contains(suggestion.YAML, "subject: {account: $args.account}"), true)
}

func TestRedactedArgumentsTieNoCallsTogether(t *testing.T) {
	const redact = ", redact: [{paths: [args.account]}]"
	s := bank(t, "Station bank: audit: {record: true}", lookSkill+redact, paySkill+redact)
	s.playRooms("r", 10, "look", "pay")
	suggestion := s.onlySuggestion()
	equal(t, "figure", figureOf(suggestion), "seen in 10, refuses 0 of 10, 0 not judged")
	equal(t, "has a subject", strings.Contains(suggestion.YAML, "subject"), false)
}

func TestCallsWithNoRoomAreInTheFigureButDropNoSuggestion(t *testing.T) {
	s := bank(t, "Station bank: audit: {record: true}, rooms: {fallback: stateless}", lookSkill, paySkill)
	s.playRooms("r", 10, "look", "pay")
	for range 20 {
		_, err := s.Call(t.Context(), protocol.Request{Caller: visitor, Tool: "pay"})
		must(t, err)
	}
	equal(t, "figure", figureOf(s.onlySuggestion()), "seen in 10, refuses 20 of 30, 0 not judged")
}

func TestARoomThatExpiresIsMinedAsANewConversation(t *testing.T) {
	s := bank(t, "Station bank: audit: {record: true}, rooms: {idleTimeout: 1h}", lookSkill, paySkill)
	for range 3 {
		s.playRooms("r", 2, "look", "pay")
		s.advanceClock(2 * time.Hour)
	}
	equal(t, "figure", figureOf(s.onlySuggestion()), "seen in 6, refuses 0 of 2, 0 not judged")
}

func TestCostlySuggestionsAreReusedBriefly(t *testing.T) {
	s := bank(t, "Station bank: audit: {record: true}", lookSkill, paySkill)
	s.playRooms("first", 501, "look", "pay")
	equal(t, "at first", s.onlySuggestion().Rooms, 501)
	s.playRooms("second", 1, "look", "pay")
	equal(t, "at once", s.onlySuggestion().Rooms, 501)
	s.advanceClock(time.Minute)
	equal(t, "a minute later", s.onlySuggestion().Rooms, 502)
	s.Apply(bankPlan(t, lookSkill, paySkill, "Playbook paying: tasks: [{name: pay, skill: pay}]"), "r2")
	suggestions, err := s.Suggestions(t.Context())
	must(t, err)
	equal(t, "after an edit", len(suggestions), 0)
}

func BenchmarkSuggestionsFromTheNewestEvents(b *testing.B) {
	objects := []string{"Station bank: audit: {record: true}", lookSkill}
	for n := range 5 {
		objects = append(objects, strings.ReplaceAll(paySkill, "pay", fmt.Sprint("pay", n)))
	}
	s := bank(b, objects...)
	for round := range 400 {
		s.playRooms(fmt.Sprint(round, "-"), 10, "look", fmt.Sprint("pay", round%5))
	}
	for b.Loop() {
		s.advanceClock(time.Minute)
		if suggestions, err := s.Suggestions(b.Context()); err != nil || len(suggestions) != 5 {
			b.Fatalf("got %+v and %v", suggestions, err)
		} else {
			b.ReportMetric(float64(suggestions[0].Rooms), "rooms")
		}
	}
}
