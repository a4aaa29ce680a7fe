package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
)

func TestALookAtWhatIsRecentIsBounded(t *testing.T) {
	g := NewWithT(t)
	s := storetest.New(t)
	add := func(i int, caller, reason string) {
		key, at := protocol.RoomKey{Caller: caller, Room: fmt.Sprint("r", i/2)}, time.Unix(int64(i+1), 0)
		g.Expect(s.Commit(t.Context(), store.Commit{
			Key: key, Room: &store.RoomState{To: store.NewVersion(), State: []byte(reason), Active: at},
			Log: []*protocol.LogEntry{{Time: at, Caller: caller, Room: key.Room, Reason: reason}},
		})).To(Succeed())
	}
	for i, caller := range []string{"ana", "bob", "ana"} {
		add(i, caller, fmt.Sprint(i))
	}
	look := func(key protocol.RoomKey, limit int) string {
		entries, more, err := s.RecentLog(t.Context(), key, limit)
		g.Expect(err).To(Succeed())
		var seen string
		for _, entry := range entries {
			seen += entry.Reason[:1]
		}
		return fmt.Sprint(seen, " ", more)
	}
	g.Expect(look(protocol.RoomKey{}, 3)).To(Equal("210 false"))
	g.Expect(look(protocol.RoomKey{}, 2)).To(Equal("21 true"))
	g.Expect(look(protocol.RoomKey{Caller: "ana", Room: "r0"}, 3)).To(Equal("0 false"))
	g.Expect(s.CallersOf(t.Context(), "r0")).To(HaveExactElements(HaveField("Caller", "ana"), HaveField("Caller", "bob")))
	var states string
	more, err := s.RecentRooms(t.Context(), 2, func(_ protocol.RoomKey, state []byte) error { states += string(state); return nil })
	g.Expect([]any{states, more, err}).To(Equal([]any{"21", true, nil}))

	add(4, "ana", strings.Repeat("x", 9<<20))
	add(5, "bob", strings.Repeat("y", 9<<20))
	g.Expect(look(protocol.RoomKey{}, 100)).To(Equal("yx true"))
}
