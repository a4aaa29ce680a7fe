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

// testStation is one replica of a station. It shares its testEnv with the other replicas.
type testStation struct {
	*station.Station
	*testEnv
}

// testEnv holds the store, and the fake clock, model and tool server.
type testEnv struct {
	t       testing.TB
	store   *store.Store
	plan    *plan.Plan
	elapsed atomic.Int64
	ranking activation.Ranking
	// logged, if set, receives each log entry.
	logged func(*protocol.LogEntry)
	// answer, if set, answers tool calls. By default, the tool server answers {}.
	answer func(toolcall.Request) toolcall.Result

	mutex sync.Mutex
	got   []toolcall.Request
}

// open starts the station in testdata. edits are pairs of old and new text to replace in its resources.
func open(t *testing.T, edits ...string) testStation {
	t.Helper()
	t.Parallel()
	return (&testEnv{t: t, store: storetest.New(t), plan: compile(t, edits...)}).replica()
}

func compile(t *testing.T, edits ...string) *plan.Plan {
	t.Helper()
	text, err := os.ReadFile("testdata/box-office.yaml")
	must(t, err)
	compiled, err := manifest.Parse("box-office.yaml", []byte(strings.NewReplacer(edits...).Replace(string(text)))).Station()
	must(t, err)
	return compiled.Plan
}

func (env *testEnv) replica() testStation { return env.replicaWithClock(env.now) }

func (env *testEnv) now() time.Time {
	return time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(env.elapsed.Load()))
}

func (env *testEnv) replicaWithClock(now func() time.Time) testStation {
	s := station.New(station.Options{Store: env.store, Upstreams: tools{env}, Ranker: env, Now: now, Logged: func(entry *protocol.LogEntry) {
		if env.logged != nil {
			env.logged(entry)
		}
	}})
	s.Apply(env.plan, "r1")
	return testStation{s, env}
}

func (env *testEnv) advanceClock(d time.Duration) { env.elapsed.Add(int64(d)) }

func (env *testEnv) Rank(context.Context, activation.Question) activation.Ranking { return env.ranking }

type tools struct{ *testEnv }

func (env tools) Call(_ context.Context, request toolcall.Request) toolcall.Result {
	env.mutex.Lock()
	env.got = append(env.got, request)
	env.mutex.Unlock()
	if env.answer != nil {
		return env.answer(request)
	}
	return answered(`{}`)
}

func (tools) Schema(_ context.Context, _ protocol.Caller, _, tool string) (*inputschema.Schema, error) {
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

// called lists the tools that were called on the tool server, in order.
func (env *testEnv) called() string {
	env.mutex.Lock()
	defer env.mutex.Unlock()
	var names []string
	for _, request := range env.got {
		names = append(names, request.Tool)
	}
	return strings.Join(names, " ")
}

func (env *testEnv) log() (entries []protocol.LogEntry) {
	for entry, err := range env.store.Log(env.t.Context(), store.LogQuery{}) {
		must(env.t, err)
		entries = append(entries, entry)
	}
	return entries
}

func (env *testEnv) events() string {
	var events []string
	for _, entry := range env.log() {
		events = append(events, strings.TrimSuffix(entry.Event+"/"+entry.By, "/"))
	}
	return strings.Join(events, " ")
}

func (s testStation) send(request protocol.Request) protocol.Answer {
	request.Caller.ID, request.Room = cmp.Or(request.Caller.ID, visitor.ID), cmp.Or(request.Room, theRoom.Room)
	answer, err := s.Call(s.t.Context(), request)
	if err != nil {
		s.t.Error(err)
	}
	return answer
}

func (s testStation) call(tool string, args ...string) protocol.Answer {
	return s.send(protocol.Request{Tool: tool, Arguments: []byte(strings.Join(args, ""))})
}

func (s testStation) digest() string {
	return string(exactjson.Encode(map[string]string{"digest": s.call(plan.GetSelection).Selection.Digest}))
}

func (s testStation) submit() protocol.Answer { return s.call(plan.SubmitSelection, s.digest()) }

func code(answer protocol.Answer) string {
	if answer.Refusal == nil {
		return ""
	}
	return answer.Refusal.Code
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
