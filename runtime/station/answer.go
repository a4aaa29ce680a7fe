package station

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/render/catalog"
	"convoy.dev/convoy/runtime/store"
)

// Answer is what a call gets. Its JSON is the structured content.
type Answer struct {
	// Raw, if set, is the tool server's result, and the whole answer.
	Raw json.RawMessage `json:"-"`
	// Text says the same as the structured content, since some hosts show a model only one of the two.
	Text string `json:"-"`
	// Prompt, if set, stands for the whole answer. Only a request that CanAsk gets one.
	Prompt *Prompt `json:"-"`
	// Secret lets the widget confirm the selection, once. The model must not be shown it.
	Secret string `json:"-"`
	// Written, if set, must be called once the answer has been written to the agent's host. Until
	// then, an equal call is taken for a repeat.
	Written func() `json:"-"`

	// Notices say what the agent could not tell from the rest, such as that its call was a repeat.
	Notices   []string               `json:"notices,omitempty"`
	Refusal   *Refusal               `json:"refusal,omitempty"`
	Result    any                    `json:"result,omitempty"`
	Line      *journey.LineView      `json:"line,omitempty"`
	Offers    []journey.OfferView    `json:"offers,omitzero"`
	Selection *journey.SelectionView `json:"selection,omitempty"`
	Journey   *journey.View          `json:"journey,omitempty"`
	Guidance  *activation.Guidance   `json:"guidance,omitempty"`
	Submit    *journey.Outcome       `json:"submit,omitempty"`
}

// Refusal is a refusal as the agent sees it.
type Refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// ID is that of its entry in the log.
	ID    string `json:"id,omitempty"`
	entry *store.Entry
}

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
		journey.StepDone:    catalog.Define("SayDone", "Step"),
		journey.StepOpen:    catalog.Define("SayOpen", "Step"),
		journey.StepWaiting: catalog.Define("SayWaiting", "Step"),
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
	Answer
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
	n.repeated, n.resumable = c.repeated, c.state.roomless && slices.ContainsFunc(c.Room.Pending(), c.Waits)
	n.outcome()
	n.choices()
	if playbook := c.completed(); playbook != "" {
		n.say(sayCompleted.With(playbook))
	}
	n.room()
	n.say(n.next(c.Stuck()))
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
		if n.Submit.State == journey.Complete {
			n.say(saySubmitted.With())
		} else {
			n.say(sayPartial.With())
		}
		for _, call := range n.Submit.Calls {
			detail := call.Reason
			if call.Result != nil && n.Result == nil {
				detail = expression.Text(call.Result)
			}
			n.list(strings.Join(call.Lines, ","), call.Call+":", call.State, detail)
		}
	}
	if n.Result != nil && n.Offers == nil {
		n.say(sayResult.With(expression.Text(n.Result)))
	}
}

func (n *narration) choices() {
	if n.Offers != nil {
		n.say(sayOffers.With())
		for _, offer := range n.Offers {
			n.list(offer.ID, offer.Label, expression.Text(offer.Item))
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
			if step.State == journey.StepOpen && !step.Required {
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
			if line.State != journey.Pending {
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
func (n *narration) unseenData(line journey.LineView) string {
	isNew := n.Line != nil && n.Line.ID == line.ID && expression.Text(line.Item) != expression.Text(n.args)
	if isNew || n.tool == plan.GetSelection || n.Refusal != nil && refusal.SelectionChanged.Gave(n.Refusal.Code) {
		return expression.Text(line.Item)
	}
	return ""
}

func (n *narration) pending() []journey.LineView {
	if n.Selection == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Selection.Lines), func(line journey.LineView) bool { return line.State == journey.Submitted })
}

// faults are the blockers that the steps and an empty selection do not already show.
func (n *narration) faults() []journey.BlockerView {
	if n.Selection == nil {
		return nil
	}
	showsSteps := len(n.toolsForOpenSteps()) > 0
	return slices.DeleteFunc(slices.Clone(n.Selection.Blockers), func(blocker journey.BlockerView) bool {
		return refusal.EmptySelection.Gave(blocker.Code) || showsSteps && refusal.RequiredTaskMissing.Gave(blocker.Code)
	})
}

// toolsForOpenSteps lists the tools of the first required step that is open. With nothing to submit,
// any optional step will do.
func (n *narration) toolsForOpenSteps() (tools catalog.AnyOf) {
	if n.Journey == nil {
		return nil
	}
	steps := slices.DeleteFunc(slices.Clone(n.Journey.Steps), func(step journey.StepView) bool { return step.State != journey.StepOpen })
	if i := slices.IndexFunc(steps, func(step journey.StepView) bool { return step.Required }); i >= 0 {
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
	case n.resumable && n.Submit != nil && n.Submit.State == journey.Partial && n.Line != nil:
		return nextResume.With(n.tool)
	case n.Refusal != nil && !n.mendedByNextStep():
		return n.afterRefusal()
	case len(tools) > 0 && len(n.Selection.Blockers) > 0 && (len(faults) == 0 || refusal.TaskWaiting.Gave(faults[0].Code)):
		return nextCall.With(tools)
	case len(faults) > 0 && !slices.ContainsFunc(faults, func(fault journey.BlockerView) bool { return !refusal.ApprovalPending.Gave(fault.Code) }):
		if len(tools) > 0 {
			return nextCall.With(tools)
		}
		return nextApproval.With(n.Selection.Digest)
	case len(faults) > 0 && refusal.LineErrored.Gave(faults[0].Code):
		return nextErrored.With(faults[0].Line)
	case len(faults) > 0 && faults[0].Line != "":
		return nextRemove.With(faults[0].Line)
	case len(faults) > 0:
		return nextMend.With()
	case n.Journey == nil && n.Guidance != nil && len(n.Guidance.Candidates) > 0 && len(n.pending()) == 0:
		if best := n.Guidance.Candidates[0]; best.Type == activation.TypeSkill && n.Guidance.Band == calibration.Suggest {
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
	case refusal.RoomBusy.Gave(code), refusal.UpstreamUnavailable.Gave(code):
		return nextLater.With(n.tool)
	case refusal.InvalidArguments.Gave(code), refusal.GuardFailed.Gave(code), refusal.DependencyMissing.Gave(code):
		return nextAgain.With(n.tool)
	default:
		return nextExplain.With()
	}
}

// mendedByNextStep reports whether the refusal only says that the room is not where the agent thought.
func (n *narration) mendedByNextStep() bool {
	code := n.Refusal.Code
	return n.Selection != nil && (refusal.TaskWaiting.Gave(code) || refusal.SelectionChanged.Gave(code) || refusal.PlaybookOpen.Gave(code) ||
		slices.ContainsFunc(n.Selection.Blockers, func(blocker journey.BlockerView) bool { return blocker.Message == n.Refusal.Message }))
}
