package station_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/station"
)

func TestADigestIsSubmittedOnceAndNeverReused(t *testing.T) {
	s := open(t)
	s.call("drink")
	digest := s.digest()
	s.call(plan.SubmitSelection, digest)
	s.call("drink")
	again := s.replica().call(plan.SubmitSelection, digest)
	equal(t, "the recorded outcome", again.Submit.State, protocol.Complete)
	equal(t, "calls", s.called(), "pour")
	equal(t, "the same lines have the same digest", s.digest() == digest, false)
}

func TestRacingReplicasSendOnce(t *testing.T) {
	s := open(t)
	s.call("drink")
	digest := s.digest()
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() { s.replica().call(plan.SubmitSelection, digest) })
	}
	group.Wait()
	equal(t, "calls", s.called(), "pour")
}

func TestRacingWritesLoseNoLine(t *testing.T) {
	s := open(t)
	var group sync.WaitGroup
	for n := range 8 {
		group.Go(func() { s.replica().call("glass", fmt.Sprintf(`{"n": %d}`, n)) })
	}
	group.Wait()
	equal(t, "lines", len(s.call(plan.GetSelection).Selection.Lines), 8)
}

func TestACallKeepsItsKeyAndSharesItWithNoOther(t *testing.T) {
	s := open(t)
	s.call("donate")
	s.call("donate")
	s.answer = always(toolcall.Result{Outcome: toolcall.Unknown})
	s.submit()
	s.answer = nil
	s.submit()
	equal(t, "calls", s.called(), "give give give")
	equal(t, "the first line's second key", s.got[1].Key, s.got[0].Key)
	equal(t, "two lines share a key", s.got[0].Key == s.got[2].Key, false)
}

func TestTheIntentIsStoredBeforeTheCall(t *testing.T) {
	s := open(t)
	s.call("drink", `{"name":"gin"}`)
	var intent journey.Intent
	s.answer = func(toolcall.Request) toolcall.Result {
		room, err := s.replica().Room(t.Context(), theRoom.Caller, theRoom.Room)
		must(t, err)
		intent = *room.Lines[0].Calls[0].Intent
		return answered(`{}`)
	}
	s.submit()
	equal(t, "the stored intent", intent.Tool+string(exactjson.Encode(intent.Args)), `pour{"name":"gin"}`)
}

func TestASubmitOutlivesItsClientAndKeepsItsPlan(t *testing.T) {
	s := open(t)
	s.call("drink")
	s.call("glass")
	ctx, disconnect := context.WithCancel(t.Context())
	edited := compile(t, "tool: pack", "tool: other")
	s.answer = func(toolcall.Request) toolcall.Result {
		disconnect()
		s.Apply(edited, "r2")
		return answered(`{}`)
	}
	answer, err := s.Call(ctx, protocol.Request{Caller: visitor, Room: theRoom.Room, Tool: plan.SubmitSelection, Arguments: []byte(s.digest())})
	must(t, err)
	equal(t, "state", answer.Submit.State, protocol.Complete)
	equal(t, "calls", s.called(), "pour pack")
}

func TestAWriteGivesUpOnARoomThatASubmitHolds(t *testing.T) {
	s := open(t)
	s.call("drink")
	s.answer = func(toolcall.Request) toolcall.Result {
		s.replica().call(plan.GetSelection) // A read of the selection does not wait.
		equal(t, "refusal", code(s.replica().call("glass")), "RoomBusy")
		return answered(`{}`)
	}
	equal(t, "state", s.submit().Submit.State, protocol.Complete)
}

