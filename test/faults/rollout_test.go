//go:build linux

package faults

import (
	"database/sql"
	_ "embed"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/rig"
)

//go:embed testdata/rollout.yaml
var rolloutResources string

// rollout is a station that upgrades the nodes a, b and c in turn, and undoes all of it after a failure. On PostgreSQL it
// has two replicas, and one that is killed stays dead. On SQLite it has one, which is restarted.
type rollout struct {
	t        *testing.T
	tools    *rig.Tools
	store    string
	replicas []*rig.Replica
	// links holds each replica's link to PostgreSQL.
	links []*rig.Link

	mutex sync.Mutex
	// answers holds what happens instead of the default answer, by call, such as "health b".
	answers map[string]http.HandlerFunc
	// sick is the node whose health check fails.
	sick string
}

// newRollout takes the timeout of the health check.
func newRollout(t *testing.T, timeout string) *rollout {
	ro := &rollout{
		t: t, tools: rig.ServeTools(t, false, "drain", "uncordon", "upgrade", "downgrade", "health"),
		store: storetest.Location(t), answers: map[string]http.HandlerFunc{},
	}
	ro.tools.Intercept(ro.answer)
	add := func(store string) {
		ro.replicas = append(ro.replicas, rig.Run(t, rig.Config{
			Resources: strings.Replace(rolloutResources, "timeout: 5m", "timeout: "+timeout, 1), Store: store,
			// The path tells the tool server which replica is calling.
			Upstreams: map[string]string{"tools": fmt.Sprint(ro.tools.URL, "/", len(ro.replicas))},
		}))
	}
	if storetest.Postgres() == "" {
		add(ro.store)
		return ro
	}
	for i := range 2 {
		ro.links = append(ro.links, rig.LinkTo(t, ro.store))
		add(ro.links[i].URL)
	}
	return ro
}

func describe(call rig.Call) string { return fmt.Sprint(call.Tool, " ", call.Args["node"]) }

func (ro *rollout) answer(call rig.Call) http.HandlerFunc {
	ro.mutex.Lock()
	defer ro.mutex.Unlock()
	if instead := ro.answers[describe(call)]; instead != nil {
		delete(ro.answers, describe(call))
		return instead
	}
	if describe(call) == "health "+ro.sick {
		return call.Result(`{"content": [], "structuredContent": {"ok": false}}`)
	}
	return nil
}

func (ro *rollout) setSick(node string) {
	ro.mutex.Lock()
	defer ro.mutex.Unlock()
	ro.sick = node
}

// onNext answers the next such call with a handler.
func (ro *rollout) onNext(call string, instead http.HandlerFunc) {
	ro.mutex.Lock()
	defer ro.mutex.Unlock()
	ro.answers[call] = instead
}

func reject(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }

// killDuring kills whichever replica makes the next such call, before it has an answer. The channel gets that replica's index.
func (ro *rollout) killDuring(call string) <-chan int {
	killed := make(chan int, 1)
	ro.onNext(call, func(_ http.ResponseWriter, r *http.Request) {
		caller, _ := strconv.Atoi(path.Base(r.URL.Path)) // newRollout wrote the path.
		ro.replicas[caller].Kill()
		killed <- caller
	})
	return killed
}

// awaitSuccessor waits for a kill, and returns the replica that has to go on.
func (ro *rollout) awaitSuccessor(killed <-chan int) *rig.Replica {
	ro.t.Helper()
	rig.Must(ro.t, rig.Await("a replica to be killed", func() bool { return len(killed) > 0 }))
	return ro.successorOf(<-killed)
}

func (ro *rollout) successorOf(killed int) *rig.Replica {
	ro.t.Helper()
	if len(ro.replicas) > 1 {
		return ro.replicas[1-killed]
	}
	rig.Must(ro.t, ro.replicas[0].Start())
	return ro.replicas[0]
}

func onNode(tool, node string) rig.Request {
	return rig.Request{Room: room, Tool: tool, Args: rig.Object{"node": node}}
}

// upToB are the writes of a journey that has got as far as the upgrade of b.
var upToB = []string{"drain a", "upgrade a", "drain b", "upgrade b"}

