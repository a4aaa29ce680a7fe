// Package render puts the engine's results into words for a model: the text of an answer, the tool list and the instructions.
package render

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var (
	saySessionLost = catalog.Define("SaySessionLost")
	sayRefused     = catalog.Define("SayRefused", "Code", "Message")
	sayResult      = catalog.Define("SayResult", "Result")
	sayAdded       = catalog.Define("SayAdded", "Line")
	sayLineState   = catalog.Define("SayLineState", "Line", "State")
	sayOffers      = catalog.Define("SayOffers")
	sayCandidates  = catalog.Define("SayCandidates")
	sayAsk         = catalog.Define("SayAsk", "Question")
	saySubmitted   = catalog.Define("SaySubmitted")
	sayPartial     = catalog.Define("SayPartial")
	sayCompleted   = catalog.Define("SayCompleted", "Playbook")
	sayJourney     = catalog.Define("SayJourney", "Playbook", "Steps")
	sayOptional    = catalog.Define("SayOptional", "Step")
	saySelection   = catalog.Define("SaySelection")
	sayBlocked     = catalog.Define("SayBlocked", "Message")
	sayStep        = map[string]catalog.Phrase{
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
	nextChange   = catalog.Define("NextChange")
	nextAgain    = catalog.Define("NextAgain", "Tool")
	nextLater    = catalog.Define("NextLater", "Tool")
	nextAsk      = catalog.Define("NextAsk", "Digest")
	nextSubmit   = catalog.Define("NextSubmit", "Digest")
	nextApproval = catalog.Define("NextApproval", "Digest")
	nextWait     = catalog.Define("NextWait")
	nextExplain  = catalog.Define("NextExplain")
	nextNothing  = catalog.Define("NextNothing")
)

// Answer completes a result with its text and its notices. sessionLost is true if a tool server has lost the conversation's session.
func Answer(result *engine.Result, language string, sessionLost bool) protocol.Answer {
	answer := &result.Answer
	if answer.Refusal != nil && result.RefusalEntry != nil {
		answer.Refusal.ID = result.RefusalEntry.ID
	}
	if sessionLost {
		answer.Notices = append(answer.Notices, saySessionLost.With().In(language))
	}
	switch {
	case answer.Raw == nil:
		answer.Text = describe(result, language)
	case len(answer.Notices) > 0:
		answer.Raw = appendText(answer.Raw, strings.Join(answer.Notices, "\n"))
	}
	return *answer
}

// appendText adds a block of text to the content of a tool's result.
func appendText(result json.RawMessage, text string) json.RawMessage {
	var fields map[string]json.RawMessage
	var content []json.RawMessage
	if json.Unmarshal(result, &fields) != nil {
		return result
	}
	_ = json.Unmarshal(fields["content"], &content) // A result with only structured content has none.
	fields["content"] = exactjson.Encode(append(content, exactjson.Encode(map[string]string{"type": "text", "text": text})))
	return exactjson.Encode(fields)
}

// answerText builds the text of an answer, line by line.
type answerText struct {
	*protocol.Answer
	call     *engine.Result
	language string
	lines    []string
}

func describe(result *engine.Result, language string) string {
	n := &answerText{Answer: &result.Answer, call: result, language: language, lines: slices.Clone(result.Answer.Notices)}
	n.outcome()
	n.choices()
	if result.Completed != "" {
		n.say(sayCompleted.With(result.Completed))
	}
	n.room()
	n.say(n.next())
	return strings.Join(n.lines, "\n")
}

func (n *answerText) say(sentence catalog.Sentence) {
	n.lines = append(n.lines, sentence.In(n.language))
}

// list adds a list item, which stays on one line whatever its parts contain.
func (n *answerText) list(parts ...any) {
	breaks := func(r rune) bool { return r != ' ' && unicode.IsSpace(r) }
	parts = slices.DeleteFunc(parts, func(part any) bool { return part == "" })
	n.lines = append(n.lines, "- "+strings.Join(strings.FieldsFunc(fmt.Sprintln(parts...), breaks), " "))
}

func (n *answerText) outcome() {
	if n.Refusal != nil {
		n.say(sayRefused.With(n.Refusal.Code, n.Refusal.Message))
	}
	switch {
	case n.Line == nil || n.Submit != nil:
	case n.call.Repeated:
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

func (n *answerText) choices() {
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

func (n *answerText) room() {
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
	for _, blocker := range n.blockers() {
		if !slices.Contains(said, blocker.Message) && (n.Refusal == nil || n.Refusal.Message != blocker.Message) {
			said = append(said, blocker.Message)
			n.say(sayBlocked.With(blocker.Message))
		}
	}
}

// unseenData returns a line's data, unless the agent has already seen it. If every write repeated all of
// the data, the text would grow with the square of the number of lines.
func (n *answerText) unseenData(line protocol.LineView) string {
	isNew := n.Line != nil && n.Line.ID == line.ID && exactjson.Text(line.Item) != exactjson.Text(n.call.Args)
	if isNew || n.call.Tool == plan.GetSelection || n.Refusal != nil && refusal.SelectionChanged.HasCode(n.Refusal.Code) {
		return exactjson.Text(line.Item)
	}
	return ""
}

func (n *answerText) pending() []protocol.LineView {
	if n.Selection == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Selection.Lines), func(line protocol.LineView) bool { return line.State == protocol.Submitted })
}

// blockers lists the blockers that are not already evident from the steps or from an empty selection.
func (n *answerText) blockers() []protocol.BlockerView {
	if n.Selection == nil {
		return nil
	}
	showsSteps := len(n.toolsForOpenSteps()) > 0
	return slices.DeleteFunc(slices.Clone(n.Selection.Blockers), func(blocker protocol.BlockerView) bool {
		return refusal.EmptySelection.HasCode(blocker.Code) || showsSteps && refusal.RequiredTaskMissing.HasCode(blocker.Code)
	})
}

// toolsForOpenSteps lists the tools of the first required step that is open. If there is none and
// nothing is pending, it lists those of the open optional steps.
func (n *answerText) toolsForOpenSteps() (tools catalog.AnyOf) {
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

// next tells the agent what to do now.
func (n *answerText) next() catalog.Sentence {
	blockers, tools := n.blockers(), n.toolsForOpenSteps()
	switch {
	case len(n.Offers) > 0:
		return nextPick.With()
	case n.call.WaitsForAdmin:
		return nextWait.With()
	case n.call.Resumable && n.Submit != nil && n.Submit.State == protocol.Partial && n.Line != nil:
		return nextResume.With(n.call.Tool)
	case n.Refusal != nil && !n.isFixedByNextStep():
		return n.afterRefusal()
	case len(tools) > 0 && len(n.Selection.Blockers) > 0 && (len(blockers) == 0 || refusal.TaskWaiting.HasCode(blockers[0].Code)):
		return nextCall.With(tools)
	case len(blockers) > 0 && !slices.ContainsFunc(blockers, func(blocker protocol.BlockerView) bool { return !refusal.ApprovalPending.HasCode(blocker.Code) }):
		if len(tools) > 0 {
			return nextCall.With(tools)
		}
		return nextApproval.With(n.Selection.Digest)
	case len(blockers) > 0 && refusal.LineErrored.HasCode(blockers[0].Code):
		return nextErrored.With(blockers[0].Line)
	case len(blockers) > 0 && blockers[0].Line != "":
		return nextRemove.With(blockers[0].Line)
	case len(blockers) > 0:
		return nextChange.With()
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
	return n.Selection != nil && (refusal.TaskWaiting.HasCode(code) || refusal.SelectionChanged.HasCode(code) || refusal.PlaybookOpen.HasCode(code) ||
		slices.ContainsFunc(n.Selection.Blockers, func(blocker protocol.BlockerView) bool { return blocker.Message == n.Refusal.Message }))
}
