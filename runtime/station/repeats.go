package station

import (
	"context"
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/render/catalog"
	"convoy.dev/convoy/runtime/store"
)

const (
	// repeatWindow is how long an equal call counts as the repeat of one whose answer was lost.
	repeatWindow = 10 * time.Minute
	// shortFingerprint is how many characters tell apart the few latest writes of a room.
	shortFingerprint = 20
)

var (
	sayRepeat        = catalog.Define("SayRepeat")
	sayRepeatErrored = catalog.Define("SayRepeatErrored")
	sayRepeatWaits   = catalog.Define("SayRepeatWaits")
)

// serveRepeat answers a call of a write that repeats an earlier one, and reports whether it does.
// call is the line that it would otherwise add.
func (c *command) serveRepeat(ctx context.Context, skill *plan.Skill, call *journey.Line) (isRepeat bool, refused *refusal.Refusal) {
	c.fingerprint = c.callFingerprint()
	if key := c.request.IdempotencyKey; key != "" {
		call.ClientKey = journey.ClientKey{Receipt: "key " + hash([]byte(key)), Fingerprint: c.fingerprint}
	}
	switch {
	case c.real != nil: // The real command has found that there is nothing to replay.
	case call.ClientKey.Receipt != "":
		isRepeat, refused = c.repeatByKey(ctx, skill, call.ClientKey.Receipt)
	default:
		isRepeat, refused = c.repeatUnanswered(ctx, skill)
	}
	if isRepeat || c.failure != nil || !skill.Immediate {
		return isRepeat || c.failure != nil, refused
	}
	line := c.WaitingLine(call)
	if line == nil {
		return false, nil
	}
	if line.ClientKey.Receipt == "" {
		line.ClientKey = call.ClientKey
	}
	return true, c.resume(ctx, skill, line)
}

// repeatByKey answers with the write that has this idempotency key, as it stands now.
func (c *command) repeatByKey(ctx context.Context, skill *plan.Skill, name string) (bool, *refusal.Refusal) {
	if write := c.Room.EqualWrite(c.fingerprint[:shortFingerprint]); write != nil && write.Receipt == name {
		c.delivery = &store.DeliveryMark{WriteRef: store.WriteRef{RoomKey: c.key, Number: write.Number}, From: write.Number}
	}
	if line := c.Room.OpenLine(func(line *journey.Line) bool { return line.ClientKey.Receipt == name }); line != nil {
		if !c.isSameCall(line.ClientKey.Fingerprint) {
			return true, refusal.KeyReused.With()
		}
		return true, c.resume(ctx, skill, line)
	}
	first := c.readReceipt(ctx, name)
	return first != nil, c.replay(first)
}

// repeatUnanswered answers with the room's equal write, if the agent cannot have seen that one finish.
func (c *command) repeatUnanswered(ctx context.Context, skill *plan.Skill) (bool, *refusal.Refusal) {
	write := c.Room.EqualWrite(c.fingerprint[:shortFingerprint])
	isLive := write != nil && write.FinalState != protocol.Failed && write.FinalState != protocol.Removed
	if c.mayBeOvertaken = isLive || c.state.roomless; !isLive {
		return false, nil
	}
	overlapped := write.Number > *c.state.finishedWrites
	if !overlapped && write.Number <= c.Room.Writes.Superseded {
		return false, nil
	}
	ref := store.WriteRef{RoomKey: c.key, Number: write.Number}
	var row *store.Unanswered
	if overlapped {
		row, c.failure = c.station.Store.Unanswered(ctx, ref)
	} else if row, c.failure = c.station.lostAnswer(ctx, ref); row == nil {
		return false, nil
	}
	c.delivery = &store.DeliveryMark{WriteRef: ref, From: ref.Number}
	if row != nil && row.Delivery == store.DeliveryLost { // Other replicas must now wait for the mark of this answer.
		c.unanswered = c.unansweredRow()
		c.unanswered.At, c.unanswered.Answer = row.At, row.Answer
	}
	if line := c.Room.OpenLine(func(line *journey.Line) bool { return line.ID == write.Line }); line != nil {
		return true, c.resume(ctx, skill, line)
	}
	if c.repeated, c.notice = true, new(sayRepeat.With()); write.FinalState == protocol.Errored {
		c.notice = new(sayRepeatErrored.With())
	}
	c.answer.Line = &protocol.LineView{ID: write.Line, Skill: skill.Name, State: write.FinalState}
	if row != nil && row.Answer != nil {
		if first := c.decodeReceipt(row.Answer); first != nil {
			c.answer = first.Answer
		}
	}
	return true, nil
}

