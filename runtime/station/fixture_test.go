package station_test

import (
	"cmp"
	"context"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
)

var (
	visitor = protocol.Caller{ID: "visitor"}
	theRoom = protocol.RoomKey{Caller: visitor.ID, Room: "r"}
)

// theatre is a replica of the station in testdata, in a world that it shares with the others.
type theatre struct {
	*station.Station
	*world
}

// world is the store, the clock, the model and the tool server.
type world struct {
	t       *testing.T
	store   *store.Store
	plan    *plan.Plan
	elapsed atomic.Int64
	ranking activation.Ranking
	// logged, if set, receives each log entry.
	logged func(*protocol.LogEntry)
	// answer replaces the tool server's {}.
	answer func(toolcall.Request) toolcall.Result

	mutex sync.Mutex
	got   []toolcall.Request
}

// open starts the theatre, with each pair of texts replaced in its resources.
func open(t *testing.T, edits ...string) theatre {
	t.Helper()
	t.Parallel()
	return (&world{t: t, store: storetest.New(t), plan: compile(t, edits...)}).replica()
}

func compile(t *testing.T, edits ...string) *plan.Plan {
	t.Helper()
	text, err := os.ReadFile("testdata/theatre.yaml")
	must(t, err)
	compiled, err := manifest.Parse("theatre.yaml", []byte(strings.NewReplacer(edits...).Replace(string(text)))).Station()
	must(t, err)
	return compiled.Plan
}

func (w *world) replica() theatre { return w.replicaWithClock(w.now) }

func (w *world) now() time.Time {
	return time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(w.elapsed.Load()))
}

func (w *world) replicaWithClock(now func() time.Time) theatre {
	s := station.New(station.Options{Store: w.store, Upstreams: tools{w}, Ranker: w, Now: now, Logged: func(entry *protocol.LogEntry) {
		if w.logged != nil {
			w.logged(entry)
		}
	}})
	s.Apply(w.plan, "r1")
	return theatre{s, w}
}

func (w *world) pass(d time.Duration) { w.elapsed.Add(int64(d)) }

func (w *world) Rank(context.Context, activation.Question) activation.Ranking { return w.ranking }

type tools struct{ *world }

func (w tools) Call(_ context.Context, request toolcall.Request) toolcall.Result {
	w.mutex.Lock()
	w.got = append(w.got, request)
	w.mutex.Unlock()
	if w.answer != nil {
		return w.answer(request)
	}
	return answered(`{}`)
}

func (tools) Schema(_ context.Context, _, tool string) (*inputschema.Schema, error) {
	if tool == "app-only" {
		return nil, toolcall.ErrAppOnly
	}
	return inputschema.Any, nil
}

func answered(data string) toolcall.Result {
	return toolcall.Result{Outcome: toolcall.Answered, Raw: []byte(`{"content":[],"structuredContent":` + data + `}`)}
}

func always(result toolcall.Result) func(toolcall.Request) toolcall.Result {
	return func(toolcall.Request) toolcall.Result { return result }
}

// called lists the tools that the tool server was asked for.
func (w *world) called() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var names []string
	for _, request := range w.got {
		names = append(names, request.Tool)
	}
	return strings.Join(names, " ")
}

func (w *world) log() (entries []protocol.LogEntry) {
	for entry, err := range w.store.Log(w.t.Context(), store.LogQuery{}) {
		must(w.t, err)
		entries = append(entries, entry)
	}
	return entries
}

func (w *world) events() string {
	var events []string
	for _, entry := range w.log() {
		events = append(events, strings.TrimSuffix(entry.Event+"/"+entry.By, "/"))
	}
	return strings.Join(events, " ")
}

func (s theatre) send(request protocol.Request) protocol.Answer {
	request.Caller.ID, request.Room = cmp.Or(request.Caller.ID, visitor.ID), cmp.Or(request.Room, theRoom.Room)
	answer, err := s.Call(s.t.Context(), request)
	if err != nil {
		s.t.Error(err)
	}
	return answer
}

func (s theatre) call(tool string, args ...string) protocol.Answer {
	return s.send(protocol.Request{Tool: tool, Arguments: []byte(strings.Join(args, ""))})
}

func (s theatre) digest() string {
	return string(exactjson.Encode(map[string]string{"digest": s.call(plan.GetSelection).Selection.Digest}))
}

func (s theatre) submit() protocol.Answer { return s.call(plan.SubmitSelection, s.digest()) }

func code(answer protocol.Answer) string {
	if answer.Refusal == nil {
		return ""
	}
	return answer.Refusal.Code
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
