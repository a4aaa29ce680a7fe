package engine

import (
	"encoding/json"
	"slices"
	"unicode/utf8"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// This file says what a recording keeps of a command, and what a replay reports about one.

// Exchange returns the read and its result, without the values that any skill redacts from that tool's answers. A skill
// has no reason to redact a lookup that it never shows, but a recording keeps the whole answer.
func (r *ReadTool) Exchange(p *plan.Plan) *recording.Exchange {
	return redact.Exchange(slices.Concat(r.rules, p.RedactByTool[r.Request.Tool]), r.args, r.Request, r.Result)
}

// Exchange returns the call and its result, without the values that are redacted.
func (s *Send) Exchange() *recording.Exchange {
	exchange := redact.Exchange(s.rules, s.args, s.Request, s.Result)
	exchange.IsWrite = true
	return exchange
}

// RecordedWords returns what may be recorded of the person's words. They are likely to hold a redacted argument, of this
// call or of any other.
func RecordedWords(p *plan.Plan, words string) string {
	if p.RedactsArguments && words != "" {
		return expression.Withheld
	}
	return protocol.Truncate(words, protocol.MaxRequestBytes+utf8.UTFMax)
}

// Arguments returns the call's arguments as the rules have seen them, without the values that are redacted.
func (c *Command) Arguments() json.RawMessage {
	if c.argsArePrepared {
		return exactjson.Encode(expression.Withhold(c.args))
	}
	return UncheckedArguments(c.state.Plan, c.call.Request.Tool, c.call.Request.Arguments)
}

// UncheckedArguments returns what may be recorded of arguments that no schema has accepted. The paths of a redact may
// not fit them, so they are then withheld as a whole.
func UncheckedArguments(p *plan.Plan, tool string, arguments json.RawMessage) json.RawMessage {
	if skill := p.SkillByTool[tool]; tool == plan.ConfirmSelection || skill != nil && redact.HidesArguments(skill.Redact) {
		return exactjson.Encode(expression.Withheld)
	}
	return arguments
}

// Refusal returns the refusal that the checks have ended with, or nil. It is known from Decided on.
func (c *Command) Refusal() *refusal.Refusal { return c.refused }

// HeldBack returns the last refusal that kept a line from being sent after its submit had begun, or nil.
func (c *Command) HeldBack() *refusal.Refusal {
	if c.submit.dispatch == nil {
		return nil
	}
	return c.submit.dispatch.Withheld
}
