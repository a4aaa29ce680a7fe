//go:build linux

package faults

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/test/rig"
)

var journeys = flag.Int("journeys", 0, "how many journeys TestSoak makes")

const (
	soakReplicas = 3
	soakAgents   = 32
	// journeysPerFault is the gap between faults. It is reduced if the run is too short to include every kind.
	journeysPerFault = 80
)

type soak struct {
	*unreliableShop
	database *rig.Postgres
	replicas []*rig.Replica
	links    []*rig.Link
	// starting keeps the database up while a replica starts, because a replica cannot start without it.
	starting sync.Mutex
	// toolFaults and commitFaults wait for the next write and the next commit.
	toolFaults   chan http.HandlerFunc
	commitFaults chan rig.CommitAction
	finished     chan struct{}
}

type fault struct {
	name string
	// inject causes the fault and then repairs it. No other fault targets that replica in the meantime.
	inject func(s *soak, replica int) error
}

var errNoTraffic = errors.New("the run ended before the fault was injected")

// injectInto waits until a write or a commit picks up the fault.
func injectInto[T any](s *soak, to chan T, fault T) error {
	select {
	case to <- fault:
		return nil
	case <-s.finished:
		return errNoTraffic
	}
}

func (s *soak) restart(i int) error {
	s.starting.Lock()
	defer s.starting.Unlock()
	return s.replicas[i].Start()
}

func toolFault(name string, answer http.HandlerFunc) fault {
	return fault{name, func(s *soak, _ int) error { return injectInto(s, s.toolFaults, answer) }}
}

func commitFault(name string, action rig.CommitAction) fault {
	return fault{name, func(s *soak, _ int) error { return injectInto(s, s.commitFaults, action) }}
}

var soakFaults = []fault{
	{"replica killed", func(s *soak, i int) error {
		s.replicas[i].Kill()
		return s.restart(i)
	}},
	{"replica drained", func(s *soak, i int) error {
		s.replicas[i].Signal(syscall.SIGTERM)
		return errors.Join(s.replicas[i].Wait(), s.restart(i))
	}},
	{"replica paused beyond its lease", func(s *soak, i int) error {
		defer s.replicas[i].Resume()
		defer time.Sleep(rooms.Lease + time.Second)
		return s.replicas[i].Pause()
	}},
	{"database cut off", func(s *soak, i int) error {
		s.links[i].Cut()
		time.Sleep(time.Second)
		return s.links[i].Restore()
	}},
	{"database silent", func(s *soak, i int) error {
		s.links[i].Blackhole()
		time.Sleep(6 * time.Second)
		return s.links[i].Restore()
	}},
	{"database crashed", func(s *soak, _ int) error {
		s.starting.Lock()
		defer s.starting.Unlock()
		s.database.Crash()
		return s.database.Start()
	}},
	commitFault("commit lost", rig.LoseCommit),
	commitFault("acknowledgement lost", rig.LoseAcknowledgement),
	{"tool server restarted", func(s *soak, _ int) error {
		s.starting.Lock()
		defer s.starting.Unlock()
		s.tools.Stop()
		return s.tools.Start()
	}},
	toolFault("tool server hung", rig.Hang),
	toolFault("tool server dropped the connection", rig.Drop),
	toolFault("tool server answered garbage", rig.RespondJSON("<html>")),
}

func newSoak(t *testing.T) *soak {
	s := &soak{
		database: rig.RunPostgres(t), finished: make(chan struct{}),
		toolFaults: make(chan http.HandlerFunc), commitFaults: make(chan rig.CommitAction),
	}
	s.unreliableShop = openUnreliableShop(t, s.database.URL)
	s.tools.Intercept(func(call rig.Call) http.HandlerFunc {
		usual := s.answer(call)
		if call.Key == "" {
			return usual
		}
		select {
		case answer := <-s.toolFaults:
			return answer
		default:
			return usual
		}
	})
	for range soakReplicas {
		replica, link := s.linkedReplica()
		link.OnCommit(func() rig.CommitAction {
			select {
			case action := <-s.commitFaults:
				return action
			default:
				return rig.Deliver
			}
		})
		s.replicas, s.links = append(s.replicas, replica), append(s.links, link)
	}
	return s
}

func (s *soak) journey(n int) error {
	a := s.agent(fmt.Sprint("room-", n), s.replicas...)
	request, err := a.stage()
	if err == nil {
		err = a.finish(request)
	}
	if err != nil {
		return err
	}
	// Each journey is followed by one of four other conversations.
	switch variant := n / 4; n % 4 {
	case 1:
		return s.repeatWithNoKey(a.room, variant%2 == 0, variant%4 < 2, s.replicas)
	case 2:
		return s.submitWithToolError(a.room, variant%2 == 0, s.replicas)
	case 3:
		return s.raceForATicket(a.room, s.replicas)
	default:
		return a.refundTwice()
	}
}

// refundTwice makes an immediate write with a key, and repeats it, which must send nothing.
func (a *agent) refundTwice() error {
	a.acknowledge("refund", "")
	return errors.Join(a.finish(refund(a.room)), a.finish(refund(a.room)))
}

func TestSoak(t *testing.T) {
	if *journeys == 0 {
		t.Skip("run make soak")
	}
	s, start := newSoak(t), time.Now()
	var agents, injectors sync.WaitGroup
	var completed atomic.Int64
	queue := make(chan int)
	for range soakAgents {
		agents.Go(func() {
			for n := range queue {
				if err := s.journey(n); err != nil {
					t.Error(err)
				} else {
					completed.Add(1)
				}
			}
		})
	}

	// Each fault reserves one replica, so there are at most as many concurrent faults as replicas.
	free := make(chan int, soakReplicas)
	for i := range soakReplicas {
		free <- i
	}
	injected, gap := make([]atomic.Int64, len(soakFaults)), max(1, min(journeysPerFault, *journeys/(2*len(soakFaults))))
	var remainingKinds []int
	for n := 1; n <= *journeys && !t.Failed(); n++ {
		if queue <- n; n%gap != 0 {
			continue
		}
		if len(remainingKinds) == 0 {
			remainingKinds = rand.Perm(len(soakFaults))
		}
		kind, replica := remainingKinds[0], <-free
		remainingKinds = remainingKinds[1:]
		injectors.Go(func() {
			if err := soakFaults[kind].inject(s, replica); err == nil {
				injected[kind].Add(1)
			} else if !errors.Is(err, errNoTraffic) {
				t.Errorf("%s: %v", soakFaults[kind].name, err)
			}
			free <- replica
		})
	}
	close(queue)
	agents.Wait()
	close(s.finished)
	injectors.Wait()

	counts, faults := s.audit(s.replicas[0]), int64(0)
	for kind, fault := range soakFaults {
		t.Logf("%4d %s", injected[kind].Load(), fault.name)
		faults += injected[kind].Load()
	}
	t.Logf("%d journeys and %d faults in %s: %d writes, %d log entries", completed.Load(), faults, time.Since(start).Round(time.Second), counts.writes, counts.entries)
	t.Logf("%d unknown calls: %d settled as sent, %d as failed, %d reported late by their sender", counts.unknown, counts.arrived, counts.lost, counts.late)
	t.Log(s.auditLedger())
	if want := max(len(soakFaults), *journeys/100); faults < int64(want) || counts.unknown == 0 {
		t.Errorf("the run proves too little: want %d faults, and an unknown call", want)
	}
}
