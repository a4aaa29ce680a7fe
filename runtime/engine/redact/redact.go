// Package redact applies a skill's redact to what enters a room: the agent's arguments and the tool servers' results.
// It marks values as secrets, and package expression keeps that mark on all that is computed from them.
package redact

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// Arguments returns the agent's arguments, with those that the rules name as secrets.
func Arguments(rules []plan.Redaction, args map[string]any) map[string]any {
	for _, rule := range rules {
		for _, path := range rule.ArgumentPaths {
			hidden, _ := hidePath(args, path)
			args = hidden.(map[string]any)
		}
	}
	return args
}

// HidesArguments reports whether any of the rules names an argument.
func HidesArguments(rules []plan.Redaction) bool {
	return slices.ContainsFunc(rules, func(rule plan.Redaction) bool { return len(rule.ArgumentPaths) > 0 })
}

// Response returns an answer with its secrets marked, and reports whether any rule applies to it.
func Response(rules []plan.Redaction, response any) (marked any, applies bool) {
	marked = response
	for _, rule := range rules {
		if len(rule.Paths) == 0 || isRuledOut(rule, response) {
			continue
		}
		if applies = true; !hasFields(response) {
			return expression.Secret(response), true
		}
		for _, path := range rule.Paths {
			marked, _ = hidePath(marked, path)
		}
	}
	return marked, applies
}

func isRuledOut(rule plan.Redaction, response any) bool {
	if rule.When == nil {
		return false
	}
	holds, err := rule.When.Holds(expression.Env{}.With(expression.Response, response))
	return !holds && err == nil
}

// Result returns a result whose Raw and Reason can be shown. args are the call's arguments: any secrets among them are
// hidden too if the tool server repeats them.
func Result(rules []plan.Redaction, args map[string]any, result toolcall.Result) toolcall.Result {
	if result = Lookup(rules, args, result); result.Redacted == nil {
		return result
	}
	shown := expression.Mask(*result.Redacted)
	if shown == expression.Redacted && result.Outcome != toolcall.Answered {
		shown = result.Reason
	}
	result.Raw = rebuild(result.Raw, shown)
	return result
}

// Lookup is like Result, for a result whose Raw is never shown. It leaves that as it is.
func Lookup(rules []plan.Redaction, args map[string]any, result toolcall.Result) toolcall.Result {
	if len(rules) == 0 && !expression.HasSecrets(args) {
		return result
	}
	echoes := secretTexts(args, minEchoLength)
	if result.Reason = reason(rules, result, echoes, args); result.Raw == nil {
		return result
	}
	marked, applies := Response(rules, result.Response())
	others := newCopies(slices.Concat(echoes, secretTexts(marked, minCopyLength)), args)
	if marked = others.hide(marked); applies || expression.HasSecrets(marked) || others.areIn(string(result.Raw)) {
		result.Redacted = &marked
	}
	if result.Redacted != nil || expression.HasSecrets(args) {
		result.Headers = Headers(result.Headers)
	}
	return result
}

// Headers marks every header as a secret. A link may hold a redacted value in a form that no path or copy describes.
func Headers(headers map[string]any) map[string]any {
	hidden := maps.Clone(headers)
	for name, value := range hidden {
		hidden[name] = expression.Secret(value)
	}
	return hidden
}

// ShownHeaders returns the headers that an agent may see, which are none if they are redacted.
func ShownHeaders(headers map[string]any) map[string]any {
	if expression.HasSecrets(headers) {
		return nil
	}
	return headers
}

// reason redacts the tool server's own words, which the reason of a result quotes. If a rule applies to a result with
// isError, the reason quotes its redacted answer instead, because its text may describe the same values in other words.
func reason(rules []plan.Redaction, result toolcall.Result, echoes []string, args map[string]any) string {
	reason, quoted := result.Reason, result.Quoted
	if result.Fault != nil {
		quoted = result.Fault.Message
	}
	if quoted == "" {
		return newCopies(echoes, args).mask(reason)
	}
	answer := toolcall.Parse(quoted)
	if result.Raw != nil && result.Fault != nil && result.Fault.Status == 0 {
		answer = result.Response()
	}
	marked, applies := Response(rules, answer)
	switch {
	case !applies:
	case strings.Contains(reason, quoted):
		reason = strings.ReplaceAll(reason, quoted, exactjson.Text(expression.Mask(marked)))
	default:
		return expression.Redacted
	}
	return newCopies(slices.Concat(echoes, secretTexts(marked, minEchoLength)), args).mask(reason)
}

// rebuild makes a tool result from the redacted answer alone. The other parts of the original, such as a second text,
// an image or _meta, may hold the same values in a form that the paths do not describe.
func rebuild(original json.RawMessage, shown any) json.RawMessage {
	var had struct {
		StructuredContent any  `json:"structuredContent"`
		IsError           bool `json:"isError"`
	}
	_ = json.Unmarshal(original, &had) // Whatever cannot be read is left out.
	result := map[string]any{"content": []any{map[string]any{"type": "text", "text": exactjson.Text(shown)}}}
	if _, isObject := shown.(map[string]any); isObject && had.StructuredContent != nil {
		result["structuredContent"] = shown
	}
	if had.IsError {
		result["isError"] = true
	}
	return exactjson.Encode(result)
}

// Encode returns the JSON of a part of a room, in the form that can be logged or shown to an admin or an approver.
func Encode(value any) []byte {
	encoded := exactjson.Encode(value)
	if !bytes.Contains(encoded, []byte(expression.SecretKey)) {
		return encoded
	}
	data, _ := exactjson.Decode(encoded) // It has just been encoded.
	return exactjson.Encode(expression.Mask(data))
}

// Copy returns what Encode shows of a value, which must be of a type that JSON represents in full.
func Copy[T any](value T) (masked T) {
	_ = exactjson.DecodeInto(Encode(value), &masked) // Only data, which takes any value, can have changed its type.
	return masked
}
