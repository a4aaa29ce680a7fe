package expression

import (
	"errors"
	"maps"
	"slices"
)

// wrapperField is the field in which Python's MCP servers put a return value that is not an object.
const wrapperField = "result"

var errWrapped = errors.New(`the tool server wrapped its answer in {"result": ...}, and the condition reads the wrapper: add .result`)

// answerHolders are the variables whose fields can each contain a tool server's whole response.
var answerHolders = []Variable{Lookup, LastRead, Memory, Item, Values}

// checkWrappers returns an error if the result would be different without the wrappers. Otherwise `$lookup.status
// != 'closed'` would be true for {"result": "closed"}.
func (e *Expression) checkWrappers(env Env, result bool) error {
	if slices.Contains(e.names, wrapperField) { // Its author expects the wrapper.
		return nil
	}
	unwrapped, found := withoutWrappers(env, e.reads)
	if !found {
		return nil
	}
	if other, err := e.run(unwrapped); err != nil || other != any(result) {
		return errWrapped
	}
	return nil
}

// withoutWrappers unwraps the responses that the reads can reach, and reports whether any were wrapped.
func withoutWrappers(env Env, reads []Read) (Env, bool) {
	found := false
	if response, _ := env.get(Response); Uses(reads, Response) {
		if inner, wrapped := unwrap(response); wrapped {
			env, found = env.With(Response, inner), true
		}
	}
	for _, variable := range answerHolders {
		if !Uses(reads, variable) {
			continue
		}
		value, _ := env.get(variable)
		fields, _ := value.(map[string]any)
		var changed map[string]any
		for name, answer := range fields {
			if !UsesField(reads, variable, name) {
				continue
			}
			if inner, wrapped := unwrap(answer); wrapped {
				if changed == nil {
					changed = maps.Clone(fields)
					env, found = env.With(variable, changed), true
				}
				changed[name] = inner
			}
		}
	}
	return env, found
}

// unwrap unwraps one response, or the list of responses of a lookup with forEach.
func unwrap(answer any) (inner any, wrapped bool) {
	if IsWrapper(answer) {
		return answer.(map[string]any)[wrapperField], true
	}
	answers, _ := answer.([]any)
	if len(answers) == 0 || slices.ContainsFunc(answers, func(each any) bool { return !IsWrapper(each) }) {
		return nil, false
	}
	contents := make([]any, len(answers))
	for i, each := range answers {
		contents[i], _ = unwrap(each)
	}
	return contents, true
}

// IsWrapper reports whether a value is an object whose only field is result.
func IsWrapper(value any) bool {
	object, _ := value.(map[string]any)
	_, found := object[wrapperField]
	return found && len(object) == 1
}
