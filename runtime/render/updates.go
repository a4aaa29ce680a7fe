package render

import (
	"slices"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

var (
	sayRead        = catalog.Define("SayRead", "Step", "Result")
	sayReadFailed  = catalog.Define("SayReadFailed", "Step", "Reason")
	sayTimedOut    = catalog.Define("SayTimedOut", "Step")
	sayNotUndone   = catalog.Define("SayNotUndone", "Reason")
	sayUndone      = catalog.Define("SayUndone", "Playbook", "Reason")
	sayUndoing     = catalog.Define("SayUndoing")
	sayUndoSent    = catalog.Define("SayUndoSent")
	sayUndoStopped = catalog.Define("SayUndoStopped")
	sayRestStays   = catalog.Define("SayRestStays")
	sayRunsStay    = catalog.Define("SayRunsStay", "Count")
	sayUndoneBy    = catalog.Define("SayUndoneBy", "Line", "Tool")
	sayNotUndoneBy = catalog.Define("SayNotUndoneBy", "Line", "Tool", "State", "Reason")
	sayExited      = catalog.Define("SayExited", "Playbook")
	sayRestarted   = catalog.Define("SayRestarted", "Playbook")
	sayReadSame    = catalog.Define("SayReadSame", "Step")

	sayAbandoned  = catalog.Define("SayAbandoned", "Playbook")
	sayDropped    = catalog.Define("SayDropped", "Lines")
	saySentStays  = catalog.Define("SaySentStays")
	sayReplaced   = catalog.Define("SayReplaced", "Line")
	sayRemoved    = catalog.Define("SayRemoved", "Line")
	sayWrittenFor = catalog.Define("SayWrittenFor", "Lines")
	sayExpired    = catalog.Define("SayExpired", "Lines")
	sayMoreLines  = catalog.Define("SayMoreLines", "Count")
)

// tellUpdates says what the gateway has done, either before or after the call was judged.
func (n *answerText) tellUpdates(beforeCall bool) {
	for _, update := range n.updates {
		if update.BeforeCall != beforeCall {
			continue
		}
		switch update.Type {
		case protocol.UpdateRead:
			n.read(update)
		case protocol.UpdateTimedOut:
			n.say(sayTimedOut.With(update.Label))
		case protocol.UpdateNotUndone:
			n.say(sayNotUndone.With(update.Reason))
		case protocol.UpdateUndone:
			n.undone(update)
		case protocol.UpdateUndo:
			n.undo(update)
		case protocol.UpdateCompleted:
			n.say(sayCompleted.With(update.Playbook))
		case protocol.UpdateExited:
			n.say(sayExited.With(update.Playbook))
		case protocol.UpdateRestarted:
			n.say(sayRestarted.With(update.Playbook))
		case protocol.UpdateAbandoned:
			n.abandoned(update)
		case protocol.UpdateReplaced:
			n.lineGone(sayReplaced, update)
		case protocol.UpdateRemoved:
			n.lineGone(sayRemoved, update)
		case protocol.UpdateExpired:
			n.say(sayExpired.With(n.mentions(update)))
		}
	}
}

func (n *answerText) read(update protocol.Update) {
	switch {
	case update.Reason != "":
		n.say(sayReadFailed.With(update.Label, update.Reason))
	case update.SameResult:
		n.say(sayReadSame.With(update.Label))
	default:
		n.say(sayRead.With(update.Label, string(exactjson.Encode(update.Result))))
	}
}

func (n *answerText) undone(update protocol.Update) {
	if n.say(sayUndone.With(update.Playbook, update.Reason)); update.Partial {
		n.say(sayRestStays.With())
	}
	if update.Runs > 0 {
		n.say(sayRunsStay.With(update.Runs))
	}
}

func (n *answerText) abandoned(update protocol.Update) {
	if n.say(sayAbandoned.With(update.Playbook)); len(update.Lines) > 0 {
		n.say(sayDropped.With(n.mentions(update)))
	}
	if update.Partial {
		n.say(saySentStays.With())
	}
}

func (n *answerText) lineGone(phrase catalog.Phrase, update protocol.Update) {
	if n.say(phrase.With(update.Line.Mention())); len(update.Lines) > 0 {
		n.say(sayWrittenFor.With(n.mentions(update)))
	}
}

func (n *answerText) mentions(update protocol.Update) (names []string) {
	for _, line := range update.Lines {
		names = append(names, line.Mention().In(n.language))
	}
	if update.More > 0 {
		names = append(names, sayMoreLines.With(update.More).In(n.language))
	}
	return names
}

// hasUpdate reports whether the answer tells of an update of this type.
func (n *answerText) hasUpdate(kind string) bool {
	return slices.ContainsFunc(n.Updates, func(update protocol.Update) bool { return update.Type == kind })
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
