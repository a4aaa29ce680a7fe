package journey

import (
	"maps"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// bindingsOf lists the params that the open playbook sets for a line.
func (t *Transition) bindingsOf(line *Line) []plan.Binding {
	if method := t.methodOf(line); method != nil {
		return method.Bindings
	}
	return nil
}

// sourcesOf lists the calls of the open playbook's tasks whose outputs a line still has to read.
func (t *Transition) sourcesOf(line *Line) []plan.Source {
	playbook := t.Playbook()
	unsent := t.callsLeft(line)
	if playbook == nil || len(unsent) == 0 {
		return nil
	}
	var sources []plan.Source
	for _, binding := range t.bindingsOf(line) {
		sources = append(sources, binding.Source)
	}
	for _, call := range unsent {
		sources = append(sources, filter(call.Reads, func(source plan.Source) bool { return playbook.Task(source.Task) != nil })...)
	}
	return sources
}

// CheckBindings refuses a line that reads the output of a call that would be made more than once.
func (t *Transition) CheckBindings(line *Line, lines []*Line) *refusal.Refusal {
	for _, source := range t.sourcesOf(line) {
		if t.timesMade(source, lines) < 2 {
			continue
		}
		reader := line.Label
		if task := t.taskOf(line); task != nil {
			reader = task.Title()
		}
		return refusal.BindingAmbiguous.With(reader, t.Playbook().Task(source.Task).Title())
	}
	return nil
}

// linesForSource lists the lines for which the source's call is made.
func (t *Transition) linesForSource(source plan.Source, lines []*Line) []*Line {
	return filter(lines, func(line *Line) bool {
		isOfTask := t.methodOf(line) != nil && t.taskOf(line).Name == source.Task
		return isOfTask && (line.call(source.Call).mayHaveArrived() || t.callNamed(line, source.Call) != nil)
	})
}

// timesMade counts how often the source's call has been or will be made.
func (t *Transition) timesMade(source plan.Source, lines []*Line) int {
	distinct := map[string]bool{}
	for _, line := range t.linesForSource(source, lines) {
		switch entry, call := line.call(source.Call), t.callNamed(line, source.Call); {
		case entry.mayHaveArrived():
			distinct["key "+entry.Key] = true
		case call.GroupBy != nil:
			group, _ := t.groupOf(line, call)
			distinct["group "+group] = true
		default:
			distinct["line "+line.ID] = true
		}
	}
	return len(distinct)
}

// keptBy returns the outputs that the source's call kept, or nil unless it was made exactly once.
func (t *Transition) keptBy(source plan.Source) map[string]any {
	var only *Call
	for _, line := range t.linesForSource(source, t.Room.Lines) {
		entry := line.call(source.Call)
		if !entry.is(protocol.Sent) || only != nil && only.Key != entry.Key {
			return nil
		}
		only = entry
	}
	if only == nil {
		return nil
	}
	return only.Kept
}

// paramsOf returns $params. A bound param never uses its default: if there is no output, it is absent.
func (t *Transition) paramsOf(line *Line) map[string]any {
	params := map[string]any{}
	maps.Copy(params, t.SkillOf(line).Defaults)
	for _, binding := range t.bindingsOf(line) {
		if params[binding.Param] = t.keptBy(binding.Source)[binding.Output]; params[binding.Param] == nil {
			delete(params, binding.Param)
		}
	}
	return params
}

// callEnv returns the variables that a submit call of these lines may read.
func (t *Transition) callEnv(lines []*Line, call *plan.SubmitCall) expression.Env {
	items, kept, submitted := make([]any, len(lines)), map[string]any{}, map[string]any{}
	for i, line := range lines {
		items[i] = line.Item
	}
	for _, earlier := range filter(lines[0].Calls, func(entry *Call) bool { return entry.State == protocol.Sent }) {
		kept[earlier.Name] = earlier.Kept
	}
	for _, source := range call.Reads {
		if outputs := t.keptBy(source); outputs != nil {
			submitted[source.String()] = outputs
		}
	}
	env := t.Env().With(expression.Item, lines[0].Item).With(expression.Items, items).With(expression.Kept, kept).
		With(expression.Params, t.paramsOf(lines[0])).With(expression.Submitted, submitted)
	if expression.Uses(slices.Concat(call.Args.Reads(), call.Keep.Reads(), call.GroupBy.Reads()), expression.Selection) {
		env = env.With(expression.Selection, selectionData(t.Room.Lines))
	}
	return env
}

// groupOf returns the groupBy value that a line shares with the other lines of its call. A line whose value cannot
// be evaluated is in a group of its own.
func (t *Transition) groupOf(line *Line, call *plan.SubmitCall) (string, error) {
	value, err := call.GroupBy.Value(t.callEnv([]*Line{line}, call))
	if err != nil {
		return line.ID, err
	}
	if call.Args == nil { // The call sends one line's data, so only lines with equal data can share it.
		value = []any{value, line.Item}
	}
	return string(exactjson.Encode(value)), nil
}
