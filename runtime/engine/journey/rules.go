package journey

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// placement is a line in the selection that holds it, or would.
type placement struct {
	progress
	task *plan.Task
	// method is nil if no method of the task takes the line's kind.
	method *plan.Method
	// staged is true of a line that is already in the selection.
	staged bool
}

// lineRules are the open playbook's rules for one line. The first that refuses gives the code.
var lineRules = []func(placement) *refusal.Refusal{
	taskSkipped, taskWaiting, kindNotTaken, methodRuledOut, methodUnavailable, methodTaken,
}

// judge applies the open playbook's rules to a line of the given selection.
func (p progress) judge(line *Line, staged bool) *refusal.Refusal {
	task := p.playbook.TaskOf(line.Skill)
	if task == nil {
		return nil
	}
	place := placement{p, task, task.MethodFor(line.Skill, line.Kind), staged}
	for _, rule := range lineRules {
		if refused := rule(place); refused != nil {
			return refused.Because("Playbook/"+p.playbook.Name+" task "+task.Name, nil)
		}
	}
	return nil
}

func taskSkipped(p placement) *refusal.Refusal {
	if p.task.When.Holds(p.kinds) && !p.skipped(p.task) {
		return nil
	}
	return refusal.TaskSkipped.With(p.task.Title())
}

func taskWaiting(p placement) *refusal.Refusal {
	if earlier := p.waitsFor(p.task, p.method); len(earlier) > 0 {
		return refusal.TaskWaiting.With(p.task.Title(), earlier[0].Title())
	}
	return nil
}

func kindNotTaken(p placement) *refusal.Refusal {
	if p.method != nil {
		return nil
	}
	return refusal.KindNotTaken.With(p.task.Title())
}

func methodRuledOut(p placement) *refusal.Refusal {
	if !p.task.ByRule || p.method == p.ruled(p.task) || p.method == p.settled(p.task) {
		return nil
	}
	return refusal.MethodRuledOut.With(p.task.Title(), p.methods(p.task)[0].Name)
}

func methodUnavailable(p placement) *refusal.Refusal {
	if p.method.When.Holds(p.kinds) || p.method == p.settled(p.task) {
		return nil
	}
	return refusal.MethodUnavailable.With(p.task.Title(), p.method.Name)
}

func methodTaken(p placement) *refusal.Refusal {
	taken, settled := p.taken(p.task), p.settled(p.task)
	switch {
	case len(taken) < 2 || p.method == settled:
		return nil
	case p.staged:
		names := make([]string, len(taken))
		for i, method := range taken {
			names[i] = method.Name
		}
		return refusal.TwoMethods.With(p.task.Title(), names)
	case settled != nil:
		return refusal.MethodSent.With(p.task.Title(), p.method.Name, settled.Name)
	default:
		other := taken[slices.IndexFunc(taken, func(method *plan.Method) bool { return method != p.method })]
		return refusal.MethodTaken.With(p.task.Title(), p.method.Name, other.Name)
	}
}
