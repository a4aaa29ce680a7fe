package compiler

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// cause is a set of reasons for which one task waits for another.
type cause int

const (
	byAfter cause = 1 << iota
	byJoin
	byBinding
	byDependsOn
	// bySubmitted is a $submitted[...] in a call of the task's skill.
	bySubmitted

	byAnything = byAfter | byJoin | byBinding | byDependsOn | bySubmitted
)

var verbs = map[cause]string{
	byAfter: "is after", byJoin: "joins", byBinding: "is bound to", byDependsOn: "depends by its skill on", bySubmitted: "reads by its skill",
}

// wait is one reason why a task cannot come before its target.
type wait struct {
	cause  cause
	target *task
	at     place
	// method is the one that is bound, for byBinding.
	method *method
}

// resolveWaits finds the waits that the playbook itself writes.
func (p *playbook) resolveWaits(t *task) {
	switch t.form {
	case malformed:
	case join:
		for i, name := range t.spec.AllOf {
			at := t.at.entry("allOf", i)
			if name == t.Name {
				at.refuse(JoinSelf, Alone, "%q joins itself, so it could never be done: list only other tasks", name)
			} else if target := p.task(at, name, "the join could never be done"); target != nil && !slices.Contains(t.AllOf, target.Task) {
				t.AllOf, t.waits = append(t.AllOf, target.Task), append(t.waits, &wait{cause: byJoin, target: target, at: at})
			}
		}
	default:
		for i, name := range t.spec.After {
			at := t.at.entry("after", i)
			if target := p.task(at, name, "this one would never open"); target != nil && !slices.Contains(t.After, target.Task) {
				t.After, t.waits = append(t.After, target.Task), append(t.waits, &wait{cause: byAfter, target: target, at: at})
			}
		}
		for _, m := range t.methods {
			p.resolveBindings(m)
		}
	}
}

// resolveOrder adds the waits that the skills bring, and takes out the loops.
func (p *playbook) resolveOrder() {
	p.addDependencies()
	p.addSubmittedReads()
	joins := p.graph(byJoin)
	for _, t := range p.tasks {
		for _, step := range p.tasks {
			if len(step.methods) > 0 && (step == t || joins.reaches(t.index, step.index)) {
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

// addDependencies follows dependsOn through every skill, be it a task's or not.
func (p *playbook) addDependencies() {
	owned, needed := make([]big.Int, len(p.tasks)), make([]big.Int, len(p.tasks))
	var taken, shared big.Int
	for _, m := range p.methods {
		k, i := m.skill, m.task.index
		if k == nil || k.loops() || taken.Bit(k.index) == 1 { // Loops and reuse are refused elsewhere.
			continue
		}
		taken.SetBit(&taken, k.index, 1)
		owned[i].SetBit(&owned[i], k.index, 1)
		needed[i].Or(&needed[i], &p.station.dependencies.reach[k.index])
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
			if source.skillThat(func(k *skill) bool { return k.Call(read.source.Call) != nil }) != nil {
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

// loopKinds go from the plainest loop to the most mixed. A loop of the third kind is of neither of
// the first two, so it has both an after and a binding.
var loopKinds = []struct {
	causes cause
	code   Code
	scope  Scope
}{
	{byAfter | byJoin, Cycle, Alone},
	{byBinding, Cycle, Alone},
	{byAfter | byJoin | byBinding, AfterAgainstBinding, Alone},
	{byAnything, Cycle, WithOthers},
}

// cycle is rows 17 and 27. It refuses each knot of loops once, by its plainest loop, and reports
// whether there was any.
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
			at, story := p.tell(g.loop(t.index), kind.causes)
			if kind.code == AfterAgainstBinding {
				at.refuse(kind.code, kind.scope, "%s, so the written order runs against the data: remove this after, as the binding already orders them", story)
			} else {
				at.refuse(kind.code, kind.scope, "%s, so no task of this loop could come first: remove one of these waits", story)
			}
		}
	}
	return true
}

// tell words a loop, starting from the wait that is the easiest to change, and returns its place.
func (p *playbook) tell(loop []int, causes cause) (place, string) {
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
