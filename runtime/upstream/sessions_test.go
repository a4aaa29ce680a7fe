package upstream_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/runtime/upstream"
)

// whoami returns the id of the session that an owner's call is made in.
func whoami(t *testing.T, pool *upstream.Pool, owner toolcall.Owner) string {
	t.Helper()
	request := write("whoami")
	request.Owner = owner
	got := pool.Call(t.Context(), request)
	if expect(t, got, toolcall.Answered, ""); got.SessionLost {
		t.Errorf("%v lost its session", owner)
	}
	id, _ := got.Response().(string)
	return id
}

type pinger func(context.Context, *mcp.PingParams) error

// sessions returns a ping function for each session, by ID. It omits the sessions that the SDK creates for
// server/discover.
func (s *toolServer) sessions() map[string]pinger {
	open := map[string]pinger{}
	for session := range s.sdk.Load().Sessions() {
		if params := session.InitializeParams(); params != nil && params.ProtocolVersion < "2026" {
			open[session.ID()] = session.Ping
		}
	}
	return open
}

func TestEachOwnerHasASessionOfItsOwnUntilItIsEnded(t *testing.T) {
	g, server := NewWithT(t), newToolServer(t, stateful)
	pool := newPool(t, named("shop", server.URL))
	owners := []toolcall.Owner{
		lunch, {Caller: "ana", HostSession: "lunch"}, {Caller: "ana", Call: "lunch"},
		{Caller: "ana", Room: "dinner"}, {Caller: "ana", HostSession: "\xff\x00"}, {Caller: "ana", Call: "2"},
		{Caller: "bob", Room: "lunch"}, {Caller: "bob", HostSession: "lunch"},
	}
	var ids []string
	for _, owner := range owners {
		id := whoami(t, pool, owner)
		g.Expect(ids).NotTo(ContainElement(id))
		g.Expect(whoami(t, pool, owner)).To(Equal(id))
		ids = append(ids, id)
	}
	g.Expect(server.sessions()).To(HaveLen(len(owners)+1), "one more session is used to list the tools")

	for i, owner := range owners[:3] {
		g.Expect(pool.EndSessions(t.Context(), owner)).To(Succeed())
		g.Expect(server.sessions()).To(And(Not(HaveKey(ids[i])), HaveLen(len(owners)-i)))
	}
	g.Expect(whoami(t, pool, lunch)).NotTo(Equal(ids[0]))
	g.Expect(pool.EndSessions(t.Context(), toolcall.Owner{Caller: "ana"})).To(Succeed())
	g.Expect(server.sessions()).To(And(HaveLen(3), HaveKey(ids[6]), HaveKey(ids[7])))

	g.Expect(whoami(t, pool, toolcall.Owner{})).NotTo(Equal(whoami(t, pool, toolcall.Owner{})), "calls with no owner share nothing")
	g.Expect(server.sessions()).To(HaveLen(3))
}

func TestReplicasAgreeOnASessionThatOutlivesThem(t *testing.T) {
	g, server, location := NewWithT(t), newToolServer(t, stateful), storetest.Location(t)
	replica := func() *upstream.Pool {
		pool := newReplica(t, upstream.Options{Store: storetest.Open(t, location, "shop")}, named("shop", server.URL))
		g.Eventually(func() error { _, err := pool.Schema(t.Context(), protocol.Caller{}, "shop", "echo"); return err }, time.Minute).Should(Succeed())
		return pool
	}
	pools := []*upstream.Pool{replica(), replica()}
	var handshakes sync.WaitGroup
	handshakes.Add(len(pools))
	server.on("initialize", func(w http.ResponseWriter, r *http.Request, _ rpc) { // Each replica opens a session before either stores one.
		handshakes.Done()
		handshakes.Wait()
		server.handler.Load().ServeHTTP(w, r)
	})
	ids := make([]string, 16)
	var calls sync.WaitGroup
	for i := range ids {
		calls.Go(func() { ids[i] = whoami(t, pools[i%2], lunch) })
	}
	calls.Wait()
	server.intercept.Store(nil)
	g.Expect(slices.Compact(slices.Clone(ids))).To(HaveLen(1))

	whoami(t, pools[0], toolcall.Owner{Caller: "ana", Call: "1"})
	pools[0].Close()
	pools[1].Close()
	g.Expect(server.sessions()).To(And(HaveLen(1), HaveKey(ids[0])))

	one, other := replica(), replica()
	g.Expect(whoami(t, one, lunch)).To(Equal(ids[0]))
	g.Expect(other.EndSessions(t.Context(), lunch)).To(Succeed())
	g.Expect(whoami(t, one, lunch)).NotTo(Equal(ids[0]))
}

