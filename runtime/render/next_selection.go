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

// isPartlySent reports whether a blocker blames a line that cannot be removed.
func (n *answerText) isPartlySent(blocker protocol.BlockerView) bool {
	return slices.ContainsFunc(n.pending, func(line protocol.LineView) bool { return line.ID == blocker.Line && line.PartlySent })
}

// awaitsSubmit reports whether a blocker can only be cleared by a later submit, so that everything else has to come first.
func (n *answerText) awaitsSubmit(blocker protocol.BlockerView) bool {
	return hasCode(blocker.Code, refusal.ApprovalPending) || hasCode(blocker.Code, refusal.LineErrored) && n.isPartlySent(blocker)
}

// clearLine deals with the first line that blocks the submit, unless doing a step would unblock it.
func (n *answerText) clearLine() *nextStep {
	step := n.doNeededStep()
	canDoStep := step != nil && len(step.Tools) > 0
	blocker := n.blockerWith(func(blocker protocol.BlockerView) bool {
		return blocker.Line != "" && !n.awaitsSubmit(blocker) && (!canDoStep || !hasCode(blocker.Code, refusal.TaskWaiting))
	})
	if blocker == nil {
		return nil
	}
	switch id := blocker.Line; {
	case n.isPartlySent(*blocker):
		return advise(protocol.AdviseAdmin, nextWait.With())
	case hasCode(blocker.Code, refusal.LineErrored):
		return advise(protocol.AdviseCheck, nextErrored.With(id)).with("line", id)
	case hasCode(blocker.Code, refusal.ApprovalRejected):
		return advise(protocol.AdviseCall, nextRejected.With(id), plan.RemoveFromSelection).with("line", id)
	default:
		return advise(protocol.AdviseCall, nextRemove.With(id), plan.RemoveFromSelection).with("line", id)
	}
}

// changeSelection answers a submit guard, which blames no line. A missing step may be all that it lacks, so that goes
// first, unless the guard has just refused the call or would judge that step at once.
func (n *answerText) changeSelection() *nextStep {
	blocker := n.blockerWith(func(blocker protocol.BlockerView) bool {
		return blocker.Line == "" && hasCode(blocker.Code, refusal.GuardFailed)
	})
	if blocker == nil {
		return nil
	}
	staged := toolsOf(n.neededSteps(), func(method protocol.MethodView) bool { return !method.Immediate })
	if step := n.doNeededStep(); step != nil && len(step.Tools) > 0 && !n.isRefused(refusal.GuardFailed) &&
		!slices.ContainsFunc(step.Tools, func(tool string) bool { return !slices.Contains(staged, tool) }) {
		return step
	}
	return advise(protocol.AdviseTell, nextChange.With())
}

// afterOtherBlocker covers what is in the way of the submit, and that no open step and no removal can clear.
func (n *answerText) afterOtherBlocker() *nextStep {
	other := n.blockerWith(func(blocker protocol.BlockerView) bool {
		return !n.awaitsSubmit(blocker) && !hasCode(blocker.Code, refusal.EmptySelection)
	})
	awaited := n.blockerWith(func(blocker protocol.BlockerView) bool { return hasCode(blocker.Code, refusal.ApprovalPending) })
	errored := n.blockerWith(n.awaitsSubmit)
	switch {
	case other != nil && n.stalledStep() != nil:
		return n.readAgain()
	case other != nil:
		return advise(protocol.AdviseTell, nextChange.With())
	case n.call.OpensAtSubmit != "": // Its rules may refuse the submit.
		return startPlaybook(n.call.OpensAtSubmit)
	case awaited != nil:
		return n.submitWith(protocol.AdviseLater, nextApproval)
	case errored != nil:
		return advise(protocol.AdviseCheck, nextErroredPartly.With(errored.Line)).with("line", errored.Line)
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
	case n.submitSentNothing() || slices.ContainsFunc(n.pending, func(line protocol.LineView) bool {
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

// submitSentNothing reports whether this call was a submit in which no call went out. Another one may well do the same.
func (n *answerText) submitSentNothing() bool {
	return n.call.Tool == plan.SubmitSelection && n.Submit != nil && n.Submit.State != protocol.Complete && !n.submitHas(protocol.Sent)
}

func (n *answerText) submitWith(advice protocol.Advice, phrase catalog.Phrase) *nextStep {
	return advise(advice, phrase.With(n.Selection.Digest), plan.SubmitSelection).with("digest", n.Selection.Digest)
}
