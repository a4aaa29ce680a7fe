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

// search reduces a playbook to the tasks and kinds that could keep it from completing. It assumes that reads, lists and
// conditions on data turn out as needed, so that it refuses only what no tool server could make work.
type search struct {
	*playbook
	// independent holds the tasks that can always be done or skipped, and that affect no other task.
	independent map[*plan.Task]bool
	// contested lists the kinds of the other tasks, and every kind that a condition tests.
	contested []string
}

func newSearch(p *playbook) *search {
	s := &search{playbook: p, independent: map[*plan.Task]bool{}}
	for _, t := range p.AllTasks {
		s.contested = append(s.contested, t.When.Kinds()...)
		for _, m := range t.Methods {
			s.contested = append(s.contested, m.When.Kinds()...)
		}
	}
	tested := slices.Clone(s.contested)
	matters := func(kind string) bool { return p.station.plan.PartByKind[kind] != nil || slices.Contains(tested, kind) }
	constrained := slices.DeleteFunc(slices.Clone(p.AllTasks), func(t *plan.Task) bool {
		return t.When.Kinds() == nil && !slices.ContainsFunc(t.Methods, func(m *plan.Method) bool { return m.When.Kinds() != nil || slices.ContainsFunc(m.Kinds, matters) })
	})
	for _, t := range p.AllTasks {
		isFree := !slices.ContainsFunc(constrained, func(other *plan.Task) bool { return other.Contains(t) || t.Contains(other) || s.waitsFor(t, other) })
		s.independent[t] = isFree || t.IsRead || s.dataCanSkip(t)
		for _, m := range t.Methods {
			if !isFree {
				s.contested = append(s.contested, m.Kinds...)
			}
		}
	}
	slices.Sort(s.contested)
	s.contested = slices.Compact(s.contested)
	return s
}

// waitsFor includes the order that the skills of the playbook's own tasks bring.
func (s *search) waitsFor(later, earlier *plan.Task) bool {
	return later.Follows(earlier) || later.Scope == s.Playbook && earlier.Scope == s.Playbook && s.order.reaches(s.topLevel(later).index, s.topLevel(earlier).index)
}

// dataCanSkip reports whether some answer of a tool server skips the task.
func (s *search) dataCanSkip(t *plan.Task) bool {
	return t.When.Expression() != nil || t.ForEach != nil && len(t.ForEach.Reads()) > 0 || t.Scope.Parent != nil && s.dataCanSkip(t.Scope.Parent) ||
		slices.ContainsFunc(t.Scope.Tasks, func(step *plan.Task) bool { return step.FinishWhen != nil && t.Follows(step) })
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

// progress evaluates the playbook with these kinds, each of which has a line in every task that uses its skill. An
// immediate line is sent as soon as it is added. The lines of the last kind are new if isNew is true.
// Suspended skills count as available, so that suspending a skill never stops a station from loading.
func (s *search) progress(kinds []string, isNew bool) *plan.Progress {
	progress := &plan.Progress{Playbook: s.Playbook, AssumeDone: s.independent, Optimistic: true}
	for i, kind := range kinds {
		line := plan.Line{Skill: s.station.skillByKind[kind].Name, Kind: kind, New: isNew && i == len(kinds)-1}
		line.Started = s.isImmediate(kind) && !line.New
		tasks := s.TasksOf(line.Skill)
		if len(tasks) > 1 {
			tasks = slices.DeleteFunc(tasks, func(t *plan.Task) bool { return t.MethodFor(line.Skill, kind) == nil })
		}
		if len(tasks) == 0 {
			progress.Lines = append(progress.Lines, line)
		}
		for _, task := range tasks {
			line.Task, line.Method = task, task.MethodFor(line.Skill, kind)
			progress.Lines = append(progress.Lines, line)
		}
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
	progress := s.progress(append(slices.Clip(kinds), kind), true)
	first := slices.IndexFunc(progress.Lines, func(line plan.Line) bool { return line.New })
	task := progress.Lines[first].Task
	return task == nil || task.Shared || progress.Check(first) == plan.NoViolation
}

func (s *search) canSubmit(kinds []string) bool {
	progress := s.progress(kinds, false)
	for i, line := range progress.Lines {
		if line.Task != nil && !line.Started && !s.maySendEarly(line.Task) && progress.Check(i) != plan.NoViolation {
			return false
		}
	}
	return progress.RequiredDone()
}

// maySendEarly reports whether a task's line can be sent before the last submit, or stand for another task's line. Later lines cannot then make it invalid.
func (s *search) maySendEarly(t *plan.Task) bool {
	return t.Shared || s.IsProcedure && slices.ContainsFunc(s.AllTasks, func(later *plan.Task) bool { return later.NeedsSent(t) || later.ForEach != nil && later.Contains(t) })
}
