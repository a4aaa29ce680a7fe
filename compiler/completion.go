package compiler

import (
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
)

// A playbook that exceeds either limit is accepted without a search, because each kind doubles the
// number of selections to try.
const (
	maxContested = 12
	// maxSelections is the limit for a whole station.
	maxSelections = 50_000
)

// neverCompletes refuses a playbook whose conditions, order and parts contradict each other, so that no
// sequence of adding and removing lines leads to a submit. The station must have no other refusal.
func neverCompletes(p *playbook) {
	search := newSearch(p)
	if len(search.contested) > maxContested {
		return
	}
	seen := map[selection]bool{0: true}
	for stack := []selection{0}; len(stack) > 0; {
		current := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		kinds := search.kindsOf(current)
		if p.station.searchedSelections++; p.station.searchedSelections > maxSelections || search.canSubmit(kinds) {
			return
		}
		for i, kind := range search.contested {
			if next := current ^ 1<<i; !seen[next] && search.canToggle(kinds, kind) {
				seen[next], stack = true, append(stack, next)
			}
		}
	}
	p.at.field("tasks").refuse(Invalid, ScopeStation,
		"however lines of %s are added and removed, a when, a wait or a part's maxItems blocks the submit, so no journey could complete: "+
			"make a task optional, put rivals in one oneOf, or change that when or part", strings.Join(search.contested, ", "))
}

// search reduces a playbook to the tasks and kinds that could keep it from completing.
type search struct {
	*playbook
	// independent holds the tasks that can always be done, and that affect no other task.
	independent map[*plan.Task]bool
	// contested lists the kinds of the other tasks, and every kind that a condition tests.
	contested []string
}

func newSearch(p *playbook) *search {
	s := &search{playbook: p, independent: map[*plan.Task]bool{}}
	for _, t := range p.Tasks {
		s.contested = append(s.contested, t.When.Kinds()...)
		for _, m := range t.Methods {
			s.contested = append(s.contested, m.When.Kinds()...)
		}
	}
	tested := slices.Clone(s.contested)
	matters := func(kind string) bool { return p.station.plan.PartByKind[kind] != nil || slices.Contains(tested, kind) }
	constrained := slices.DeleteFunc(slices.Clone(p.tasks), func(t *task) bool {
		return t.When == nil && !slices.ContainsFunc(t.Methods, func(m *plan.Method) bool { return m.When != nil || slices.ContainsFunc(m.Kinds, matters) })
	})
	for _, t := range p.tasks {
		s.independent[t.Task] = !slices.ContainsFunc(constrained, func(other *task) bool { return t == other || p.order.reaches(t.index, other.index) })
		for _, m := range t.Methods {
			if !s.independent[t.Task] {
				s.contested = append(s.contested, m.Kinds...)
			}
		}
	}
	slices.Sort(s.contested)
	s.contested = slices.Compact(s.contested)
	return s
}

// selection is a set of contested kinds, each of which has one line. Bit i stands for contested[i].
type selection uint

func (s *search) kindsOf(set selection) (kinds []string) {
	for i, kind := range s.contested {
		if set>>i&1 == 1 {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (s *search) isImmediate(kind string) bool { return s.station.skillByKind[kind].Immediate }

func (s *search) methodOf(kind string) (*plan.Task, *plan.Method) {
	return s.MethodFor(s.station.skillByKind[kind].Name, kind)
}

// progress evaluates the playbook with these lines. An immediate line is sent as soon as it is added.
// Suspended skills count as available, so that suspending a skill never stops a station from loading.
func (s *search) progress(kinds []string) *plan.Progress {
	progress := &plan.Progress{Playbook: s.Playbook, AssumeDone: s.independent, AssumeAvailable: true}
	for _, kind := range kinds {
		_, method := s.methodOf(kind)
		progress.Add(kind, method, s.isImmediate(kind))
	}
	return progress
}

// canToggle reports whether the gateway would let an agent add a line of this kind, or remove it if it is there.
func (s *search) canToggle(kinds []string, kind string) bool {
	if slices.Contains(kinds, kind) {
		return !s.isImmediate(kind)
	}
	if part := s.station.plan.PartByKind[kind]; part != nil {
		inPart := slices.DeleteFunc(slices.Clone(kinds), func(other string) bool { return !slices.Contains(part.Kinds, other) })
		if len(inPart) >= int(part.MaxItems) {
			return false // Replacing a line is searched as removing it and then adding the new one.
		}
	}
	task, method := s.methodOf(kind)
	progress := s.progress(kinds)
	progress.Add(kind, method, false)
	return task == nil || progress.Check(task, method) == plan.NoViolation
}

func (s *search) canSubmit(kinds []string) bool {
	progress := s.progress(kinds)
	return progress.RequiredDone() && !slices.ContainsFunc(kinds, func(kind string) bool {
		task, method := s.methodOf(kind)
		return task != nil && !s.isImmediate(kind) && progress.Check(task, method) != plan.NoViolation
	})
}
