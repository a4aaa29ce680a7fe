package submit

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/upstream"
)

// maxQuoted is how much of an answer that meets failedWhen becomes the call's reason.
const maxQuoted = 1000

// endingOf says what a tool server's result proves about a call.
func endingOf(call *plan.SubmitCall, result upstream.Result) journey.Ending {
	ending := journey.Ending{State: journey.Unknown, Reason: result.Reason, Finished: result.Finished()}
	if result.Raw != nil {
		ending.Response = result.Response()
	}
	switch {
	case result.Outcome == upstream.Refused || result.Outcome == upstream.Unreached:
		ending.State = journey.Failed
	case hadNoEffect(call, result, ending.Response):
		answer := expression.Text(ending.Response)
		ending.State, ending.Reason = journey.Failed, cmp.Or(result.Reason, strings.ToValidUTF8(answer[:min(len(answer), maxQuoted)], ""))
	case result.Outcome == upstream.Answered:
		ending.State = journey.Sent
	case result.Outcome == upstream.Errored:
		ending.State = journey.Errored
	}
	return ending
}

// hadNoEffect tries the call's failedWhen, if the tool server answered at all.
func hadNoEffect(call *plan.SubmitCall, result upstream.Result, response any) bool {
	if call.FailedWhen == nil || result.Raw == nil && result.Fault == nil {
		return false
	}
	failed, err := call.FailedWhen.Holds(expression.Env{}.With(expression.Response, response).With(expression.Error, errorData(result.Fault)))
	return failed && err == nil
}

// errorData is $error.
func errorData(fault *upstream.Fault) any {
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
