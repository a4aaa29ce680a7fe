package compiler

import (
	"iter"
	"slices"

	"convoy.dev/convoy/compiler/plan"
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
		p.written = p.graph(byWritten)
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
			if apart && order.reaches(a.index, b.index) && !b.hasReadAsSkill() {
				return a, b
			}
		}
	}
	return nil, nil
}

// afterNeverDone refuses a wait for an optional read. requiredWithoutKind already refuses a required read.
func afterNeverDone(p *playbook) {
	for t, w := range p.waits(byAfter) {
		if read := find(w.target.steps, func(step *task) bool { return step.optional && step.hasReadAsSkill() }); read != nil {
			w.at.refuse(AfterNeverDone, ScopeStation,
				"%q would never open, because it waits for %q, whose skill is a read and adds no line to mark it as done: make it a read step, with read: %s instead of skill",
				t.Name, read.Name, read.spec.Skill)
		}
	}
}

// requiredAfterOptional refuses a wait that would in effect make an optional task required.
func requiredAfterOptional(p *playbook) {
	for t, w := range p.waits(byAfter) {
		if earlier := find(w.target.steps, func(step *task) bool { return step.optional && !step.hasReadAsSkill() }); t.Required && earlier != nil {
			w.at.refuse(RequiredAfterOptional, ScopeObject,
				"%q is required but waits for the optional task %q, which in effect makes that task required: make both required, or remove the dependency", t.Name, earlier.Name)
		}
	}
}

func requiredReadsOptional(p *playbook) {
	for t, w := range p.waits(byBinding | byValue) {
		if p.isNeeded(t) && w.target.optional {
			w.at.refuse(RequiredReadsOptional, ScopeObject,
				"%q is required but %s the optional task %q, which in effect makes that task required: make both required, or do not read that task", t.Name, verbs[w.cause], w.target.Name)
		}
	}
}

// isNeeded reports whether a task is required, or is a join that a required task waits for.
func (p *playbook) isNeeded(t *task) bool {
	return t.Required || t.form == join && slices.ContainsFunc(p.tasks, func(later *task) bool { return later.Required && p.order.reaches(later.index, t.index) })
}

// requiredAfterExit refuses a required task that could only be done after the journey has ended.
func requiredAfterExit(p *playbook) {
	for t, w := range p.waits(byWritten) {
		if exit := find(w.target.steps, func(step *task) bool { return step.Required && step.IsExit() }); exit != nil && t.Required {
			w.at.refuse(Invalid, ScopeObject, "%q waits for %q, which is an exit and ends the journey, so it could never be sent: put it before the exit", t.Name, exit.Name)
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
		if immediate == nil || !immediate.isImmediate() || w.sent {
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

// immediateAfterOwnCondition refuses an immediate write that waits for a task which its own line could make apply.
// A staged line can wait in the selection for that task, but an immediate line cannot.
func immediateAfterOwnCondition(p *playbook) {
	for _, t := range p.tasks {
		immediate := t.findSkill((*skill).isImmediate)
		if immediate == nil {
			continue
		}
		earlier := find(p.tasks, func(earlier *task) bool {
			when := earlier.When
			needsOwnKind := len(when.Kinds()) == 1 && len(when.Wanted()) == 1 && t.takes(when.Wanted()[0])
			readsLines := slices.ContainsFunc(p.ThroughValues(when.Reads())[len(when.Reads()):], func(read expression.Read) bool {
				return read.Variable == expression.Selection
			})
			return (needsOwnKind || readsLines) && p.order.reaches(t.index, earlier.index)
		})
		if earlier != nil {
			t.at.refuse(ImmediateAfterStaged, ScopeStation, "%q is immediate but waits for %q, whose when reads the selection, so its own line could make that task apply "+
				"when it is too late to wait for it: remove immediate, or put the condition in a guard", immediate.Name, earlier.Name)
		}
	}
}

func immediateTaskDependsOnStaged(t *task) {
	immediate := t.findSkill((*skill).isImmediate)
	for i, name := range t.spec.DependsOn {
		if immediate == nil {
			return
		}
		if other := immediate.station.skillByName[name]; other != nil && other.staged != nil {
			t.at.entry("dependsOn", i).refuse(ImmediateAfterStaged, ScopeStation, sentFirstMessage, immediate.Name, "depends on", other.staged.Name)
		}
	}
}

// immediateAfterStagedSubPlaybook is immediateAfterStaged for two steps of different playbooks, or with a sub-playbook between them.
func immediateAfterStagedSubPlaybook(p *playbook) {
	for _, later := range p.AllTasks {
		immediate := find(later.Methods, func(m *plan.Method) bool { return m.Skill.Immediate })
		if immediate == nil || len(p.Scopes) == 1 {
			continue
		}
		for _, earlier := range p.AllTasks {
			staged := find(earlier.Methods, func(m *plan.Method) bool { return m.Skill.IsWrite() && !m.Skill.Immediate })
			if staged == nil || !earlier.Required || !later.Follows(earlier) || p.topLevel(earlier) == p.topLevel(later) {
				continue
			}
			isSubBetween := func(t *plan.Task) bool { return t.Sub != nil && t.Follows(earlier) && later.Follows(t) }
			if (earlier.Scope != later.Scope || slices.ContainsFunc(p.Tasks, isSubBetween)) && !p.isSentBefore(earlier, later) {
				p.locate(later).refuse(ImmediateAfterStaged, ScopeStation, sentFirstMessage, immediate.Skill.Name, "waits for", staged.Skill.Name)
				return
			}
		}
	}
}

// isSentBefore reports whether something between two tasks waits for the lines of the earlier one to be sent.
func (p *playbook) isSentBefore(earlier, later *plan.Task) bool {
	return slices.ContainsFunc(p.AllTasks, func(between *plan.Task) bool {
		return (between.Contains(later) || later.Follows(between)) && between.NeedsSent(earlier) ||
			between.ForEach != nil && between.Contains(earlier) && !between.Contains(later)
	})
}

// stepReadsItself refuses a read step that can be done only with an answer that has to come after it.
func stepReadsItself(p *playbook) {
	for _, t := range p.tasks {
		reads := t.Until.Reads()
		for _, guard := range t.Guards {
			reads = slices.Concat(reads, guard.Check.Reads())
		}
		if t.OnOpen != nil {
			reads = slices.Concat(reads, t.OnOpen.Args.Reads())
		}
		for _, read := range p.ThroughValues(reads) {
			if later := p.inputOf(read); t.IsRead && later != nil && (later == t || p.order.reaches(later.index, t.index)) {
				t.at.refuse(Cycle, ScopeObject, "the guards, until or onOpen of %q read %q, which cannot be done before it, so the step could never be done: "+
					"read only earlier steps, and use $response for its own answer", t.Name, later.Name)
				break
			}
		}
	}
}
