package engine

import (
	"errors"
	"slices"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// The steps in this file send each call of a submit at most once. The intent to send is stored before the
// call is made, and the room is held under a lease, so whoever finds the lease expired knows which call may have arrived.

func beginSending(c *Command) outcome {
	if submit := &c.submit; submit.alone != nil {
		submit.dispatch = c.state.BeginAlone(submit.lines[0])
	} else {
		submit.dispatch = c.state.BeginSubmit(submit.lines, submit.digest, submit.receiptName())
	}
	return proceed
}

// nextCall picks the steps for the next call. Only the first call can rely on the guards that were checked
// before the submit began, because each call may change the data that later guards read.
func nextCall(c *Command) outcome {
	submit := &c.submit
	if submit.send = submit.dispatch.Next(); submit.send == nil {
		return continueWith(endSubmit, releaseRoom, finish)
	}
	justChecked := submit.checked && !submit.send.Resend && (len(submit.send.Lines) == 1 || !c.state.LeavesTraces(submit.send.Lines[0]))
	submit.checked = false
	if justChecked || len(submit.dispatch.ToCheck(submit.send)) == 0 {
		return continueWith(sendSteps()...)
	}
	return continueWith(append([]step{endsBeforeShutdown, storeLastOutcome}, guardsThenSend()...)...)
}

func guardsThenSend() []step { return append([]step{queueCallGuards, callGuardsHold}, sendSteps()...) }

func sendSteps() []step {
	return []step{storeOutcomeBeforeAuthorizing, authorizeCall, endsBeforeShutdown, recordIntent, storeIntent, callIsStillWanted, makeCall, nextCall}
}

// needsCredential reports whether a call to an upstream carries a credential that may have to be fetched.
func (c *Command) needsCredential(upstream string) bool {
	spec := c.state.Plan.Upstream(upstream)
	return spec != nil && spec.Auth != nil
}

// storeOutcomeBeforeAuthorizing commits first, so that a crash while a token issuer is slow does not make the last
// outcome unknown.
func storeOutcomeBeforeAuthorizing(c *Command) outcome {
	send := c.submit.send
	if len(c.submit.attempts) == 0 || !c.needsCredential(send.Call.Upstream) || reply[Hold](c) != nil {
		return proceed
	}
	return c.hold(slices.Concat(c.submit.dispatch.InProgress(send), send.Lines), false) // The call's guards may have just taken locks.
}

func authorizeCall(c *Command) outcome { return c.authorize(c.submit.send.Call.Upstream) }

// authorize sets c.unauthorized.
func (c *Command) authorize(upstream string) outcome {
	if c.unauthorized = nil; !c.needsCredential(upstream) {
		return proceed
	}
	authorized := reply[Authorize](c)
	if authorized == nil {
		return ask(&Authorize{Upstream: upstream})
	}
	if authorized.Err != nil {
		c.unauthorized = &toolcall.Result{Outcome: toolcall.Unreached, Reason: authorized.Err.Error()}
	}
	return proceed
}

func endsBeforeShutdown(c *Command) outcome {
	switch shutdown := reply[CheckShutdown](c); {
	case shutdown == nil:
		return ask(&CheckShutdown{Upstream: c.submit.send.Call.Upstream})
	case shutdown.TooLate:
		return c.withhold(refusal.Stopping.With())
	default:
		return proceed
	}
}

func (c *Command) withhold(refused *refusal.Refusal) outcome {
	c.submit.dispatch.Withhold(c.submit.send, refused)
	return continueWith(nextCall)
}

// hold asks for a commit that keeps only the locks of these lines.
func (c *Command) hold(lines []*journey.Line, beforeSend bool) outcome {
	if c.state.Room.Submit != nil {
		c.state.UpdateJournal()
	}
	return ask(&Hold{KeepLocks: c.submit.locksOf(lines), BeforeSend: beforeSend})
}

// storeLastOutcome commits before the lookups, so that a crash during them does not make the last outcome unknown.
func storeLastOutcome(c *Command) outcome {
	if reply[Hold](c) == nil {
		return c.hold(c.submit.dispatch.InProgress(c.submit.send), false)
	}
	return proceed
}

func queueCallGuards(c *Command) outcome {
	submit, lock := &c.submit, LockOrWait
	// A write never waits while it holds a lock, and a line that is in progress cannot give up its own.
	if len(submit.locksOf(submit.dispatch.InProgress(submit.send))) > 0 {
		lock = LockOrGiveUp
	}
	c.queueGuards(submit.dispatch.ToCheck(submit.send), lineToSend|lineInSubmit, lock)
	for _, s := range submit.toCheck {
		if c.state.LeavesTraces(s.line) {
			s.ahead = submit.send.Lines[:slices.Index(submit.send.Lines, s.line)]
		}
	}
	return proceed
}

// callGuardsHold takes a refused line out of the call. The rest of the submit goes on.
func callGuardsHold(c *Command) outcome {
	outcome := c.checkQueued()
	refused, state := outcome.refused, protocol.Failed
	if refused == nil {
		return outcome
	}
	if refusal.LookupBusy.HasCode(refused.Code) || refusal.LookupUnresolved.HasCode(refused.Code) || refusal.ValuesChanged.HasCode(refused.Code) {
		state = protocol.Held
	}
	c.submit.dispatch.Refuse(c.submit.send, c.submit.toCheck[0].line, state, refused)
	return proceed
}

func recordIntent(c *Command) outcome {
	send := c.submit.send
	send.Locks = c.submit.locksOf(send.Lines)
	if !c.submit.dispatch.RecordIntent(send) {
		return continueWith(nextCall)
	}
	if c.unauthorized != nil { // The intent and its failure are stored together, so the call can never be taken for unknown.
		c.submit.dispatch.DropClaims(send)
		c.recordResult(*c.unauthorized, false)
		return continueWith(nextCall)
	}
	return proceed
}

func storeIntent(c *Command) outcome {
	dispatch, send := c.submit.dispatch, c.submit.send
	hold := reply[Hold](c)
	if hold == nil {
		return c.hold(slices.Concat(dispatch.InProgress(send), send.Lines), true)
	}
	if limit, reached := errors.AsType[*journey.RateLimitError](hold.Rejected); reached {
		return c.withhold(dispatch.RateLimited(send, limit))
	}
	if hold.Rejected != nil {
		return c.withhold(refusal.LookupBusy.With())
	}
	return proceed
}

// callIsStillWanted checks the connection once more, now that the write is stored, in case a repeat came
// too early to find it. If the call names no room, nothing makes a repeat wait for it while it is at its guards.
func callIsStillWanted(c *Command) outcome {
	write := 0
	if c.state.Roomless {
		write = c.result.Write.Number
	}
	outcome := c.checkConnection(write)
	if outcome.refused == nil {
		return outcome
	}
	c.recordResult(toolcall.Result{Outcome: toolcall.Unreached, Reason: c.state.Say(outcome.refused.Sentence)}, true)
	return continueWith(nextCall)
}

func makeCall(c *Command) outcome {
	c.repeat.mayBeOvertaken = false // A write that has begun is finished, whatever the host does.
	if sent := reply[Send](c); sent != nil {
		c.recordResult(redact.Result(sent.rules, sent.args, sent.Result), false)
		return proceed
	}
	send := c.submit.send
	return ask(&Send{
		Request: toolcall.Request{Upstream: send.Intent.Upstream, Tool: send.Intent.Tool, Args: send.Args, Key: send.Key},
		secrets: secrets{c.state.SkillOf(send.Lines[0]).Redact, send.Intent.Args},
	})
}

func (c *Command) recordResult(result toolcall.Result, cancelled bool) {
	submit := &c.submit
	made := attempt{submit.send, result, c.outcomeOf(submit.send.Call.FailedWhen, result)}
	made.outcome.Cancelled = cancelled
	submit.attempts, c.lastCall = append(submit.attempts, made), madeCall{made.send.Key, made.outcome}
	submit.dispatch.RecordOutcome(made.send, made.outcome)
}

func endSubmit(c *Command) outcome {
	t, submit := c.state, &c.submit
	hadJourney := t.Room.Journey != nil
	c.result.Answer.Submit = submit.dispatch.Finish()
	t.AdvanceAuditJourney(submit.lines)
	c.followSelection()
	c.renewSecretKey()
	if submit.alone != nil {
		if c.result.resume.foundNoJourney && t.Failed {
			t.CloseAgain()
		}
		c.answerImmediate(hadJourney)
		c.keepAnswerForRepeats(submit.lines[0])
	} else {
		t.KeepReceipt(submit.receiptName(), "", c.result.Answer)
	}
	c.takeUpdates()
	return proceed
}

func releaseRoom(c *Command) outcome {
	if reply[Hold](c) == nil {
		return c.hold(nil, false)
	}
	return proceed
}

// LastSent returns the key and the response of the command's last call, if that call was sent. A caller
// that has lost the room can pass them on to the room's new holder, who has recorded the call as unknown.
func (c *Command) LastSent() (key string, reply journey.Reply) {
	if last := c.lastCall; last.outcome.State == protocol.Sent {
		return last.key, last.outcome.Reply
	}
	return "", journey.Reply{}
}