// drainB opens the journey, finishes the run of a, and drains b.
func (ro *rollout) drainB() {
	ro.t.Helper()
	// A replica waits only briefly for its first tool list, which is not enough while many of them start at once.
	for _, replica := range ro.replicas {
		rig.Must(ro.t, rig.Await("the tools to be listed", func() bool {
			return call(ro.t, replica, rig.Request{Room: "warm-up", Tool: "health", Args: rig.Object{"node": "none"}}).Refusal == nil
		}))
	}
	ro.succeed(ro.replicas[0], rig.Request{Room: room, Tool: "start_playbook", Args: rig.Object{"playbook": "upgrade-all"}},
		onNode("drain", "a"), onNode("upgrade", "a"), onNode("drain", "b"))
}

// succeed makes calls that must not be refused, and returns the last answer.
func (ro *rollout) succeed(replica *rig.Replica, requests ...rig.Request) (answer protocol.Answer) {
	ro.t.Helper()
	for _, request := range requests {
		if answer = call(ro.t, replica, request); answer.Refusal != nil {
			ro.t.Fatalf("%s was refused: %s", request.Tool, answer.Raw)
		}
	}
	return answer
}

// expectWrites checks the tool server's whole record, and that each downgrade names the upgrade that it undoes.
func (ro *rollout) expectWrites(want ...[]string) {
	ro.t.Helper()
	var got []string
	keys := map[string]string{}
	for _, write := range ro.tools.Writes() {
		got, keys[describe(write)] = append(got, describe(write)), write.Key
		if upgrade := keys[fmt.Sprint("upgrade ", write.Args["node"])]; write.Tool == "downgrade" && write.Args["upgrade"] != upgrade {
			ro.t.Errorf("%v does not name the upgrade %s", write, upgrade)
		}
	}
	if !slices.Equal(got, slices.Concat(want...)) {
		ro.t.Fatalf("want the writes %q, got %q", slices.Concat(want...), got)
	}
}

// awaitLogged waits until the log has an event count times. Reading the log does no work in the room, unlike an agent's call.
func (ro *rollout) awaitLogged(replica *rig.Replica, event string, count int) {
	ro.t.Helper()
	rig.Must(ro.t, rig.Await(fmt.Sprint(count, " times ", event), func() bool {
		entries, err := replica.Log()
		rig.Must(ro.t, err)
		return len(slices.DeleteFunc(entries, func(entry protocol.LogEntry) bool { return entry.Event != event })) >= count
	}))
}

func (ro *rollout) unsettled(replica *rig.Replica) (lines []station.UnsettledLine) {
	ro.t.Helper()
	body, err := replica.Admin(http.MethodGet, "/admin/unknown", nil)
	rig.Must(ro.t, err)
	rig.Must(ro.t, exactjson.DecodeInto(body, &lines))
	return lines
}

// blockIntents makes the store refuse a room that has a call about to be sent, until unblock. That holds every replica
// just before it begins or resumes an undo, for as long as a test needs.
func (ro *rollout) blockIntents() (unblock func()) {
	driver, location := "sqlite", ro.store+"?_pragma=busy_timeout(60000)"
	block := `CREATE TRIGGER no_intent BEFORE UPDATE ON rooms WHEN instr(CAST(NEW.state AS TEXT), '"sending"') BEGIN SELECT RAISE(ABORT, 'blocked'); END`
	undo := `DROP TRIGGER no_intent`
	if storetest.Postgres() != "" {
		driver, location = "pgx", ro.store
		block = `ALTER TABLE rooms ADD CONSTRAINT no_intent CHECK (position('"sending"' IN state) = 0) NOT VALID`
		undo = `ALTER TABLE rooms DROP CONSTRAINT no_intent`
	}
	execute := func(statement string) {
		db, err := sql.Open(driver, location)
		if err == nil {
			defer db.Close()
			_, err = db.ExecContext(ro.t.Context(), statement)
		}
		if err != nil {
			ro.t.Error(err)
		}
	}
	execute(block)
	return func() { execute(undo) }
}
