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

// source is a call of one of the open playbook's tasks.
type source struct {
	task *plan.Task
	call string
}

// sourceFor finds the task that $submitted[...] names for a line: in the line's own playbook, or else in one above it.
// Its task is nil if there is none.
func (t *Transition) sourceFor(line *Line, named plan.Source) source {
	scope := t.Playbook()
	if task := t.taskOf(line); task != nil {
		scope = task.Scope
	}
	for scope != nil && scope.Task(named.Task) == nil && scope.Parent != nil {
		scope = scope.Parent.Scope
	}
	if scope == nil {
		return source{}
	}
	return source{scope.Task(named.Task), named.Call}
}

// sourcesOf lists the calls of the open playbook's tasks whose outputs a line still has to read.
func (t *Transition) sourcesOf(line *Line) (sources []source) {
	unsent := t.callsLeft(line)
	if t.Playbook() == nil || len(unsent) == 0 {
		return nil
	}
	for _, binding := range t.bindingsOf(line) {
		sources = append(sources, t.sourceFor(line, binding.Source))
	}
	for _, call := range unsent {
		for _, named := range call.Reads {
			sources = append(sources, t.sourceFor(line, named))
		}
	}
	return filter(sources, func(s source) bool { return s.task != nil })
}

// CheckBindings refuses a line that reads the output of a call that would be made more than once, or that would make
// such a call again for an expression of its playbook or for a later step.
func (t *Transition) CheckBindings(line *Line, lines []*Line) *refusal.Refusal {
	task := t.taskOf(line)
	for _, source := range t.sourcesOf(line) {
		if t.timesMade(source, lines) < 2 {
			continue
		}
		reader := line.Label
		if task != nil {
			reader = task.Title()
		}
		return t.bindingAmbiguous(reader, source.task, lines)
	}
	if task != nil && !line.Started() && slices.ContainsFunc(task.CallsRead, func(call string) bool { return t.timesMade(source{task, call}, lines) > 1 }) {
		return t.bindingAmbiguous(task.Scope.Name, task, lines)
	}
	if reader := t.laterReaderOf(line, lines); reader != nil {
		return t.bindingAmbiguous(reader.Title(), task, lines)
	}
	return nil
}

// bindingAmbiguous blames the newest line of the task that can still be removed, since the reader is not at fault.
func (t *Transition) bindingAmbiguous(reader string, task *plan.Task, lines []*Line) *refusal.Refusal {
	refused := refusal.BindingAmbiguous.With(reader, task.Title())
	if surplus := filter(lines, func(line *Line) bool { return t.taskOf(line) == task && !line.Started() }); len(surplus) > 0 {
		refused.Line = surplus[len(surplus)-1].ID
	}
	return refused
}

// laterReaderOf returns a required step of a procedure that could never be done once this line is sent, because it
// would then be bound to a call that was made twice. It returns nil if there is none.
func (t *Transition) laterReaderOf(line *Line, lines []*Line) *plan.Task {
	task := t.taskOf(line)
	if task == nil || !t.IsProcedure() || line.Started() {
		return nil
	}
	isAmbiguous := func(method *plan.Method) bool {
		return slices.ContainsFunc(method.Bindings, func(b plan.Binding) bool {
			return b.Value == nil && b.Source.Task == task.Name && t.timesMade(source{task, b.Source.Call}, lines) > 1
		})
	}
	readers := filter(task.Scope.Tasks, func(step *plan.Task) bool { return slices.ContainsFunc(step.Methods, isAmbiguous) })
	if len(readers) == 0 {
		return nil
	}
	progress := t.ProgressOf(lines)
	return first(readers, func(step *plan.Task) bool {
		return progress.IsRequired(step) && !progress.Skipped(step) && len(progress.Taken(step)) == 0 &&
			slices.ContainsFunc(progress.Methods(step), isAmbiguous) && (t.SkillOf(line).Immediate || progress.AwaitsSending(step))
	})
}

// linesForSource lists the lines for which the source's call is made.
func (t *Transition) linesForSource(source source, lines []*Line) []*Line {
	return filter(lines, func(line *Line) bool {
		isOfTask := t.methodOf(line) != nil && t.taskOf(line) == source.task
		return isOfTask && (line.call(source.call).mayHaveArrived() || t.callNamed(line, source.call) != nil)
	})
}

// timesMade counts how often the source's call has been or will be made.
func (t *Transition) timesMade(source source, lines []*Line) int {
	distinct := map[string]bool{}
	for _, line := range t.linesForSource(source, lines) {
		switch entry, call := line.call(source.call), t.callNamed(line, source.call); {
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

// keptBy returns the outputs that a task's call kept, or nil unless it was made exactly once.
func (t *Transition) keptBy(task *plan.Task, call string) map[string]any {
	var only *Call
	for _, line := range t.linesForSource(source{task, call}, t.Room.Lines) {
		entry := line.call(call)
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
	var progress *plan.Progress
	for _, binding := range t.bindingsOf(line) {
		delete(params, binding.Param)
		if binding.Value == nil {
			if output := t.keptBy(t.sourceFor(line, binding.Source).task, binding.Source.Call)[binding.Output]; output != nil {
				params[binding.Param] = output
			}
			continue
		}
		if progress == nil {
			progress = t.ProgressOf(t.Room.Lines)
		}
		if value, err := binding.Value.Value(progress.EnvFor(t.taskOf(line).Scope, t.Env(), binding.Value.Reads(), nil, -1)); err == nil {
			params[binding.Param] = value
		}
	}
	return params
}

// callEnv returns the variables that a submit call of these lines may read.
func (t *Transition) callEnv(lines []*Line, call *plan.SubmitCall) expression.Env {
	items, submitted := make([]any, len(lines)), map[string]any{}
	for i, line := range lines {
		items[i] = t.itemOf(line, call.Withheld)
	}
	for _, source := range call.Reads {
		if outputs := t.keptBy(t.sourceFor(lines[0], source).task, source.Call); outputs != nil {
			submitted[source.String()] = outputs
		}
	}
	env := t.lineEnv(lines[0]).With(expression.Items, items).With(expression.Kept, lines[0].kept()).
		With(expression.Params, t.paramsOf(lines[0])).With(expression.Submitted, submitted)
	if expression.Uses(slices.Concat(call.Args.Reads(), call.Keep.Reads(), call.GroupBy.Reads()), expression.Selection) {
		env = env.With(expression.Selection, t.selectionData(t.Room.Lines))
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
	} else if values := line.Computed.valuesIn(call.Args.Reads()); len(values) > 0 { // The same holds for one line's values.
		value = []any{value, values}
	}
	return string(exactjson.Encode(expression.Reveal(value))), nil
}
