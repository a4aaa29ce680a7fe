package plan

import (
	"iter"
	"maps"
	"slices"

	"convoy.dev/convoy/expression"
)

// isFrozen reports whether a step's answer has stopped changing, because a write that waits for it has begun.
func (p *Progress) isFrozen(step *Task) bool {
	return step.IsRead && p.Record.Answers[step.Path] != nil && p.IsOvertaken(step)
}

// Answer returns the state of a read step. It is never nil.
func (p *Progress) Answer(step *Task) *Answer {
	if p.isFrozen(step) {
		return p.Record.Answers[step.Path]
	}
	p.verdict(step)
	state := p.state(step)
	if state.answer == nil {
		answer := &Answer{} // Two steps whose guards read each other find no answer, instead of recursing.
		state.answer = answer
		*answer = p.findAnswer(step)
	}
	return state.answer
}

func (p *Progress) findAnswer(step *Task) (answer Answer) {
	since, isOpen := p.opensAt(step)
	if !isOpen {
		return answer
	}
	for _, read := range slices.Backward(p.Reads) {
		if subject, fits := p.fits(step, read, since); fits {
			answer.Read, answer.Subject = read, subject
			break
		}
	}
	if answer.Read == nil || !p.isTrueOf(step, step.Until, answer.Read) {
		return answer
	}
	answer.DoneAt = find(p.Reads, func(read *Read) bool {
		if read == answer.Read {
			return true
		}
		_, fits := p.fits(step, read, since)
		return fits && p.isTrueOf(step, step.Until, read)
	}).Clock
	return answer
}

// isTrueOf evaluates a step's until or finishWhen. A nil condition is true, and one that cannot be evaluated is not.
func (p *Progress) isTrueOf(step *Task, condition *expression.Expression, read *Read) bool {
	if condition == nil {
		return true
	}
	holds, _ := condition.Holds(p.EnvFor(step.Scope, p.Env, condition.Reads(), nil, -1).With(expression.Response, read.value()))
	return holds
}

// opensAt returns the clock at which the last thing that a task waits for was done or sent, if the task is open.
func (p *Progress) opensAt(task *Task) (clock int, isOpen bool) {
	if !p.IsOpen(task) {
		return 0, false
	}
	return p.waitEndedAt(task), true
}

func (p *Progress) waitEndedAt(task *Task) (clock int) {
	for outer := task.Scope.Parent; outer != nil; outer = outer.Scope.Parent {
		if run := p.Record.Runs[outer.Path]; run != nil {
			clock = max(clock, run.Since)
		}
	}
	for _, input := range p.Prerequisites(task, nil) {
		clock = max(clock, p.doneAt(input.Task))
	}
	return clock
}

// doneAt returns the clock at which a task that is done got its answer, or at which its last line was sent.
func (p *Progress) doneAt(task *Task) (clock int) {
	if task.IsRead {
		return p.Answer(task).DoneAt
	}
	for _, line := range p.state(task).lines {
		clock = max(clock, line.Clock)
	}
	if task.Sub == nil {
		return clock
	}
	if run := p.Record.Runs[task.Path]; run != nil {
		clock = run.Since
	}
	for _, inner := range filter(task.Sub.Tasks, func(inner *Task) bool { return inner.Required || !inner.IsRead }) {
		clock = max(clock, p.doneAt(inner))
	}
	return clock
}

// fits reports whether a read counts for a step that has been open since that clock, and returns its variables.
func (p *Progress) fits(step *Task, read *Read, since int) (map[string]any, bool) {
	if read.Clock <= since || !step.Uses(read.Skill) || step.AnswerIsRead && read.Response == nil {
		return nil, false
	}
	for _, method := range p.Methods(step) {
		subject, isAbout := subjectOf(method, read)
		if isAbout && disagreement(subject, p.Variables(step.Scope)) == "" && !p.isStale(read, subject) && p.hasStepArgs(step, read) && p.FailedGuard(step, read) == nil {
			return subject, true
		}
	}
	return nil, false
}

// subjectOf returns the variables of a read, if it is a call of the method and they can be evaluated.
func subjectOf(method *Method, read *Read) (map[string]any, bool) {
	if method.Skill.Name != read.Skill {
		return nil, false
	}
	subject, err := Variables(method.Subject, expression.Env{}.With(expression.Args, read.Args))
	return subject, err == nil
}

// isStale reports whether another journey may have changed what a read was about since it was made.
func (p *Progress) isStale(read *Read, subject map[string]any) bool {
	return slices.ContainsFunc(p.Changes, func(change Change) bool {
		return change.Clock >= read.Clock && disagreement(subject, change.Subject) == ""
	})
}

func (p *Progress) hasStepArgs(step *Task, read *Read) bool {
	if step.OnOpen == nil {
		return true
	}
	args, err := p.OnOpenArgs(step)
	return err == nil && (expression.Equal(args, read.Args) || read.Given != nil && expression.Equal(args, read.Given))
}

