package store_test

import (
	"fmt"
	"iter"
	"reflect"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
)

func TestTheLogYieldsEveryEntryHoweverLargeTheyAre(t *testing.T) {
	g, s := NewWithT(t), storetest.New(t)
	sizes := []int{10, 2 << 20, 10, 600 << 10, 600 << 10, 10, 2 << 20}
	for _, size := range sizes {
		g.Expect(s.Commit(t.Context(), store.Commit{Log: []*protocol.LogEntry{{Time: noon, Reason: strings.Repeat("a", size)}}})).To(Succeed())
	}
	var got []int
	for entry, err := range s.Log(t.Context(), store.LogQuery{}) {
		g.Expect(err).To(Succeed())
		got = append(got, len(entry.Reason))
	}
	g.Expect(got).To(Equal(sizes))
}

func TestAnErasedEntryKeepsOnlyWhoDidWhat(t *testing.T) {
	g, s := NewWithT(t), storetest.New(t)
	entry := &protocol.LogEntry{Time: noon, Lines: []string{"l1"}, Arguments: []byte(`"text"`), Saw: map[string]string{"$lookup.iban": "text"}, Unchecked: true, Undo: true}
	for _, field := range reflect.ValueOf(entry).Elem().Fields() {
		if field.Kind() == reflect.String {
			field.SetString("text")
		}
	}
	g.Expect(s.Commit(t.Context(), store.Commit{Log: []*protocol.LogEntry{entry}})).To(Succeed())
	g.Expect(s.Erase(t.Context(), entry.Caller, []byte("{}"), &protocol.LogEntry{Time: noon})).To(Succeed())
	var kept []string
	for erased, err := range s.Log(t.Context(), store.LogQuery{Caller: entry.Caller}) {
		g.Expect(err).To(Succeed())
		for field, value := range reflect.ValueOf(erased).Fields() {
			if !value.IsZero() {
				kept = append(kept, field.Name)
			}
		}
	}
	g.Expect(kept).To(ConsistOf(strings.Fields("ID Time Revision Caller Room Event Playbook Task Skill Tool Lines Call Undo Key Code By Auditing Rule TraceID Unchecked")))
}

func TestRecentEntriesAndRoomsAreBounded(t *testing.T) {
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
	recent := func(key protocol.RoomKey, limit int) string {
		entries, more, err := s.RecentLog(t.Context(), key, limit)
		g.Expect(err).To(Succeed())
		var seen string
		for _, entry := range entries {
			seen += entry.Reason[:1]
		}
		return fmt.Sprint(seen, " ", more)
	}
	g.Expect(recent(protocol.RoomKey{}, 3)).To(Equal("210 false"))
	g.Expect(recent(protocol.RoomKey{}, 2)).To(Equal("21 true"))
	g.Expect(recent(protocol.RoomKey{Caller: "ana", Room: "r0"}, 3)).To(Equal("0 false"))
	g.Expect(s.CallersOf(t.Context(), "r0")).To(HaveExactElements(HaveField("Caller", "ana"), HaveField("Caller", "bob")))
	var states string
	more, err := s.RecentRooms(t.Context(), 2, func(_ protocol.RoomKey, state []byte) error { states += string(state); return nil })
	g.Expect([]any{states, more, err}).To(Equal([]any{"21", true, nil}))

	add(4, "ana", strings.Repeat("x", 9<<20))
	add(5, "bob", strings.Repeat("y", 9<<20))
	g.Expect(recent(protocol.RoomKey{}, 100)).To(Equal("yx true"))
}

func TestPagedReadsYieldEveryRowOnceAndCanBeRepeated(t *testing.T) {
	const count = 1100 // More than one page of each table.
	g, s := NewWithT(t), storetest.New(t)
	commit := store.Commit{Key: kiosk, Room: &store.RoomState{To: 1, State: []byte("x")}}
	for i := range count {
		id, at := fmt.Sprint(i), noon.Add(time.Duration(i%3)*time.Second)
		commit.Log = append(commit.Log, &protocol.LogEntry{Time: at, Reason: id})
		commit.Decisions = append(commit.Decisions, protocol.Decision{ID: id, At: at, Text: id, Settled: true})
		commit.Room.Approvals = append(commit.Room.Approvals, store.Approval{ID: id, At: at, Request: []byte("{}")})
	}
	g.Expect(s.Commit(t.Context(), commit)).To(Succeed())
	entries, decisions, approvals := s.Log(t.Context(), store.LogQuery{}), s.SettledDecisions(t.Context()), s.Approvals(t.Context())
	for range 2 {
		g.Expect(distinctIDs(g, entries, func(e protocol.LogEntry) string { return e.Reason })).To(HaveLen(count))
		g.Expect(distinctIDs(g, decisions, func(d protocol.Decision) string { return d.ID })).To(HaveLen(count))
		g.Expect(distinctIDs(g, approvals, func(a store.Approval) string { return a.ID })).To(HaveLen(count))
	}
}

func distinctIDs[T any](g *WithT, rows iter.Seq2[T, error], idOf func(T) string) map[string]bool {
	seen := map[string]bool{}
	for row, err := range rows {
		g.Expect(err).To(Succeed())
		g.Expect(seen[idOf(row)]).To(BeFalse(), "row %s was yielded twice", idOf(row))
		seen[idOf(row)] = true
	}
	return seen
}
