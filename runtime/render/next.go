package render

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var (
	nextPick     = catalog.Define("NextPick")
	nextStart    = catalog.Define("NextStart")
	nextResume   = catalog.Define("NextResume", "Tool")
	nextLater    = catalog.Define("NextLater", "Tool")
	nextWait     = catalog.Define("NextWait")
	nextNothing  = catalog.Define("NextNothing")
	nextUndone   = catalog.Define("NextUndone")
	nextExpired  = catalog.Define("NextExpired")
	nextFinished = catalog.Define("NextFinished")
	nextOtherWay = catalog.Define("NextOtherWay", "Next")
	nextAside    = catalog.Define("NextAside", "Next")
)

// nextStep is what to do now, both for programs and in words.
type nextStep struct {
	protocol.NextStep
	sentence catalog.Sentence
}

func advise(advice protocol.Advice, sentence catalog.Sentence, tools ...string) *nextStep {
	return &nextStep{protocol.NextStep{Advice: advice, Tools: tools}, sentence}
}

func (s *nextStep) with(argument string, value any) *nextStep {
	s.Args = map[string]any{argument: value}
	return s
}

// nextRules lists the sources of the next step, most urgent first. Each returns nil if it has nothing to say.
var nextRules = []func(*answerText) *nextStep{
	(*answerText).afterGatewayWork,
	(*answerText).afterOffers,
	(*answerText).afterRefusal,
	(*answerText).clearLine,
	(*answerText).changeSelection,
	(*answerText).doNeededStep,
	(*answerText).afterOtherBlocker,
	(*answerText).submitPending,
	(*answerText).chooseCandidate,
	(*answerText).offerOptionalSteps,
}

// next tells the agent what to do now.
func (n *answerText) next() *nextStep {
	for _, rule := range nextRules {
		if next := rule(n); next != nil {
			return next
		}
	}
	switch {
	case n.Journey != nil:
		return advise(protocol.AdviseNothing, nextFinished.With())
	case n.hasUpdate(protocol.UpdateExpired):
		return advise(protocol.AdviseNothing, nextExpired.With())
	default:
		return advise(protocol.AdviseNothing, nextNothing.With())
	}
}

// withCaution leaves a call to the person if the agent's last call suggests that they want something else.
func (n *answerText) withCaution(next *nextStep) *nextStep {
	switch {
	case next.Advice != protocol.AdviseCall || n.Journey == nil:
	case n.isRefused(refusal.MethodUnavailable, refusal.MethodRuledOut) && !n.call.InProcedure:
		next.sentence = nextOtherWay.With(next.sentence)
	case n.Refusal == nil && n.Submit != nil && n.Line != nil && n.Line.Task == "":
		next.sentence = nextAside.With(next.sentence)
	}
	return next
}

// afterGatewayWork covers the writes and undos that have not ended well.
func (n *answerText) afterGatewayWork() *nextStep {
	switch {
	case len(n.Offers) > 0:
		return nil
	case n.call.WaitsForAdmin || slices.ContainsFunc(n.Updates, hasStopped):
		return advise(protocol.AdviseAdmin, nextWait.With())
	case n.call.Undoing:
		return advise(protocol.AdviseLater, nextLater.With(plan.GetSelection), plan.GetSelection)
	case (n.hasUpdate(protocol.UpdateUndone) || n.hasUpdate(protocol.UpdateUndo)) && n.Journey == nil && len(n.pending) == 0:
		return advise(protocol.AdviseNothing, nextUndone.With())
	case n.call.Resumable && n.Submit != nil && n.Submit.State == protocol.Partial && n.Line != nil:
		return advise(protocol.AdviseRetry, nextResume.With(n.call.Tool), n.call.Tool)
	default:
		return nil
	}
}

func (n *answerText) afterOffers() *nextStep {
	if len(n.Offers) == 0 {
		return nil
	}
	return advise(protocol.AdviseCall, nextPick.With(), plan.AddToSelection)
}

func (n *answerText) chooseCandidate() *nextStep {
	if n.Journey != nil || n.Guidance == nil || len(n.Guidance.Candidates) == 0 {
		return nil
	}
	switch best := n.Guidance.Candidates[0]; {
	case best.Type != protocol.TypeSkill || n.Guidance.Band != calibration.Suggest:
		return advise(protocol.AdviseOptional, nextStart.With(), plan.StartPlaybook)
	case n.call.Obstacle != nil:
		return removeObstacle(n.call.Obstacle, best.Name)
	case len(n.call.Opens) > 0:
		return startPlaybook(n.call.Opens...)
	default:
		return advise(protocol.AdviseCall, nextCall.With(best.Name), best.Name)
	}
}

// isRefused reports whether the call was refused for one of these reasons.
func (n *answerText) isRefused(reasons ...refusal.Reason) bool {
	return n.Refusal != nil && hasCode(n.Refusal.Code, reasons...)
}

func hasCode(code string, reasons ...refusal.Reason) bool {
	return slices.ContainsFunc(reasons, func(reason refusal.Reason) bool { return reason.HasCode(code) })
}
