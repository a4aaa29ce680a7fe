// Package station carries one command from start to end. It gathers the room, the lookups and the
// scores, lets activation and journey decide, and has the store and submit act.
package station

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/lru"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store"
)

// Options are what a Station works with.
type Options struct {
	Store     *store.Store
	Upstreams Upstreams
	// EndSessions, if set, ends an owner's sessions of stateful tool servers.
	EndSessions func(context.Context, toolcall.Owner) error
	// Ranker is the model. With none, every band is observe.
	Ranker Ranker
	Logger *slog.Logger
	// Logged, if set, is told of each entry of the log once it is stored, and of a refusal that could not be. It must not wait.
	Logged func(*protocol.LogEntry)
	// Now is time.Now if it is nil.
	Now func() time.Time
}

// Station serves one station's commands. It is safe for concurrent use, and several may share a store.
type Station struct {
	Options
	served atomic.Pointer[served]
	turns  queues
	// reads holds, for each plain read in a room, until when it may pass that room by.
	reads        *lru.Cache
	allowances   *lru.Cache
	unknownCalls atomic.Int64
	// unreadable holds the keys of the rooms that could not be decoded.
	unreadable sync.Map
	// connections has the Request.Connection of each stored write that this replica is serving, by its store.WriteRef.
	connections sync.Map
	marks       *marks
	lockWaiters lockWaiters
	// deadline is set once the gateway has been told to stop within a grace period.
	deadline atomic.Pointer[time.Time]
	// sending is held for reading by each submit in flight.
	sending sync.RWMutex
}

// served is the plan in force.
type served struct {
	*plan.Plan
	revision string
	since    time.Time
	// needsRoom has the skills, of the plan and of its Trial, that cannot be called with no room.
	needsRoom map[*plan.Skill]bool
}

// New makes a Station, which needs a plan before its first call.
func New(options Options) *Station {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Logged == nil {
		options.Logged = func(*protocol.LogEntry) {}
	}
	if options.EndSessions == nil {
		options.EndSessions = func(context.Context, toolcall.Owner) error { return nil }
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	return &Station{
		Options: options, allowances: lru.New(trackedCallers), reads: lru.New(trackedReads),
		marks: &marks{store: options.Store, byRoom: map[protocol.RoomKey][]*mark{}},
	}
}

// Apply puts a plan in force. A submit in flight keeps the one that it started with.
func (s *Station) Apply(p *plan.Plan, revision string) {
	s.served.Store(&served{p, revision, s.Now(), skillsThatNeedARoom(p)})
}

// StopBy says when the process will be killed. Submits go on, but start no call that could last longer.
func (s *Station) StopBy(deadline time.Time) { s.deadline.Store(&deadline) }

// Drain waits for the submits in flight, and stores which answers have been written.
func (s *Station) Drain() {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.marks.flush(func(*mark) bool { return true })
}

// identify works out a caller's profiles. One whose when cannot be evaluated is not had.
func (p *served) identify(caller protocol.Caller) activation.Principal {
	fields := map[string]any{"id": caller.ID, "claims": caller.Claims}
	if !caller.GroupsUnknown {
		fields["groups"] = expression.ListExcept(caller.Groups, caller.UncertainGroups, "the station does not compile, and its new auth changes the caller's groups")
	}
	env := expression.Env{}.With(expression.Caller, fields)
	var profiles, uncertain []string
	for _, profile := range p.Profiles {
		has, err := profile.When.Holds(env)
		// A caller who lacks a claim lacks the profile. After any other error, or with no groups to
		// go by, "not in profiles" must not hold either.
		_, isAbsent := errors.AsType[*expression.AbsentError](err)
		if has {
			profiles = append(profiles, profile.Name)
		} else if err != nil && (!isAbsent || caller.GroupsUnknown) {
			uncertain = append(uncertain, profile.Name)
		}
	}
	known := expression.ListExcept(profiles, uncertain, "a profile's when cannot be evaluated for this caller")
	return activation.Principal{Profiles: profiles, Env: env.With(expression.Profiles, known)}
}

// queues lets this replica's commands in one room wait their turn, instead of racing for its version.
type queues struct {
	mutex  sync.Mutex
	byRoom map[protocol.RoomKey]*queue
}

type queue struct {
	turn    chan struct{}
	members int
}

// join waits for the room's turn, and gives the function that ends it. It calls beforeWait if others are ahead.
func (q *queues) join(ctx context.Context, key protocol.RoomKey, beforeWait func()) (leave func(), err error) {
	q.mutex.Lock()
	if q.byRoom == nil {
		q.byRoom = map[protocol.RoomKey]*queue{}
	}
	room := q.byRoom[key]
	if room == nil {
		room = &queue{turn: make(chan struct{}, 1)}
		q.byRoom[key] = room
	}
	room.members++
	contended := room.members > 1
	q.mutex.Unlock()
	if contended {
		beforeWait()
	}

	quit := func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		if room.members--; room.members == 0 {
			delete(q.byRoom, key)
		}
	}
	select {
	case room.turn <- struct{}{}:
		return func() { <-room.turn; quit() }, nil
	case <-ctx.Done():
		quit()
		return nil, ctx.Err()
	}
}
