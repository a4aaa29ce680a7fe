//go:build linux

package faults

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"convoy.dev/convoy/test/rig"
)

func TestManyLargeValuesAtOnceStayUnder512MiB(t *testing.T) {
	t.Parallel()
	if strings.Contains(os.Getenv("GOFLAGS"), "-race") {
		t.Skip("the race detector multiplies a process's memory")
	}
	largeAnswer := `{"content":[{"type":"text","text":` + text(nearRequestLimit)() + `}]}`
	for _, c := range []struct {
		name    string
		clients int
		prepare func(*shop, *rig.Replica)
		request func(room string) rig.Request
	}{
		{"requests", 16, nil, func(room string) rig.Request { return largeRefund(room, nearRequestLimit) }},
		{"requests of 200 KB", 400, nil, func(room string) rig.Request { return largeRefund(room, 200_000) }},
		{"answers", 48, func(s *shop, _ *rig.Replica) {
			s.tools.Intercept(func(call rig.Call) http.HandlerFunc { return call.Result(largeAnswer) })
		}, func(room string) rig.Request { return write(room, "check") }},
		{"reads of a room", 48, func(_ *shop, replica *rig.Replica) {
			call(t, replica, rig.Request{Room: room, Tool: "note", Args: rig.Object{"text": strings.Repeat("a", nearRequestLimit)}})
		}, func(string) rig.Request { return selection(room) }},
	} {
		s := newShop(t)
		s.config.Quiet = true
		replica := s.replica()
		if c.prepare != nil {
			c.prepare(s, replica)
		}
		var served atomic.Int32
		var clients sync.WaitGroup
		for i := range c.clients {
			clients.Go(func() {
				if answer, err := replica.Call(c.request(fmt.Sprint("room-", i))); err == nil && answer.Refusal == nil {
					served.Add(1)
				} else if err != nil && !strings.Contains(err.Error(), "503") {
					t.Errorf("%s: %v", c.name, err)
				}
			})
		}
		clients.Wait()
		peak := rig.PeakRSS(replica.PID()) >> 20
		if t.Logf("%s: %d of %d served, at a peak of %d MiB", c.name, served.Load(), c.clients, peak); peak >= 512 || served.Load() == 0 {
			t.Fail()
		}
		replica.Kill()
	}
}

func TestLargeRequestsWaitThenGet503WhileSmallOnesAreServed(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.config.Quiet = true
	replica := s.replica()
	var arrived atomic.Int32
	finish := make(chan struct{})
	defer close(finish)
	s.tools.Intercept(func(call rig.Call) http.HandlerFunc {
		if call.Args["text"] != nil {
			arrived.Add(1)
			<-finish
		}
		return nil
	})
	for i := range 2 {
		callAsync(replica, largeRefund(fmt.Sprint("held-", i), nearRequestLimit-10_000))
	}
	rig.Must(t, rig.Await("the large writes to arrive", func() bool { return arrived.Load() == 2 }))
	for range 4 {
		_, err := io.WriteString(dial(t, replica.Addr), requestHeader("/mcp", rig.CallerToken, nearRequestLimit)+"{")
		rig.Must(t, err)
	}

	refused := make(chan error, 1)
	go func() { _, err := replica.Call(largeRefund("late", nearRequestLimit)); refused <- err }()
	if answer := call(t, replica, refund("small")); answer.Refusal != nil {
		t.Errorf("a small write got %s", answer.Raw)
	}
	_, err := replica.Admin(http.MethodGet, "/readyz", nil)
	rig.Must(t, err)
	if err := <-refused; err == nil || !strings.Contains(err.Error(), "503") || !strings.Contains(err.Error(), "bytes in flight") || arrived.Load() != 2 {
		t.Errorf("a large write over the budget got %v, and %d arrived", err, arrived.Load())
	}
}
