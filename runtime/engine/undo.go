package engine

import (
	"cmp"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// The steps in this file send an undo in the same way as a submit: each intent is stored before its call is made.

func undoSteps() []step { return []step{readArchivedUndos, beginUndo, nextUndoCall} }

func readArchivedUndos(c *Command) outcome {
	if len(c.undo.Undo.Archives) == 0 {
		return proceed
	}
	read := reply[ReadArchive](c)
	if read == nil {
		return ask(&ReadArchive{Journey: c.undo.Undo.Journey})
	}
	c.state.AddArchived(c.undo, read.Runs)
	return proceed
}

func beginUndo(c *Command) outcome {
	if reply[Decided](c) == nil {
		return ask(&Decided{Sends: true})
	}
	c.state.BeginUndo(c.undo)
	return proceed
}

func nextUndoCall(c *Command) outcome {
	call := c.undo.NextUndoCall()
	if call != nil {
		shutdown := reply[CheckShutdown](c)
		if shutdown == nil {
			return ask(&CheckShutdown{Upstream: call.Intent.Upstream})
		}
		c.result.resume.undoStopped = shutdown.TooLate
	}
	if call == nil || c.result.resume.undoStopped {
		c.state.FinishUndo()
		c.takeUpdates()
		return continueWith(releaseRoom, finish)
	}
	return continueWith(storeUndoOutcomeBeforeAuthorizing, authorizeUndo, recordUndoIntent, storeUndoIntent, sendUndo, nextUndoCall)
}

func storeUndoOutcomeBeforeAuthorizing(c *Command) outcome {
	if c.needsCredential(c.undo.NextUndoCall().Intent.Upstream) && reply[Hold](c) == nil {
		return c.hold(nil, false)
	}
	return proceed
}

func authorizeUndo(c *Command) outcome { return c.authorize(c.undo.NextUndoCall().Intent.Upstream) }

func recordUndoIntent(c *Command) outcome {
	call := c.undo.NextUndoCall()
	intent := call.Intent
	c.undoCall = toolcall.Request{Upstream: intent.Upstream, Tool: intent.Tool, Args: intent.Encode(), Key: c.state.RecordUndoIntent(c.undo, call)}
	if c.unauthorized != nil {
		c.state.RecordUndoOutcome(c.undo, c.outcomeOf(nil, *c.unauthorized))
		return continueWith(nextUndoCall)
	}
	return proceed
}

// storeUndoIntent cannot be rejected, because an undo takes neither a lock nor a rate limit slot.
func storeUndoIntent(c *Command) outcome {
	if reply[Hold](c) == nil {
		return c.hold(nil, true)
	}
	return proceed
}

func sendUndo(c *Command) outcome {
	sent := reply[Send](c)
	if sent == nil {
		call := c.undo.NextUndoCall()
		rules := cmp.Or(c.state.Plan.SkillByName[call.Skill], &plan.Skill{}).Redact
		return ask(&Send{Request: c.undoCall, secrets: secrets{rules, call.Intent.Args}})
	}
	outcome := c.outcomeOf(c.state.Plan.FailedWhen[c.undoCall.Upstream], redact.Result(sent.rules, sent.args, sent.Result))
	c.lastCall = madeCall{c.undoCall.Key, outcome}
	c.state.RecordUndoOutcome(c.undo, outcome)
	return proceed
}
