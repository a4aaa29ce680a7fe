package compiler

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// The limits of a playbook, together with those that it runs.
const (
	maxDepth    = 4
	maxSteps    = 256
	maxAllTasks = 1024
)

// resolveSubPlaybooks finds the playbook that each task runs. A task is left without one if it is part of a loop or
// exceeds a limit, so later rules can follow the references freely.
func (s *station) resolveSubPlaybooks() {
	sizes := map[*playbook]*treeSize{}
	for _, p := range slices.Backward(s.playbooks) { // A loop is then refused at its newest playbook.
		p.measure(sizes, nil)
	}
	for _, p := range s.playbooks {
		for _, t := range p.tasks {
			if t.sub != nil {
				t.sub.runBy = append(t.sub.runBy, t)
			}
		}
	}
}

type treeSize struct{ depth, steps, tasks int }

// measure resolves the playbook's sub-playbooks, and returns the size of all of them. path lists the tasks through
// which it was reached.
func (p *playbook) measure(sizes map[*playbook]*treeSize, path []*task) treeSize {
	if known := sizes[p]; known != nil {
		return *known
	}
	size := treeSize{depth: 1, tasks: len(p.tasks)}
	for _, t := range p.tasks {
		if t.form == single || t.form == choice {
			size.steps++
		}
	}
	for _, t := range p.tasks {
		sub := p.findSubPlaybook(t, path)
		if sub == nil {
			continue
		}
		switch at, inner := t.at.field("playbook"), sub.measure(sizes, append(path, t)); {
		case inner.depth == maxDepth:
			at.refuse(Invalid, ScopeStation, "with %q, playbooks would be nested more than %d deep: merge two of them", sub.Name, maxDepth)
		case size.steps+inner.steps > maxSteps || size.tasks+inner.tasks > maxAllTasks:
			at.refuse(Invalid, ScopeStation, "with %q, the playbook would have more than %d steps or %d tasks in all: split it, or use forEach", sub.Name, maxSteps, maxAllTasks)
		default:
			t.sub, size = sub, treeSize{max(size.depth, inner.depth+1), size.steps + inner.steps, size.tasks + inner.tasks}
		}
	}
	sizes[p] = &size
	return size
}

func (p *playbook) findSubPlaybook(t *task, path []*task) *playbook {
	if t.form != subPlaybook {
		return nil
	}
	s, at, name := p.station, t.at.field("playbook"), t.spec.Playbook
	sub, start := s.playbookByName[name], slices.IndexFunc(path, func(outer *task) bool { return outer.at.name == name })
	switch {
	case sub == nil:
		s.tasksIncomplete = true
		at.refuse(UnknownPlaybook, ScopeDeferred, "the station has no playbook %q, so the task could not run it: %s",
			name, withSuggestion(closestName(s.findings, name, s.playbookByName), "add a Playbook of that name"))
	case sub == p:
		at.refuse(Cycle, ScopeObject, "%q runs itself, so it would never end: remove this task, or use forEach to repeat another playbook", name)
	case start >= 0:
		var names []string
		for _, outer := range slices.Concat(path[start:], []*task{t}) {
			names = append(names, strconv.Quote(outer.spec.Playbook))
		}
		path[start].at.field("playbook").refuse(Cycle, ScopeStation, "%q runs %s, so it would never end: remove one of these tasks", name, strings.Join(names, ", which runs "))
	default:
		return sub
	}
	return nil
}

// resolveRuns compiles the forEach and the subject of a task that runs a playbook.
func (p *playbook) resolveRuns(t *task) {
	c := p.exprContext(journeyVariables)
	if t.ForEach = c.list(t.at.field("forEach"), t.spec.ForEach); t.spec.ForEach != nil {
		list, _ := decodeValue(t.at.field("forEach"), t.spec.ForEach).([]any)
		checkListLength(t.at, "forEach", len(list), plan.MaxRuns)
		c = c.with(expression.Each)
	}
	t.Subject = c.subject(t.at, t.spec.Subject)
}

// handedVariables refuses a variable that the sub-playbook does not have. It would tie none of its steps to the value.
func handedVariables(t *task) {
	if t.sub == nil || t.sub.skillsIncomplete || t.sub.variablesRead[""] {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(t.spec.Subject)) {
		if !t.sub.variables[name] && !t.sub.variablesRead[name] {
			t.at.field("subject").field(name).refuse(ExpressionInvalid, ScopeStation, "the playbook %q has no variable %q, so its steps would not be tied to this value: %s",
				t.sub.Name, name, withSuggestion(closestName(t.at.findings, name, t.sub.variables), "add it to the subject of its steps"))
		}
	}
}

func auditedSubPlaybook(t *task) {
	if t.sub != nil && t.sub.Audit && !t.sub.station.playbookByName[t.at.name].Audit {
		t.at.field("playbook").refuse(Invalid, ScopeStation,
			"%q is in audit mode, so it must not bind anyone, but this playbook is enforced and would enforce it: give both the same enforcement", t.sub.Name)
	}
}

// includes reports whether other is this playbook, or runs under it.
func (p *playbook) includes(other *playbook) bool {
	return p == other || slices.ContainsFunc(p.tasks, func(t *task) bool { return t.sub != nil && t.sub.includes(other) })
}

// withAncestors lists this playbook and those that run it, directly or not.
func (p *playbook) withAncestors() []*playbook {
	all := []*playbook{p}
	for i := 0; i < len(all); i++ {
		for _, t := range all[i].runBy {
			if parent := p.station.playbookByName[t.at.name]; !slices.Contains(all, parent) {
				all = append(all, parent)
			}
		}
	}
	return all
}

// skillUse is a method at any depth, with the playbook's own task that leads to it.
type skillUse struct {
	task   *task
	method *method
	// at is the field of that task that names the skill or the playbook.
	at location
}

// scope says whether a clash between two uses can be seen in the playbook alone.
func (u skillUse) scope(other skillUse) Scope {
	if u.task.form == subPlaybook || other.task.form == subPlaybook {
		return ScopeStation
	}
	return ScopeObject
}

func (p *playbook) skillUses() iter.Seq[skillUse] {
	return func(yield func(skillUse) bool) {
		for _, t := range p.tasks {
			for _, m := range t.methods {
				if !yield(skillUse{t, m, m.skillField()}) {
					return
				}
			}
			if t.sub == nil {
				continue
			}
			for inner := range t.sub.skillUses() {
				if !yield(skillUse{t, inner.method, t.at.field("playbook")}) {
					return
				}
			}
		}
	}
}
