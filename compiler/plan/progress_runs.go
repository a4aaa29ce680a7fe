package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"convoy.dev/convoy/expression"
)

var errNotAList = errors.New("forEach does not give a list")

// judgeRun finds the current element of a task's forEach, and the variables that the task hands to its playbook.
func (p *Progress) judgeRun(task *Task, v *verdict) {
	run := cmp.Or(p.Record.Runs[task.Path], &Run{})
	isListFixed := p.HasBegun(task) && p.Record.Runs[task.Path] != nil
	if isListFixed { // What has begun goes on, whatever its when says now.
		v.undecided, v.unreadable, v.remaining = false, nil, run.Remaining
	}
	if !v.isDecided() || !v.applies && !isListFixed {
		return
	}
	if task.ForEach != nil && !isListFixed {
		if v.undecided = !p.canRead(task.Scope, task.ForEach.Reads()); v.undecided {
			return
		}
		if v.restarts = p.wasAboutOtherSubject(task, run); v.restarts {
			run = &Run{}
		}
		if v.remaining, v.stalled = p.elementsLeft(task, run.Passed); v.stalled != nil {
			return
		}
	}
	switch {
	case task.ForEach != nil && len(v.remaining) == 0:
		v.applies, v.over = run.Finished > 0, true
	case isListFixed && p.runHasBegun(task):
		v.handed = run.Handed
	case !p.canRead(task.Scope, task.Subject.Reads()):
		v.undecided = true
	default:
		v.handed, v.stalled = p.handedBy(task, v.remaining)
	}
}

// wasAboutOtherSubject reports whether the subject has changed since some runs finished without sending anything.
func (p *Progress) wasAboutOtherSubject(task *Task, run *Run) bool {
	if len(run.Passed) == 0 || p.IsOvertaken(task) {
		return false
	}
	handed, _ := p.handedBy(task, run.Passed[len(run.Passed)-1:])
	return disagreement(run.LastOuter, p.Variables(task.Scope)) != "" || disagreement(run.LastHanded, handed) != ""
}

// runOf returns a copy of what is recorded about a task's runs, without the finished runs if they no longer count.
func (p *Progress) runOf(task *Task) Run {
	run := *cmp.Or(p.Record.Runs[task.Path], &Run{})
	if p.verdict(task).restarts {
		return Run{Since: run.Since}
	}
	return run
}

func (p *Progress) handedBy(task *Task, remaining []any) (handed map[string]any, err error) {
	err = p.evaluateFor(task, task.Subject.Reads(), func(env expression.Env) (err error) {
		if task.ForEach != nil {
			env = env.With(expression.Each, remaining[0])
		}
		handed, err = Variables(task.Subject, env)
		return err
	})
	return handed, err
}

// runHasBegun reports whether a line of the task's current run may have been sent.
func (p *Progress) runHasBegun(task *Task) bool {
	return slices.ContainsFunc(p.begun, func(inner *Task) bool { return inner != task && task.Contains(inner) })
}

// elementsLeft evaluates a forEach, and leaves out one element for each of those that have been passed.
func (p *Progress) elementsLeft(task *Task, passed []any) (elements []any, err error) {
	if err := p.evaluateFor(task, task.ForEach.Reads(), func(env expression.Env) error {
		value, err := task.ForEach.Value(env)
		switch list, isList := expression.Open(value).([]any); {
		case err != nil:
			return err
		case !isList:
			return errNotAList
		case len(list) > MaxRuns:
			return fmt.Errorf("forEach has more than %d elements", MaxRuns)
		default:
			elements = list
			return nil
		}
	}); err != nil {
		return nil, err
	}
	for _, element := range passed {
		if i := slices.IndexFunc(elements, func(other any) bool { return expression.Equal(element, other) }); i >= 0 {
			elements = slices.Delete(elements, i, i+1)
		}
	}
	return elements, nil
}
