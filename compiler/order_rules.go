package compiler

import (
	"iter"
	"slices"

	"convoy.dev/convoy/expression"
)

// waits yields the playbook's waits of these causes, each with the task that waits.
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

// joinOrdered is row 15. Two steps of one inner join are that join's fault.
func joinOrdered(p *playbook) {
	for _, t := range p.tasks {
		if t.form != join {
			continue
		}
		later, earlier := orderedSteps(t, p.order)
		if later == nil {
			continue
		}
		scope := WithOthers
		if a, b := orderedSteps(t, p.writtenOrder()); a != nil {
			later, earlier, scope = a, b, Alone
		}
		t.at.field("allOf").refuse(JoinOrdered, scope,
			"%q joins %[2]q and %[3]q, but %[2]q waits for %[3]q, so they cannot be done side by side: leave %[3]q out, or remove that wait",
			t.Name, later.Name, earlier.Name)
	}
}

// writtenOrder is the order that the playbook shows by itself.
func (p *playbook) writtenOrder() *graph {
	if p.written == nil {
		p.written = p.graph(byAfter | byJoin | byBinding)
	}
	return p.written
}

// orderedSteps finds two steps, from different members of a join, of which one waits for the other.
func orderedSteps(t *task, order *graph) (later, earlier *task) {
	var together [maxTasks]uint64 // For each step, the steps that come with it in some member.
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

// afterNeverDone is row 16. A required read is already refused.
func afterNeverDone(p *playbook) {
	for t, w := range p.waits(byAfter) {
		if read := find(w.target.steps, func(step *task) bool { return step.optional && step.isRead() }); read != nil {
			w.at.refuse(AfterNeverDone, WithOthers,
				"%q waits for %q, a read, which makes no line to show it done, so it would never open: put %q in the dependsOn of its skill instead",
				t.Name, read.Name, read.spec.Skill)
		}
	}
}

// requiredAfterOptional is row 18: the wait would make the optional task required.
func requiredAfterOptional(p *playbook) {
	for t, w := range p.waits(byAfter) {
		if earlier := find(w.target.steps, func(step *task) bool { return step.optional && !step.isRead() }); t.Required && earlier != nil {
			w.at.refuse(RequiredAfterOptional, Alone,
				"%q is required but waits for %q, which is optional and would be required in fact: require both, or remove the wait", t.Name, earlier.Name)
		}
	}
}

// requiredReadsOptional is row 28.
func requiredReadsOptional(p *playbook) {
	for t, w := range p.waits(byBinding) {
		if t.Required && w.target.optional {
			w.at.refuse(RequiredReadsOptional, Alone,
				"%q is required but is bound to %q, which is optional and would be required in fact: require both, or remove the binding", t.Name, w.target.Name)
		}
	}
}

const goesOutFirst = "%[1]q is immediate but %[2]s %[3]q, whose lines wait for submit, so it would go out first: make both immediate, or neither"

func immediateAfterStaged(p *playbook) {
	for t, w := range p.waits(byAfter | byBinding) {
		immediate, verb := t.skillThat((*skill).isImmediate), "waits for"
		if w.cause == byBinding {
			immediate, verb = w.method.skill, "reads"
		}
		if immediate == nil || !immediate.isImmediate() {
			continue
		}
		for _, step := range w.target.steps {
			if staged := step.skillThat((*skill).isStaged); staged != nil {
				w.at.refuse(ImmediateAfterStaged, WithOthers, goesOutFirst, immediate.Name, verb, staged.Name)
				break
			}
		}
	}
}

func immediateWhenStaged(p *playbook) {
	check := func(t *task, at place, when *expression.KindTest, immediate *skill) {
		if immediate == nil || !immediate.isImmediate() {
			return
		}
		staged := slices.IndexFunc(when.Wanted(), func(kind string) bool {
			owner := p.station.skillByKind[kind]
			return owner != nil && owner.isStaged() && !t.takes(kind)
		})
		if staged >= 0 {
			at.field("when").refuse(ImmediateAfterStaged, WithOthers, goesOutFirst,
				immediate.Name, "has a when that needs", p.station.skillByKind[when.Wanted()[staged]].Name)
		}
	}
	for _, t := range p.tasks {
		check(t, t.at, t.When, t.skillThat((*skill).isImmediate))
		for _, m := range t.methods {
			check(t, m.at, m.When, m.skill)
		}
	}
}
