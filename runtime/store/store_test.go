package store_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
)

var (
	noon  = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	kiosk = protocol.RoomKey{Caller: "kiosk", Room: "r'; DROP TABLE rooms; --"}
)

// fill stores one row of each kind, and puts text in every row that can hold some.
func fill(t *testing.T, s *store.Store, key protocol.RoomKey, text string) {
	g, ctx := NewWithT(t), t.Context()
	entry := func() *protocol.LogEntry {
		return &protocol.LogEntry{Time: noon, Caller: key.Caller, Room: key.Room, Event: "refused", Reason: text, Arguments: []byte(strconv.Quote(text))}
	}
	g.Expect(s.Commit(ctx, store.Commit{
		Key: key, Room: &store.RoomState{To: 1 << 60, UID: key.Caller, State: []byte(text), Active: noon},
		Receipts:  []store.Receipt{{Name: "key", At: noon, Answer: []byte(text)}},
		Decisions: []protocol.Decision{{ID: key.Caller, Door: calibration.Write, RoomKey: key, At: noon, Text: text + "\x00", Excluded: []string{"a", "b"}, Settled: true}},
		Log:       []*protocol.LogEntry{entry()},
	})).To(Succeed())
	g.Expect(s.PostEvent(ctx, key, protocol.QueuedEvent{Sender: "crm", ID: key.Caller, Type: "due", At: noon}, entry())).To(Succeed())
	g.Expect(s.Record(ctx, []*recording.Event{{RoomKey: key, Time: noon, Request: &recording.Request{Words: text}}})).To(Succeed())
	g.Expect(s.RecordAlarm(ctx, calibration.Write, time.Time{}, noon)).To(Succeed())
	g.Expect(s.AcquireTrainingLease(ctx, "ranked", "me", noon, noon)).To(BeTrue())
	g.Expect(s.PutModel(ctx, store.Model{Key: "ranked", ID: "m", Record: []byte("{}"), Bytes: []byte{0, 255}}, "me", noon)).To(Succeed())
}

// contents returns everything that can be read about a room and its station.
func contents(t *testing.T, s *store.Store, key protocol.RoomKey) string {
	ctx, all := t.Context(), &strings.Builder{}
	state, version, err := s.Room(ctx, key)
	fmt.Fprintln(all, string(state), version, err)
	receipt, err := s.Receipt(ctx, key, "key")
	fmt.Fprintln(all, string(receipt), err)
	fmt.Fprintln(all, fmt.Sprint(s.WaitingEvents(ctx, key)), fmt.Sprint(s.Alarms(ctx)), fmt.Sprint(s.Model(ctx, "ranked", "")), fmt.Sprint(s.CountRooms(ctx, key.Caller)))
	for entry, err := range s.Log(ctx, store.LogQuery{Caller: key.Caller}) {
		fmt.Fprintln(all, entry.ID, entry.Event, entry.Reason, string(entry.Arguments), err)
	}
	for decision, err := range s.SettledDecisions(ctx) {
		fmt.Fprintln(all, decision, err)
	}
	recordings, err := s.Recordings(ctx, store.RecordingQuery{})
	NewWithT(t).Expect(err).To(Succeed())
	for event, err := range recordings.Events(ctx) {
		if err != nil || event.RoomKey == key {
			fmt.Fprintln(all, string(exactjson.Encode(event)), err)
		}
	}
	return all.String()
}

func TestStationsThatShareADatabaseDoNotSeeEachOther(t *testing.T) {
	g, location := NewWithT(t), storetest.Location(t)
	ours, theirs := storetest.Open(t, location, "a/shop"), storetest.Open(t, location, "b/shop")
	empty := contents(t, ours, kiosk)
	fill(t, theirs, kiosk, "theirs")
	filled := contents(t, theirs, kiosk)
	g.Expect(contents(t, ours, kiosk)).To(Equal(empty))

	fill(t, ours, kiosk, "ours")
	later := noon.Add(time.Hour)
	g.Expect(ours.Erase(t.Context(), kiosk.Caller, []byte("{}"), &protocol.LogEntry{Time: noon})).To(Succeed())
	g.Expect([]error{ours.PruneLog(t.Context(), later), ours.PruneEvents(t.Context(), later), ours.PruneReceipts(t.Context(), later)}).To(HaveEach(Succeed()))
	g.Expect(ours.CollectEvidence(t.Context(), later, later)).Error().To(Succeed())
	g.Expect(contents(t, ours, kiosk)).NotTo(ContainSubstring("refused"))
	g.Expect(contents(t, theirs, kiosk)).To(Equal(filled))
}

