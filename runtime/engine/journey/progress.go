package journey

import (
	"cmp"
	"maps"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// ProgressOf evaluates the open playbook with these lines. It returns nil if no playbook is open.
func (t *Transition) ProgressOf(lines []*Line) *plan.Progress {
	playbook, room := t.Playbook(), t.Room
	if playbook == nil {
		return nil
	}
	progress := &plan.Progress{Playbook: playbook, Lines: make([]plan.Line, len(lines)), Record: room.stored().Record, SkillAnswers: room.Answers}
	for i, line := range lines {
		fact := plan.Line{
			Skill: line.Skill, Kind: line.Kind, Item: line.Item, Task: t.taskOf(line),
			New: line.ID == "", Started: line.Started(), Sent: t.isSent(line), Submitted: line.Submitted, Clock: line.Clock,
		}
		if fact.Task != nil {
			fact.Method = fact.Task.MethodFor(line.Skill, line.Kind)
			fact.Subject, fact.SubjectErr = t.subjectOf(line, fact.Method)
		}
		progress.Lines[i] = fact
	}
	if playbook.IsProcedure {
		progress.Env, progress.Reads, progress.Outputs = t.Env(), room.Reads, t.keptBy
		progress.Changes = filter(room.Changes, func(change plan.Change) bool { return change.Journey != room.Journey.ID })
	}
	return progress
}

// isSent reports whether a line has made its write. A notify may be left, because that holds nothing back.
func (t *Transition) isSent(line *Line) bool {
	return line.Submitted || line.Started() && t.hasWrite(line) && !t.blocksDependents(line)
}

// indexIn finds a line in a progress that was made from the room's lines, or from LinesWith for a new line.
func (t *Transition) indexIn(progress *plan.Progress, line *Line) int {
	if line.ID == "" {
		return len(progress.Lines) - 1
	}
	return slices.Index(t.Room.Lines, line)
}

// CheckPlaybookRules refuses a line that breaks the order or the conditions of the open playbook. progress must have
// been made from the room's lines, or from LinesWith for a new line.
func (t *Transition) CheckPlaybookRules(progress *plan.Progress, line *Line) *refusal.Refusal {
	if t.taskOf(line) == nil {
		return nil
	}
	i := t.indexIn(progress, line)
	fact := &progress.Lines[i]
	task, method := fact.Task, fact.Method
	var refused *refusal.Refusal
	violation := progress.Check(i)
	switch violation {
	case plan.NoViolation:
		return nil
	case plan.SubjectUnreadable:
		refused = refusal.SubjectMissing.With(task.Title(), fact.SubjectErr.Error())
	case plan.SubjectMismatch:
		name := progress.Mismatch(fact)
		refused = refusal.SubjectMismatch.With(task.Title(), name, shown(progress.Variables(task.Scope)[name]), shown(fact.Subject[name]))
	case plan.TaskSkipped:
		if refused = refusal.TaskSkipped.With(task.Title()); progress.Playbook.IsProcedure && task.When.Kinds() == nil && task.When != nil {
			refused = refusal.TaskRuledOut.With(task.Title())
		}
	case plan.WhenUnreadable:
		refused = refusal.WhenUnreadable.With(task.Title())
	case plan.TaskDone:
		refused = refusal.TaskDone.With(task.Title())
	case plan.TaskWaiting:
		refused = t.taskWaiting(progress, task, progress.WaitsFor(task, method)[0])
	case plan.TaskStalled:
		refused = refusal.TaskStalled.With(task.Title(), progress.Problem(task, method).Error())
	case plan.KindNotTaken:
		refused = refusal.KindNotTaken.With(task.Title())
	case plan.MethodRuledOut:
		refused = refusal.MethodRuledOut.With(task.Title(), progress.Methods(task)[0].Name)
	case plan.MethodUnavailable:
		refused = refusal.MethodUnavailable.With(task.Title(), method.Name)
	case plan.MethodTaken:
		refused = methodTaken(progress, task, method, line.ID != "")
	}
	if cause := t.causeOf(progress, line, fact, violation); cause != nil {
		refused.Explain(*cause)
	}
	return refused.Because(task.Rule(), cmp.Or(fact.SubjectErr, progress.Problem(task, method)))
}

func shown(value any) string {
	return protocol.Truncate(string(exactjson.Encode(expression.Mask(value))), protocol.MaxIDBytes)
}

func (t *Transition) taskWaiting(progress *plan.Progress, task, earlier *plan.Task) *refusal.Refusal {
	switch variables := progress.Variables(earlier.Scope); {
	case progress.Done(earlier):
		return refusal.TaskAwaitsSending.With(task.Title(), earlier.Title())
	case earlier.IsRead && len(subjectFor(earlier, variables)) > 0:
		refused := refusal.TaskAwaitsRead.With(task.Title(), earlier.Title(), shown(subjectFor(earlier, variables)))
		refused.Quotes = true
		return refused
	default:
		return refusal.TaskWaiting.With(task.Title(), earlier.Title())
	}
}

// subjectFor returns those of a run's variables that a step names.
func subjectFor(step *plan.Task, variables map[string]any) map[string]any {
	subject := maps.Clone(variables)
	maps.DeleteFunc(subject, func(name string, _ any) bool {
		return !slices.ContainsFunc(step.Methods, func(method *plan.Method) bool { return method.Subject[name] != nil })
	})
	return expression.MaskFields(subject)
}

// methodTaken returns the refusal for a task that has lines of several methods.
func methodTaken(progress *plan.Progress, task *plan.Task, method *plan.Method, isStaged bool) *refusal.Refusal {
	var names []string
	for _, taken := range progress.Taken(task) {
		names = append(names, taken.Name)
	}
	if isStaged {
		return refusal.TwoMethods.With(task.Title(), names)
	}
	if started := progress.Started(task); started != nil {
		return refusal.MethodSent.With(task.Title(), method.Name, started.Name)
	}
	other := slices.IndexFunc(names, func(name string) bool { return name != method.Name })
	return refusal.MethodTaken.With(task.Title(), method.Name, names[other])
}

// MissingTasks returns a refusal for each required step that blocks a submit. progress may be nil.
func (t *Transition) MissingTasks(progress *plan.Progress) (missing []*refusal.Refusal) {
	if progress == nil {
		return nil
	}
	for _, step := range progress.Steps() {
		isMissing := progress.IsRequired(step) && len(progress.Taken(step)) == 0 && (!step.IsRead || !progress.Done(step))
		if !isMissing || progress.Playbook.IsProcedure && progress.AwaitsSending(step) {
			continue
		}
		var tools catalog.AnyOf
		for _, method := range t.methodsFor(progress, step) {
			tools = append(tools, method.Skill.Tool)
		}
		var refused *refusal.Refusal
		switch {
		case len(tools) == 0:
			refused = refusal.RequiredTaskUnavailable.With(step.Title())
		case progress.Playbook.IsProcedure:
			refused = refusal.RequiredCallMissing.With(step.Title(), tools)
		default:
			refused = refusal.RequiredTaskMissing.With(step.Title(), catalog.AnyOf(t.kindsFor(progress, step)))
		}
		missing = append(missing, refused.Because(step.Rule(), nil))
	}
	return missing
}

// methodsFor lists the methods that apply and that this caller may use.
func (t *Transition) methodsFor(progress *plan.Progress, step *plan.Task) []*plan.Method {
	return filter(progress.Methods(step), func(method *plan.Method) bool { return t.Caller.MayCall(method.Skill) })
}

// kindsFor lists the kinds of line with which this caller could do the steps.
func (t *Transition) kindsFor(progress *plan.Progress, steps ...*plan.Task) []string {
	kinds := []string{}
	for _, task := range steps {
		for _, step := range progress.StepsLeft(task) {
			for _, method := range t.methodsFor(progress, step) {
				kinds = append(kinds, method.Kinds...)
			}
		}
	}
	return kinds
}
