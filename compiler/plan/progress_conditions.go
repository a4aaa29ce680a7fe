package plan

import (
	"cmp"
	"slices"

	"convoy.dev/convoy/expression"
)

// verdict is what a task's conditions say, together with those of the tasks above it.
type verdict struct {
	// applies is false if the task is skipped, unless it has begun.
	applies bool
	// undecided is true while a condition waits for a task that it reads.
	undecided bool
	// unreadable is the error of a when, and stalled that of a forEach or of the subject that a task hands on.
	unreadable, stalled error
	// over is true for a forEach whose runs are all finished, and for the tasks under it.
	over bool

	// picked is the method that the rule or the model has picked. excluded lists those whose when is not true.
	picked            *Method
	excluded          []*Method
	unreadableMethods map[*Method]error

	// remaining holds the elements of a forEach from the current one on, and handed the variables of the current run.
	remaining []any
	handed    map[string]any
	// restarts is true if the finished runs no longer count.
	restarts bool
}

func (v *verdict) isDecided() bool { return !v.undecided && v.unreadable == nil && v.stalled == nil }

// Problem returns the error that keeps a task's when, or a forEach or a subject above it, from being evaluated.
func (p *Progress) Problem(task *Task, method *Method) error {
	v := p.verdict(task)
	return cmp.Or(v.unreadable, v.stalled, v.unreadableMethods[method])
}

func (p *Progress) verdict(task *Task) *verdict {
	state := p.state(task)
	if state.verdict != nil {
		return state.verdict
	}
	p.Variables(task.Scope) // Finding them evaluates tasks for trial values, which must not be mixed with this evaluation.
	v := &verdict{applies: true, undecided: true}
	state.verdict = v
	*v = p.judge(task)
	return v
}

func (p *Progress) judge(task *Task) verdict {
	v := verdict{applies: !slices.Contains(p.Record.Skipped, task.Path) && !p.isFinishedEarly(task)}
	if parent := task.Scope.Parent; parent != nil {
		outer := p.verdict(parent)
		v.applies = v.applies && !p.Skipped(parent)
		v.undecided, v.unreadable, v.stalled, v.over = outer.undecided, outer.unreadable, outer.stalled, outer.over && !p.Skipped(parent)
	}
	if !v.applies || v.over {
		return v
	}
	canEvaluate := v.isDecided()
	switch result, err := p.test(task, task.When, canEvaluate); {
	case err != nil:
		v.unreadable = err
	case result == isUndecided:
		v.undecided = true
	case result == isFalse:
		v.applies = false
	}
	p.judgeMethods(task, &v, canEvaluate && v.isDecided())
	if task.Sub != nil && !p.Optimistic {
		p.judgeRun(task, &v)
	}
	return v
}

// isFinishedEarly reports whether the task waits for a step of its playbook whose finishWhen is true.
func (p *Progress) isFinishedEarly(task *Task) bool {
	return !p.Optimistic && slices.ContainsFunc(task.Scope.Tasks, func(step *Task) bool {
		return step.FinishWhen != nil && task.Follows(step) && p.Done(step) && p.isTrueOf(step, step.FinishWhen, p.Answer(step).Read)
	})
}

func (p *Progress) judgeMethods(task *Task, v *verdict, canEvaluate bool) {
	mayPick := task.ByRule
	for _, method := range task.Methods {
		switch result, err := p.test(task, method.When, canEvaluate); {
		case v.picked != nil: // The rule has stopped at an earlier method.
		case err != nil && task.ByRule:
			v.unreadable = err
			return
		case err != nil:
			if v.unreadableMethods == nil {
				v.unreadableMethods = map[*Method]error{}
			}
			v.excluded, v.unreadableMethods[method] = append(v.excluded, method), err
		case result == isUndecided:
			v.undecided, mayPick = true, false
		case result == isFalse:
			v.excluded = append(v.excluded, method)
		case result == mayBeTrue:
			mayPick = false
		case mayPick:
			v.picked = method
		}
	}
	if choice := p.Record.Choices[task.Path]; choice != nil && task.ByModel {
		if picked := task.Method(choice.Picked); picked != nil && p.isAvailable(picked) && !slices.Contains(v.excluded, picked) {
			v.picked = picked
		}
	}
}

// Applicable lists the methods that a task could pick from, whatever the model has picked.
func (p *Progress) Applicable(task *Task) []*Method {
	return filter(task.Methods, func(method *Method) bool {
		return p.isAvailable(method) && !slices.Contains(p.verdict(task).excluded, method)
	})
}

type testResult int

const (
	isFalse testResult = iota
	isTrue
	isUndecided
	// mayBeTrue is the result of a condition on data, when the progress is Optimistic.
	mayBeTrue
)

// test evaluates the when of a task or of one of its methods.
func (p *Progress) test(task *Task, when *expression.When, canEvaluate bool) (testResult, error) {
	condition, holds := when.Expression(), true
	switch {
	case when == nil:
	case condition == nil:
		holds = when.HoldsFor(p.kindsFor(task))
	case p.Optimistic:
		return mayBeTrue, nil
	case p.namesSkippedTask(task.Scope, condition.Reads()):
		holds = false
	case !canEvaluate || !p.canRead(task.Scope, condition.Reads()):
		return isUndecided, nil
	default:
		return p.testData(task, condition)
	}
	return resultOf(holds), nil
}

func (p *Progress) testData(task *Task, condition *expression.Expression) (testResult, error) {
	var holds bool
	if err := p.evaluateFor(task, condition.Reads(), func(env expression.Env) (err error) {
		holds, err = condition.Holds(env)
		return err
	}); err != nil {
		return isUndecided, err
	}
	return resultOf(holds), nil
}

func resultOf(holds bool) testResult {
	if holds {
		return isTrue
	}
	return isFalse
}

// namesSkippedTask reports whether the reads name a skipped task, and none of them reads that task with ?.
func (p *Progress) namesSkippedTask(scope *Playbook, reads []expression.Read) bool {
	return slices.ContainsFunc(reads, func(read expression.Read) bool {
		name := TaskNamedBy(read)
		return name != "" && p.Skipped(scope.Task(name)) &&
			!slices.ContainsFunc(reads, func(other expression.Read) bool { return other.NullSafe && TaskNamedBy(other) == name })
	})
}

// canRead reports whether every task that the reads reach is skipped, or has its answer, result or outputs.
func (p *Progress) canRead(scope *Playbook, reads []expression.Read) bool {
	return !slices.ContainsFunc(scope.ThroughValues(reads), func(read expression.Read) bool {
		source := scope.Task(TaskNamedBy(read))
		return source != nil && !p.Skipped(source) && !p.isReady(Input{Task: source, Sent: true})
	})
}
