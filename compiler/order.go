package compiler

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// cause is a bit set of the reasons why one task waits for another.
type cause int

const (
	byAfter cause = 1 << iota
	byJoin
	byBinding
	// byValue is a when, a forEach or a subject that reads another task.
	byValue
	byDependsOn
	// bySubmitted is a $submitted[...] in a call of the task's skill.
	bySubmitted

	// byWritten is every cause that the playbook itself declares.
	byWritten  = byAfter | byJoin | byBinding | byValue
	byAnything = byWritten | byDependsOn | bySubmitted
)

var verbs = map[cause]string{
	byAfter: "is after", byJoin: "joins", byBinding: "is bound to", byValue: "reads",
	byDependsOn: "has a skill that depends on", bySubmitted: "has a skill that reads",
}

// wait is one reason why a task cannot come before its target.
type wait struct {
	cause  cause
	target *task
	at     location
	// method is the method that has the binding. It is set only for byBinding.
	method *method
	// sent is true if the task waits for the target's lines to be sent, and not only staged.
	sent bool
}

// resolveWaits records the waits that the playbook itself declares.
func (p *playbook) resolveWaits(t *task) {
	if t.form != malformed {
		p.waitForInputs(t.at.field("when"), t, nil, t.When.Reads())
		p.waitForInputs(t.at.field("forEach"), t, nil, t.ForEach.Reads())
		p.waitForInputs(t.at.field("subject"), t, nil, t.Subject.Reads())
	}
	switch t.form {
	case malformed:
	case join:
		for i, name := range t.spec.AllOf {
			at := t.at.entry("allOf", i)
			if name == t.Name {
				at.refuse(JoinSelf, ScopeObject, "%q lists itself in allOf, so it could never be completed: list only other tasks", name)
			} else if target := p.task(at, name, "the join could never be completed"); target != nil && !slices.Contains(t.AllOf, target.Task) {
				t.AllOf, t.waits = append(t.AllOf, target.Task), append(t.waits, &wait{cause: byJoin, target: target, at: at})
			}
		}
	default:
		for i, name := range t.spec.After {
			at := t.at.entry("after", i)
			if target := p.task(at, name, "this task would never open"); target != nil && !slices.Contains(t.After, target.Task) {
				t.After, t.waits = append(t.After, target.Task), append(t.waits, &wait{cause: byAfter, target: target, at: at})
			}
		}
		for _, m := range t.methods {
			p.waitForInputs(m.at.field("when"), t, nil, m.When.Reads())
			p.resolveBindings(m)
		}
	}
}

// resolveOrder adds the waits that come from skills. It then refuses cycles and removes their waits.
func (p *playbook) resolveOrder() {
	p.addDependencies()
	p.addSubmittedReads()
	joins := p.graph(byJoin)
	for _, t := range p.tasks {
		for _, step := range p.tasks {
			if (len(step.methods) > 0 || step.form == subPlaybook) && (step == t || joins.reaches(t.index, step.index)) {
				t.steps = append(t.steps, step)
			}
		}
	}
	p.order = p.graph(byAnything)
	if p.looped = cycle(p); p.looped {
		for _, t := range p.tasks {
			t.waits = slices.DeleteFunc(t.waits, func(w *wait) bool { return p.order.shareLoop(t.index, w.target.index) })
		}
		p.order = p.graph(byAnything)
	}
}

// addDependencies follows dependsOn transitively, including through skills that no task uses.
func (p *playbook) addDependencies() {
	owned, needed := make([]big.Int, len(p.tasks)), make([]big.Int, len(p.tasks))
	var taken, shared big.Int
	for _, m := range p.methods {
		k, i := m.skill, m.task.index
		if k == nil || k.loops() || taken.Bit(k.index) == 1 || m.task.Again { // Other rules refuse cycles and reused skills.
			continue
		}
		if !m.task.IsRead { // A read meets a dependsOn whether or not it does its step.
			taken.SetBit(&taken, k.index, 1)
			owned[i].SetBit(&owned[i], k.index, 1)
		}
		needed[i].Or(&needed[i], &p.station.dependencies.reach[k.index])
	}
	for i, t := range p.tasks {
		for _, dependency := range t.DependsOn {
			index := p.station.skillByName[dependency.Name].index
			needed[i].SetBit(&needed[i], index, 1).Or(&needed[i], &p.station.dependencies.reach[index])
		}
	}
	for i, t := range p.tasks {
		for j, other := range p.tasks {
			if i != j && shared.And(&needed[i], &owned[j]).Sign() != 0 {
				t.waits = append(t.waits, &wait{cause: byDependsOn, target: other, at: t.at})
			}
		}
	}
}

