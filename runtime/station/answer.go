package station

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/render/catalog"
)

var (
	sayRefused    = catalog.Define("SayRefused", "Code", "Message")
	sayResult     = catalog.Define("SayResult", "Result")
	sayAdded      = catalog.Define("SayAdded", "Line")
	sayLineState  = catalog.Define("SayLineState", "Line", "State")
	sayOffers     = catalog.Define("SayOffers")
	sayCandidates = catalog.Define("SayCandidates")
	sayAsk        = catalog.Define("SayAsk", "Question")
	saySubmitted  = catalog.Define("SaySubmitted")
	sayPartial    = catalog.Define("SayPartial")
	sayCompleted  = catalog.Define("SayCompleted", "Playbook")
	sayJourney    = catalog.Define("SayJourney", "Playbook", "Steps")
	sayOptional   = catalog.Define("SayOptional", "Step")
	saySelection  = catalog.Define("SaySelection")
	sayBlocked    = catalog.Define("SayBlocked", "Message")
	sayStep       = map[string]catalog.Phrase{
		protocol.StepDone:    catalog.Define("SayDone", "Step"),
		protocol.StepOpen:    catalog.Define("SayOpen", "Step"),
		protocol.StepWaiting: catalog.Define("SayWaiting", "Step"),
	}

	nextCall     = catalog.Define("NextCall", "Tools")
	nextPick     = catalog.Define("NextPick")
	nextStart    = catalog.Define("NextStart")
	nextRemove   = catalog.Define("NextRemove", "Line")
	nextErrored  = catalog.Define("NextErrored", "Line")
	nextResume   = catalog.Define("NextResume", "Tool")
	nextMend     = catalog.Define("NextMend")
	nextAgain    = catalog.Define("NextAgain", "Tool")
	nextLater    = catalog.Define("NextLater", "Tool")
	nextAsk      = catalog.Define("NextAsk", "Digest")
	nextSubmit   = catalog.Define("NextSubmit", "Digest")
	nextApproval = catalog.Define("NextApproval", "Digest")
	nextWait     = catalog.Define("NextWait")
	nextExplain  = catalog.Define("NextExplain")
	nextNothing  = catalog.Define("NextNothing")
)

// narration is an answer in a few short lines.
type narration struct {
	protocol.Answer
	language string
	// tool and args are those of the call.
	tool  string
	args  map[string]any
	lines []string
	// repeated is true if the call added no line of its own.
	repeated bool
	// resumable is true if the call named no room, and has left a line that an equal call would resume.
	resumable bool
}

func (c *command) narrate() string {
	n := &narration{Answer: c.answer, language: c.Plan.Spec.Language, tool: c.request.Tool, args: c.args}
	n.repeated, n.resumable = c.repeated, c.state.roomless && slices.ContainsFunc(c.Room.Pending(), c.HasUnsentWrite)
	n.outcome()
	n.choices()
	if playbook := c.completed(); playbook != "" {
		n.say(sayCompleted.With(playbook))
	}
	n.room()
	n.say(n.next(c.WaitsForAdmin()))
	return strings.Join(n.lines, "\n")
}

func (n *narration) say(sentence catalog.Sentence) {
	n.lines = append(n.lines, sentence.In(n.language))
}

// list adds an entry of a list, on one line whatever its parts hold.
func (n *narration) list(parts ...any) {
	breaks := func(r rune) bool { return r != ' ' && unicode.IsSpace(r) }
	parts = slices.DeleteFunc(parts, func(part any) bool { return part == "" })
	n.lines = append(n.lines, "- "+strings.Join(strings.FieldsFunc(fmt.Sprintln(parts...), breaks), " "))
}

func (n *narration) outcome() {
	if n.Refusal != nil {
		n.say(sayRefused.With(n.Refusal.Code, n.Refusal.Message))
	}
	switch {
	case n.Line == nil || n.Submit != nil:
	case n.repeated:
		n.say(sayLineState.With(n.Line.ID, n.Line.State))
	default:
		n.say(sayAdded.With(n.Line.ID))
	}
	if n.Submit != nil && n.Refusal == nil {
		if n.Submit.State == protocol.Complete {
			n.say(saySubmitted.With())
		} else {
			n.say(sayPartial.With())
		}
		for _, call := range n.Submit.Calls {
			detail := call.Reason
			if call.Result != nil && n.Result == nil {
				detail = exactjson.Text(call.Result)
			}
			n.list(strings.Join(call.Lines, ","), call.Call+":", call.State, detail)
		}
	}
	if n.Result != nil && n.Offers == nil {
		n.say(sayResult.With(exactjson.Text(n.Result)))
	}
}

func (n *narration) choices() {
	if n.Offers != nil {
		n.say(sayOffers.With())
		for _, offer := range n.Offers {
			n.list(offer.ID, offer.Label, exactjson.Text(offer.Item))
		}
	}
	if n.Guidance != nil && n.Guidance.Opened == "" && len(n.Guidance.Candidates) > 0 {
		n.say(sayCandidates.With())
		for _, candidate := range n.Guidance.Candidates {
			score := ""
			if candidate.Score > 0 {
				score = fmt.Sprintf("(%.2f)", candidate.Score)
			}
			n.list(candidate.Type, candidate.Name+":", candidate.Description, score)
		}
		if n.Guidance.Question != "" {
			n.say(sayAsk.With(n.Guidance.Question))
		}
	}
}

