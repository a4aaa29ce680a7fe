//go:build linux

package faults

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/rig"
)

//go:embed testdata/unreliable.yaml
var unreliableSkills string

var unreliableTools = []string{"transfer", "payout", "claim"}

// unreliableShop is a shop with hosts that time out and repeat calls, a tool that acts and then answers with an
// error, and rooms that race for one guarded ticket.
type unreliableShop struct {
	*shop
	// ledger holds a *writeRecord for each tool and ref.
	ledger sync.Map
	// requests numbers the requests that may be cancelled.
	requests atomic.Int64
}

// writeRecord tracks what the tool server has received for one intended write.
type writeRecord struct {
	arrivals atomic.Int32
	// allowed is how many times the agent has asked for the write.
	allowed int32
	// arrived is closed at the first arrival. A transfer then waits for gaveUp.
	arrived, gaveUp chan struct{}
}

func openUnreliableShop(t testing.TB, store string) *unreliableShop {
	s := &unreliableShop{shop: openShop(t, store, false).withShortTimeout()}
	s.config.Resources = strings.Replace(s.config.Resources, "  selection:\n", "  rooms: {fallback: stateless}\n  selection:\n", 1) + unreliableSkills
	s.tools.Intercept(s.answer)
	return s
}

func (s *unreliableShop) open(tool, ref string, allowed int32) *writeRecord {
	created := &writeRecord{allowed: allowed, arrived: make(chan struct{}), gaveUp: make(chan struct{})}
	s.ledger.Store([2]string{tool, ref}, created)
	return created
}

func (s *unreliableShop) answer(call rig.Call) http.HandlerFunc {
	ref, _ := call.Args["ref"].(string)
	found, known := s.ledger.Load([2]string{strings.Replace(call.Tool, "ticket", "claim", 1), ref})
	if !known {
		return nil
	}
	writeRecord := found.(*writeRecord)
	if call.Tool == "ticket" {
		return call.Result(fmt.Sprintf(`{"content": [], "structuredContent": {"claims": %d}}`, writeRecord.arrivals.Load()))
	}
	if writeRecord.arrivals.Add(1) > 1 {
		return nil
	}
	close(writeRecord.arrived)
	switch call.Tool {
	case "transfer":
		<-writeRecord.gaveUp
		time.Sleep(300 * time.Millisecond) // An answer that is written just as the host disconnects could only be deduplicated with a key.
	case "payout":
		return call.Result(`{"isError": true, "content": [{"type": "text", "text": "the reply from the bank timed out"}]}`)
	}
	return nil
}

// repeatWithNoKey acts as a host that gives up on a slow write and then calls again. It gives up either by closing
// its connection or by cancelling the request at any replica.
func (s *unreliableShop) repeatWithNoKey(ref string, inRoom, cancels bool, replicas []*rig.Replica) error {
	a, writeRecord := s.agent(ref+"-transfer", replicas...), s.open("transfer", ref, 1)
	request := rig.Request{Tool: "transfer", Args: rig.Object{"ref": ref}}
	if inRoom {
		request.Room = a.room
	}
	first, id := make(chan struct{}), fmt.Sprint(s.requests.Add(1)+1)
	connection, disconnect := context.WithCancel(context.Background())
	defer disconnect()
	go func() {
		defer close(first)
		_, _ = a.anyReplica().PostContext(connection, bytes.NewReader(bytes.Replace(request.Body(), []byte(`"id":1`), []byte(`"id":`+id), 1)))
	}()
	select {
	case <-writeRecord.arrived:
	case <-first:
	case <-time.After(hedgeAfter):
	}
	cancellation := `{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": ` + id + `}}`
	hangUp := func() {
		disconnect()
		<-first // The connection is closed by another goroutine, and until then the host has not given up.
	}
	if !cancels || !closed(writeRecord.arrived) {
		hangUp()
	} else if _, err := a.anyReplica().Post(strings.NewReader(cancellation)); err != nil {
		hangUp()
	}
	close(writeRecord.gaveUp)

	for start := time.Now(); time.Since(start) < rig.Timeout; time.Sleep(retryAfter) {
		answer, err := a.anyReplica().Call(request)
		switch {
		case err != nil || isTransient(answer):
		case answer.Refusal == nil:
			return nil
		case !refusedWith(answer, "OutcomeUnknown"):
			return fmt.Errorf("%s: the transfer was refused: %s", ref, answer.Raw)
		case a.settleTransfer(ref):
			return nil
		}
	}
	return fmt.Errorf("%s: the transfer never succeeded", ref)
}

