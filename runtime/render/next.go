package render

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var (
	nextCall     = catalog.Define("NextCall", "Tools")
	nextPick     = catalog.Define("NextPick")
	nextStart    = catalog.Define("NextStart")
	nextRemove   = catalog.Define("NextRemove", "Line")
	nextErrored  = catalog.Define("NextErrored", "Line")
	nextResume   = catalog.Define("NextResume", "Tool")
	nextChange   = catalog.Define("NextChange")
	nextAgain    = catalog.Define("NextAgain", "Tool")
	nextLater    = catalog.Define("NextLater", "Tool")
	nextAsk      = catalog.Define("NextAsk", "Digest")
	nextSubmit   = catalog.Define("NextSubmit", "Digest")
	nextApproval = catalog.Define("NextApproval", "Digest")
	nextWait     = catalog.Define("NextWait")
	nextExplain  = catalog.Define("NextExplain")
	nextNothing  = catalog.Define("NextNothing")

	nextCallWith     = catalog.Define("NextCallWith", "Tools", "Args")
	nextCallAbout    = catalog.Define("NextCallAbout", "Tools", "Subject")
	nextSuggested    = catalog.Define("NextSuggested", "Next", "Tool")
	nextStillWaiting = catalog.Define("NextStillWaiting", "Step", "Tools", "Args")
	nextTimedOut     = catalog.Define("NextTimedOut", "Step", "Tools", "Args")
	nextStalled      = catalog.Define("NextStalled", "Step", "Tools")
	nextCannotStart  = catalog.Define("NextCannotStart", "Step")
	nextUndone       = catalog.Define("NextUndone")
	nextFinished     = catalog.Define("NextFinished")
	nextOrExit       = catalog.Define("NextOrExit", "Next", "Tools")
)

// findOpenSteps returns the first required step that is open. If there is none and nothing is pending, it returns the open
// optional steps that are not exits. It returns none once an exit is staged.
func (n *answerText) findOpenSteps() []protocol.StepView {
	if n.Journey == nil || n.Selection.Sends != nil {
		return nil
	}
	steps := slices.DeleteFunc(slices.Clone(n.Journey.Steps), func(step protocol.StepView) bool {
		return step.State != protocol.StepOpen || step.Stalled || step.Exit && !step.Required
	})
	if i := slices.IndexFunc(steps, func(step protocol.StepView) bool { return step.Required }); i >= 0 {
		return steps[i : i+1]
	}
	if len(n.pending) > 0 || n.stalledStep() != nil {
		return nil
	}
	return steps
}

// stalledStep returns the first required step whose conditions cannot be evaluated, or nil.
func (n *answerText) stalledStep() *protocol.StepView {
	if n.Journey == nil {
		return nil
	}
	if i := slices.IndexFunc(n.Journey.Steps, func(step protocol.StepView) bool {
		return step.Required && step.Stalled
	}); i >= 0 {
		return &n.Journey.Steps[i]
	}
	return nil
}

func (n *answerText) toolsForOpenSteps() catalog.AnyOf {
	return toolsOf(n.openSteps, func(protocol.MethodView) bool { return true })
}

func toolsOf(steps []protocol.StepView, isWanted func(protocol.MethodView) bool) (tools catalog.AnyOf) {
	for _, step := range steps {
		for _, method := range step.Methods {
			if isWanted(method) && !slices.Contains(tools, method.Tool) {
				tools = append(tools, method.Tool)
			}
		}
	}
	return tools
}

