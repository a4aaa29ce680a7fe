package station_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
)

// plant stores a room directly, as another writer might have left it.
func (s testStation) storeRawRoom(key protocol.RoomKey, state string, unsettled bool) {
	room := &store.RoomState{To: store.NewVersion(), UID: "u", State: []byte(state), Active: s.Now(), Unsettled: unsettled}
	must(s.t, s.store.Commit(s.t.Context(), store.Commit{Key: key, Room: room}))
}

func (s testStation) stored(key protocol.RoomKey) string {
	state, _, err := s.store.Room(s.t.Context(), key)
	must(s.t, err)
	return string(state)
}

func TestARoomThatCannotBeDecodedStopsNothingElse(t *testing.T) {
	for _, damaged := range []string{`{"uid": "u", "lines": [{"id": "l1"`, `{"uid": "u", "lines": [null]}`, `[2,null]`, "\xff"} {
		s := bank(t, payNow)
		idle, erased := protocol.RoomKey{Caller: "a", Room: "idle"}, protocol.RoomKey{Caller: "b", Room: "unsettled"}
		s.storeRawRoom(idle, damaged, false)
		s.storeRawRoom(erased, damaged, true)
		s.storeRawRoom(theRoom, damaged, true)
		s.in("expires", "pay", "")
		s.once("pay", noAnswer)
		s.in("waits", "pay", "")
		equal(t, "a call in it", code(s.call("pay")), "StateUnreadable")

		s.advanceClock(25 * time.Hour)
		must(t, s.Maintain(t.Context()))
		listed, err := s.Unsettled(t.Context())
		must(t, err)
		equal(t, "unknown calls that are listed", len(listed), 1)
		equal(t, "a room that should have expired", s.stored(protocol.RoomKey{Caller: visitor.ID, Room: "expires"}), "")
		equal(t, "reported", fmt.Sprint(s.Unreadable()), fmt.Sprint([]protocol.RoomKey{idle, erased, theRoom}))

		must(t, s.Reset(t.Context(), station.EndRequest{RoomKey: theRoom}))
		equal(t, "a call, once it is reset", code(s.call("pay")), "")
		must(t, s.replica().Erase(t.Context(), idle.Caller))
		must(t, s.replica().Erase(t.Context(), erased.Caller))
		must(t, s.Maintain(t.Context()))
		equal(t, "reported at the end", s.UnreadableRooms(), 0)
	}
}

func TestARoomOfALaterFormatIsLeftUntouched(t *testing.T) {
	s := bank(t, payNow)
	newer := fmt.Sprintf(`[%d,{"uid":"u","novelty":true}]`, journey.RoomFormat+1)
	s.storeRawRoom(theRoom, newer, false)
	equal(t, "a call", code(s.call("pay")), "StateUnreadable")
	equal(t, "a reset", errors.Is(s.Reset(t.Context(), station.EndRequest{RoomKey: theRoom}), protocol.ErrConflict), true)
	s.advanceClock(25 * time.Hour)
	must(t, s.Maintain(t.Context()))
	equal(t, "the room", s.stored(theRoom), newer)
	equal(t, "calls", s.called(), "")
}

func TestTheStoreKeepsALinesArgumentsOnce(t *testing.T) {
	s := bank(t, payLater+`, approval: {profiles: [chief]}`)
	s.once("pay", noAnswer)
	s.call("pay", `{"note": "a long text"}`)
	must(t, s.DecideApproval(t.Context(), chief, s.waiting()[0].ID, station.ApprovalDecision{Decision: station.Approve}))
	s.submit()
	equal(t, "copies in the room", strings.Count(s.stored(theRoom), "a long text"), 1)
	listed, err := s.Unsettled(t.Context())
	must(t, err)
	line := listed[0].Line
	for _, args := range []map[string]any{line.Item, line.Args, line.Calls[0].Intent.Args, line.Approval.Calls[0].Args} {
		equal(t, "what an admin sees", fmt.Sprint(args), "map[note:a long text]")
	}
}
