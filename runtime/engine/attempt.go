package engine

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// maxQuoted is how many bytes of an answer that meets failedWhen are used as the call's reason.
const maxQuoted = 1000

// attempt is a call that was made, and how it ended.
type attempt struct {
	send    *journey.Send
	result  toolcall.Result
	outcome journey.CallOutcome
}

// madeCall is the idempotency key of a call or an undo that was made, and how it ended.
type madeCall struct {
	key     string
	outcome journey.CallOutcome
}

// outcomeOf says what a tool server's result proves about a call.
func (c *Command) outcomeOf(failedWhen *expression.Expression, result toolcall.Result) journey.CallOutcome {
	outcome := journey.CallOutcome{State: protocol.Unknown, Reason: result.Reason, Finished: result.Finished()}
	if result.Raw != nil {
		outcome.Reply = journey.Reply{Response: result.Response(), Headers: result.Headers}
	}
	switch {
	case result.Outcome == toolcall.Refused || result.Outcome == toolcall.Unreached:
		outcome.State = protocol.Failed
	case c.hadNoEffect(failedWhen, result, outcome.Response):
		answer := exactjson.Text(expression.Mask(outcome.Response))
		outcome.State, outcome.Reason = protocol.Failed, cmp.Or(result.Reason, strings.ToValidUTF8(answer[:min(len(answer), maxQuoted)], ""))
	case result.Outcome == toolcall.Answered:
		outcome.State = protocol.Sent
	case result.Outcome == toolcall.Errored:
		outcome.State = protocol.Errored
	}
	return outcome
}

// hadNoEffect evaluates a call's failedWhen, if the tool server answered at all.
func (c *Command) hadNoEffect(failedWhen *expression.Expression, result toolcall.Result, response any) bool {
	if failedWhen == nil || result.Raw == nil && result.Fault == nil {
		return false
	}
	failed, err := failedWhen.Holds(c.state.EmptyEnv().With(expression.Response, response).With(expression.Error, errorData(result.Fault)))
	return failed && err == nil
}

// errorData returns the value of $error.
func errorData(fault *toolcall.Fault) any {
	if fault == nil {
		return nil
	}
	data := map[string]any{"code": nil, "status": nil, "message": fault.Message}
	if fault.Code != nil {
		data["code"] = json.Number(strconv.FormatInt(*fault.Code, 10))
	}
	if fault.Status != 0 {
		data["status"] = json.Number(strconv.Itoa(fault.Status))
	}
	return data
}
