// Package render puts the engine's results into words for a model: the text of an answer, the tool list and the instructions.
package render

import (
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
	sayLineState   = catalog.Define("SayLineState", "Line", "State")
	sayOffers      = catalog.Define("SayOffers")
	sayCandidates  = catalog.Define("SayCandidates")
	sayAsk         = catalog.Define("SayAsk", "Question")
	sayCompleted   = catalog.Define("SayCompleted", "Playbook")
	sayBlocked     = catalog.Define("SayBlocked", "Message")
)

// Answer completes a result with its text, its next step and its notices. sessionLost is true if a tool server has lost
// the conversation's session.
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
	if answer.Raw == nil || result.Guides {
		describe(result, language)
	}
	if answer.Raw != nil && len(answer.Headers) > 0 {
		answer.Raw = addToResult(answer.Raw, headersText(answer.Headers, language), protocol.HeadersKey, answer.Headers)
	}
	switch {
	case answer.Raw == nil:
	case result.Guides:
		answer.Raw = addToResult(answer.Raw, answer.Text, protocol.GuidanceKey, answer.Brief)
	case len(answer.Notices) > 0:
		answer.Raw = addToResult(answer.Raw, strings.Join(answer.Notices, "\n"), protocol.GuidanceKey, &protocol.Brief{Notices: answer.Notices})
	}
	return *answer
}

// answerText builds the text of an answer, line by line.
type answerText struct {
	*protocol.Answer
	call     *engine.Result
	language string
	lines    []string
	// pending lists the lines that are not submitted.
	pending []protocol.LineView
	// submit and updates are the answer's own, without the results that it has already given.
	submit  *protocol.SubmitResult
	updates []protocol.Update
	// headers is nil if they are added to the tool server's own result instead.
	headers map[string]any
}

// describe sets the answer's next step, its text and its brief.
func describe(result *engine.Result, language string) {
	n := &answerText{Answer: &result.Answer, call: result, language: language, lines: slices.Clone(result.Answer.Notices)}
	if n.Selection != nil {
		n.pending = where(n.Selection.Lines, func(line protocol.LineView) bool { return line.State != protocol.Submitted })
	}
	next := n.withWayOut(n.withCaution(n.next()))
	n.NextStep, n.Next = next.NextStep, next.sentence.In(language)
	n.dropRepeatedResults()

	n.outcome()
	n.choices()
	n.tellUpdates(false)
	if result.Completed != "" {
		n.say(sayCompleted.With(result.Completed))
	}
	n.stepper()
	n.selection()
	n.blockers()
	n.Text = strings.Join(append(n.lines, n.Next), "\n")
	if result.Tool != plan.GetSelection {
		n.Brief = n.brief()
	}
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
	n.tellUpdates(true)
	if n.Line != nil && n.Submit == nil && (n.call.Repeated || n.Selection == nil) {
		n.say(sayLineState.With(n.Line.ID, n.Line.State))
	}
	if n.Submit != nil && n.Refusal == nil {
		n.submitted()
	}
	if n.Result != nil && n.Offers == nil {
		n.say(sayResult.With(exactjson.Text(n.Result)))
	}
	n.tellHeaders(n.headers)
}

func (n *answerText) choices() {
	if n.Offers != nil {
		n.say(sayOffers.With())
		for _, offer := range n.Offers {
			n.list(offer.ID, offer.Label, exactjson.Text(offer.Item))
		}
	}
	if n.Guidance == nil || n.Guidance.Opened != "" || len(n.Guidance.Candidates) == 0 {
		return
	}
	hasSkills := slices.ContainsFunc(n.Guidance.Candidates, func(candidate protocol.Candidate) bool { return candidate.Type == protocol.TypeSkill })
	if hasSkills {
		n.say(sayCandidates.With())
	} else {
		n.say(listPlaybooks.With())
	}
	for _, candidate := range n.Guidance.Candidates {
		kind, score := "", ""
		if hasSkills {
			kind = candidate.Type
		}
		if candidate.Score > 0 {
			score = fmt.Sprintf("(%.2f)", candidate.Score)
		}
		n.list(kind, candidate.Name+":", candidate.Description, score)
	}
	if n.Guidance.Question != "" {
		n.say(sayAsk.With(n.Guidance.Question))
	}
}

// blockers says what blocks the submit, unless that is evident from the refusal, the next step or an empty selection.
func (n *answerText) blockers() {
	if n.Selection == nil {
		return
	}
	var said []string
	if n.Refusal != nil {
		said = append(said, n.Refusal.Message)
	}
	hasStep := len(toolsOf(n.neededSteps(), anyMethod)) > 0
	for _, blocker := range n.Selection.Blockers {
		isEvident := refusal.EmptySelection.HasCode(blocker.Code) || hasStep && refusal.RequiredTaskMissing.HasCode(blocker.Code)
		if !isEvident && !slices.Contains(said, blocker.Message) {
			said = append(said, blocker.Message)
			n.say(sayBlocked.With(blocker.Message))
		}
	}
}

func where[T any](list []T, matches func(T) bool) (kept []T) {
	for _, element := range list {
		if matches(element) {
			kept = append(kept, element)
		}
	}
	return kept
}

func find[T any](list []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return &list[i]
	}
	return nil
}