func TestOneCommitWinsARaceAndTheOthersStoreNothing(t *testing.T) {
	g, s := NewWithT(t), storetest.New(t)
	for _, from := range []store.Version{0, 1} {
		var wins atomic.Int32
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				err := s.Commit(t.Context(), store.Commit{Key: kiosk, Room: &store.RoomState{From: from, To: from + 1, State: []byte("x")}, Log: []*protocol.LogEntry{{Time: noon}}})
				if g.Expect(err).To(Or(Succeed(), MatchError(store.ErrConflict))); err == nil {
					wins.Add(1)
				}
			})
		}
		group.Wait()
		g.Expect(wins.Load()).To(BeEquivalentTo(1))
	}
	entries := 0
	for range s.Log(t.Context(), store.LogQuery{}) {
		entries++
	}
	g.Expect(entries).To(Equal(2))
}

func TestAReaderThatFollowsTheLogMissesNoEntry(t *testing.T) {
	const writers, each = 8, 60
	g, s := NewWithT(t), storetest.New(t)
	var group errgroup.Group
	for range writers {
		group.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				err = s.Commit(t.Context(), store.Commit{Log: []*protocol.LogEntry{{Time: noon}, {Time: noon}}})
			}
			return err
		})
	}
	written := make(chan error, 1)
	go func() { written <- group.Wait() }()
	var query store.LogQuery
	seen := 0
	for last := false; !last; {
		last = len(written) > 0
		for entry, err := range s.Log(t.Context(), query) {
			g.Expect(err).To(Succeed())
			query.After, _ = strconv.ParseInt(entry.ID, 10, 64)
			seen++
		}
	}
	g.Expect(<-written).To(Succeed())
	g.Expect(seen).To(Equal(writers * each * 2))
}

func TestABackupRestoresAtomicallyInEitherDatabase(t *testing.T) {
	g, file := NewWithT(t), func() *store.Store { return storetest.Open(t, filepath.Join(t.TempDir(), "store.db"), "other") }
	from := file()
	fill(t, from, kiosk, "café \"noir\"")
	want := contents(t, from, kiosk)
	for _, to := range []*store.Store{storetest.New(t), file()} {
		var backup bytes.Buffer
		g.Expect(from.Backup(t.Context(), &backup)).To(Succeed())
		whole, empty := backup.String(), contents(t, to, kiosk)
		lines := strings.SplitAfter(whole, "\n")
		for _, broken := range []string{"", "SQLite format 3", whole[:len(whole)/2], strings.Join(lines[:len(lines)-2], ""), lines[0] + strings.Join(lines[2:], ""), whole + whole} {
			g.Expect(to.Restore(t.Context(), strings.NewReader(broken))).Error().To(MatchError(store.ErrBadBackup))
			g.Expect(contents(t, to, kiosk)).To(Equal(empty))
		}
		g.Expect(to.Restore(t.Context(), strings.NewReader(whole))).To(Equal(len(lines) - 3))
		g.Expect(contents(t, to, kiosk)).To(Equal(want))
		g.Expect(to.Restore(t.Context(), strings.NewReader(whole))).Error().To(MatchError(store.ErrNotEmpty))
		from = to
	}
}

func TestLogIDsContinueAfterARestore(t *testing.T) {
	g, from, to := NewWithT(t), storetest.New(t), storetest.New(t)
	fill(t, from, kiosk, "first")
	var backup bytes.Buffer
	g.Expect(from.Backup(t.Context(), &backup)).To(Succeed())
	g.Expect(to.Restore(t.Context(), &backup)).Error().To(Succeed())
	entry := &protocol.LogEntry{Time: noon}
	g.Expect(to.Commit(t.Context(), store.Commit{Log: []*protocol.LogEntry{entry}})).To(Succeed())
	g.Expect(strconv.Atoi(entry.ID)).To(BeNumerically(">", 2))
}

