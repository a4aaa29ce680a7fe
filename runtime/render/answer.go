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
)

// Answer completes a result with its text and its notices. sessionLost is true if a tool server has lost the conversation's session.
func Answer(result *engine.Result, language string, sessionLost bool) protocol.Answer {
	answer := &result.Answer
	if answer.Refusal != nil && result.RefusalEntry != nil {
		answer.Refusal.ID = result.RefusalEntry.ID
	}
	if result.Undoing {
		answer.Notices = append(answer.Notices, sayUndoing.With().In(language))
	}
	if sessionLost {
		answer.Notices = append(answer.Notices, saySessionLost.With().In(language))
	}
	switch {
	case answer.Raw == nil:
		answer.Text = describe(result, language)
	case result.Guides:
		answer.Text = describe(result, language)
		answer.Raw = appendText(answer.Raw, answer.Text)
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
	// pending lists the lines that are not submitted. openSteps and blockers are set by their find methods.
	pending   []protocol.LineView
	openSteps []protocol.StepView
	blockers  []protocol.BlockerView
}

func describe(result *engine.Result, language string) string {
	n := &answerText{Answer: &result.Answer, call: result, language: language, lines: slices.Clone(result.Answer.Notices)}
	n.pending = n.findPending()
	n.openSteps = n.findOpenSteps()
	n.blockers = n.findBlockers()
	n.outcome()
	n.choices()
	n.updates(false)
	if result.Completed != "" {
		n.say(sayCompleted.With(result.Completed))
	}
	n.room()
	n.say(n.withWayOut(n.next()))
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
	n.updates(true)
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
			if step.State == protocol.StepOpen && step.Exit && !step.Required {
				phrase = sayExit
			}
			steps[i] = phrase.With(step.Label).In(n.language)
		}
		n.say(sayJourney.With(n.Journey.Playbook, steps))
		n.stepDetails()
	}
	if pending := n.pending; len(pending) > 0 {
		n.say(saySelection.With())
		for _, line := range pending {
			state := ""
			if line.State != protocol.Pending {
				state = "(" + string(line.State) + ")"
			}
			n.list(line.ID, line.Label, n.unseenData(line), state)
		}
		if sends := n.Selection.Sends; sends != nil {
			n.say(saySendsOnly.With(sends))
		}
	}
	var said []string
	for _, blocker := range n.blockers {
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

func (n *answerText) findPending() []protocol.LineView {
	if n.Selection == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Selection.Lines), func(line protocol.LineView) bool { return line.State == protocol.Submitted })
}

// findBlockers lists the blockers that are not already evident from the steps or from an empty selection.
func (n *answerText) findBlockers() []protocol.BlockerView {
	if n.Selection == nil {
		return nil
	}
	showsSteps := len(n.toolsForOpenSteps()) > 0
	return slices.DeleteFunc(slices.Clone(n.Selection.Blockers), func(blocker protocol.BlockerView) bool {
		return refusal.EmptySelection.HasCode(blocker.Code) || showsSteps && refusal.RequiredTaskMissing.HasCode(blocker.Code)
	})
}