func (p *playbook) addSubmittedReads() {
	for _, m := range p.methods {
		if m.skill == nil {
			continue
		}
		for _, read := range m.skill.submitted {
			t, source := m.task, p.taskByName[read.source.Task]
			if source == nil || source == t || t.waitFor(source, bySubmitted) != nil {
				continue
			}
			if source.findSkill(func(k *skill) bool { return k.Call(read.source.Call) != nil }) != nil {
				t.waits = append(t.waits, &wait{cause: bySubmitted, target: source, at: m.at.field("skill")})
			}
		}
	}
}

func (t *task) waitFor(target *task, causes cause) *wait {
	return find(t.waits, func(w *wait) bool { return w.target == target && w.cause&causes != 0 })
}

func (p *playbook) graph(causes cause) *graph {
	edges := make([][]int, len(p.tasks))
	for i, t := range p.tasks {
		for _, w := range t.waits {
			if w.cause&causes != 0 {
				edges[i] = append(edges[i], w.target.index)
			}
		}
	}
	return newGraph(edges)
}

// loopKinds is ordered from the simplest kind of cycle to the most mixed. A cycle of the third kind matched
// neither of the first two, so it has both an after and a binding.
var loopKinds = []struct {
	causes cause
	code   Code
	scope  Scope
}{
	{byAfter | byJoin, Cycle, ScopeObject},
	{byBinding, Cycle, ScopeObject},
	{byAfter | byJoin | byBinding, AfterAgainstBinding, ScopeObject},
	{byWritten, Cycle, ScopeObject},
	{byAnything, Cycle, ScopeStation},
}

// cycle refuses cycles among tasks, and reports whether there were any. Cycles that share a task are refused once,
// as the simplest kind among them.
func cycle(p *playbook) bool {
	if !slices.ContainsFunc(p.tasks, func(t *task) bool { return p.order.reaches(t.index, t.index) }) {
		return false
	}
	var refused []*task
	for _, kind := range loopKinds {
		g := p.graph(kind.causes)
		for _, t := range p.tasks {
			known := slices.ContainsFunc(refused, func(other *task) bool { return p.order.shareLoop(t.index, other.index) })
			if known || !g.reaches(t.index, t.index) {
				continue
			}
			refused = append(refused, t)
			at, description := p.describeLoop(g.loop(t.index), kind.causes)
			if kind.code == AfterAgainstBinding {
				at.refuse(kind.code, kind.scope, "%s, so this after contradicts the binding: remove this after, because the binding already orders the tasks", description)
			} else {
				at.refuse(kind.code, kind.scope, "%s, so no task in this cycle could be done first: remove one of these dependencies", description)
			}
		}
	}
	return true
}

// describeLoop describes a cycle, starting from the wait that is easiest to change. It also returns that wait's
// location.
func (p *playbook) describeLoop(loop []int, causes cause) (location, string) {
	waits, first := make([]*wait, len(loop)-1), 0
	for i := range waits {
		waits[i] = p.tasks[loop[i]].waitFor(p.tasks[loop[i+1]], causes)
		if waits[i].cause < waits[first].cause {
			first = i
		}
	}
	var links []string
	for _, w := range slices.Concat(waits[first:], waits[:first]) {
		links = append(links, fmt.Sprintf("%s %q", verbs[w.cause], w.target.Name))
	}
	return waits[first].at, fmt.Sprintf("%q %s", p.tasks[loop[first]].Name, strings.Join(links, ", which "))
}
