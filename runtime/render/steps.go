package render

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var (
	sayJourney     = catalog.Define("SayJourney", "Playbook", "Steps")
	sayOpened      = catalog.Define("SayOpened", "Playbook")
	sayDone        = catalog.Define("SayDone", "Step")
	sayOpen        = catalog.Define("SayOpen", "Step")
	sayWaiting     = catalog.Define("SayWaiting", "Step")
	sayOptional    = catalog.Define("SayOptional", "Step")
	sayExit        = catalog.Define("SayExit", "Step")
	sayStepStaged  = catalog.Define("SayStepStaged", "Step")
	sayStepAsked   = catalog.Define("SayStepAsked", "Step")
	sayStepRefused = catalog.Define("SayStepRefused", "Step")
	sayStepUnsure  = catalog.Define("SayStepUnsure", "Step")
	sayRun         = catalog.Define("SayRun", "Position", "Count")
	sayStepReason  = catalog.Define("SayStepReason", "Step", "Reason")
	sayStalled     = catalog.Define("SayStalled", "Step", "Reason")
)

// showsSteps is false if the agent already knows the steps as they are.
func (n *answerText) showsSteps() bool {
	return n.call.StepsChanged || n.call.Tool == plan.GetSelection || n.call.Tool == plan.StartPlaybook && n.Refusal == nil
}

func (n *answerText) stepper() {
	if n.Journey == nil {
		return
	}
	switch steps := n.Journey.Steps; {
	case !n.showsSteps():
	case len(steps) == 1 && steps[0].Run == nil && n.Line != nil && n.Line.Task == steps[0].Task && n.Submit == nil: // The line says the rest.
		n.say(sayOpened.With(n.Journey.Playbook))
	default:
		labels := make([]string, len(steps))
		for i, step := range steps {
			labels[i] = n.phraseFor(step).With(step.Label).In(n.language)
		}
		n.say(sayJourney.With(n.Journey.Playbook, labels))
		n.runs()
	}
	n.reasons()
}

func (n *answerText) phraseFor(step protocol.StepView) catalog.Phrase {
	switch {
	case step.State == protocol.StepWaiting:
		return sayWaiting
	case step.State == protocol.StepDone && (step.Read || step.Sent):
		return sayDone
	case step.State == protocol.StepDone:
		return n.phraseForUnsent(step)
	case step.Required:
		return sayOpen
	case step.Exit:
		return sayExit
	default:
		return sayOptional
	}
}

// phraseForUnsent describes a step that has a line which is not known to be sent.
func (n *answerText) phraseForUnsent(step protocol.StepView) catalog.Phrase {
	lines := where(n.pending, func(line protocol.LineView) bool { return line.Task == step.Task })
	isBlockedBy := func(reason refusal.Reason) bool {
		return slices.ContainsFunc(n.Selection.Blockers, func(blocker protocol.BlockerView) bool {
			return reason.HasCode(blocker.Code) && slices.ContainsFunc(lines, func(line protocol.LineView) bool { return line.ID == blocker.Line })
		})
	}
	switch {
	case slices.ContainsFunc(lines, func(line protocol.LineView) bool { return line.PartlySent || line.State == protocol.Errored }):
		return sayStepUnsure
	case isBlockedBy(refusal.ApprovalRejected):
		return sayStepRefused
	case isBlockedBy(refusal.ApprovalPending):
		return sayStepAsked
	default:
		return sayStepStaged
	}
}

// runs gives the position in each forEach that has begun, which the steps of one run share.
func (n *answerText) runs() {
	var run protocol.RunView
	for _, step := range n.Journey.Steps {
		if step.Run != nil && *step.Run != run && (step.State != protocol.StepWaiting || run.Count == 0) {
			run = *step.Run
			n.say(sayRun.With(run.Position, run.Count))
		}
	}
}

// reasons says why steps are not done. The steps of one run share their reason to wait, so it is said once.
func (n *answerText) reasons() {
	var stalledBy string
	for _, step := range n.Journey.Steps {
		toldAlready := slices.ContainsFunc(n.Updates, func(update protocol.Update) bool { return update.Reason == step.Reason })
		switch {
		case step.Reason == "" || step.Reason == stalledBy || toldAlready:
		case step.Stalled:
			stalledBy = step.Reason
			n.say(sayStalled.With(step.Label, step.Reason))
		default:
			n.say(sayStepReason.With(step.Label, step.Reason))
		}
	}
}
