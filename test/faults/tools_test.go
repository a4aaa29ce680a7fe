//go:build linux

package faults

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/rig"
)

func TestAWriteWithNoUsableAnswerIsUnknownAndNeverResent(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]http.HandlerFunc{
		"it hangs":                rig.Hang,
		"it drops the connection": rig.Drop,
		"it answers garbage":      rig.RespondJSON("\x00\xff<html>"),
		"it answers half":         rig.RespondJSON(`{"jsonrpc":"2.0","result":{"conte`),
		"it answers another call": rig.RespondJSON(`{"jsonrpc":"2.0","id":0,"result":{"content":[]}}`),
		"its proxy answers 502":   func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			if name == "it hangs" {
				s.withShortTimeout()
			}
			replica := s.replica()
			request := s.staged(room, replica)
			s.onCall("charge", 1, func(rig.Call) http.HandlerFunc { return answer })
			first := call(t, replica, request)
			expectCalls(t, first, sent, unknown, held)
			call(t, replica, request)
			call(t, replica, submission(room, first.Selection.Digest))
			s.expectWrites("reserve", "charge")
			if counts := s.finishAndAudit(request, replica); counts.arrived != 1 {
				t.Errorf("%+v", counts)
			}
		})
	}
}

func TestTheLeaseIsRenewedDuringASlowToolCall(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	first, second := s.replica(), s.replica()
	request := s.staged(room, first)
	s.during("reserve", func() {
		for start := time.Now(); time.Since(start) < rooms.Lease+2*time.Second; time.Sleep(time.Second) {
			_, _ = second.Call(selection(room)) // It would take the room if the lease had run out.
		}
	})
	expectCalls(t, call(t, first, request), sent, sent, sent)
	s.audit(second)
}

func TestARoomThatWaitsForItsToolDoesNotBlockOthers(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	replica := s.replica()
	slow := s.staged("slow", replica)
	release := make(chan struct{})
	arrived := make(chan struct{})
	s.during("reserve", func() { close(arrived); <-release })
	answered := callAsync(replica, slow)
	<-arrived

	func() {
		defer close(release)
		expectCalls(t, call(t, replica, s.staged("quick", replica)), sent, sent, sent)
	}()
	expectCalls(t, <-answered, sent, sent, sent)
	s.expectWrites("reserve", "reserve", "charge", "ship", "charge", "ship")
}

func TestAToolServerThatRestarts(t *testing.T) {
	t.Parallel()
	for _, stateful := range []bool{false, true} {
		t.Run(fmt.Sprint("stateful ", stateful), func(t *testing.T) {
			t.Parallel()
			s := openShop(t, storetest.Location(t), stateful)
			replica := s.replica()
			restart := func() {
				s.tools.Stop()
				if err := s.tools.Start(); err != nil {
					t.Error(err)
				}
			}

			between := s.staged("between", replica)
			restart()
			expectCalls(t, call(t, replica, between), sent, sent, sent)

			down := s.staged("down", replica)
			s.onCall("charge", 1, func(call rig.Call) http.HandlerFunc {
				return func(w http.ResponseWriter, r *http.Request) {
					s.tools.StopListening()
					call.Result(`{"content":[]}`)(w, r)
				}
			})
			expectCalls(t, call(t, replica, down), sent, sent, failed)
			restart()
			s.finishAndAudit(down, replica)

			during := s.staged("during", replica)
			s.during("charge", restart)
			expectCalls(t, call(t, replica, during), sent, unknown, held)
			if counts := s.finishAndAudit(during, replica); counts.unknown != 1 {
				t.Errorf("%+v", counts)
			}
		})
	}
}

// A room stores values a few levels deeper than they arrive, which could make the room permanently undecodable.
func TestADeeplyNestedAnswerLeavesItsRoomReadable(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	replica := s.replica()
	s.onCall("check", 1, func(call rig.Call) http.HandlerFunc {
		return call.Result(`{"content":[{"type":"text","text":"` + strings.Repeat("[", 9999) + strings.Repeat("]", 9999) + `"}]}`)
	})
	call(t, replica, write(room, "check"))
	if answer := call(t, replica, write(room, "note")); answer.Line == nil {
		t.Errorf("the next call got %s", answer.Raw)
	}
}
