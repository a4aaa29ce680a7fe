package model

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"convoy.dev/convoy/test/model/internal/harness"
)

const (
	staff   = "staff"
	manager = "boss"
	// Every station has a read, and a write that no rule touches.
	readSkill  = "read"
	plainSkill = "plain"
)

// stationModels generates stations. Some break a load rule on purpose: if the compiler accepts one, the invariants
// show what it should have refused.
var stationModels = rapid.Custom(func(t *rapid.T) *stationModel {
	d := harness.Uniform(t)
	s := &stationModel{}
	for i := range 3 + d(4) {
		s.skills = append(s.skills, newSkill(d, fmt.Sprint("s", i)))
	}
	for i := range 1 + d(2) {
		s.playbooks = append(s.playbooks, &playbook{name: fmt.Sprint("p", i), tasks: newTasks(d, s)})
	}
	s.skills = append(s.skills, &skill{name: readSkill})
	for _, feature := range features {
		for range feature.tries {
			if d.Chance(feature.percent) {
				feature.add(d, s)
			}
		}
	}
	s.skills = append(s.skills, &skill{name: plainSkill, kinds: []string{plainSkill}, calls: []call{{name: firstCall}}})
	return s
})

// features are the rules that a station may have besides its tasks.
var features = []struct {
	tries, percent int
	add            func(harness.Random, *stationModel)
}{
	{2, 30, func(d harness.Random, s *stationModel) {
		i := d(len(s.writes()))
		earlier := slices.Concat([]*skill{s.skill(readSkill)}, s.skills[:i])
		if on := harness.Pick(d, earlier); s.skills[i].dependsOn == nil && mayFollow(d, s.skills[i], on) {
			s.skills[i].dependsOn = []string{on.name}
		}
	}},
	{1, 40, func(d harness.Random, s *stationModel) {
		kinds := slices.Concat(harness.Pick(d, s.writes()).kinds, harness.Pick(d, s.writes()).kinds)
		slices.Sort(kinds)
		s.parts = []part{{slices.Compact(kinds), harness.Pick(d, []int{1, 1, 2})}}
	}},
	{2, 35, func(d harness.Random, s *stationModel) {
		p := harness.Pick(d, s.playbooks)
		s.skill(harness.Pick(d, harness.Pick(d, p.steps()).methods).skill).autoTrigger = p.name
	}},
	{1, 10, func(d harness.Random, s *stationModel) {
		s.skill(readSkill).autoTrigger = harness.Pick(d, s.playbooks).name
	}},
	{1, 30, func(d harness.Random, s *stationModel) {
		p := harness.Pick(d, s.playbooks)
		p.exclusive = []string{harness.Pick(d, harness.Pick(d, p.steps()).methods).skill}
	}},
	{1, 25, func(d harness.Random, s *stationModel) { harness.Pick(d, s.playbooks).whenFlagged = true }},
	{1, 40, func(d harness.Random, s *stationModel) { harness.Pick(d, s.playbooks).byEvent = true }},
	{1, 20, func(d harness.Random, s *stationModel) { harness.Pick(d, s.playbooks).profile = staff }},
	{1, 20, func(d harness.Random, s *stationModel) { harness.Pick(d, s.playbooks).abandonProfile = manager }},
	{1, 15, func(d harness.Random, s *stationModel) { harness.Pick(d, s.playbooks).guarded = true }},
	{1, 25, func(d harness.Random, s *stationModel) { harness.Pick(d, s.writes()).profile = staff }},
	{1, 15, func(d harness.Random, s *stationModel) { harness.Pick(d, s.writes()).capped = true }},
	{2, 20, func(d harness.Random, s *stationModel) { harness.Pick(d, s.writes()).stocked = true }},
	{2, 30, func(d harness.Random, s *stationModel) { harness.Pick(d, s.writes()).approvalRequired = true }},
	{2, 30, func(d harness.Random, s *stationModel) { harness.Pick(d, s.writes()).limited = true }},
}

// edits are what an operator may change while a conversation goes on.
var edits = []func(harness.Random, *stationModel){
	func(d harness.Random, s *stationModel) {
		skill := harness.Pick(d, s.writes())
		skill.suspended = !skill.suspended
	},
	func(d harness.Random, s *stationModel) {
		harness.Pick(d, s.writes()).profile = harness.Pick(d, []string{"", staff, manager})
	},
	func(d harness.Random, s *stationModel) {
		skill := harness.Pick(d, s.writes())
		skill.capped = !skill.capped
	},
	func(d harness.Random, s *stationModel) {
		p := harness.Pick(d, s.playbooks)
		p.tasks, p.exclusive = newTasks(d, s), nil
		s.removeAutoTriggers(p)
	},
	func(d harness.Random, s *stationModel) {
		if gone := harness.Pick(d, s.playbooks); len(s.playbooks) > 1 {
			s.playbooks = harness.Filter(s.playbooks, func(p *playbook) bool { return p != gone })
			s.removeAutoTriggers(gone)
		}
	},
}

