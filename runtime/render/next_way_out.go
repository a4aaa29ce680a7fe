package render

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var (
	nextOrExit  = catalog.Define("NextOrExit", "Next", "Tools")
	nextOrLeave = catalog.Define("NextOrLeave", "Next")
	nextOrAdmin = catalog.Define("NextOrAdmin", "Next")
)

// withWayOut adds the way to end the journey, if something has gone wrong that the next step may not fix. That is
// an open exit, or else abandon_playbook, or else an admin.
func (n *answerText) withWayOut(next *nextStep) *nextStep {
	if n.Journey == nil {
		return next
	}
	if n.wantsOtherPlaybook() && n.call.MayAbandon {
		next.WayOut, next.sentence = []string{plan.AbandonPlaybook}, nextOrLeave.With(next.sentence)
		return next
	}
	if !n.mayBeStuck(next) {
		return next
	}
	next.WayOut = toolsOf(n.openSteps(), func(method protocol.MethodView) bool {
		isOfOtherStep := slices.ContainsFunc(n.neededSteps(), func(step protocol.StepView) bool { // That step would get the line.
			return slices.ContainsFunc(step.Methods, func(other protocol.MethodView) bool { return other.Tool == method.Tool && !other.Exit })
		})
		return method.Exit && isReady(method) && !isOfOtherStep && (n.Refusal == nil || method.Tool != n.call.Tool)
	})
	if len(next.WayOut) == 0 && n.call.MayAbandon {
		next.WayOut = []string{plan.AbandonPlaybook}
	}
	if len(next.WayOut) > 0 {
		next.sentence = nextOrExit.With(next.sentence, catalog.AnyOf(next.WayOut))
	} else if next.Advice != protocol.AdviseFix && next.Advice != protocol.AdviseAdmin && !n.wantsOtherPlaybook() {
		next.NeedsAdmin, next.sentence = true, nextOrAdmin.With(next.sentence)
	}
	return next
}

func (n *answerText) mayBeStuck(next *nextStep) bool {
	switch next.Advice {
	case protocol.AdviseTell, protocol.AdviseRetry, protocol.AdviseReread, protocol.AdviseCheck, protocol.AdviseAdmin:
		return true
	case protocol.AdviseFix:
		return !n.isRefused(refusal.InvalidArguments) || n.call.InProcedure
	default:
		return n.wantsOtherPlaybook() || n.Refusal != nil && n.call.Tool == plan.AbandonPlaybook || n.stalledStep() != nil ||
			n.breaksRule(next) || n.hasReopenedStep() ||
			slices.ContainsFunc(n.neededSteps(), func(step protocol.StepView) bool { return step.Reason != "" && step.Wait == nil })
	}
}

// breaksRule reports whether the next step removes a line that might be blocked again if it were written again.
func (n *answerText) breaksRule(next *nextStep) bool {
	return slices.Contains(next.Tools, plan.RemoveFromSelection) && n.blockerWith(func(blocker protocol.BlockerView) bool {
		return blocker.Line == next.Args["line"] && !hasCode(blocker.Code, refusal.LineStale)
	}) != nil
}

// hasReopenedStep reports whether a new line has replaced the line of another step, which may go on for ever.
func (n *answerText) hasReopenedStep() bool {
	return slices.ContainsFunc(n.Updates, func(update protocol.Update) bool {
		return update.Type == protocol.UpdateReplaced && slices.ContainsFunc(n.Journey.Steps, func(step protocol.StepView) bool {
			return step.Task == update.Task && step.State != protocol.StepDone
		})
	})
}
