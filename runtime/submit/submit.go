// Package submit sends each call of a submit at most once. The intent to send is stored before the
// call is made, and the room is held under a lease, so whoever finds the lease expired knows which
// call may have arrived.
package submit

import (
	"context"
	"errors"
	"sync"
	"time"

	"convoy.dev/convoy/runtime/journey"
	"convoy.dev/convoy/runtime/upstream"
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
	// Recheck runs a line's guards on fresh lookups, and gives the reason if one fails.
	Recheck(ctx context.Context, line *journey.Line) (reason string, ok bool)
	// Call makes a call.
	Call(ctx context.Context, request upstream.Request) upstream.Result
}

// Attempt is a call that was made, with how it ended.
type Attempt struct {
	Send   *journey.Send
	Result upstream.Result
}

// State is the journal's word for how the call ended.
func (a Attempt) State() journey.State {
	switch a.Result.Outcome {
	case upstream.Answered:
		return journey.Sent
	case upstream.Refused, upstream.Unreached:
		return journey.Failed
	default:
		return journey.Unknown
	}
}

// Run makes the dispatch's calls, one by one, and lists those that it made. The caller stores the
// last outcome. After an error the room is no longer held, and nothing more may be sent.
func Run(ctx context.Context, dispatch *journey.Dispatch, room Room) ([]Attempt, error) {
	var attempts []Attempt
	for send := dispatch.Next(); send != nil; send = dispatch.Next() {
		if len(attempts) > 0 {
			if err := recheck(ctx, dispatch, room, send); err != nil {
				return attempts, err
			}
		}
		if !dispatch.Intend(send) {
			continue
		}
		err := holdForCall(ctx, room)
		if full, isFull := errors.AsType[*journey.NoPlaceError](err); isFull {
			dispatch.Withhold(send, full)
			continue
		}
		if err != nil {
			return attempts, err
		}
		attempt := Attempt{Send: send}
		request := upstream.Request{Upstream: send.Intent.Upstream, Tool: send.Intent.Tool, Args: send.Intent.Args, Key: send.Key}
		renewing(ctx, room, func() { attempt.Result = room.Call(ctx, request) })
		attempts = append(attempts, attempt)
		var response any
		if attempt.State() == journey.Sent {
			response = attempt.Result.Response()
		}
		dispatch.Record(send, attempt.State(), attempt.Result.Reason, response)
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
	stored := false
	for _, line := range send.Lines {
		if line.Touched() || !dispatch.HasGuards(line) {
			continue
		}
		// Lookups take time, in which a crash must not turn the last outcome into an unknown one.
		if !stored {
			if _, err := room.Hold(ctx); err != nil {
				return err
			}
			stored = true
		}
		var reason string
		var ok bool
		renewing(ctx, room, func() { reason, ok = room.Recheck(ctx, line) })
		if !ok {
			dispatch.Refuse(send, line, reason)
		}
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
