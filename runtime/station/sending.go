package station

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/journey"
	"convoy.dev/convoy/runtime/refusal"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/submit"
	"convoy.dev/convoy/runtime/upstream"
)

// errInterrupted marks a submit that lost its room after a call may have gone out. It must never be
// decided again.
var errInterrupted = errors.New("the submit lost its room")

// storeRetry is the pause between tries of a commit.
const storeRetry = 200 * time.Millisecond

// sending is a decision to send lines.
type sending struct {
	lines                []*journey.Line
	receipt, fingerprint string
	// immediate is the skill of a line that is sent as it is added.
	immediate *plan.Skill
}

func (c *command) submitSelection(ctx context.Context) *refusal.Refusal {
	c.digest = clip(c.args["digest"].(string), maxIDBytes)
	receipt := fmt.Sprintf("digest %x", sha256.Sum256([]byte(c.digest)))
	if replayed, refused := c.replay(ctx, receipt, ""); replayed {
		return refused
	}
	c.openByEvent(ctx, nil)
	if c.digest != c.Room.Digest() {
		return refusal.SelectionChanged.With()
	}
	c.TriggerPending()
	if blockers := c.Blockers(); len(blockers) > 0 {
		return blockers[0]
	}
	for _, line := range c.Room.Pending() {
		if !line.Touched() {
			if c.blocker = c.recheck(ctx, line); c.blocker != nil {
				c.blocker.Line = line.ID
				return c.blocker
			}
		}
	}
	return c.sendOnceAgreed(&sending{lines: c.Room.Pending(), receipt: receipt}, c.digest)
}

func (c *command) recheck(ctx context.Context, line *journey.Line) *refusal.Refusal {
	return c.inquire(c.Plan.SkillByName[line.Skill], line).check(ctx, c.GuardsOf(line))
}

// dispatch sends the lines. From its first commit on, it goes on if the client hangs up.
func (c *command) dispatch(ctx context.Context) error {
	if c.send.immediate != nil && isTooLarge(expression.Encode(c.Room)) {
		return errRoomTooLarge
	}
	c.station.sending.RLock()
	defer c.station.sending.RUnlock()
	ctx = context.WithoutCancel(ctx)

	dispatch := c.BeginSubmit(c.send.lines, c.send.receipt, c.send.fingerprint)
	inFlight, holder := c.Room.Submit, &holder{command: c}
	attempts, err := submit.Run(ctx, dispatch, holder)
	if err == nil {
		c.answer.Submit = dispatch.Finish()
		c.FollowSubmit(c.send.lines)
		if c.send.immediate == nil || c.answerImmediate(attempts, dispatch.Limited) {
			c.keepReceipt(inFlight, c.answer)
		}
		_, err = holder.Hold(ctx)
	}
	if err == nil || !holder.held {
		return err
	}
	if len(attempts) > 0 {
		c.reportLate(ctx, attempts[len(attempts)-1])
	}
	return fmt.Errorf("%w: %s", errInterrupted, err.Error())
}

