// Package submit sends each call of a submit at most once. The intent to send is stored before the
// call is made, and the room is held under a lease, so whoever finds the lease expired knows which
// call may have arrived.
package submit

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store"
)

// Lease is how long a room is held past its last commit.
const Lease = 10 * time.Second

// errLeaseRanOut stops a sender that was paused for so long that others may have moved on.
var errLeaseRanOut = errors.New("the lease ran out before the call was made")

// Room is the room that a submit holds.
type Room interface {
	// Hold stores the room as it is now, under a new lease, and gives the time left on it. It fails
	// if anyone else has written the room.
	Hold(ctx context.Context) (time.Duration, error)
	// Recheck runs the lines' guards on fresh lookups, which it locks, and returns the first line that
	// is refused. It waits for a lock only if mayWait is true.
	Recheck(ctx context.Context, lines []*journey.Line, mayWait bool) (*journey.Line, *refusal.Refusal)
	// KeepLocks has the next Hold release all locks but those of these lines, and reports whether there are any.
	KeepLocks(lines []*journey.Line) bool
	// LocksOf names the locks of these lines.
	LocksOf(lines []*journey.Line) []string
	// HasTimeFor reports whether the call would end before the process does.
	HasTimeFor(call *plan.SubmitCall) bool
	// Call makes a call.
	Call(ctx context.Context, request toolcall.Request) toolcall.Result
}

// Attempt is a call that was made, with how it ended.
type Attempt struct {
	Send   *journey.Send
	Result toolcall.Result
	Ending journey.CallOutcome
}

// Run makes the dispatch's calls, one by one, and lists those that it made. checked says that the lines'
// guards have just held, under their locks. The caller stores the last outcome. After an error the
// room is no longer held, and nothing more may be sent.
func Run(ctx context.Context, dispatch *journey.Dispatch, room Room, checked bool) ([]Attempt, error) {
	var attempts []Attempt
	for send := dispatch.Next(); send != nil; send = dispatch.Next() {
		if (!checked || send.Resend) && room.HasTimeFor(send.Call) {
			if err := recheck(ctx, dispatch, room, send); err != nil {
				return attempts, err
			}
		}
		checked = false
		room.KeepLocks(slices.Concat(dispatch.InProgress(send), send.Lines))
		send.Locks = room.LocksOf(send.Lines)
		if !room.HasTimeFor(send.Call) {
			dispatch.Withhold(send, refusal.Stopping.With())
			continue
		}
		if !dispatch.RecordIntent(send) {
			continue
		}
		err := holdForCall(ctx, room)
		if full, isFull := errors.AsType[*journey.RateLimitError](err); isFull {
			dispatch.Withhold(send, dispatch.RateLimited(send, full))
			continue
		}
		if errors.Is(err, store.ErrLockLost) {
			dispatch.Withhold(send, refusal.LookupBusy.With())
			continue
		}
		if err != nil {
			return attempts, err
		}
		var result toolcall.Result
		request := toolcall.Request{Upstream: send.Intent.Upstream, Tool: send.Intent.Tool, Args: send.Args, Key: send.Key}
		renewing(ctx, room, func() { result = room.Call(ctx, request) })
		attempt := Attempt{Send: send, Result: result, Ending: endingOf(send.Call, result)}
		attempts = append(attempts, attempt)
		dispatch.RecordOutcome(send, attempt.Ending)
	}
	return attempts, nil
}

// holdForCall stores the intent. A commit that was slow, as in an outage, leaves too little of its
// lease to reach the first renewal, so it is made once more.
func holdForCall(ctx context.Context, room Room) error {
	left, err := room.Hold(ctx)
	if err == nil && left < Lease/2 {
		left, err = room.Hold(ctx)
	}
	if err == nil && left <= 0 {
		return errLeaseRanOut
	}
	return err
}

// recheck runs again the guards of the lines that have not begun: an earlier call may have moved
// the world that they judged.
func recheck(ctx context.Context, dispatch *journey.Dispatch, room Room, send *journey.Send) error {
	lines := dispatch.ToCheck(send)
	if len(lines) == 0 {
		return nil
	}
	// A write never waits while it holds a lock, and a line that is under way cannot give up its own.
	mayWait := !room.KeepLocks(dispatch.InProgress(send))
	// Lookups take time, in which a crash must not turn the last outcome into an unknown one.
	if _, err := room.Hold(ctx); err != nil {
		return err
	}
	var line *journey.Line
	var refused *refusal.Refusal
	renewing(ctx, room, func() { line, refused = room.Recheck(ctx, lines, mayWait) })
	switch {
	case refused == nil:
	case refusal.LookupBusy.HasCode(refused.Code) || refusal.LookupUnresolved.HasCode(refused.Code):
		dispatch.Refuse(send, line, protocol.Held, refused)
	default:
		dispatch.Refuse(send, line, protocol.Failed, refused)
	}
	return nil
}

// renewing keeps the lease alive while slow work runs. The work must not change the room. A renewal
// that fails is left for the next Hold to find.
func renewing(ctx context.Context, room Room, work func()) {
	var turn sync.Mutex
	var timer *time.Timer
	done := false
	turn.Lock()
	timer = time.AfterFunc(Lease/4, func() {
		turn.Lock()
		defer turn.Unlock()
		if !done {
			_, _ = room.Hold(ctx)
			timer.Reset(Lease / 4)
		}
	})
	turn.Unlock()
	defer func() {
		turn.Lock()
		defer turn.Unlock()
		done = true
		timer.Stop()
	}()
	work()
}