// OnOpenArgs evaluates the arguments with which the gateway makes a step's read.
func (p *Progress) OnOpenArgs(step *Task) (args map[string]any, err error) {
	err = p.evaluateFor(step, step.OnOpen.Args.Reads(), func(env expression.Env) (err error) {
		args, err = step.OnOpen.Args.Object(env)
		return err
	})
	return args, err
}

// FailedGuard returns the first of a read step's guards that is not true of a read, or nil.
func (p *Progress) FailedGuard(step *Task, read *Read) *Guard {
	for i, guard := range step.Guards {
		env := p.EnvFor(step.Scope, p.Env, guard.Check.Reads(), nil, -1).With(expression.Args, read.Args).With(expression.Now, read.Time)
		if holds, _ := guard.Check.Holds(env); !holds {
			return &step.Guards[i]
		}
	}
	return nil
}

// Variables returns the subject of a playbook's current run. It must not be changed.
func (p *Progress) Variables(scope *Playbook) map[string]any {
	if !p.Playbook.IsProcedure || p.Optimistic {
		return nil
	}
	if variables, known := p.variables[scope]; known {
		return variables
	}
	variables := p.fixedVariables(scope)
	if p.variables == nil {
		p.variables = map[*Playbook]map[string]any{}
	}
	p.variables[scope] = variables
	steps := filter(scope.Tasks, func(task *Task) bool { return task.IsRead })
	for _, read := range slices.Backward(p.Reads) {
		for _, step := range steps {
			p.takeVariables(step, read)
		}
	}
	return p.variables[scope]
}

// fixedVariables returns the variables that no later read can change. Those that can no longer change at all come first.
func (p *Progress) fixedVariables(scope *Playbook) map[string]any {
	variables := map[string]any{}
	add := func(subject map[string]any) {
		if disagreement(subject, variables) == "" {
			maps.Copy(variables, subject)
		}
	}
	addLines := func(started bool) {
		for _, line := range p.Lines {
			if line.Method != nil && line.Task.Scope == scope && line.Started == started {
				add(line.Subject)
			}
		}
	}
	if scope.Parent != nil {
		add(p.verdict(scope.Parent).handed)
	}
	addLines(true)
	for _, task := range scope.Tasks {
		if run := p.Record.Runs[task.Path]; run != nil && p.HasBegun(task) {
			add(run.Outer)
		} else if p.isFrozen(task) {
			add(p.Answer(task).Subject)
		}
	}
	addLines(false)
	return variables
}

// takeVariables adds the variables of a read to those that are not set yet, if the read fits the step with them.
func (p *Progress) takeVariables(step *Task, read *Read) {
	scope := step.Scope
	for _, method := range step.Methods {
		known := p.variables[scope]
		if isSet := func(name string) bool { _, found := known[name]; return found }; method.Skill.Name != read.Skill || all(maps.Keys(method.Subject), isSet) {
			continue
		}
		subject, isAbout := subjectOf(method, read)
		if !isAbout || disagreement(subject, known) != "" {
			continue
		}
		maps.Copy(subject, known)
		p.variables[scope] = subject
		since, fits := p.opensAt(step)
		if fits {
			_, fits = p.fits(step, read, since)
		}
		if p.forget(scope); !fits {
			p.variables[scope] = known
		}
	}
}

// forget drops what has been evaluated with a trial value of a playbook's variables.
func (p *Progress) forget(scope *Playbook) {
	for _, task := range scope.AllTasks {
		*p.state(task) = taskState{lines: p.state(task).lines}
	}
	for _, inner := range scope.Scopes[1:] {
		delete(p.variables, inner)
	}
}

// Mismatch returns the name of a variable on which a line disagrees with its run, or "".
func (p *Progress) Mismatch(line *Line) string {
	return disagreement(line.Subject, p.Variables(line.Task.Scope))
}

// disagreement returns the first name that has different values in two sets of variables, or "".
func disagreement(a, b map[string]any) (first string) {
	for name, value := range a {
		if other, found := b[name]; found && !expression.Equal(value, other) && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// Variables evaluates a subject. Unlike the arguments of a call, it may not leave out a field that is missing.
func Variables(subject expression.Fields, env expression.Env) (map[string]any, error) {
	if len(subject) == 0 {
		return nil, nil
	}
	variables := make(map[string]any, len(subject))
	for _, name := range slices.Sorted(maps.Keys(subject)) {
		var err error
		if variables[name], err = subject[name].Value(env); err != nil {
			return nil, err
		}
	}
	return variables, nil
}

func all[T any](elements iter.Seq[T], holds func(T) bool) bool {
	for element := range elements {
		if !holds(element) {
			return false
		}
	}
	return true
}