// reportLate tells the room's new holder how the call that it took for unknown really ended.
func (c *command) reportLate(ctx context.Context, attempt submit.Attempt) {
	if attempt.State() != journey.Sent {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := c.station.decide(ctx, c.key, false, func(v *visit) error {
		v.Caller = c.Caller
		v.Resolve(attempt.Send.Key, journey.Sent, "", attempt.Result.Response())
		return v.settle(ctx, false)
	}); err != nil {
		c.station.Logger.Error("A call was sent, but stays unknown in the journal", "key", attempt.Send.Key, "error", err)
	}
}

// answerImmediate shapes the answer to an immediate write, and reports whether a retry must get it again.
func (c *command) answerImmediate(attempts []submit.Attempt, limited *refusal.Refusal) (final bool) {
	skill, line := c.send.immediate, c.send.lines[0]
	c.answer.Line.State = line.State()
	i := max(0, slices.IndexFunc(attempts, func(attempt submit.Attempt) bool { return !attempt.Send.Call.Notify }))
	var result upstream.Result
	if len(attempts) > 0 {
		result = attempts[i].Result
	}
	// With nothing to say of a playbook, the station stays out of sight.
	unseen := c.Room.Journey == nil && c.completed() == "" && c.answer.Guidance == nil && result.Raw != nil
	switch {
	case line.Submitted && unseen, !line.Touched() && unseen:
		c.answer = Answer{Raw: result.Raw}
	case result.Outcome == upstream.Answered:
		c.answer.Result = result.Response()
	case line.Submitted:
	case line.State() == journey.Unknown:
		c.conclude(c.CheckOutcomes(skill))
	case !line.Touched():
		c.answer.Line = nil
		c.conclude(cmp.Or(limited, notSent(skill, result, c.answer.Submit.Calls[0].Reason)))
	}
	return line.Touched() || result.Outcome == upstream.Refused
}

func notSent(skill *plan.Skill, result upstream.Result, reason string) *refusal.Refusal {
	switch result.Outcome {
	case upstream.Refused:
		return refusal.UpstreamRefused.With(skill.Tool, result.Reason)
	case upstream.Unreached:
		return refusal.UpstreamUnavailable.With(skill.Tool, result.Reason)
	default:
		return refusal.Unevaluable.With(skill.Tool, reason)
	}
}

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
	ctx, cancel := context.WithTimeout(ctx, submit.Lease)
	defer cancel()
	err := h.commit(ctx)
	// An outcome that is not stored becomes unknown, so a short outage of the store is waited out.
	for h.held && isOutage(err) && ctx.Err() == nil {
		time.Sleep(storeRetry)
		err = h.commit(ctx)
	}
	h.held = h.held || err == nil
	return until.Sub(now()), err
}

// isOutage tells a store that failed from one that said no.
func isOutage(err error) bool {
	return err != nil && !errors.Is(err, store.ErrConflict) && !errors.Is(err, store.ErrInDoubt) && !errors.As(err, new(*journey.NoPlaceError))
}

func (h *holder) Recheck(ctx context.Context, line *journey.Line) (string, bool) {
	if refused := h.recheck(ctx, line); refused != nil {
		return h.Say(refused.Sentence), false
	}
	return "", true
}

func (h *holder) Call(ctx context.Context, request upstream.Request) upstream.Result {
	clear(h.heard.results)
	return h.station.Upstreams.Call(ctx, request)
}

// receipt is a recorded answer, without the room, which a retry sees as it is then.
type receipt struct {
	Fingerprint string          `json:"fingerprint,omitempty"`
	Answer      Answer          `json:"answer"`
	Raw         json.RawMessage `json:"raw,omitempty"`
}

func (v *visit) keepReceipt(inFlight *journey.Submit, answer Answer) {
	if inFlight.Receipt != "" {
		v.receipt = &store.Receipt{Name: inFlight.Receipt, At: v.Now, Answer: expression.Encode(receipt{inFlight.Fingerprint, answer, answer.Raw})}
	}
}

// clientReceipt names the receipt of an immediate write that came with an idempotency key.
func (c *command) clientReceipt() (name, fingerprint string) {
	if c.request.IdempotencyKey == "" {
		return "", ""
	}
	return fmt.Sprintf("key %x", sha256.Sum256([]byte(c.request.IdempotencyKey))),
		fmt.Sprintf("%x", sha256.Sum256(expression.Encode([]any{c.request.Tool, c.args})))
}

func (c *command) replayImmediate(ctx context.Context, skill *plan.Skill) (replayed bool, refused *refusal.Refusal) {
	if !skill.Immediate || c.request.IdempotencyKey == "" {
		return false, nil
	}
	name, fingerprint := c.clientReceipt()
	return c.replay(ctx, name, fingerprint)
}

// replay answers a retry from its receipt, if it has one.
func (c *command) replay(ctx context.Context, name, fingerprint string) (replayed bool, refused *refusal.Refusal) {
	var first receipt
	stored, err := c.station.Store.Receipt(ctx, c.key, name)
	if err == nil && stored != nil {
		err = expression.DecodeInto(stored, &first)
	}
	switch {
	case err != nil:
		c.failure = err
	case stored == nil:
		return false, nil
	case first.Fingerprint != fingerprint:
		return true, refusal.KeyReused.With()
	default:
		c.answer, c.answer.Raw = first.Answer, first.Raw
	}
	return true, nil
}
