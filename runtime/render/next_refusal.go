package render

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var (
	nextFix       = catalog.Define("NextFix")
	nextTellOrFix = catalog.Define("NextTellOrFix")
	nextExplain   = catalog.Define("NextExplain")
	nextStartOne  = catalog.Define("NextStartOne", "Playbooks")
)

// afterRefusal answers a refusal that the room's own next step would not help with. It suggests repeating the call
// only if nothing of it has been sent.
func (n *answerText) afterRefusal() *nextStep {
	tool := n.call.Tool
	switch {
	case n.call.ReadFailed:
		return advise(protocol.AdviseFix, nextTellOrFix.With(), tool)
	case n.Refusal == nil:
		return nil
	case n.isRefused(refusal.DependencyMissing, refusal.GuardFailed) && n.call.Obstacle != nil && n.call.Obstacle.Message == n.Refusal.Message:
		return n.afterObstacle()
	case n.isRefused(refusal.DependencyMissing, refusal.GuardFailed) && n.call.Obstacle != nil && n.Journey == nil:
		return removeObstacle(n.call.Obstacle, tool)
	case n.isRefused(refusal.ExclusiveSkill) && n.call.MayStart:
		return startPlaybook(n.call.Opens...)
	case n.isFixedByNextStep():
		return nil
	case n.isRefused(refusal.RoomBusy, refusal.UpstreamUnavailable):
		return advise(protocol.AdviseLater, nextLater.With(tool), tool)
	case n.isRefused(refusal.InvalidArguments):
		return advise(protocol.AdviseFix, nextFix.With(), tool)
	case n.isRefused(refusal.GuardFailed):
		return advise(protocol.AdviseFix, nextTellOrFix.With(), tool)
	default:
		return advise(protocol.AdviseTell, nextExplain.With())
	}
}

// afterObstacle answers a refusal that no other arguments would avoid.
func (n *answerText) afterObstacle() *nextStep {
	switch remedy := n.call.Obstacle.Remedy; {
	case len(remedy.CallFirst) > 0:
		return advise(protocol.AdviseCall, nextCall.With(catalog.AnyOf(remedy.CallFirst)), remedy.CallFirst...)
	case remedy.OpenFirst != "":
		return startPlaybook(remedy.OpenFirst)
	default:
		return advise(protocol.AdviseTell, nextExplain.With())
	}
}

func startPlaybook(names ...string) *nextStep {
	next := advise(protocol.AdviseCall, nextStartOne.With(catalog.AnyOf(names)), plan.StartPlaybook).with("playbook", names[0])
	if len(names) == 1 {
		next.sentence = nextCallWith.With(plan.StartPlaybook, exactjson.Text(next.Args))
	}
	return next
}

// isFixedByNextStep reports whether the refusal only means that the room is not in the state that the agent expected.
func (n *answerText) isFixedByNextStep() bool {
	return n.Selection != nil && (n.isOutOfTurn() || n.wantsOtherPlaybook() ||
		n.isRefused(refusal.TaskWaiting, refusal.SelectionChanged, refusal.TaskDone, refusal.SubjectMismatch, refusal.DependencyMissing,
			refusal.UnknownLine, refusal.NoPlaybookOpen, refusal.PartlySent, refusal.BindingAmbiguous) ||
		n.call.Tool == plan.AbandonPlaybook && n.isRefused(refusal.NotAllowed) ||
		slices.ContainsFunc(n.Selection.Blockers, func(blocker protocol.BlockerView) bool { return blocker.Message == n.Refusal.Message }))
}

// wantsOtherPlaybook reports whether the call was refused because it does not belong to the open playbook.
func (n *answerText) wantsOtherPlaybook() bool {
	return n.Journey != nil && n.isRefused(refusal.PlaybookOpen, refusal.OutsidePlaybook, refusal.ExclusiveSkill)
}

// isOutOfTurn reports whether the call was for a step that is not open, while a required step is.
func (n *answerText) isOutOfTurn() bool {
	if len(n.neededSteps()) == 0 {
		return false
	}
	if n.isRefused(refusal.TaskSkipped, refusal.MethodRuledOut, refusal.MethodUnavailable, refusal.KindNotTaken) {
		return true
	}
	own := where(n.Journey.Steps, func(step protocol.StepView) bool {
		return !step.Read && slices.ContainsFunc(step.Methods, func(method protocol.MethodView) bool { return method.Tool == n.call.Tool })
	})
	return n.call.InProcedure && len(own) > 0 && !slices.ContainsFunc(own, func(step protocol.StepView) bool { return step.State != protocol.StepWaiting })
}
