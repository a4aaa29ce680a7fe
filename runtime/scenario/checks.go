package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// outcome is the result of a step.
type outcome struct {
	answer, room protocol.Answer
	sent         []Sent
	// wouldRefuse is the code with which a rule in audit mode would have refused the call, or nil.
	wouldRefuse    any
	tools, updates []string
	unsettled      int
}

// check compares an outcome with one field of an expectation. compare returns the difference, or "".
type check struct {
	name    string
	compare func(want *Expectation, got *outcome) string
	// nullable is true if null means "none".
	nullable bool
}

var checks = []check{
	{"refusal", checkRefusal, true},
	{"message", checkMessage, false},
	{"wouldRefuse", checkWouldRefuse, true},
	{"playbook", checkPlaybook, true},
	{"steps", checkSteps, false},
	{"lines", checkLines, false},
	{"blockers", checkBlockers, false},
	{"band", checkBand, true},
	{"candidates", checkCandidates, false},
	{"calls", checkCalls, false},
	{"sent", checkSent, false},
	{"shown", checkShown, false},
	{"hidden", checkHidden, false},
	{"tools", checkTools, false},
	{"updates", checkUpdates, false},
	{"unsettled", checkUnsettled, false},
}

// diff compares two values as data, so 5 equals 5.0. It returns "" if they are equal or if the expectation was
// omitted.
func diff(written bool, want, got any) string {
	if !written || same(want, got) {
		return ""
	}
	return fmt.Sprintf("expected %s, got %s", exactjson.Encode(want), exactjson.Encode(got))
}

func same(a, b any) bool {
	first, _ := exactjson.Decode(exactjson.Encode(a))
	second, _ := exactjson.Decode(exactjson.Encode(b))
	return expression.Equal(first, second)
}

func set(names []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(names)))...)
}

func checkRefusal(want *Expectation, got *outcome) string {
	switch refused := got.answer.Refusal; {
	case refused == nil && want.Refusal != "":
		return fmt.Sprintf("expected %s, got none", want.Refusal)
	case refused != nil && refused.Code != want.Refusal:
		return fmt.Sprintf("expected %s, got %s: %s", cmp.Or(want.Refusal, "none"), refused.Code, refused.Message)
	default:
		return ""
	}
}

func checkMessage(want *Expectation, got *outcome) string {
	var message string
	if got.answer.Refusal != nil {
		message = got.answer.Refusal.Message
	}
	if strings.Contains(message, want.Message) {
		return ""
	}
	return fmt.Sprintf("expected a message containing %q, got %q", want.Message, message)
}

func checkWouldRefuse(want *Expectation, got *outcome) string {
	return diff(want.WouldRefuse != nil, want.WouldRefuse, got.wouldRefuse)
}

func checkPlaybook(want *Expectation, got *outcome) string {
	var open any
	if got.room.Journey != nil {
		open = got.room.Journey.Playbook
	}
	return diff(want.Playbook != nil, want.Playbook, open)
}

func checkSteps(want *Expectation, got *outcome) string {
	states := map[string]string{}
	if got.room.Journey != nil {
		for _, step := range got.room.Journey.Steps {
			states[step.Task] = step.State
		}
	}
	return diff(want.Steps != nil, want.Steps, states)
}

func checkLines(want *Expectation, got *outcome) string {
	kinds := []string{}
	for _, line := range pending(got.room) {
		kinds = append(kinds, line.Kind)
	}
	return diff(want.Lines != nil, want.Lines, kinds)
}

func checkBlockers(want *Expectation, got *outcome) string {
	var codes []string
	for _, blocker := range got.room.Selection.Blockers {
		codes = append(codes, blocker.Code)
	}
	return diff(want.Blockers != nil, set(want.Blockers), set(codes))
}

func checkBand(want *Expectation, got *outcome) string {
	var band any
	if got.answer.Guidance != nil {
		band = got.answer.Guidance.Band
	}
	return diff(want.Band != nil, want.Band, band)
}

func checkCandidates(want *Expectation, got *outcome) string {
	var names []string
	if got.answer.Guidance != nil {
		for _, candidate := range got.answer.Guidance.Candidates {
			if candidate.Type == protocol.TypePlaybook && candidate.Band.AtLeast(calibration.Suggest) {
				names = append(names, candidate.Name)
			}
		}
	}
	return diff(want.Candidates != nil, set(want.Candidates), set(names))
}

// checkCalls uses the last call if several calls have the same name.
func checkCalls(want *Expectation, got *outcome) string {
	states := map[string]string{}
	if got.answer.Submit != nil {
		for _, call := range got.answer.Submit.Calls {
			states[call.Call] = string(call.State)
		}
	}
	return diff(want.Calls != nil, want.Calls, states)
}

func checkSent(want *Expectation, got *outcome) string {
	sent := append([]Sent{}, got.sent...)
	for i := range min(len(sent), len(want.Sent)) {
		if want.Sent[i].Args == nil {
			sent[i].Args = nil
		}
	}
	return diff(want.Sent != nil, want.Sent, sent)
}

func checkShown(want *Expectation, got *outcome) string {
	for _, text := range want.Shown {
		if !got.shows(text) {
			return fmt.Sprintf("the answer does not show %q: %s", text, got.wholeAnswer())
		}
	}
	return ""
}

func checkHidden(want *Expectation, got *outcome) string {
	if i := slices.IndexFunc(want.Hidden, got.shows); i >= 0 {
		return fmt.Sprintf("the answer shows %q", want.Hidden[i])
	}
	return ""
}

// shows reports whether the text is anywhere in the answer, as it is or escaped for JSON.
func (o *outcome) shows(text string) bool {
	whole, quoted := o.wholeAnswer(), exactjson.Encode(text)
	return strings.Contains(whole, text) || strings.Contains(whole, string(quoted[1:len(quoted)-1]))
}

// wholeAnswer returns both forms of the answer, because a host may give its model either.
func (o *outcome) wholeAnswer() string {
	if raw := o.answer.Raw; raw != nil {
		return string(raw) + "\n" + exactjson.Text(toolcall.Result{Raw: raw}.Response())
	}
	return o.answer.Text + "\n" + string(exactjson.Encode(o.answer))
}

func checkTools(want *Expectation, got *outcome) string {
	return diff(want.Tools != nil, set(want.Tools), set(got.tools))
}

func checkUpdates(want *Expectation, got *outcome) string {
	return diff(want.Updates != nil, want.Updates, append([]string{}, got.updates...))
}

func checkUnsettled(want *Expectation, got *outcome) string {
	return diff(want.Unsettled != nil, want.Unsettled, got.unsettled)
}