// callOpenStep names the tools of the open steps, with what is known of the arguments that they need.
func (n *answerText) callOpenStep() catalog.Sentence {
	steps, tools := n.openSteps, n.toolsForOpenSteps()
	if len(steps) > 1 && len(steps[0].Subject) > 0 {
		return nextCallAbout.With(tools, string(exactjson.Encode(steps[0].Subject)))
	}
	if len(steps) > 1 {
		return nextCall.With(tools)
	}
	step, next := steps[0], nextCall.With(tools)
	switch args := string(exactjson.Encode(step.Methods[0].Args)); {
	case step.Wait != nil && step.Wait.TimedOut:
		return nextTimedOut.With(step.Label, tools, args)
	case step.Wait != nil:
		return nextStillWaiting.With(step.Label, tools, args)
	case step.Methods[0].Args != nil:
		return nextCallWith.With(tools, args)
	case len(step.Subject) > 0:
		next = nextCallAbout.With(tools, string(exactjson.Encode(step.Subject)))
	}
	if suggested := toolsOf(steps, func(method protocol.MethodView) bool { return method.Suggested }); len(suggested) > 0 {
		return nextSuggested.With(next, suggested)
	}
	return next
}

// readAgain names the reads whose answers a stalled step may be unable to use.
func (n *answerText) readAgain() catalog.Sentence {
	done := slices.DeleteFunc(slices.Clone(n.Journey.Steps), func(step protocol.StepView) bool { return !step.Read || step.State != protocol.StepDone })
	if tools := toolsOf(done, func(protocol.MethodView) bool { return true }); len(tools) > 0 {
		return nextStalled.With(n.stalledStep().Label, tools)
	}
	return nextCannotStart.With(n.stalledStep().Label)
}

// withWayOut adds the open exits, or else abandon_playbook, to the next step, if something has gone wrong.
func (n *answerText) withWayOut(next catalog.Sentence) catalog.Sentence {
	if !n.call.InProcedure || n.Selection.Sends != nil {
		return next
	}
	open := slices.DeleteFunc(slices.Clone(n.Journey.Steps), func(step protocol.StepView) bool { return step.State != protocol.StepOpen })
	exits := toolsOf(open, func(method protocol.MethodView) bool {
		return method.Exit && (n.Refusal == nil || method.Tool != n.call.Tool)
	})
	if len(exits) == 0 && n.call.MayAbandon {
		exits = catalog.AnyOf{plan.AbandonPlaybook}
	}
	if len(exits) > 0 && n.mayBeStuck() {
		return nextOrExit.With(next, exits)
	}
	return next
}

// mayBeStuck reports whether something has gone wrong that the next step may not fix.
func (n *answerText) mayBeStuck() bool {
	isBlocked := slices.ContainsFunc(n.blockers, func(blocker protocol.BlockerView) bool { return !refusal.ApprovalPending.HasCode(blocker.Code) })
	wantsToLeave := n.Refusal != nil && (n.call.Tool == plan.AbandonPlaybook || refusal.PlaybookOpen.HasCode(n.Refusal.Code))
	return n.stalledStep() != nil || isBlocked && len(n.toolsForOpenSteps()) == 0 || n.Submit != nil && n.Submit.State == protocol.Partial ||
		wantsToLeave || n.Refusal != nil && !n.isFixedByNextStep() ||
		slices.ContainsFunc(n.openSteps, func(step protocol.StepView) bool {
			return step.Reason != "" && (step.Wait == nil || step.Wait.TimedOut)
		})
}

// hasUpdate reports whether the answer tells of an update of this type.
func (n *answerText) hasUpdate(kind string) bool {
	return slices.ContainsFunc(n.Updates, func(update protocol.Update) bool { return update.Type == kind })
}

// isOutOfTurn reports whether the call was for a step that is not open, while a required step is.
func (n *answerText) isOutOfTurn() bool {
	steps := n.openSteps
	if len(steps) == 0 || !steps[0].Required || !n.call.InProcedure {
		return false
	}
	if code := n.Refusal.Code; refusal.TaskSkipped.HasCode(code) || refusal.MethodRuledOut.HasCode(code) || refusal.MethodUnavailable.HasCode(code) {
		return true
	}
	own := slices.DeleteFunc(slices.Clone(n.Journey.Steps), func(step protocol.StepView) bool {
		return step.Read || !slices.ContainsFunc(step.Methods, func(method protocol.MethodView) bool { return method.Tool == n.call.Tool })
	})
	return len(own) > 0 && !slices.ContainsFunc(own, func(step protocol.StepView) bool { return step.State != protocol.StepWaiting })
}

