// Package rooms loads, locks, commits and expires rooms. It is the only way in which the engine's
// decisions reach the store.
package rooms

import (
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/lru"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/store"
)

const (
	// Lease is how long a submit holds its room after its last commit.
	Lease = 10 * time.Second
	// WaitTimeout is how long a call waits for its room or for a lock. It outlasts the lease of a replica that has died.
	WaitTimeout = Lease + 2*time.Second
	// MaxPlanLag is how long a replica may take to get a plan that another replica already serves.
	MaxPlanLag = time.Minute
	// CleanupTimeout limits best-effort work on a store that may be down.
	CleanupTimeout = time.Second

	pollInterval = 25 * time.Millisecond
)

// The reasons for which a room cannot be used or stored.
var (
	ErrBusy         = errors.New("the room is held by another call")
	ErrTooLarge     = errors.New("the room is too large")
	ErrTooManyRooms = errors.New("the caller has too many rooms")

	errPlanBehind = errors.New("the room's playbook is newer than this replica's plan")
)

// Rooms manages one replica's access to a station's rooms. It is safe for concurrent use.
type Rooms struct {
	store *store.Store
	now   func() time.Time
	// clockOffset becomes the ClockOffset of each transition.
	clockOffset time.Duration
	logger      *slog.Logger
	logged      func(*protocol.LogEntry)

	served atomic.Pointer[Served]
	queues queues
	// quotas holds each caller's *quota.
	quotas *lru.Cache
	// unreadable holds the keys of the rooms that could not be decoded.
	unreadable sync.Map
	// connections holds the connection of each stored write that this replica is serving, by its store.WriteRef.
	connections sync.Map
	marks       deliveryMarks
	lockWaiters lockWaiters
}

// Served is the plan in force.
type Served struct {
	*plan.Plan
	Revision string
	Since    time.Time
}

// New returns a Rooms, which needs a plan before it is used. logged is told of each log entry once it is stored.
func New(stored *store.Store, now func() time.Time, clockOffset time.Duration, logger *slog.Logger, logged func(*protocol.LogEntry)) *Rooms {
	return &Rooms{
		store: stored, now: now, clockOffset: clockOffset, logger: logger, logged: logged, quotas: lru.New(trackedQuotas),
		queues: queues{byRoom: map[protocol.RoomKey]*queue{}},
		marks:  deliveryMarks{store: stored, byRoom: map[protocol.RoomKey][]*mark{}},
	}
}

// Apply puts a plan in force. A room that is already loaded keeps the plan that it was loaded with.
func (r *Rooms) Apply(p *plan.Plan, revision string) { r.served.Store(&Served{p, revision, r.now()}) }

// Served returns the plan in force, or nil before the first Apply.
func (r *Rooms) Served() *Served { return r.served.Load() }

// Key checks a room's id. It applies rooms.fallback: caller if the id is empty.
func (s *Served) Key(caller, room string) (protocol.RoomKey, *refusal.Refusal) {
	switch {
	case room == "" && s.Spec.Rooms.Fallback == v1alpha1.FallbackCaller:
		return protocol.RoomKey{Caller: caller, Room: protocol.SharedRoom}, nil
	case room == "":
		return protocol.RoomKey{Caller: caller}, refusal.RoomMissing.With()
	case !protocol.IsID(room) || strings.HasPrefix(strings.ToLower(room), protocol.CallRoomPrefix):
		return protocol.RoomKey{Caller: caller}, refusal.RoomMalformed.With(protocol.MaxIDBytes, protocol.CallRoomPrefix)
	default:
		return protocol.RoomKey{Caller: caller, Room: room}, nil
	}
}

// ActivityResolution is how precisely the time of a room's last activity is kept. Storing it at every
// read would cost a durable write, and the timeouts that depend on it are long.
func (s *Served) ActivityResolution() time.Duration {
	return min(s.Spec.Rooms.IdleTimeout.Duration, s.Spec.Calibration.SettleAfter.Duration) / 50
}

// Stamp completes a log entry for a room.
func (s *Served) Stamp(entry *protocol.LogEntry, key protocol.RoomKey, now time.Time) *protocol.LogEntry {
	entry.Time, entry.Revision, entry.Caller, entry.Room = now.UTC(), s.Revision, key.Caller, key.Room
	entry.Reason = protocol.Truncate(entry.Reason, protocol.MaxReasonBytes)
	entry.Error = protocol.Truncate(entry.Error, protocol.MaxReasonBytes)
	return entry
}
