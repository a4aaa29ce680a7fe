package render

import (
	"slices"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

var (
	sayExit       = catalog.Define("SayExit", "Step")
	sayRun        = catalog.Define("SayRun", "Position", "Count")
	sayStepReason = catalog.Define("SayStepReason", "Step", "Reason")
	sayStalled    = catalog.Define("SayStalled", "Step", "Reason")
	saySendsOnly  = catalog.Define("SaySendsOnly", "Lines")

	sayRead        = catalog.Define("SayRead", "Step", "Result")
	sayReadFailed  = catalog.Define("SayReadFailed", "Step", "Reason")
	sayTimedOut    = catalog.Define("SayTimedOut", "Step")
	sayNotUndone   = catalog.Define("SayNotUndone", "Reason")
	sayUndone      = catalog.Define("SayUndone", "Playbook", "Reason")
	sayUndoing     = catalog.Define("SayUndoing")
	sayUndoSent    = catalog.Define("SayUndoSent")
	sayUndoStopped = catalog.Define("SayUndoStopped")
	sayRestStays   = catalog.Define("SayRestStays")
	sayUndoneBy    = catalog.Define("SayUndoneBy", "Line", "Tool")
	sayNotUndoneBy = catalog.Define("SayNotUndoneBy", "Line", "Tool", "State", "Reason")
	sayExited      = catalog.Define("SayExited", "Playbook")
	sayRestarted   = catalog.Define("SayRestarted", "Playbook")
)

// updates says what the gateway has done of its own accord, either before or after the call was judged.
func (n *answerText) updates(beforeCall bool) {
	for _, update := range n.Updates {
		if update.BeforeCall != beforeCall {
			continue
		}
		switch update.Type {
		case protocol.UpdateRead:
			if update.Reason != "" {
				n.say(sayReadFailed.With(update.Label, update.Reason))
			} else {
				n.say(sayRead.With(update.Label, string(exactjson.Encode(update.Result))))
			}
		case protocol.UpdateTimedOut:
			n.say(sayTimedOut.With(update.Label))
		case protocol.UpdateNotUndone:
			n.say(sayNotUndone.With(update.Reason))
		case protocol.UpdateUndone:
			if n.say(sayUndone.With(update.Playbook, update.Reason)); update.Partial {
				n.say(sayRestStays.With())
			}
		case protocol.UpdateUndo:
			n.undo(update)
		case protocol.UpdateCompleted:
			n.say(sayCompleted.With(update.Playbook))
		case protocol.UpdateExited:
			n.say(sayExited.With(update.Playbook))
		case protocol.UpdateRestarted:
			n.say(sayRestarted.With(update.Playbook))
		}
	}
}

func (n *answerText) undo(update protocol.Update) {
	if hasStopped(update) {
		n.say(sayUndoStopped.With())
	} else {
		n.say(sayUndoSent.With())
	}
	for _, call := range update.Calls {
		if call.State == protocol.Sent {
			n.list(sayUndoneBy.With(call.Label, call.Tool).In(n.language))
		} else {
			n.list(sayNotUndoneBy.With(call.Label, call.Tool, call.State, call.Reason).In(n.language))
		}
	}
}

// hasStopped reports whether the update is an undo that needs an admin.
func hasStopped(update protocol.Update) bool {
	return update.Type == protocol.UpdateUndo &&
		(update.Reason != "" || slices.ContainsFunc(update.Calls, func(call *protocol.CallReport) bool { return call.State != protocol.Sent }))
}

// stepDetails gives the position in a forEach, and says why steps are not done. The steps of one run share their
// position and their reason to wait, so each is said once.
func (n *answerText) stepDetails() {
	var run protocol.RunView
	var stalledBy string
	for _, step := range n.Journey.Steps {
		if step.Run != nil && *step.Run != run {
			run = *step.Run
			n.say(sayRun.With(run.Position, run.Count))
		}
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
