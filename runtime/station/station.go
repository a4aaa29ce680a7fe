// Package station runs the engine. For each call it loads the room, performs the actions that the engine
// asks for, and renders the answer. It also serves the requests of admins and approvers.
package station

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/lru"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/store"
)

// Options holds what a Station depends on.
type Options struct {
	Store     *store.Store
	Upstreams Upstreams
	// Servers may be nil if the tool servers need no credentials, and have nothing but tools.
	Servers Servers
	// EndSessions, if set, ends an owner's sessions on stateful tool servers.
	EndSessions func(context.Context, toolcall.Owner) error
	// Ranker is the model. If it is nil, every band is observe.
	Ranker Ranker
	Logger *slog.Logger
	// Logged, if set, receives each log entry once it is stored, and each refusal that could not be stored. It must not block.
	Logged func(*protocol.LogEntry)
	// Now defaults to time.Now.
	Now func() time.Time
	// ClockOffset is added to the time that rules see as $now. Leases, limits and retention do not see it.
	ClockOffset time.Duration
	// Sleep pauses a call between two reads of a wait, or until the context ends. It must agree with Now, and defaults to a timer.
	Sleep func(ctx context.Context, d time.Duration)
}

// Upstreams gives access to the tool servers.
type Upstreams interface {
	Call(ctx context.Context, request toolcall.Request) toolcall.Result
	// Schema returns a tool's last known input schema. It fails with toolcall.ErrNoSuchTool if the server
	// does not have the tool, and with another error if the schema has never been fetched or is unusable.
	Schema(ctx context.Context, caller protocol.Caller, upstream, tool string) (*inputschema.Schema, error)
}

// Servers gives access to what real tool servers have besides their tools.
type Servers interface {
	// Authorize gets the credential for a caller's next call. Its error is safe to show to that caller.
	Authorize(ctx context.Context, caller protocol.Caller, upstream string) error
	// Details fails in the same way as Upstreams.Schema.
	Details(ctx context.Context, caller protocol.Caller, upstream, tool string) (toolcall.Details, error)
	Instructions(ctx context.Context, caller protocol.Caller, upstream string) string
	List(ctx context.Context, request toolcall.ContentRequest, member string) ([]json.RawMessage, error)
	Get(ctx context.Context, request toolcall.ContentRequest) toolcall.Result
}

// Ranker is the model, together with the mode in force.
type Ranker interface {
	// Rank scores a request. It returns the zero Ranking if the model fails or takes too long.
	Rank(ctx context.Context, question activation.Question) activation.Ranking
}

// Station serves the calls of one station. It is safe for concurrent use, and several replicas may share a store.
type Station struct {
	Options
	rooms *rooms.Rooms
	// recentReads holds, for each plain read in a room, the time until which it need not load that room.
	recentReads *lru.Cache
	// throttles holds each caller's *throttle.
	throttles    *lru.Cache
	unknownCalls atomic.Int64
	recorder     recorder
	suggested    suggestionCache
	// stopBy is set once the gateway has been told to stop within a grace period.
	stopBy atomic.Pointer[time.Time]
	// waits ends when the gateway stops, which cuts short the calls that are waiting for a step.
	waits    context.Context
	endWaits context.CancelFunc
	// working counts the rooms whose due work this replica is doing.
	working atomic.Int64
	// sending is read-locked by each submit in progress.
	sending sync.RWMutex
}

// New returns a Station, which needs a plan before its first call.
func New(options Options) *Station {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Sleep == nil {
		options.Sleep = sleep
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
	waits, endWaits := context.WithCancel(context.Background())
	return &Station{
		waits: waits, endWaits: endWaits,
		Options: options, rooms: rooms.New(options.Store, options.Now, options.ClockOffset, options.Logger, options.Logged),
		throttles: lru.New(trackedCallers), recentReads: lru.New(trackedReads),
	}
}

// Apply puts a plan in force. A submit in progress keeps the plan that it started with.
func (s *Station) Apply(p *plan.Plan, revision string) { s.rooms.Apply(p, revision) }

// Plan returns the plan in force, and its revision.
func (s *Station) Plan() (*plan.Plan, string) {
	served := s.rooms.Served()
	return served.Plan, served.Revision
}

// StopBy says when the process will be killed. Submits go on, but start no call that could last longer.
func (s *Station) StopBy(deadline time.Time) { s.stopBy.Store(&deadline) }

// EndWaits has the calls that are waiting for a step answer now. Their waits are stored, and go on later.
func (s *Station) EndWaits() { s.endWaits() }

// Drain waits for the submits in progress, and stores their recordings and which answers have been delivered.
func (s *Station) Drain() {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.rooms.FlushDeliveries()
	s.flushRecordings()
}