// settleTransfer settles an unknown transfer, whose room may be the gateway's own, and reports whether it arrived.
func (a *agent) settleTransfer(ref string) (arrived bool) {
	time.Sleep(rooms.Lease / 2) // A replica that was paused beyond its lease has resumed by then, and sends nothing more.
	_ = rig.Await("the transfer to be settled", func() bool {
		var listed []station.UnsettledLine
		replica := a.anyReplica()
		body, err := replica.Admin(http.MethodGet, "/admin/unknown", nil)
		if err != nil || exactjson.DecodeInto(body, &listed) != nil {
			return false
		}
		i := slices.IndexFunc(listed, func(one station.UnsettledLine) bool {
			return one.Line.Skill == "transfer" && one.Line.Item["ref"] == ref
		})
		if i >= 0 {
			_ = a.settleFromRecord(replica, listed[i].Room, listed[i].Line)
		}
		return i < 0
	})
	return slices.ContainsFunc(a.tools.Writes(), func(write rig.Call) bool { return write.Tool == "transfer" && write.Args["ref"] == ref })
}

// submitWithToolError submits a write whose tool acts and then answers with an error. The agent submits again, and
// then retries or gives up.
func (s *unreliableShop) submitWithToolError(ref string, retries bool, replicas []*rig.Replica) error {
	a := s.agent(ref+"-payout", replicas...)
	if a.retries = retries; retries {
		s.open("payout", ref, 2)
	} else {
		s.open("payout", ref, 1)
	}
	return a.finish(rig.Request{Room: a.room, Tool: "payout", Args: rig.Object{"ref": ref}, Key: "payout"})
}

// raceForATicket makes a room on each replica claim the same ticket at the same time.
func (s *unreliableShop) raceForATicket(ref string, replicas []*rig.Replica) error {
	s.open("claim", ref, 1)
	var racers errgroup.Group
	for i, replica := range replicas {
		a := s.agent(fmt.Sprint(ref, "-claim-", i), replica)
		a.mayBeRefused = true
		racers.Go(func() error {
			return a.finish(rig.Request{Room: a.room, Tool: "claim", Args: rig.Object{"ref": ref}, Key: "claim"})
		})
	}
	return racers.Wait()
}

// auditLedger fails the test if a write arrived more often than its agent asked, or not at all.
func (s *unreliableShop) auditLedger() string {
	intended, arrived := map[string]int32{}, map[string]int32{}
	for key, value := range s.ledger.Range {
		write, writeRecord := key.([2]string), value.(*writeRecord)
		arrivals := writeRecord.arrivals.Load()
		if arrivals < 1 || arrivals > writeRecord.allowed {
			s.t.Errorf("%s: %s arrived %d times, and was asked for %d", write[1], write[0], arrivals, writeRecord.allowed)
		}
		intended[write[0]]++
		arrived[write[0]] += arrivals
	}
	return fmt.Sprintf("unreliable conversations: %v, and their writes: %v", intended, arrived)
}

func TestUnreliableHostsAndToolsCauseNoDuplicateWrites(t *testing.T) {
	t.Parallel()
	s := openUnreliableShop(t, storetest.Location(t))
	replicas := []*rig.Replica{s.replica()}
	if storetest.Postgres() != "" {
		replicas = append(replicas, s.replica(), s.replica())
	} else {
		replicas = slices.Repeat(replicas, 3)
	}
	var conversations errgroup.Group
	for n := range 12 {
		ref := fmt.Sprint("ref-", n)
		conversations.Go(func() error {
			return errors.Join(s.repeatWithNoKey(ref, n%2 == 0, n%4 < 2, replicas), s.submitWithToolError(ref, n%2 == 0, replicas), s.raceForATicket(ref, replicas))
		})
	}
	rig.Must(t, conversations.Wait())
	const want = "unreliable conversations: map[claim:12 payout:12 transfer:12], and their writes: map[claim:12 payout:18 transfer:12]"
	if got := s.auditLedger(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
