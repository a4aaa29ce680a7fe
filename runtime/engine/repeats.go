package engine

import (
	"cmp"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var (
	sayRepeat        = catalog.Define("SayRepeat")
	sayRepeatErrored = catalog.Define("SayRepeatErrored")
	sayRepeatWaits   = catalog.Define("SayRepeatWaits")
)

// repeatState is what a command has found out about earlier calls that equal its own.
type repeatState struct {
	fingerprint string
	// mayBeOvertaken is true for a write with no key if an equal write has been made, or if that cannot be
	// known. If its host has disconnected, a repeat may already have done its work.
	mayBeOvertaken bool
	// notice tells the agent that its call was a repeat.
	notice *catalog.Sentence
}

// isNotARepeat answers a call that repeats an earlier write, so that it adds no second line.
func isNotARepeat(c *Command, s *subject) outcome {
	if c.repeat.fingerprint == "" {
		c.repeat.fingerprint = c.fingerprint()
	}
	findRepeat := c.repeatWithoutKey
	if key := c.call.Request.IdempotencyKey; key != "" {
		s.line.ClientKey = journey.ClientKey{Receipt: "key " + hash([]byte(key)), Fingerprint: c.repeat.fingerprint}
		findRepeat = c.repeatByKey
	}
	if outcome := findRepeat(s); outcome.stops() || !s.skill.Immediate {
		return outcome
	}
	waiting := c.state.WaitingLine(s.line)
	if waiting == nil {
		return proceed
	}
	waiting.ClientKey = cmp.Or(waiting.ClientKey, s.line.ClientKey)
	return c.resume(s.skill, waiting)
}

// repeatByKey answers with the current state of the write that has this idempotency key.
func (c *Command) repeatByKey(s *subject) outcome {
	room, name := c.state.Room, s.line.ClientKey.Receipt
	if write := room.EqualWrite(c.repeat.fingerprint); write != nil && write.Receipt == name {
		c.result.Write = &AnsweredWrite{Number: write.Number, IsRepeat: true}
	}
	switch line := room.OpenLine(func(line *journey.Line) bool { return line.ClientKey.Receipt == name }); {
	case line == nil:
		return c.replayReceipt(name)
	case !c.isSameCall(line.ClientKey.Fingerprint):
		return refuse(refusal.KeyReused.With())
	default:
		return c.resume(s.skill, line)
	}
}

// replayReceipt answers with a recorded answer, and proceeds if there is none.
func (c *Command) replayReceipt(name string) outcome {
	switch read := reply[ReadReceipt](c); {
	case read == nil:
		return ask(&ReadReceipt{Name: name})
	case read.Receipt == nil:
		return proceed
	case !c.isSameCall(read.Receipt.Fingerprint):
		return refuse(refusal.KeyReused.With())
	default:
		c.result.Answer, c.result.Repeated = read.Receipt.Answer, true
		return continueWith(decided)
	}
}

// isSameCall reports whether a recorded fingerprint matches this call. A submit has no fingerprint.
// Room format 1 hashed numbers as they were written.
func (c *Command) isSameCall(recorded string) bool {
	return recorded == c.repeat.fingerprint || recorded == hash(exactjson.Encode([]any{c.call.Request.Tool, c.args}))
}

// repeatWithoutKey answers with the room's equal write, if the agent cannot have seen that write finish.
func (c *Command) repeatWithoutKey(s *subject) outcome {
	room := c.state.Room
	write := room.EqualWrite(c.repeat.fingerprint)
	isLive := write != nil && write.FinalState != protocol.Failed && write.FinalState != protocol.Removed
	if c.repeat.mayBeOvertaken = isLive || c.state.Roomless; !isLive {
		return proceed
	}
	overlapped := write.Number > c.call.FinishedWrites
	if !overlapped && write.Number <= room.Writes.Superseded {
		return proceed
	}
	delivery := reply[ReadDelivery](c)
	switch {
	case delivery == nil:
		return ask(&ReadDelivery{Number: write.Number, Wait: !overlapped})
	case delivery.Unanswered == nil && !overlapped:
		return proceed
	case delivery.Lost: // Other replicas must now wait until this answer is marked as delivered.
		c.state.Unanswered = delivery.Unanswered
		c.state.Unanswered.Fingerprint = c.repeat.fingerprint
	}
	c.result.Write = &AnsweredWrite{Number: write.Number, IsRepeat: true}
	if line := room.OpenLine(func(line *journey.Line) bool { return line.ID == write.Line }); line != nil {
		return c.resume(s.skill, line)
	}
	if c.result.Repeated, c.repeat.notice = true, new(sayRepeat.With()); write.FinalState == protocol.Errored {
		c.repeat.notice = new(sayRepeatErrored.With())
	}
	c.result.Answer.Line = &protocol.LineView{ID: write.Line, Skill: s.skill.Name, State: write.FinalState}
	if delivery.Unanswered != nil && delivery.Unanswered.Receipt != nil {
		c.result.Answer = delivery.Unanswered.Receipt.Answer
	}
	return continueWith(decided)
}

// resume serves a repeat whose line has not ended. An immediate line is sent if it can be. The invoke is not
// made again, because what was approved or confirmed must be what is sent, but every rule is checked again.
func (c *Command) resume(skill *plan.Skill, line *journey.Line) outcome {
	t := c.state
	c.repeat.mayBeOvertaken = false // A line is sent once, whichever call resumes it.
	switch {
	case line.UnknownCall() != nil && (!t.Roomless || !t.MayResend(line)):
		return refuse(t.OutcomeUnknown(skill, line))
	case !slices.Contains(t.Room.Lines, line):
		return refuse(refusal.PartlySent.With(line.ID))
	case !skill.Immediate:
		return c.answerStillWaiting(line)
	case c.consent != nil && !c.consent.Given: // The person has declined, so there is nothing to check.
		c.subject = &subject{skill: skill, line: line}
		return continueWith(sendResumedLine)
	}
	t.TriggerPending()
	c.subject = c.pendingSubject(line, t.ProgressOf(t.Room.Lines))
	c.subject.is, c.subject.lock = c.subject.is|resumedLine, LockOrWait
	if t.NeedsGuards(line) {
		c.subject.is |= lineToSend
	}
	return continueWith(checkResumedLine, sendResumedLine)
}

func checkResumedLine(c *Command) outcome {
	outcome := checkSubject(c)
	if outcome.refused != nil && refusal.ApprovalPending.HasCode(outcome.refused.Code) {
		return c.answerStillWaiting(c.subject.line)
	}
	return outcome
}

func (c *Command) answerStillWaiting(line *journey.Line) outcome {
	c.result.Answer.Line = new(c.state.ViewLine(line))
	c.result.Repeated, c.repeat.notice = true, new(sayRepeatWaits.With())
	return continueWith(decided)
}

func sendResumedLine(c *Command) outcome {
	c.result.Answer.Line = new(c.state.ViewLine(c.subject.line))
	refused := c.sendAlone(c.subject)
	if c.submit.lines != nil {
		c.recordWrite(c.subject.line)
		if c.consent == nil { // A host that brings the person's answer repeats the call without the agent seeing it.
			c.repeat.notice = new(sayRepeatWaits.With())
		}
	}
	return refuse(refused)
}

// hostStillWaits refuses a call whose host gave up on it before it began, if a repeat may already have made
// its write. That happens when a replica stalls and reads the call late.
func hostStillWaits(c *Command, _ *subject) outcome { return c.checkConnection(0) }

func (c *Command) checkConnection(write int) outcome {
	if !c.repeat.mayBeOvertaken {
		return proceed
	}
	switch connection := reply[CheckConnection](c); {
	case connection == nil:
		return ask(&CheckConnection{Write: write})
	case connection.Err != nil:
		return refuse(refusal.StateUnreadable.With())
	case connection.Closed:
		return refuse(refusal.HostDisconnected.With())
	default:
		return proceed
	}
}

// recordWrite records that this call has added or resumed a line, and that its answer has not been delivered yet.
func (c *Command) recordWrite(line *journey.Line) {
	write := c.state.Room.RecordWrite(c.repeat.fingerprint, line, c.call.FinishedWrites)
	c.result.Write = &AnsweredWrite{Number: write.Number}
	c.state.Unanswered = &journey.UnansweredWrite{Number: write.Number, Fingerprint: c.repeat.fingerprint}
}

// keepAnswerForRepeats records the answer to an immediate write, if its line has ended and may have had an effect.
func (c *Command) keepAnswerForRepeats(line *journey.Line) {
	t, answer := c.state, c.result.Answer
	t.Unanswered = &journey.UnansweredWrite{Number: c.result.Write.Number, Fingerprint: c.repeat.fingerprint}
	isOpen := t.Room.OpenLine(func(other *journey.Line) bool { return other == line }) != nil
	if !isOpen && (line.Submitted || line.Errors > 0) {
		t.Unanswered.Receipt = &journey.Receipt{Answer: answer}
		t.KeepReceipt(line.ClientKey.Receipt, line.ClientKey.Fingerprint, answer)
	}
}
