package render

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var (
	nextRemove        = catalog.Define("NextRemove", "Line")
	nextRejected      = catalog.Define("NextRejected", "Line")
	nextErrored       = catalog.Define("NextErrored", "Line")
	nextErroredPartly = catalog.Define("NextErroredPartly", "Line")
	nextChange        = catalog.Define("NextChange")
	nextAsk           = catalog.Define("NextAsk", "Digest")
	nextButton        = catalog.Define("NextButton")
	nextSubmit        = catalog.Define("NextSubmit", "Digest")
	nextSameDigest    = catalog.Define("NextSameDigest")
	nextSubmitAgain   = catalog.Define("NextSubmitAgain", "Digest")
	nextApproval      = catalog.Define("NextApproval", "Digest")
)

// blockerWith returns the first blocker that matches, or nil.
func (n *answerText) blockerWith(matches func(protocol.BlockerView) bool) *protocol.BlockerView {
	if n.Selection == nil {
		return nil
	}
	return find(n.Selection.Blockers, matches)
}

// blockingLines lists the blockers that blame a line, apart from approvals that are awaited.
func (n *answerText) blockingLines() []protocol.BlockerView {
	if n.Selection == nil {
		return nil
	}
	return where(n.Selection.Blockers, func(blocker protocol.BlockerView) bool {
		return blocker.Line != "" && !hasCode(blocker.Code, refusal.ApprovalPending)
	})
}

// clearLine deals with the first line that blocks the submit, unless doing a step would unblock it.
func (n *answerText) clearLine() *nextStep {
	blockers := n.blockingLines()
	if len(blockers) == 0 {
		return nil
	}
	if step := n.doNeededStep(); step != nil && step.Advice != protocol.AdviseTell {
		blockers = where(blockers, func(blocker protocol.BlockerView) bool { return !hasCode(blocker.Code, refusal.TaskWaiting) })
	}
	if len(blockers) == 0 {
		return nil
	}
	blocker := blockers[0]
	isPartlySent := slices.ContainsFunc(n.pending, func(line protocol.LineView) bool { return line.ID == blocker.Line && line.PartlySent })
	switch id := blocker.Line; {
	case hasCode(blocker.Code, refusal.LineErrored) && isPartlySent:
		return advise(protocol.AdviseCheck, nextErroredPartly.With(id)).with("line", id)
	case hasCode(blocker.Code, refusal.LineErrored):
		return advise(protocol.AdviseCheck, nextErrored.With(id)).with("line", id)
	case isPartlySent:
		return advise(protocol.AdviseAdmin, nextWait.With())
	case hasCode(blocker.Code, refusal.ApprovalRejected):
		return advise(protocol.AdviseCall, nextRejected.With(id), plan.RemoveFromSelection).with("line", id)
	default:
		return advise(protocol.AdviseCall, nextRemove.With(id), plan.RemoveFromSelection).with("line", id)
	}
}

// changeSelection answers a submit guard, which blames no line. A missing step may be all that it lacks, unless the agent
// has just been refused by it.
func (n *answerText) changeSelection() *nextStep {
	blocker := n.blockerWith(func(blocker protocol.BlockerView) bool {
		return blocker.Line == "" && hasCode(blocker.Code, refusal.GuardFailed)
	})
	if blocker == nil || n.isRefused(refusal.RequiredTaskMissing, refusal.TaskWaiting) && len(n.neededSteps()) > 0 {
		return nil
	}
	return advise(protocol.AdviseTell, nextChange.With())
}

// afterOtherBlocker covers the blockers that no open step and no removal can clear.
func (n *answerText) afterOtherBlocker() *nextStep {
	other := n.blockerWith(func(blocker protocol.BlockerView) bool {
		return !hasCode(blocker.Code, refusal.ApprovalPending, refusal.EmptySelection)
	})
	awaited := n.blockerWith(func(blocker protocol.BlockerView) bool { return hasCode(blocker.Code, refusal.ApprovalPending) })
	switch {
	case other != nil && n.stalledStep() != nil:
		return n.readAgain()
	case other != nil:
		return advise(protocol.AdviseTell, nextChange.With())
	case awaited != nil:
		return n.submitWith(protocol.AdviseLater, nextApproval)
	default:
		return nil
	}
}

// submitPending names the submit of a selection that nothing blocks.
func (n *answerText) submitPending() *nextStep {
	switch {
	case len(n.pending) == 0:
		return nil
	case n.Secret != "" && !n.call.CanAsk:
		return advise(protocol.AdviseLater, nextButton.With()).with("digest", n.Selection.Digest)
	case slices.ContainsFunc(n.pending, func(line protocol.LineView) bool {
		return (line.State == protocol.Failed || line.State == protocol.Errored) && (n.Selection.Sends == nil || slices.Contains(n.Selection.Sends, line.ID))
	}):
		return n.submitWith(protocol.AdviseRetry, nextSubmitAgain)
	case n.knowsSelection():
		return advise(protocol.AdviseCall, nextSameDigest.With(), plan.SubmitSelection).with("digest", n.Selection.Digest)
	case n.Secret != "":
		return n.submitWith(protocol.AdviseCall, nextAsk)
	default:
		return n.submitWith(protocol.AdviseCall, nextSubmit)
	}
}

func (n *answerText) submitWith(advice protocol.Advice, phrase catalog.Phrase) *nextStep {
	return advise(advice, phrase.With(n.Selection.Digest), plan.SubmitSelection).with("digest", n.Selection.Digest)
}