func TestErasingACallerLeavesNoTextOfTheirs(t *testing.T) {
	g, location := NewWithT(t), storetest.Location(t)
	s, other := storetest.Open(t, location, "shop"), protocol.RoomKey{Caller: "till", Room: kiosk.Room}
	fill(t, s, kiosk, "private words")
	fill(t, s, other, "other words")
	lost := store.WriteRef{RoomKey: kiosk, Number: 1}
	g.Expect(s.Commit(t.Context(), store.Commit{Unanswered: &store.Unanswered{WriteRef: lost, Answer: []byte("private answer")}})).To(Succeed())
	g.Expect(s.Cancel(t.Context(), kiosk.Caller, "private request", noon)).To(Succeed())
	erase := func() error {
		return s.Erase(t.Context(), kiosk.Caller, []byte("tombstone"), &protocol.LogEntry{Time: noon})
	}

	stuck := protocol.RoomKey{Caller: kiosk.Caller, Room: "stuck"}
	g.Expect(s.Commit(t.Context(), store.Commit{Key: stuck, Room: &store.RoomState{To: 1, State: []byte("x"), Unsettled: true}})).To(Succeed())
	before := contents(t, s, kiosk)
	g.Expect(erase()).To(MatchError(store.ErrUnsettled))
	g.Expect(contents(t, s, kiosk)).To(Equal(before))

	g.Expect(s.DeleteRoom(t.Context(), stuck, 1, nil)).To(Succeed())
	g.Expect(erase()).To(Succeed())
	g.Expect(s.Unanswered(t.Context(), lost)).To(BeNil())
	g.Expect(contents(t, s, kiosk)).To(And(Not(ContainSubstring("private")), ContainSubstring("tombstone"), ContainSubstring("refused")))
	g.Expect(strings.Count(contents(t, s, other), "other words")).To(Equal(8))
	files, _ := filepath.Glob(location + "*")
	for _, file := range files {
		g.Expect(os.ReadFile(file)).NotTo(ContainSubstring("private"), file)
	}
}

func TestNoErrorShowsAPassword(t *testing.T) {
	for _, location := range []string{
		"postgres://u:hush@127.0.0.1:1/db", "postgres://u:hush%zz@127.0.0.1:1/db", "postgres://u:hu/sh@127.0.0.1:1/db",
		"postgress://u:hush@127.0.0.1:1/db", "host=/nowhere password=hush",
	} {
		NewWithT(t).Expect(store.Open(t.Context(), location, "shop")).Error().To(MatchError(Not(MatchRegexp("hu/?sh"))), location)
	}
}

func TestAFailedCommitDoesNotFailOthersInItsGroup(t *testing.T) {
	g, s := NewWithT(t), storetest.New(t)
	errs := make([]error, 64)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() {
			errs[i] = s.Commit(t.Context(), store.Commit{
				Key: protocol.RoomKey{Caller: "kiosk", Room: strconv.Itoa(i)}, Room: &store.RoomState{To: 1, State: []byte("x")}, Log: []*protocol.LogEntry{{Time: noon}},
				// The even commits compete for five slots.
				RateLimitSlots: store.RateLimitSlots{At: noon, Taken: []journey.RateLimitSlot{{Counter: strconv.Itoa(i % 2 * i), ID: strconv.Itoa(i), Max: 5, Per: time.Hour}}},
			})
		})
	}
	group.Wait()
	for i, err := range errs {
		state, _, _ := s.Room(t.Context(), protocol.RoomKey{Caller: "kiosk", Room: strconv.Itoa(i)})
		g.Expect(state != nil).To(Equal(err == nil))
	}
	g.Expect(s.CountRooms(t.Context(), "kiosk")).To(Equal(32 + 5))
}
