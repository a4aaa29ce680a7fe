//go:build linux

// Package faults injects faults into real gateways, their stores and their tool servers, and then compares what
// the tool server received with the journal. The product needs no test hooks for this.
package faults

import (
	_ "embed"
	"flag"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/need"
	"convoy.dev/convoy/test/rig"
)

//go:embed testdata/shop.yaml
var resources string

// steps are the tasks of an order, in the order in which their calls must be sent.
var steps = []string{"reserve", "charge", "ship"}

func TestMain(m *testing.M) {
	// These tests mostly wait for leases, so more of them can run at once than there are cores.
	_ = flag.Set("test.parallel", "32")
	rig.Main(m)
}

// shop is a station, with its tool server and the lines that were acknowledged to its agents.
type shop struct {
	t      testing.TB
	tools  *rig.Tools
	config rig.Config

	mutex sync.Mutex
	// acknowledged holds the ID of each line that an answer showed, by room and skill.
	acknowledged map[string]map[string]string
}

func newShop(t testing.TB) *shop { return openShop(t, storetest.Location(t), false) }

func openShop(t testing.TB, store string, stateful bool) *shop {
	tools := rig.ServeTools(t, stateful, append([]string{"refund", "note", "check", "ticket"}, slices.Concat(steps, unreliableTools)...)...)
	return &shop{
		t: t, tools: tools, acknowledged: map[string]map[string]string{},
		config: rig.Config{Resources: resources, Store: store, Upstreams: map[string]string{"tools": tools.URL}},
	}
}

func needPostgres(t testing.TB) { need.Postgres(t) }

// withShortTimeout sets a tool server timeout that a test can wait for.
func (s *shop) withShortTimeout() *shop {
	s.config.Resources = strings.Replace(s.config.Resources, "timeout: 2m", "timeout: 8s", 1)
	return s
}

func (s *shop) replica() *rig.Replica { return rig.Run(s.t, s.config) }

// linkedReplica starts a replica that reaches PostgreSQL through its own proxy.
func (s *shop) linkedReplica() (*rig.Replica, *rig.Link) {
	link, config := rig.LinkTo(s.t, s.config.Store), s.config
	config.Store = link.URL
	return rig.Run(s.t, config), link
}

// onCall runs inject when the nth call of a tool from now arrives. An empty tool matches any tool. The channel is
// closed once inject has returned.
func (s *shop) onCall(tool string, nth int32, inject func(rig.Call) http.HandlerFunc) <-chan struct{} {
	var observed atomic.Int32
	injected := make(chan struct{})
	s.tools.Intercept(func(call rig.Call) http.HandlerFunc {
		if tool != "" && call.Tool != tool || observed.Add(1) != nth {
			return nil
		}
		defer close(injected)
		return inject(call)
	})
	return injected
}

// during runs inject while a tool is handling its next call, and then lets the tool answer.
func (s *shop) during(tool string, inject func()) <-chan struct{} {
	return s.onCall(tool, 1, func(rig.Call) http.HandlerFunc { inject(); return nil })
}

// onCommit lets inject decide what happens to the nth commit of a room from now.
func onCommit(link *rig.Link, nth int32, inject func() rig.CommitAction) <-chan struct{} {
	var observed atomic.Int32
	injected := make(chan struct{})
	link.OnCommit(func() rig.CommitAction {
		if observed.Add(1) != nth {
			return rig.Deliver
		}
		defer close(injected)
		return inject()
	})
	return injected
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func await(t testing.TB, signal <-chan struct{}) {
	t.Helper()
	rig.Must(t, rig.Await("the fault to be injected", func() bool { return closed(signal) }))
}

// call makes a call that must get an answer, which may be a refusal.
func call(t testing.TB, r *rig.Replica, request rig.Request) protocol.Answer {
	t.Helper()
	answer, err := r.Call(request)
	rig.Must(t, err)
	return answer
}

// callAsync makes a call in the background. If the call fails, the answer is empty.
func callAsync(r *rig.Replica, request rig.Request) <-chan protocol.Answer {
	answered := make(chan protocol.Answer, 1)
	go func() {
		answer, _ := r.Call(request)
		answered <- answer
	}()
	return answered
}

func write(room, tool string) rig.Request {
	return rig.Request{Room: room, Tool: tool, Args: rig.Object{"ref": room}}
}

func refund(room string) rig.Request {
	request := write(room, "refund")
	request.Key = "refund of " + room
	return request
}

func submission(room, digest string) rig.Request {
	return rig.Request{Room: room, Tool: "submit_selection", Args: rig.Object{"digest": digest}}
}

func selection(room string) rig.Request { return rig.Request{Room: room, Tool: "get_selection"} }

func refusedWith(answer protocol.Answer, code string) bool {
	return answer.Refusal != nil && answer.Refusal.Code == code
}

// expectCalls checks the state of each call of a submit.
func expectCalls(t testing.TB, answer protocol.Answer, states ...protocol.State) {
	t.Helper()
	if answer.Submit == nil || !slices.EqualFunc(answer.Submit.Calls, states,
		func(call *protocol.CallReport, state protocol.State) bool { return call.State == state }) {
		t.Fatalf("want the calls %v, got %s", states, answer.Raw)
	}
}

// expectWrites checks the tool of each write that has arrived.
func (s *shop) expectWrites(tools ...string) {
	s.t.Helper()
	if writes := s.tools.Writes(); !slices.EqualFunc(writes, tools, func(write rig.Call, tool string) bool { return write.Tool == tool }) {
		s.t.Fatalf("want the writes %v, got %v", tools, writes)
	}
}
