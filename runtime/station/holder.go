package station

import (
	"context"
	"errors"
	"slices"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/submit"
)

// holder is a command as a submit.Room.
type holder struct {
	*command
	// held is true once the room has been stored under the lease.
	held bool
}

func (h *holder) Hold(ctx context.Context) (time.Duration, error) {
	now := h.station.Now
	until := now().UTC().Add(submit.Lease)
	if h.Room.Active = now().UTC(); h.Room.Submit != nil {
		h.Room.Submit.LeaseUntil = until
	}
	if h.delivery != nil && h.unanswered == nil && h.state.hasHungUp() { // Nobody may see the lease renewed, and the call as connected.
		h.unanswered = h.unansweredRow()
	}
	ctx, cancel := context.WithTimeout(ctx, submit.Lease)
	defer cancel()
	err := h.commit(ctx)
	// An outcome that is not stored becomes unknown, so a short outage of the store is waited out.
	for h.held && isOutage(err) && ctx.Err() == nil {
		time.Sleep(storeRetry)
		err = h.commit(ctx)
	}
	h.held = h.held || err == nil
	h.essential = h.held
	return until.Sub(now()), err
}

// isOutage tells a store that failed from one that said no.
func isOutage(err error) bool {
	return err != nil && !errors.Is(err, store.ErrConflict) && !errors.Is(err, store.ErrCommitUncertain) && !errors.Is(err, store.ErrLockLost) &&
		!errors.As(err, new(*journey.RateLimitError))
}

func (h *holder) Recheck(ctx context.Context, lines []*journey.Line, mayWait bool) (*journey.Line, *refusal.Refusal) {
	if h.locking = lockOrGiveUp; mayWait {
		h.locking = lockOrWait
	}
	deadline := time.Now().Add(patience)
	for i := 0; i < len(lines); i++ {
		refused := h.lastCheck(ctx, lines[i])
		failure := h.failure
		switch h.failure = nil; {
		case mayWait && errors.Is(failure, errLockTaken) && h.state.locks.wait(ctx, deadline) == nil:
			clear(h.heard.results)
			i = -1 // The locks of the earlier lines were given up for the wait.
		case failure != nil:
			return lines[i], refusal.LookupBusy.With()
		case refused != nil:
			return lines[i], refused
		}
	}
	return nil, nil
}

// lastCheck skips the guards of an unknown call whose locks have lasted: no other write has passed
// them since, and the call itself may have made them false.
func (h *holder) lastCheck(ctx context.Context, line *journey.Line) *refusal.Refusal {
	if unknown := line.UnknownCall(); unknown != nil && unknown.Locked {
		var lasted bool
		if lasted, h.failure = h.station.Store.ExtendCallLocks(ctx, unknown.Key, h.station.Now()); lasted || h.failure != nil {
			return nil
		}
	}
	return h.checkGuards(ctx, line)
}

func (h *holder) KeepLocks(lines []*journey.Line) bool {
	kept := h.LocksOf(lines)
	h.releasedLocks = h.state.locks.keepOnly(kept)
	return len(kept) > 0
}

func (h *holder) LocksOf(lines []*journey.Line) (names []string) {
	for _, line := range lines {
		names = append(names, h.lineLocks[line]...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (h *holder) HasTimeFor(call *plan.SubmitCall) bool {
	deadline := h.station.deadline.Load()
	return deadline == nil || slices.ContainsFunc(h.Plan.Spec.Upstreams, func(server v1alpha1.Upstream) bool {
		return server.Name == call.Upstream && !h.station.Now().Add(server.Timeout.Duration).After(*deadline)
	})
}

func (h *holder) Call(ctx context.Context, request toolcall.Request) toolcall.Result {
	if refused := h.checkStillWanted(ctx); refused != nil {
		return toolcall.Result{Outcome: toolcall.Unreached, Reason: h.Say(refused.Sentence)}
	}
	h.mayBeOvertaken = false // A write that has begun goes on.
	clear(h.heard.results)
	return h.callUpstream(ctx, request)
}
