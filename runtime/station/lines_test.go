package station_test

import (
	"testing"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/station"
)

func TestAnImmediateLineThatWasKeptOutlivesAFailedSubmit(t *testing.T) {
	s := open(t)
	s.answer = always(toolcall.Result{Outcome: toolcall.Unknown})
	line := s.call("announce").Selection.Lines[0].ID
	must(t, s.Settle(t.Context(), station.SettleRequest{RoomKey: theRoom, Settlement: journey.Settlement{Line: line, Outcome: protocol.Failed}}))

	s.answer = always(toolcall.Result{Outcome: toolcall.Unreached})
	equal(t, "lines after a failed submit", len(s.submit().Selection.Lines), 1)
	s.answer = nil
	equal(t, "the next submit", s.submit().Submit.State, protocol.Complete)
}

func TestALineDoesNotReplaceTheOneThatItDependsOn(t *testing.T) {
	s := open(t, "kinds: [drink], maxItems: 2", "kinds: [seat, peg], maxItems: 1")
	s.call("seat")
	answer := s.call("cloakroom")
	equal(t, "refusal", code(answer), "DependencyMissing")
	equal(t, "the line left", answer.Selection.Lines[0].Kind, "seat")
}