// resume serves a repeat whose line has not ended. An immediate line goes on if it can. What was
// approved or confirmed is what goes out, so invoke is not made again, but every rule is checked again.
func (c *command) resume(ctx context.Context, skill *plan.Skill, line *journey.Line) *refusal.Refusal {
	c.mayBeOvertaken = false // A line goes out once, whichever call resumes it.
	var refused *refusal.Refusal
	switch {
	case line.UnknownCall() != nil && (!c.state.roomless || !c.MayResend(line)):
		return c.OutcomeUnknown(skill, line)
	case !slices.Contains(c.Room.Lines, line):
		return refusal.PartlySent.With(line.ID)
	case skill.Immediate && (c.consent == nil || c.consent.Given):
		refused = c.checkWaiting(ctx, skill, line)
	}
	waits := !skill.Immediate || refused != nil && refusal.ApprovalPending.HasCode(refused.Code)
	if !waits && refused != nil {
		return refused
	}
	c.answer.Line = new(c.ViewLine(line))
	if waits {
		c.repeated, c.notice = true, new(sayRepeatWaits.With())
		return nil
	}
	if refused = c.sendAlone(skill, line); c.send != nil {
		c.noteWrite(line)
		if c.consent == nil { // A host that brings the person's word repeats the call unseen by the agent.
			c.notice = new(sayRepeatWaits.With())
		}
	}
	return refused
}

func (c *command) checkWaiting(ctx context.Context, skill *plan.Skill, line *journey.Line) *refusal.Refusal {
	c.TriggerPending()
	if refused := c.CheckOutcomes(skill, line); refused != nil {
		return refused
	}
	if refused := c.CheckWaiting(line); refused != nil {
		return refused
	}
	c.locking = lockOrWait
	return c.recheck(ctx, line)
}

// isOvertaken reports whether the host has given up on this call before it began, and may have made
// its write through a repeat already. That happens when a replica is stalled, and reads the call late.
func (c *command) isOvertaken() bool { return c.mayBeOvertaken && c.state.hasHungUp() }

// checkStillWanted refuses a write, once it is stored, if its repeat may have come too early to find it.
// With no room, nothing makes a repeat wait for a call that is still at its guards.
func (c *command) checkStillWanted(ctx context.Context) *refusal.Refusal {
	if c.isOvertaken() {
		return refusal.HostHungUp.With()
	}
	if !c.mayBeOvertaken || !c.state.roomless {
		return nil
	}
	switch row, err := c.station.Store.Unanswered(ctx, c.delivery.WriteRef); {
	case err != nil:
		return refusal.StateUnreadable.With()
	case row != nil && row.Delivery == store.DeliveryLost:
		return refusal.HostHungUp.With()
	default:
		return nil
	}
}

// noteWrite records that this call has added or resumed a line, and that its answer has not been written yet.
func (c *command) noteWrite(line *journey.Line) {
	if c.real != nil {
		return
	}
	write := c.Room.RecordWrite(c.fingerprint[:shortFingerprint], line, *c.state.finishedWrites)
	c.delivery = &store.DeliveryMark{WriteRef: store.WriteRef{RoomKey: c.key, Number: write.Number}}
	c.unanswered = c.unansweredRow()
}

func (c *command) unansweredRow() *store.Unanswered {
	row := &store.Unanswered{WriteRef: c.delivery.WriteRef, Request: c.request.ID, Arrived: c.state.arrived, At: c.station.Now(), Delivery: store.DeliveryPending}
	if c.state.hasHungUp() {
		row.Delivery = store.DeliveryLost
	}
	if c.state.roomless {
		row.Fingerprint = c.fingerprint
	}
	return row
}

// isRunningEqualWrite reports whether what keeps a call from its room is the very write that it repeats.
// It then waits for as long as that takes, because to be told to try again would end in a second write.
func (s *Station) isRunningEqualWrite(ctx context.Context, key protocol.RoomKey, state *callState) bool {
	v, err := s.read(ctx, key)
	if err != nil {
		return false
	}
	c := v.command(state)
	if _, refused := c.accept(ctx); refused != nil {
		return false
	}
	write := c.Room.EqualWrite(c.callFingerprint()[:shortFingerprint])
	return write != nil && write.Number > c.Room.FinishedWrites()
}