// next tells the agent what to do now.
func (n *answerText) next() catalog.Sentence {
	blockers, tools := n.blockers, n.toolsForOpenSteps()
	switch {
	case len(n.Offers) > 0:
		return nextPick.With()
	case n.call.WaitsForAdmin || slices.ContainsFunc(n.Updates, hasStopped):
		return nextWait.With()
	case n.call.Undoing:
		return nextLater.With(plan.GetSelection)
	case (n.hasUpdate(protocol.UpdateUndone) || n.hasUpdate(protocol.UpdateUndo)) && n.Journey == nil && len(n.pending) == 0:
		return nextUndone.With()
	case n.call.Resumable && n.Submit != nil && n.Submit.State == protocol.Partial && n.Line != nil:
		return nextResume.With(n.call.Tool)
	case n.Refusal != nil && !n.isFixedByNextStep():
		return n.afterRefusal()
	case len(tools) > 0 && len(n.Selection.Blockers) > 0 && (len(blockers) == 0 || refusal.TaskWaiting.HasCode(blockers[0].Code)):
		return n.callOpenStep()
	case len(tools) > 0 && n.Refusal != nil && refusal.RequiredTaskMissing.HasCode(n.Refusal.Code):
		return n.callOpenStep()
	case len(blockers) > 0 && !slices.ContainsFunc(blockers, func(blocker protocol.BlockerView) bool { return !refusal.ApprovalPending.HasCode(blocker.Code) }):
		if len(tools) > 0 {
			return n.callOpenStep()
		}
		return nextApproval.With(n.Selection.Digest)
	case len(blockers) > 0 && refusal.LineErrored.HasCode(blockers[0].Code):
		return nextErrored.With(blockers[0].Line)
	case len(blockers) > 0 && blockers[0].Line != "":
		return nextRemove.With(blockers[0].Line)
	case len(blockers) > 0 && n.stalledStep() != nil:
		return n.readAgain()
	case len(blockers) > 0:
		return nextChange.With()
	case n.Journey == nil && n.Guidance != nil && len(n.Guidance.Candidates) > 0 && len(n.pending) == 0:
		if best := n.Guidance.Candidates[0]; best.Type == protocol.TypeSkill && n.Guidance.Band == calibration.Suggest {
			return nextCall.With(catalog.AnyOf{best.Name})
		}
		return nextStart.With()
	case n.Secret != "":
		return nextAsk.With(n.Selection.Digest)
	case len(n.pending) > 0:
		return nextSubmit.With(n.Selection.Digest)
	case n.call.InProcedure && !slices.ContainsFunc(n.Journey.Steps, func(step protocol.StepView) bool { return step.Required && step.State != protocol.StepDone }):
		return nextFinished.With()
	default:
		return nextNothing.With()
	}
}

// afterRefusal suggests repeating the call only if nothing of it has been sent.
func (n *answerText) afterRefusal() catalog.Sentence {
	switch code := n.Refusal.Code; {
	case refusal.RoomBusy.HasCode(code), refusal.UpstreamUnavailable.HasCode(code):
		return nextLater.With(n.call.Tool)
	case refusal.InvalidArguments.HasCode(code), refusal.GuardFailed.HasCode(code), refusal.DependencyMissing.HasCode(code):
		return nextAgain.With(n.call.Tool)
	default:
		return nextExplain.With()
	}
}

// isFixedByNextStep reports whether the refusal only means that the room is not in the state that the agent expected.
func (n *answerText) isFixedByNextStep() bool {
	code := n.Refusal.Code
	return n.Selection != nil && (n.isOutOfTurn() || refusal.TaskWaiting.HasCode(code) || refusal.SelectionChanged.HasCode(code) || refusal.PlaybookOpen.HasCode(code) ||
		refusal.TaskDone.HasCode(code) || refusal.SubjectMismatch.HasCode(code) || refusal.OutsidePlaybook.HasCode(code) ||
		slices.ContainsFunc(n.Selection.Blockers, func(blocker protocol.BlockerView) bool { return blocker.Message == n.Refusal.Message }))
}