func TestPingsAreAnsweredByWhicheverReplicaUsesTheSession(t *testing.T) {
	g, server, options := NewWithT(t), newToolServer(t, stateful), upstream.Options{Store: storetest.New(t)}
	first, second := newReplica(t, options, named("shop", server.URL)), newReplica(t, options, named("shop", server.URL))
	id := whoami(t, first, lunch)
	ping := func() error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		return server.sessions()[id](ctx, nil)
	}
	g.Eventually(ping, time.Minute).Should(Succeed())
	server.CloseClientConnections()
	g.Eventually(ping, time.Minute).Should(Succeed())
	g.Expect(whoami(t, second, lunch)).To(Equal(id)) // The server lets only one of them listen.
	first.Close()
	g.Eventually(ping, time.Minute).Should(Succeed())
}

func TestListeningIsBounded(t *testing.T) {
	const limit = 1024
	g, server := NewWithT(t), newToolServer(t, stateful)
	var streams atomic.Int32
	count := func(w http.ResponseWriter, r *http.Request, _ rpc) bool {
		if r.Method == http.MethodGet {
			streams.Add(1)
			defer streams.Add(-1)
		}
		server.handler.Load().ServeHTTP(w, r)
		return true
	}
	server.intercept.Store(&count)
	pool := newPool(t, named("shop", server.URL))
	id := whoami(t, pool, lunch)
	for i := range limit + 20 {
		whoami(t, pool, toolcall.Owner{Caller: "bob", Room: fmt.Sprint(i)})
	}
	g.Eventually(streams.Load, time.Minute).Should(BeEquivalentTo(limit))
	g.Expect(whoami(t, pool, lunch)).To(Equal(id))
}

func TestASessionEndsWhenNeitherItNorItsRoomIsUsed(t *testing.T) {
	g, server, other, rooms := NewWithT(t), newToolServer(t, stateful), newToolServer(t, stateless), storetest.New(t)
	var elapsed atomic.Int64
	start := time.Now()
	now := func() time.Time { return start.Add(time.Duration(elapsed.Load()) * time.Hour) }
	pool := newReplica(t, upstream.Options{Store: rooms, Now: now}, named("shop", server.URL), named("other", other.URL))
	in := func(room string) toolcall.Owner { return toolcall.Owner{Caller: "ana", Room: room} }
	activate := func(room string) {
		g.Expect(rooms.Commit(t.Context(), store.Commit{
			Key: protocol.RoomKey{Caller: "ana", Room: room}, Room: &store.RoomState{To: 1, State: []byte("{}"), Active: now()},
		})).To(Succeed())
	}
	ids := map[string]string{}
	for _, room := range []string{"idle", "returns", "used", "staging", "elsewhere"} {
		ids[room] = whoami(t, pool, in(room))
	}

	elapsed.Store(20)
	whoami(t, pool, in("used"))
	activate("staging")
	expect(t, pool.Call(t.Context(), toolcall.Request{Upstream: "other", Tool: "echo", Owner: in("elsewhere")}), toolcall.Answered, "")
	g.Expect(pool.ExpireSessions(t.Context())).To(Succeed())

	elapsed.Store(25)
	activate("returns")
	g.Expect(whoami(t, pool, in("returns"))).NotTo(Equal(ids["returns"]), "it is not continued, even before the sweep")
	g.Expect(pool.ExpireSessions(t.Context())).To(Succeed())
	g.Expect(server.sessions()).NotTo(Or(HaveKey(ids["idle"]), HaveKey(ids["returns"])))
	for _, room := range []string{"used", "staging", "elsewhere"} {
		g.Expect(whoami(t, pool, in(room))).To(Equal(ids[room]), room)
	}

	elapsed.Store(27)
	pool.SetIdleTimeout(time.Second)
	g.Eventually(server.sessions, time.Minute).ShouldNot(HaveKey(ids["used"]))
}

