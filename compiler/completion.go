package compiler

import (
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
)

// A playbook past either bound is accepted unsearched: each kind doubles the selections to try.
const (
	maxContested = 12
	// maxTrials is for a whole station.
	maxTrials = 50_000
)

// neverCompletes refuses a playbook whose whens, waits and parts contradict each other, so that no
// adding and removing of lines leads to a submit. It needs a station with no other refusal.
func neverCompletes(p *playbook) {
	search := newSearch(p)
	if len(search.contested) > maxContested {
		return
	}
	seen := map[uint]bool{0: true}
	for next := []uint{0}; len(next) > 0; {
		at := search.at(next[len(next)-1])
		if p.station.trials++; p.station.trials > maxTrials || at.canSubmit() {
			return
		}
		next = next[:len(next)-1]
		for i := range search.contested {
			if set, allowed := at.toggle(i); allowed && !seen[set] {
				seen[set], next = true, append(next, set)
			}
		}
	}
	p.at.field("tasks").refuse(Invalid, WithOthers,
		"however lines of %s are added and removed, a when, a wait or a part's maxItems blocks the submit, so no journey could complete: "+
			"make a task optional, put rivals in one oneOf, or change that when or part", strings.Join(search.contested, ", "))
}

// search is a playbook, cut down to what could stand in its way.
type search struct {
	*playbook
	// plain tasks can always be done, and do nothing to the others.
	plain map[*plan.Task]bool
	// contested has the kinds of the other tasks, and those that a when tests.
	contested []string
}

func newSearch(p *playbook) *search {
	s := &search{playbook: p, plain: map[*plan.Task]bool{}}
	for _, t := range p.Tasks {
		s.contested = append(s.contested, t.When.Kinds()...)
		for _, m := range t.Methods {
			s.contested = append(s.contested, m.When.Kinds()...)
		}
	}
	tested := slices.Clone(s.contested)
	matters := func(kind string) bool { return p.station.plan.PartByKind[kind] != nil || slices.Contains(tested, kind) }
	entangled := slices.DeleteFunc(slices.Clone(p.tasks), func(t *task) bool {
		return t.When == nil && !slices.ContainsFunc(t.Methods, func(m *plan.Method) bool { return m.When != nil || slices.ContainsFunc(m.Kinds, matters) })
	})
	for _, t := range p.tasks {
		s.plain[t.Task] = !slices.ContainsFunc(entangled, func(other *task) bool { return t == other || p.order.reaches(t.index, other.index) })
		for _, m := range t.Methods {
			if !s.plain[t.Task] {
				s.contested = append(s.contested, m.Kinds...)
			}
		}
	}
	slices.Sort(s.contested)
	s.contested = slices.Compact(s.contested)
	return s
}

// trial is a selection with one line of some of the contested kinds.
type trial struct {
	*search
	set   uint
	kinds []string
	// joins remembers which are undone, as joins of joins can share members many times over.
	joins map[*plan.Task]bool
}

func (s *search) at(set uint) trial {
	t := trial{search: s, set: set, joins: map[*plan.Task]bool{}}
	for i, kind := range s.contested {
		if set>>i&1 == 1 {
			t.kinds = append(t.kinds, kind)
		}
	}
	return t
}

func (t trial) has(kind string) bool { return slices.Contains(t.kinds, kind) }

func (t trial) staged(kind string) bool { return !t.station.skillByKind[kind].Immediate }

// toggle adds the contested kind, or removes it, if the rules allow.
func (t trial) toggle(i int) (set uint, allowed bool) {
	kind, set := t.contested[i], t.set^1<<i
	if t.has(kind) {
		return set, t.staged(kind)
	}
	if part := t.station.plan.PartByKind[kind]; part != nil {
		rivals := slices.DeleteFunc(slices.Clone(t.kinds), func(other string) bool { return !slices.Contains(part.Kinds, other) })
		if len(rivals) >= int(part.MaxItems) {
			return set, false // To replace a line is to remove it, then add.
		}
	}
	return set, t.at(set).admits(kind)
}

func (t trial) canSubmit() bool {
	return !slices.ContainsFunc(t.kinds, func(kind string) bool { return t.staged(kind) && !t.admits(kind) }) &&
		!slices.ContainsFunc(t.Tasks, func(task *plan.Task) bool { return task.Required && t.undone(task) })
}

func (t trial) admits(kind string) bool {
	skill := t.station.skillByKind[kind].Name
	task := t.TaskOf(skill)
	if task == nil {
		return true
	}
	m := task.MethodFor(skill, kind)
	return m != nil && task.When.Holds(t.kinds) && t.applies(task, m) && !slices.ContainsFunc(task.After, t.undone) &&
		!slices.ContainsFunc(m.Bindings, func(b plan.Binding) bool { return t.undone(t.Task(b.Source.Task)) })
}

// applies reports whether a method may do its task, and no other has a line.
func (t trial) applies(task *plan.Task, m *plan.Method) bool {
	first := slices.IndexFunc(task.Methods, func(other *plan.Method) bool { return other.When.Holds(t.kinds) })
	return m.When.Holds(t.kinds) && (!task.ByRule || task.Methods[first] == m) &&
		!slices.ContainsFunc(task.Methods, func(other *plan.Method) bool { return other != m && slices.ContainsFunc(other.Kinds, t.has) })
}

func (t trial) undone(task *plan.Task) bool {
	if t.plain[task] || !task.When.Holds(t.kinds) {
		return false
	}
	if task.IsJoin() {
		if _, known := t.joins[task]; !known {
			t.joins[task] = slices.ContainsFunc(task.AllOf, t.undone)
		}
		return t.joins[task]
	}
	return !slices.ContainsFunc(task.Methods, func(m *plan.Method) bool {
		return slices.ContainsFunc(m.Kinds, t.has) && (m.Skill.Immediate || t.applies(task, m))
	})
}
