package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

const (
	// The pause before a request is continued doubles from minPause up to maxPause.
	minPause, maxPause = 20 * time.Millisecond, time.Second

	reasonNeedsInput = "the tool asks for input from a person, which the gateway cannot provide"
)

// resultSummary is the part of a result that says whether the request has ended, and how.
type resultSummary struct {
	ResultType string `json:"resultType"`
	IsError    bool   `json:"isError"`
	Content    []struct {
		Text string `json:"text"`
	} `json:"content"`

	InputRequests map[string]json.RawMessage `json:"inputRequests"`
	RequestState  json.RawMessage            `json:"requestState"`
}

// awaitFinalResult follows a request that the server has answered with "not yet", until it has its result.
func (s *server) awaitFinalResult(ctx context.Context, in session, m message, result toolcall.Result, known secrets) toolcall.Result {
	for pause, begun := minPause, false; ; pause, begun = min(2*pause, maxPause), true {
		var summary *resultSummary
		if json.Unmarshal(result.Raw, &summary) != nil || summary == nil {
			return toolcall.Result{Outcome: toolcall.Unknown, Reason: reasonInvalidMCP}
		}
		var delivery deliveryState
		switch asksAgain := summary.ResultType == "input_required"; {
		case summary.ResultType == "task", m.params.Task != nil && decodeTask(result.Raw, in).ID != "":
			result, delivery = s.awaitTask(ctx, in, decodeTask(result.Raw, in), m.progress)
			m.params.Task = nil
		case asksAgain && len(summary.InputRequests) == 0 && strings.HasPrefix(string(summary.RequestState), `"`):
			waitFor(ctx, time.After(pause))
			m.params.RequestState = summary.RequestState
			if result, delivery = s.exchange(s.following(ctx), in, m); result.Outcome != toolcall.Answered {
				result = unfinished(result)
			}
		case asksAgain && !begun:
			return toolcall.Result{Outcome: toolcall.Refused, Reason: reasonNeedsInput}
		case asksAgain:
			return unfinished(toolcall.Result{Reason: reasonNeedsInput})
		default:
			return classifyResult(result.Raw, summary, known)
		}
		if known = known.with(delivery.secrets...); result.Outcome != toolcall.Answered {
			return result
		}
	}
}

// unfinished describes a call whose server had begun the work, so that no later failure proves that nothing happened.
func unfinished(later toolcall.Result) toolcall.Result {
	result := toolcall.Result{Outcome: toolcall.Unknown, Reason: "the tool server began the call, but gave no result: " + later.Reason, Quoted: later.Quoted}
	if later.Fault != nil {
		result.Quoted = later.Fault.Message
	}
	return result
}

// classifyResult determines the outcome of a result that asks for nothing more.
func classifyResult(raw json.RawMessage, summary *resultSummary, credentials secrets) toolcall.Result {
	switch {
	case summary.ResultType != "" && summary.ResultType != "complete":
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: "the tool server's answer is not a final result"}
	case !summary.IsError:
		return toolcall.Result{Outcome: toolcall.Answered, Raw: raw}
	}
	var texts []string
	for _, block := range summary.Content {
		texts = append(texts, block.Text)
	}
	text := strings.Join(texts, "\n")
	fault := &toolcall.Fault{Message: credentials.sanitize(text)}
	classified := toolcall.Result{Outcome: toolcall.Errored, Raw: raw, Fault: fault, Reason: cmp.Or(fault.Message, "the tool gave no reason")}
	if redacted := credentials.redact(text); redacted != text || credentials.redact(string(raw)) != string(raw) { // The agent may get this result as it is.
		classified.Raw = exactjson.Encode(toolResult{Content: []block{{Type: "text", Text: redacted}}, IsError: true})
	}
	if invalidOutput.MatchString(text) {
		classified.Outcome = toolcall.Unknown
	}
	return classified
}