func TestAnExpiredLeaseFencesItsSender(t *testing.T) {
	s := open(t)
	s.call("drink")
	s.call("glass")
	digest := s.digest()
	s.answer = func(toolcall.Request) toolcall.Result {
		var retry protocol.Answer
		for retry.Submit == nil { // A lease renewal may happen between these two statements.
			s.advanceClock(rooms.Lease)
			retry = s.replica().call(plan.SubmitSelection, digest)
		}
		equal(t, "what a retry learns", retry.Submit.Calls[0].State, protocol.Unknown)
		return answered(`{}`)
	}
	equal(t, "the old sender", code(s.call(plan.SubmitSelection, digest)), "StateUnreadable")
	equal(t, "calls", s.called(), "pour")

	// The late answer has resolved the unknown call, so only the other line is left.
	s.answer = nil
	equal(t, "state", s.submit().Submit.State, protocol.Complete)
	equal(t, "calls", s.called(), "pour pack")
}

func TestAGuardRunsAgainBeforeALaterLine(t *testing.T) {
	s := open(t)
	s.answer = func(toolcall.Request) toolcall.Result {
		if strings.Contains(s.called(), "swap") {
			return answered(`{"curtain": "2020-01-01"}`)
		}
		return answered(`{"curtain": "2031-01-01", "seats": []}`)
	}
	s.call("exchange", `{"ticket":"T1"}`)
	s.call("exchange", `{"ticket":"T1"}`)
	second := s.submit().Submit.Calls[1]
	equal(t, "the second line", string(second.State)+": "+second.Reason, "failed: too close to the curtain")
	equal(t, "calls", s.called(), "ticket ticket ticket swap ticket")
}

func TestAClientsKeyRepeatsTheFirstAnswer(t *testing.T) {
	s := open(t)
	request := protocol.Request{Tool: "print", IdempotencyKey: "k"}
	s.answer = always(toolcall.Result{Outcome: toolcall.Unreached})
	equal(t, "unreached", code(s.send(request)), "UpstreamUnavailable")

	result := answered(`{"job":9007199254740993}`)
	s.answer = always(result)
	equal(t, "the first answer", string(s.send(request).Raw), string(result.Raw))
	equal(t, "the repeat", string(s.replica().send(request).Raw), string(result.Raw))
	request.Arguments = []byte(`{"copies":2}`)
	equal(t, "another call with that key", code(s.send(request)), "InvalidArguments")
	equal(t, "calls", s.called(), "print print")
}

func TestAnAdminSettlesAnUnknownCall(t *testing.T) {
	for outcome, want := range map[protocol.State]string{
		protocol.Sent:    "charge greet enrol",
		protocol.Failed:  "charge charge greet enrol",
		protocol.Dropped: "charge",
	} {
		t.Run(string(outcome), func(t *testing.T) {
			s := open(t)
			s.call("membership")
			s.answer = always(toolcall.Result{Outcome: toolcall.Unknown})
			s.submit()
			waiting, err := s.Unsettled(t.Context())
			must(t, err)
			settlement := station.SettleRequest{RoomKey: theRoom, Settlement: journey.Settlement{Line: waiting[0].Line.ID, Outcome: outcome, Response: map[string]any{"id": "p"}}}
			must(t, s.Settle(t.Context(), settlement))

			s.answer = always(answered(`{"id":"p"}`))
			equal(t, "lines left", len(s.submit().Selection.Lines), 0)
			equal(t, "calls", s.called(), want)
			equal(t, "a second settlement is not found", errors.Is(s.Settle(t.Context(), settlement), protocol.ErrNotFound), true)
		})
	}
}

func TestAPartlySentLineOutlivesItsJourneyAndItsRoom(t *testing.T) {
	s := open(t)
	s.answer = always(toolcall.Result{Outcome: toolcall.Unknown})
	s.call("lights")
	must(t, s.EndJourney(t.Context(), station.EndRequest{RoomKey: theRoom, Reason: "a drill"}))
	s.advanceClock(100 * time.Hour)
	must(t, s.Maintain(t.Context()))
	waiting, err := s.Unsettled(t.Context())
	must(t, err)
	equal(t, "it is on the admin's list", len(waiting) == 1 && waiting[0].Stranded, true)
	equal(t, "log", s.events(), "opened/autoTrigger added unknown submitted refused stranded abandoned/admin")
}
