package render

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

var (
	sayHeaders       = catalog.Define("SayHeaders")
	saySent          = catalog.Define("SaySent")
	sayPartial       = catalog.Define("SayPartial")
	sayNothingSent   = catalog.Define("SayNothingSent")
	sayNothingIsSure = catalog.Define("SayNothingIsSure")
)

// dropRepeatedResults leaves out the result of a call or a read if the answer already gives it as its main result.
func (n *answerText) dropRepeatedResults() {
	n.submit, n.updates = n.Submit, slices.Clone(n.Updates)
	if n.Raw == nil {
		n.headers = n.Headers
	}
	if n.Submit != nil && n.Result != nil {
		n.submit = &protocol.SubmitResult{State: n.Submit.State}
		for _, call := range n.Submit.Calls {
			if call = new(*call); reflect.DeepEqual(call.Result, n.Result) {
				call.Result = nil
			}
			if reflect.DeepEqual(call.Headers, n.Headers) {
				call.Headers = nil
			}
			n.submit.Calls = append(n.submit.Calls, call)
		}
	}
	for i, update := range n.updates {
		if update.Result != nil && n.Raw != nil && reflect.DeepEqual(update.Result, toolcall.Result{Raw: n.Raw}.Response()) {
			n.updates[i].Result, n.updates[i].SameResult = nil, true
		}
	}
}

// submitHas reports whether a call of the submit has ended in one of these states.
func (n *answerText) submitHas(states ...protocol.State) bool {
	return slices.ContainsFunc(n.Submit.Calls, func(call *protocol.CallReport) bool { return slices.Contains(states, call.State) })
}

// submitSummary says how much of a submit went out.
func (n *answerText) submitSummary() catalog.Sentence {
	switch {
	case n.Submit.State == protocol.Complete:
		return saySent.With()
	case n.submitHas(protocol.Sent):
		return sayPartial.With()
	case n.submitHas(protocol.Unknown, protocol.Errored):
		return sayNothingIsSure.With()
	default:
		return sayNothingSent.With()
	}
}

// submitted lists the calls of a submit. It names a call only to tell it from another call of the same line.
func (n *answerText) submitted() {
	n.say(n.submitSummary())
	callsOf := map[string]int{}
	for _, call := range n.submit.Calls {
		for _, line := range call.Lines {
			callsOf[line]++
		}
	}
	for _, call := range n.submit.Calls {
		name, state, detail := "", string(call.State), call.Reason
		if slices.ContainsFunc(call.Lines, func(line string) bool { return callsOf[line] > 1 }) {
			name = call.Call + ":"
		}
		if n.submit.State == protocol.Complete && call.State == protocol.Sent && name == "" {
			state = ""
		}
		if call.Result != nil {
			detail = exactjson.Text(call.Result)
		}
		n.list(strings.Join(call.Lines, ","), name, state, detail)
		n.tellHeaders(call.Headers)
	}
}

func (n *answerText) tellHeaders(headers map[string]any) {
	if len(headers) > 0 {
		n.lines = append(n.lines, headersText(headers, n.language))
	}
}

// headersText lists a REST server's response headers. It is not JSON, which would escape the quotes of an ETag.
func headersText(headers map[string]any, language string) string {
	lines := []string{sayHeaders.With().In(language)}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		lines = append(lines, "  "+name+": "+exactjson.Text(headers[name]))
	}
	return strings.Join(lines, "\n")
}