func (d *stationModel) removeAutoTriggers(p *playbook) {
	for _, s := range d.skills {
		if s.autoTrigger == p.name {
			s.autoTrigger = ""
		}
	}
}

func newSkill(d harness.Random, name string) *skill {
	s := &skill{name: name, kinds: []string{name + "a"}, immediate: d.Chance(18)}
	if d.Chance(30) {
		s.kinds = append(s.kinds, name+"b")
	}
	for i, name := range []string{firstCall, "then", "last"}[:harness.Pick(d, []int{1, 1, 1, 1, 2, 2, 2, 3, 3, 0})] {
		c := call{name: name, idempotent: d.Chance(25), grouped: d.Chance(25), notify: i > 0 && d.Chance(25)}
		if i > 0 && len(s.kinds) > 1 && d.Chance(25) {
			c.only = harness.Pick(d, s.kinds)
		}
		s.calls = append(s.calls, c)
	}
	return s
}

// mayFollow usually prevents an immediate skill from waiting for a staged one, because such a station does not
// load.
func mayFollow(d harness.Random, later, earlier *skill) bool {
	return !later.immediate || earlier.immediate || len(earlier.kinds) == 0 || d.Chance(5)
}

func newTasks(d harness.Random, s *stationModel) (tasks []*task) {
	unused := harness.Filter(s.writes(), func(k *skill) bool { return k.name != plainSkill })
	take := func() *skill {
		i := d(len(unused))
		taken := unused[i]
		unused = slices.Delete(unused, i, i+1)
		return taken
	}
	for n := 2 + d(3); n > 0 && len(unused) > 0; n-- {
		first := take()
		t := &task{name: fmt.Sprint("t", len(tasks)), optional: d.Chance(25), guarded: d.Chance(8), methods: []*method{{skill: first.name}}}
		switch {
		case len(first.kinds) > 1 && d.Chance(50):
			t.methods = []*method{{skill: first.name, kind: first.kinds[0]}, {skill: first.name, kind: first.kinds[1]}}
		case len(first.kinds) >= 2 && d.Chance(50):
			t.methods[0].kind = first.kinds[0]
		case len(unused) > 0 && d.Chance(25):
			t.methods = append(t.methods, &method{skill: take().name})
		}
		if d.Chance(25) {
			t.when = newCondition(d, s, t)
		}
		if len(t.methods) > 1 && d.Chance(70) {
			t.methods[0].when, t.byRule = newCondition(d, s, t), d.Chance(50)
		}
		tasks = order(d, s, tasks, t)
	}
	if d.Chance(30) { // Tasks need not be written in dependency order.
		slices.Reverse(tasks)
	}
	return tasks
}

// order appends a task, which may wait for earlier ones, read one, or come after a join of two.
func order(d harness.Random, s *stationModel, tasks []*task, t *task) []*task {
	earlier := harness.Filter(tasks, func(e *task) bool {
		for _, m := range t.methods {
			if slices.ContainsFunc(e.methods, func(first *method) bool { return !mayFollow(d, s.skill(m.skill), s.skill(first.skill)) }) {
				return false
			}
		}
		return e.joins == nil && (t.optional || !e.optional)
	})
	roots := harness.Filter(earlier, func(e *task) bool {
		return e.after == nil && !slices.ContainsFunc(e.methods, func(m *method) bool { return m.reads != "" })
	})
	readable := harness.Filter(earlier, func(e *task) bool {
		return e.when == nil && !slices.ContainsFunc(e.methods, func(m *method) bool { return s.skill(m.skill).calls == nil })
	})
	if len(roots) > 1 && d.Chance(50) {
		join := &task{name: "j" + t.name, joins: []string{roots[0].name, roots[1].name}}
		tasks, t.after = append(tasks, join), []string{join.name}
	} else if len(earlier) > 0 && d.Chance(55) {
		t.after = []string{harness.Pick(d, earlier).name}
	}
	for _, m := range t.methods {
		if len(readable) > 0 && d.Chance(30) {
			m.reads = harness.Pick(d, readable).name
		}
	}
	return append(tasks, t)
}

func newCondition(d harness.Random, s *stationModel, t *task) (c condition) {
	others := harness.Filter(s.writes(), func(k *skill) bool {
		return !slices.ContainsFunc(t.methods, func(m *method) bool { return m.skill == k.name })
	})
	for range harness.Pick(d, []int{1, 1, 1, 2}) {
		on := harness.Pick(d, others)
		present := !slices.ContainsFunc(t.methods, func(m *method) bool { return !mayFollow(d, s.skill(m.skill), on) }) && d.Chance(60)
		c = append(c, kindTest{harness.Pick(d, on.kinds), present})
	}
	return c
}
