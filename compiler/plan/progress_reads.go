package plan

import (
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
	for _, inner := range task.Sub.Tasks {
		if p.isRequiredInScope(inner) || inner.IsStep() && !inner.IsRead {
			clock = max(clock, p.doneAt(inner))
		} else if run := p.Record.Runs[inner.Path]; run != nil {
			clock = max(clock, run.Since)
		}
	}
	return clock
}

// fits reports whether a read counts for a step that has been open since that clock, and returns its variables.
func (p *Progress) fits(step *Task, read *Read, since int) (map[string]any, bool) {
	if read.Clock <= since || !step.Uses(read.Skill) || step.AnswerIsRead && read.Response == nil {
		return nil, false
	}
	for _, method := range p.Methods(step) {
		subject, isAbout := p.subjectOf(method, read)
		if isAbout && disagreement(subject, p.Variables(step.Scope)) == "" && !p.isStale(read, subject) && p.hasStepArgs(step, read) && p.failedGuard(step, read) == nil {
			return subject, true
		}
	}
	return nil, false
}

// subjectOf returns the variables of a read, if it is a call of the method and they can be evaluated.
func (p *Progress) subjectOf(method *Method, read *Read) (map[string]any, bool) {
	if method.Skill.Name != read.Skill {
		return nil, false
	}
	subject, err := Variables(method.Subject, p.Env.Empty().With(expression.Args, read.Args))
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

// WhyUnfit returns the message of the first of a read step's guards that is not true of a read, or "".
func (p *Progress) WhyUnfit(step *Task, read *Read) string {
	if guard := p.failedGuard(step, read); guard != nil {
		return guard.Text.Show(p.readEnv(step, read, guard.Text.Reads()))
	}
	return ""
}

func (p *Progress) readEnv(step *Task, read *Read, reads []expression.Read) expression.Env {
	return p.EnvFor(step.Scope, p.Env, reads, nil, -1).With(expression.Args, read.Args).With(expression.Now, read.Time)
}

func (p *Progress) failedGuard(step *Task, read *Read) *Guard {
	for i, guard := range step.Guards {
		if holds, _ := guard.Check.Holds(p.readEnv(step, read, guard.Reads)); !holds {
			return &step.Guards[i]
		}
	}
	return nil
}