func (n *narration) room() {
	if n.Journey != nil {
		steps := make([]string, len(n.Journey.Steps))
		for i, step := range n.Journey.Steps {
			phrase := sayStep[step.State]
			if step.State == protocol.StepOpen && !step.Required {
				phrase = sayOptional
			}
			steps[i] = phrase.With(step.Label).In(n.language)
		}
		n.say(sayJourney.With(n.Journey.Playbook, steps))
	}
	if pending := n.pending(); len(pending) > 0 {
		n.say(saySelection.With())
		for _, line := range pending {
			state := ""
			if line.State != protocol.Pending {
				state = "(" + string(line.State) + ")"
			}
			n.list(line.ID, line.Label, n.unseenData(line), state)
		}
	}
	var said []string
	for _, blocker := range n.faults() {
		if !slices.Contains(said, blocker.Message) && (n.Refusal == nil || n.Refusal.Message != blocker.Message) {
			said = append(said, blocker.Message)
			n.say(sayBlocked.With(blocker.Message))
		}
	}
}

// unseenData is a line's data, unless the agent has had it already. Said at each write, a selection
// would cost the square of its length.
func (n *narration) unseenData(line protocol.LineView) string {
	isNew := n.Line != nil && n.Line.ID == line.ID && exactjson.Text(line.Item) != exactjson.Text(n.args)
	if isNew || n.tool == plan.GetSelection || n.Refusal != nil && refusal.SelectionChanged.HasCode(n.Refusal.Code) {
		return exactjson.Text(line.Item)
	}
	return ""
}

func (n *narration) pending() []protocol.LineView {
	if n.Selection == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Selection.Lines), func(line protocol.LineView) bool { return line.State == protocol.Submitted })
}

// faults are the blockers that the steps and an empty selection do not already show.
func (n *narration) faults() []protocol.BlockerView {
	if n.Selection == nil {
		return nil
	}
	showsSteps := len(n.toolsForOpenSteps()) > 0
	return slices.DeleteFunc(slices.Clone(n.Selection.Blockers), func(blocker protocol.BlockerView) bool {
		return refusal.EmptySelection.HasCode(blocker.Code) || showsSteps && refusal.RequiredTaskMissing.HasCode(blocker.Code)
	})
}

// toolsForOpenSteps lists the tools of the first required step that is open. With nothing to submit,
// any optional step will do.
func (n *narration) toolsForOpenSteps() (tools catalog.AnyOf) {
	if n.Journey == nil {
		return nil
	}
	steps := slices.DeleteFunc(slices.Clone(n.Journey.Steps), func(step protocol.StepView) bool { return step.State != protocol.StepOpen })
	if i := slices.IndexFunc(steps, func(step protocol.StepView) bool { return step.Required }); i >= 0 {
		steps = steps[i : i+1]
	} else if len(n.pending()) > 0 {
		return nil
	}
	for _, step := range steps {
		for _, method := range step.Methods {
			if !slices.Contains(tools, method.Tool) {
				tools = append(tools, method.Tool)
			}
		}
	}
	return tools
}

// next says what to do now. stuck is true if only an admin can move what is pending.
func (n *narration) next(stuck bool) catalog.Sentence {
	faults, tools := n.faults(), n.toolsForOpenSteps()
	switch {
	case len(n.Offers) > 0:
		return nextPick.With()
	case stuck:
		return nextWait.With()
	case n.resumable && n.Submit != nil && n.Submit.State == protocol.Partial && n.Line != nil:
		return nextResume.With(n.tool)
	case n.Refusal != nil && !n.mendedByNextStep():
		return n.afterRefusal()
	case len(tools) > 0 && len(n.Selection.Blockers) > 0 && (len(faults) == 0 || refusal.TaskWaiting.HasCode(faults[0].Code)):
		return nextCall.With(tools)
	case len(faults) > 0 && !slices.ContainsFunc(faults, func(fault protocol.BlockerView) bool { return !refusal.ApprovalPending.HasCode(fault.Code) }):
		if len(tools) > 0 {
			return nextCall.With(tools)
		}
		return nextApproval.With(n.Selection.Digest)
	case len(faults) > 0 && refusal.LineErrored.HasCode(faults[0].Code):
		return nextErrored.With(faults[0].Line)
	case len(faults) > 0 && faults[0].Line != "":
		return nextRemove.With(faults[0].Line)
	case len(faults) > 0:
		return nextMend.With()
	case n.Journey == nil && n.Guidance != nil && len(n.Guidance.Candidates) > 0 && len(n.pending()) == 0:
		if best := n.Guidance.Candidates[0]; best.Type == protocol.TypeSkill && n.Guidance.Band == calibration.Suggest {
			return nextCall.With(catalog.AnyOf{best.Name})
		}
		return nextStart.With()
	case n.Secret != "":
		return nextAsk.With(n.Selection.Digest)
	case len(n.pending()) > 0:
		return nextSubmit.With(n.Selection.Digest)
	default:
		return nextNothing.With()
	}
}

// afterRefusal names the same call only where nothing of it has gone out.
func (n *narration) afterRefusal() catalog.Sentence {
	switch code := n.Refusal.Code; {
	case refusal.RoomBusy.HasCode(code), refusal.UpstreamUnavailable.HasCode(code):
		return nextLater.With(n.tool)
	case refusal.InvalidArguments.HasCode(code), refusal.GuardFailed.HasCode(code), refusal.DependencyMissing.HasCode(code):
		return nextAgain.With(n.tool)
	default:
		return nextExplain.With()
	}
}

// mendedByNextStep reports whether the refusal only says that the room is not where the agent thought.
func (n *narration) mendedByNextStep() bool {
	code := n.Refusal.Code
	return n.Selection != nil && (refusal.TaskWaiting.HasCode(code) || refusal.SelectionChanged.HasCode(code) || refusal.PlaybookOpen.HasCode(code) ||
		slices.ContainsFunc(n.Selection.Blockers, func(blocker protocol.BlockerView) bool { return blocker.Message == n.Refusal.Message }))
}