func TestALostSessionIsReportedUnderAnyStatus(t *testing.T) {
	rpcError := func(code int, message string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":ID,"error":{"code":%d,"message":%q}}`, code, message)
	}
	for name, c := range map[string]struct {
		status int
		body   string
		// alive is true if only calls get that answer.
		alive, lost bool
		outcome     toolcall.Outcome
	}{
		"404":                    {404, "", false, true, toolcall.Refused},
		"400":                    {400, rpcError(-32000, "Bad Request: Server not initialized"), false, true, toolcall.Refused},
		"401":                    {401, "Unauthorized: session not found", false, true, toolcall.Refused},
		"403":                    {403, "session user mismatch", false, true, toolcall.Refused},
		"200":                    {200, rpcError(-32001, "Session not found"), false, true, toolcall.Refused},
		"500":                    {500, `{"error":"Session abc not found"}`, false, true, toolcall.Refused},
		"a crash on each":        {500, "TypeError", false, true, toolcall.Unknown},
		"a crash of the tool":    {500, "TypeError", true, false, toolcall.Unknown},
		"a bad call":             {400, "no such field", true, false, toolcall.Refused},
		"the tool's own session": {200, rpcError(-32603, "Checkout session not found"), true, false, toolcall.Unknown},
		"a proxy":                {503, "", false, false, toolcall.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			g, server := NewWithT(t), newToolServer(t, stateful)
			pool := newPool(t, named("shop", server.URL))
			lose := func() string {
				id := whoami(t, pool, lunch)
				reject := func(w http.ResponseWriter, r *http.Request, m rpc) bool {
					if r.Header.Get("Mcp-Session-Id") != id || c.alive && m.Params.Name != "echo" {
						return false
					}
					w.Header().Set("Content-Type", "application/json")
					w.WriteHeader(c.status)
					_, _ = io.WriteString(w, strings.Replace(c.body, "ID", string(m.ID), 1))
					return true
				}
				server.intercept.Store(&reject)
				server.calls.Store(0)
				return id
			}
			id := lose()
			got := pool.Call(t.Context(), write("echo"))
			expect(t, got, c.outcome, "")
			g.Expect(got.SessionLost).To(Equal(c.lost))
			g.Expect(server.calls.Load()).To(BeEquivalentTo(1))
			server.intercept.Store(nil)
			replaced := whoami(t, pool, lunch) != id
			g.Expect(replaced).To(Equal(c.lost))

			lose()
			got = pool.Call(t.Context(), read("echo"))
			g.Expect([]bool{got.SessionLost, got.Outcome == toolcall.Answered}).To(HaveEach(c.lost))
		})
	}
}

func TestAServerThatBecomesStatefulIsNotShared(t *testing.T) {
	for _, protocol := range []string{"2026-07-28", "2025-11-25"} {
		t.Run(protocol, func(t *testing.T) {
			g, server := NewWithT(t), newToolServer(t, stateless)
			if protocol < "2026" {
				server.on("server/discover", func(w http.ResponseWriter, _ *http.Request, m rpc) {
					m.answer(w, 200, `"error":{"code":-32601,"message":"no such method"}`)
				})
			}
			pool := newPool(t, named("shop", server.URL))
			g.Expect(whoami(t, pool, lunch)).To(BeEmpty())
			server.options = stateful
			server.restart()
			expect(t, pool.Call(t.Context(), read("echo")), toolcall.Answered, "")
			g.Expect(whoami(t, pool, lunch)).NotTo(BeElementOf("", whoami(t, pool, toolcall.Owner{Caller: "bob", Room: "lunch"})))
		})
	}
}

