package redact

import (
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// Exchange returns what a recording may keep of a call. args are the request's arguments, with their secrets marked.
func Exchange(rules []plan.Redaction, args map[string]any, request toolcall.Request, result toolcall.Result) *recording.Exchange {
	hidden := Lookup(rules, args, result)
	exchange := &recording.Exchange{
		Upstream: request.Upstream, Tool: request.Tool, Args: request.Args,
		Outcome: result.Outcome, Result: result.Raw, Headers: result.Headers, Reason: hidden.Reason, Fault: result.Fault,
	}
	if expression.HasSecrets(args) {
		exchange.Args = exactjson.Encode(expression.Withhold(args))
	}
	if hidden.Redacted != nil {
		exchange.Result = rebuild(result.Raw, expression.Withhold(*hidden.Redacted))
	}
	if expression.HasSecrets(hidden.Headers) || hidden.Reason != result.Reason {
		exchange.Headers, _ = expression.Withhold(Headers(result.Headers)).(map[string]any)
	}
	// The reason quotes only the start of a long message, so it cannot show that the rest is safe.
	if result.Fault != nil && (len(rules) > 0 || expression.HasSecrets(args)) {
		exchange.Fault = &toolcall.Fault{Code: result.Fault.Code, Status: result.Fault.Status, Message: expression.Withheld}
	}
	return exchange
}
