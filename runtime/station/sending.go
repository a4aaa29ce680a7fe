package station

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/submit"
)

// errInterrupted marks a submit that lost its room after a call may have gone out. It must never be
// decided again.
var errInterrupted = errors.New("the submit lost its room")

// sending is a decision to send lines.
type sending struct {
	lines []*journey.Line
	// receipt names the record from which the same digest is answered again.
	receipt string
	// immediate is the skill of a line that goes out alone, for the call that made it.
	immediate *plan.Skill
	// checked is true if the lines' guards have just held, under their locks.
	checked bool
}

func (c *command) submitSelection(ctx context.Context) *refusal.Refusal {
	c.digest = protocol.Truncate(c.args["digest"].(string), protocol.MaxIDBytes)
	receipt := "digest " + hash([]byte(c.digest))
	if first := c.readReceipt(ctx, receipt); first != nil || c.failure != nil {
		return c.replay(first)
	}
	c.openByEvent(ctx, nil)
	if !c.hasDigest() {
		return refusal.SelectionChanged.With()
	}
	before := c.Room.Journey
	if c.TriggerPending(); c.Room.Journey != before && !c.hasDigest() { // A playbook may bind other values.
		return refusal.SelectionChanged.With()
	}
	retry, _ := c.args["retry"].([]any)
	for _, id := range retry {
		c.Retry = append(c.Retry, id.(string))
	}
	if blockers := c.Blockers(); len(blockers) > 0 {
		return blockers[0]
	}
	// The locks of the room's own unknown call must not refuse the submit that would make it again.
	// Each line then takes its locks when its turn comes.
	pending := c.Room.Pending()
	checked := !slices.ContainsFunc(pending, func(line *journey.Line) bool { return line.UnknownCall() != nil })
	if checked {
		c.locking = lockOrWait
	}
	for _, line := range pending {
		if c.blocker = c.recheck(ctx, line); c.blocker != nil {
			c.blocker.Line = line.ID
			return c.blocker
		}
	}
	return c.sendOnceAgreed(&sending{lines: pending, receipt: receipt, checked: checked}, c.digest)
}

// hasDigest reports whether the agent's digest is that of the selection. An auditing playbook may
// bind other values, which the agent has never been shown, so its trial takes the real digest.
func (c *command) hasDigest() bool {
	if c.real != nil {
		return c.digest == c.real.currentDigest
	}
	c.currentDigest = c.Digest()
	return c.digest == c.currentDigest
}

// recheck runs again the guards of a line that waits, unless it has begun to go out.
func (c *command) recheck(ctx context.Context, line *journey.Line) *refusal.Refusal {
	if !c.NeedsGuards(line) {
		return nil
	}
	return c.checkGuards(ctx, line)
}

func (c *command) checkGuards(ctx context.Context, line *journey.Line) *refusal.Refusal {
	delete(c.lineLocks, line) // What its lookups ask for may have changed since its last check.
	return c.inquire(c.Plan.SkillByName[line.Skill], line).check(ctx, c.GuardsOf(line))
}

// dispatch sends the lines. From its first commit on, it goes on if the client hangs up.
func (c *command) dispatch(ctx context.Context) error {
	if c.send.immediate != nil && isTooLarge(journey.EncodeRoom(c.Room)) {
		return errRoomTooLarge
	}
	c.station.sending.RLock()
	defer c.station.sending.RUnlock()
	ctx = context.WithoutCancel(ctx)

	var dispatch *journey.Dispatch
	if c.send.immediate != nil {
		dispatch = c.BeginAlone(c.send.lines[0])
	} else {
		dispatch = c.BeginSubmit(c.digest, c.send.receipt)
	}
	holder := &holder{command: c}
	attempts, err := submit.Run(ctx, dispatch, holder, c.send.checked)
	if err == nil {
		c.answer.Submit = dispatch.Finish()
		c.AdvanceAuditJourney(c.send.lines)
		if c.send.immediate != nil {
			c.answerImmediate(attempts, dispatch.Withheld)
			c.keepAnswer(c.send.lines[0])
		} else {
			c.keepReceipt(c.send.receipt, receipt{Answer: c.answer})
		}
		holder.KeepLocks(nil)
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
	if attempt.Ending.State != protocol.Sent {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := c.station.decide(ctx, c.key, false, func(v *visit) error {
		v.Caller, v.essential = c.Caller, true
		v.Resolve(attempt.Send.Key, protocol.Sent, attempt.Ending.Response)
		return v.settle(ctx, false)
	}); err != nil {
		c.station.Logger.Error("A call was sent, but stays unknown in the journal", "key", attempt.Send.Key, "error", err)
	}
}

// answerImmediate shapes the answer to an immediate write.
func (c *command) answerImmediate(attempts []submit.Attempt, withheld *refusal.Refusal) {
	skill, line := c.send.immediate, c.send.lines[0]
	c.answer.Line.State = line.State()
	var main submit.Attempt
	if len(attempts) > 0 {
		main = attempts[max(0, slices.IndexFunc(attempts, func(attempt submit.Attempt) bool { return !attempt.Send.Call.Notify }))]
	}
	// With nothing to say of a playbook, the station stays out of sight.
	unseen := c.Room.Journey == nil && c.completed() == "" && c.answer.Guidance == nil && main.Result.Raw != nil
	switch {
	case line.Submitted && unseen, !line.Started() && unseen:
		c.answer = protocol.Answer{Raw: main.Result.Raw}
	case main.Ending.State == protocol.Sent:
		c.answer.Result = main.Ending.Response
	case line.Submitted:
	case line.State() == protocol.Unknown:
		c.conclude(c.OutcomeUnknown(skill, line))
	case !line.Started():
		c.answer.Line = nil
		c.conclude(cmp.Or(withheld, notSent(skill, main, c.answer.Submit.Calls[0].Reason)))
	}
}

func notSent(skill *plan.Skill, attempt submit.Attempt, heldBecause string) *refusal.Refusal {
	switch {
	case attempt.Send == nil:
		return refusal.Unevaluable.With(skill.Tool, heldBecause)
	case attempt.Ending.State == protocol.Errored:
		return refusal.UpstreamErrored.With(skill.Tool, attempt.Ending.Reason)
	case attempt.Result.Outcome == toolcall.Unreached:
		return refusal.UpstreamUnavailable.With(skill.Tool, attempt.Ending.Reason)
	default:
		return refusal.UpstreamRefused.With(skill.Tool, attempt.Ending.Reason)
	}
}
