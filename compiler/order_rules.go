package compiler

import (
	"iter"
	"slices"

	"convoy.dev/convoy/expression"
)

// waits yields the playbook's waits that have one of the causes, each with the waiting task.
func (p *playbook) waits(causes cause) iter.Seq2[*task, *wait] {
	return func(yield func(*task, *wait) bool) {
		for _, t := range p.tasks {
			for _, w := range t.waits {
				if w.cause&causes != 0 && !yield(t, w) {
					return
				}
			}
		}
	}
}

// joinOrdered refuses a join whose members wait for each other. If both steps belong to the same inner join, only
// the inner join is refused.
func joinOrdered(p *playbook) {
	for _, t := range p.tasks {
		if t.form != join {
			continue
		}
		later, earlier := orderedSteps(t, p.order)
		if later == nil {
			continue
		}
		scope := ScopeStation
		if a, b := orderedSteps(t, p.writtenOrder()); a != nil {
			later, earlier, scope = a, b, ScopeObject
		}
		t.at.field("allOf").refuse(JoinOrdered, scope,
			"%q joins %[2]q and %[3]q, but %[2]q waits for %[3]q, so they cannot be done in parallel: remove %[3]q from allOf, or remove that dependency",
			t.Name, later.Name, earlier.Name)
	}
}

// writtenOrder returns the order that the playbook itself declares, without the waits that come from skills.
func (p *playbook) writtenOrder() *graph {
	if p.written == nil {
		p.written = p.graph(byAfter | byJoin | byBinding)
	}
	return p.written
}

// orderedSteps returns two steps from different members of a join, where later waits for earlier.
func orderedSteps(t *task, order *graph) (later, earlier *task) {
	var together [maxTasks]uint64 // For each step, the steps that share a member of the join with it.
	for _, w := range t.waits {
		var member uint64
		for _, step := range w.target.steps {
			member |= 1 << step.index
		}
		for _, step := range w.target.steps {
			together[step.index] |= member
		}
	}
	for _, a := range t.steps {
		for _, b := range t.steps {
			apart := together[a.index] != 0 && together[b.index] != 0 && together[a.index]&(1<<b.index) == 0
			if apart && order.reaches(a.index, b.index) && !b.isRead() {
				return a, b
			}
		}
	}
	return nil, nil
}

// afterNeverDone refuses a wait for an optional read. requiredWithoutKind already refuses a required read.
func afterNeverDone(p *playbook) {
	for t, w := range p.waits(byAfter) {
		if read := find(w.target.steps, func(step *task) bool { return step.optional && step.isRead() }); read != nil {
			w.at.refuse(AfterNeverDone, ScopeStation,
				"%q would never open, because it waits for %q, which is a read and adds no line to mark it as done: add %q to the dependsOn of the waiting task's skill instead",
				t.Name, read.Name, read.spec.Skill)
		}
	}
}

// requiredAfterOptional refuses a wait that would in effect make an optional task required.
func requiredAfterOptional(p *playbook) {
	for t, w := range p.waits(byAfter) {
		if earlier := find(w.target.steps, func(step *task) bool { return step.optional && !step.isRead() }); t.Required && earlier != nil {
			w.at.refuse(RequiredAfterOptional, ScopeObject,
				"%q is required but waits for the optional task %q, which in effect makes that task required: make both required, or remove the dependency", t.Name, earlier.Name)
		}
	}
}

func requiredReadsOptional(p *playbook) {
	for t, w := range p.waits(byBinding) {
		if t.Required && w.target.optional {
			w.at.refuse(RequiredReadsOptional, ScopeObject,
				"%q is required but is bound to the optional task %q, which in effect makes that task required: make both required, or remove the binding", t.Name, w.target.Name)
		}
	}
}

const sentFirstMessage = "%[1]q is immediate but %[2]s %[3]q, whose lines are not sent until submit, so %[1]q would be sent first: make both immediate, or neither"

func immediateAfterStaged(p *playbook) {
	for t, w := range p.waits(byAfter | byBinding) {
		immediate, verb := t.findSkill((*skill).isImmediate), "waits for"
		if w.cause == byBinding {
			immediate, verb = w.method.skill, "reads"
		}
		if immediate == nil || !immediate.isImmediate() {
			continue
		}
		for _, step := range w.target.steps {
			if staged := step.findSkill((*skill).isStaged); staged != nil {
				w.at.refuse(ImmediateAfterStaged, ScopeStation, sentFirstMessage, immediate.Name, verb, staged.Name)
				break
			}
		}
	}
}

func immediateWhenStaged(p *playbook) {
	check := func(t *task, at location, when *expression.When, immediate *skill) {
		if immediate == nil || !immediate.isImmediate() {
			return
		}
		staged := slices.IndexFunc(when.Wanted(), func(kind string) bool {
			owner := p.station.skillByKind[kind]
			return owner != nil && owner.isStaged() && !t.takes(kind)
		})
		if staged >= 0 {
			at.field("when").refuse(ImmediateAfterStaged, ScopeStation, sentFirstMessage,
				immediate.Name, "has a when that needs", p.station.skillByKind[when.Wanted()[staged]].Name)
		}
	}
	for _, t := range p.tasks {
		check(t, t.at, t.When, t.findSkill((*skill).isImmediate))
		for _, m := range t.methods {
			check(t, m.at, m.When, m.skill)
		}
	}
}