func TestAServerWithSessionsOnlyUnderAnOlderProtocolIsNotShared(t *testing.T) {
	g, older, newer := NewWithT(t), newToolServer(t, stateful), newToolServer(t, stateless)
	intercept := func(w http.ResponseWriter, r *http.Request, _ rpc) bool {
		isNewer := r.Header.Get("Mcp-Protocol-Version") >= "2026"
		if isNewer {
			newer.ServeHTTP(w, r)
		}
		return isNewer
	}
	older.intercept.Store(&intercept)
	pool := newPool(t, named("shop", older.URL))
	g.Expect(whoami(t, pool, lunch)).NotTo(BeElementOf("", whoami(t, pool, toolcall.Owner{Caller: "bob", Room: "lunch"})))
}

func TestOnlyAStatefulServerNeedsTheStore(t *testing.T) {
	g, down := NewWithT(t), storetest.New(t)
	g.Expect(down.Close()).To(Succeed())
	server := newToolServer(t, stateful)
	expect(t, newReplica(t, upstream.Options{Store: down}, named("shop", server.URL)).Call(t.Context(), read("echo")), toolcall.Unreached, "store")
	g.Expect(server.calls.Load()).To(BeZero())

	pool := newReplica(t, upstream.Options{Store: down}, named("shop", newToolServer(t, stateless).URL))
	expect(t, pool.Call(t.Context(), write("echo")), toolcall.Answered, "")
	g.Expect(pool.EndSessions(t.Context(), lunch)).To(Succeed())
}

func TestASessionSurvivesNewCredentialsButNotANewURL(t *testing.T) {
	g, server, moved := NewWithT(t), newToolServer(t, stateful), newToolServer(t, stateful)
	spec := withKey(named("shop", server.URL))
	pool := newPool(t, spec)
	id := whoami(t, pool, lunch)
	g.Expect(pool.Apply([]v1alpha1.Upstream{spec}, secret("rotated"))).To(Succeed())
	g.Expect(whoami(t, pool, lunch)).To(Equal(id))

	watch := func(_ http.ResponseWriter, r *http.Request, _ rpc) bool {
		if r.Header.Get("Mcp-Session-Id") == id {
			t.Error("the new URL was sent the old session's id")
		}
		return false
	}
	moved.intercept.Store(&watch)
	g.Expect(pool.Apply([]v1alpha1.Upstream{named("shop", moved.URL)}, upstream.Values{})).To(Succeed())
	got := pool.Call(t.Context(), write("echo"))
	expect(t, got, toolcall.Unreached, "has changed since its session began")
	g.Expect(got.SessionLost).To(BeTrue())
	next := whoami(t, pool, lunch)
	g.Expect(moved.sessions()).To(HaveKey(next))
	pool.Close()
	g.Expect(server.sessions()).NotTo(HaveKey(id))
}

func TestASharedSessionIsTheOnlyOne(t *testing.T) {
	g, server, options := NewWithT(t), newToolServer(t, stateful), upstream.Options{Store: storetest.New(t)}
	spec := named("shop", server.URL)
	spec.MCP.Session = v1alpha1.SessionShared
	one, other := newReplica(t, options, spec), newReplica(t, options, spec)
	id := whoami(t, one, lunch)
	g.Expect(one.EndSessions(t.Context(), toolcall.Owner{Caller: "ana"})).To(Succeed())
	g.Expect(whoami(t, other, toolcall.Owner{Caller: "bob", Call: "1"})).To(Equal(id))
	g.Eventually(server.sessions, time.Minute).Should(HaveLen(1))
}

func TestAListOfResourcesDoesNotHideALostSessionFromTheNextWrite(t *testing.T) {
	server := newToolServer(t, stateful)
	pool := newPool(t, named("shop", server.URL))
	whoami(t, pool, lunch)
	server.restart()
	if _, err := pool.List(t.Context(), toolcall.ContentRequest{Upstream: "shop", Owner: lunch, Content: toolcall.Content{Method: "resources/list"}}, "resources"); err != nil {
		t.Error(err)
	}
	expect(t, pool.Call(t.Context(), write("echo")), toolcall.Refused, "no longer has its session")
}
