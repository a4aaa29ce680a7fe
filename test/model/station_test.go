package model

import (
	"fmt"
	"slices"
	"strings"

	"convoy.dev/convoy/test/model/internal/harness"
)

// stationModel is the model's description of a station.
type stationModel struct {
	skills    []*skill
	playbooks []*playbook
	parts     []part
}

type skill struct {
	name string
	// kinds is empty for a read.
	kinds                []string
	calls                []call
	dependsOn            []string
	profile, autoTrigger string
	immediate, suspended bool
	// capped adds a guard that refuses the amount refusedBySkill. stocked adds a guard that looks up the stock.
	capped, stocked           bool
	approvalRequired, limited bool
}

type call struct {
	name                        string
	idempotent, grouped, notify bool
	// only is the one kind that makes the call, if there is one.
	only string
}

type part struct {
	kinds []string
	max   int
}

type playbook struct {
	name  string
	tasks []*task
	// profile is needed to open the playbook, and abandonProfile to abandon it. Empty means anyone.
	profile, abandonProfile string
	exclusive               []string
	// whenFlagged lets the playbook be triggered once a read has flagged the room.
	whenFlagged, byEvent bool
	// guarded refuses a submit with the amount refusedAtSubmit.
	guarded bool
}

// task is a step, with one method or several, or else a join.
type task struct {
	name         string
	methods      []*method
	joins, after []string
	when         condition
	// guarded refuses the amount refusedByTask.
	optional, byRule, guarded bool
}

type method struct {
	skill, kind string
	when        condition
	// reads names the task whose first call provides this method's param.
	reads string
}

// condition holds if any of its tests does, or if it has none.
type condition []kindTest

type kindTest struct {
	kind    string
	present bool
}

// Each guard refuses one amount.
const (
	refusedBySkill = iota + 1
	refusedByTask
	refusedAtSubmit
)

const firstCall = "go"

func (d *stationModel) skill(name string) *skill {
	return harness.Find(d.skills, func(s *skill) bool { return s.name == name })
}

func (d *stationModel) playbook(name string) *playbook {
	return harness.Find(d.playbooks, func(p *playbook) bool { return p.name == name })
}

func (d *stationModel) writes() []*skill {
	return harness.Filter(d.skills, func(s *skill) bool { return len(s.kinds) > 0 })
}

func (p *playbook) task(name string) *task {
	return harness.Find(p.tasks, func(t *task) bool { return t.name == name })
}

func (p *playbook) steps() []*task {
	return harness.Filter(p.tasks, func(t *task) bool { return len(t.methods) > 0 })
}

// taskOf returns nil if p is nil or has no task for the skill.
func (p *playbook) taskOf(skill string) *task {
	if p == nil {
		return nil
	}
	return harness.Find(p.tasks, func(t *task) bool {
		return slices.ContainsFunc(t.methods, func(m *method) bool { return m.skill == skill })
	})
}

func (t *task) methodOf(l *line) *method {
	return harness.Find(t.methods, func(m *method) bool { return m.skill == l.skill && (m.kind == "" || m.kind == l.kind) })
}

func (d *stationModel) clone() *stationModel {
	c := &stationModel{parts: d.parts}
	for _, s := range d.skills {
		c.skills = append(c.skills, new(*s))
	}
	for _, p := range d.playbooks {
		c.playbooks = append(c.playbooks, new(*p))
	}
	return c
}

// GoString returns the station's resources, in a form that convoy test can load.
func (d *stationModel) GoString() string {
	var text strings.Builder
	write := func(kind, name string, spec harness.Object) { text.WriteString(harness.Resource(kind, name, spec)) }
	parts := []harness.Object{}
	for i, p := range d.parts {
		parts = append(parts, harness.Object{"name": fmt.Sprint("part", i), "kinds": p.kinds, "maxItems": p.max})
	}
	write("Station", harness.StationName, harness.Object{
		"upstreams": []harness.Object{{"name": "tools", "mcp": harness.Object{"url": "http://tools.invalid"}}},
		"profiles":  []harness.Object{{"name": staff, "when": "'staff' in $caller.groups"}, {"name": manager, "when": "'boss' in $caller.groups"}},
		"events":    harness.Object{"profiles": []string{manager}},
		"selection": harness.Object{"parts": parts},
	})
	for _, s := range d.skills {
		write("Skill", s.name, s.spec())
	}
	for _, p := range d.playbooks {
		write("Playbook", p.name, p.spec())
	}
	return text.String()
}

func (s *skill) spec() harness.Object {
	spec := harness.Object{"cognitive": harness.Object{"objective": s.name}}.With(s.suspended, "suspend", true).
		With(s.profile != "", "profiles", []string{s.profile}).With(s.autoTrigger != "", "autoTrigger", s.autoTrigger)
	if len(s.kinds) == 0 {
		spec["invoke"], spec["remember"] = harness.Object{"tool": readTool}, []harness.Object{{"name": "flagged", "value": "$response.flagged"}}
		return spec
	}
	var kinds, calls, guards []harness.Object
	for _, kind := range s.kinds {
		kinds = append(kinds, harness.Object{"name": kind})
	}
	for _, c := range s.calls {
		args := harness.Object{"tags": []string{"$item.tag"}, "param": "$params.param"}.With(c.grouped, "tags", "$(map($items, .tag))").
			With(c.name != firstCall && !c.grouped, "kept", "$kept."+firstCall+".id")
		calls = append(calls, harness.Object{"name": c.name, "tool": s.name + "." + c.name, "args": args}.
			With(c.name == firstCall, "keep", harness.Object{"id": "$response.id"}).With(c.idempotent, "idempotent", true).
			With(c.grouped, "groupBy", "$item.group").With(c.notify, "mode", "notify").With(c.only != "", "kinds", []string{c.only}))
	}
	if s.capped {
		guards = append(guards, harness.Guard("$args.amount != %d", refusedBySkill))
	}
	if s.stocked {
		guards, spec["lookups"] = append(guards, harness.Guard("$lookup.stock.left")), []harness.Object{{"name": "stock", "tool": stockTool}}
	}
	spec["kinds"], spec["params"] = kinds, []harness.Object{{"name": "param", "default": unbound}}
	spec["input"] = harness.Object{"type": "object", "additionalProperties": true}
	return s.addApprovalAndLimits(spec).With(calls != nil, "submit", calls).With(guards != nil, "guards", guards).
		With(s.immediate, "immediate", true).With(s.dependsOn != nil, "dependsOn", s.dependsOn)
}

func (p *playbook) spec() harness.Object {
	var tasks []harness.Object
	for _, t := range p.tasks {
		spec := harness.Object{}
		if len(t.methods) == 1 {
			spec = t.methods[0].spec()
		}
		var choice []harness.Object
		for i, m := range t.methods {
			choice = append(choice, m.spec().With(true, "name", fmt.Sprint("m", i)))
		}
		spec["name"] = t.name
		tasks = append(tasks, spec.With(len(choice) > 1, "oneOf", choice).With(t.byRule, "choose", "rule").
			With(t.joins != nil, "allOf", t.joins).With(t.after != nil, "after", t.after).With(t.when != nil, "when", t.when.String()).
			With(t.optional, "required", false).With(t.guarded, "guards", []harness.Object{harness.Guard("$args.amount != %d", refusedByTask)}))
	}
	activation := harness.Object{}.With(p.profile != "", "profiles", []string{p.profile}).With(p.whenFlagged, "when", "$memory?.flagged ?? false").
		With(p.byEvent, "events", []string{p.name}).With(p.exclusive != nil, "exclusiveSkills", p.exclusive)
	return harness.Object{"tasks": tasks, "activation": activation}.With(p.abandonProfile != "", "abandon", harness.Object{"profiles": []string{p.abandonProfile}}).
		With(p.guarded, "submitGuards", []harness.Object{harness.Guard("none($selection.items, .item.amount == %d)", refusedAtSubmit)})
}

func (m *method) spec() harness.Object {
	return harness.Object{"skill": m.skill}.With(m.kind != "", "kind", m.kind).With(m.when != nil, "when", m.when.String()).
		With(m.reads != "", "params", harness.Object{"param": "$submitted[" + m.reads + "." + firstCall + "].id"})
}

func (c condition) String() string {
	var tests []string
	for _, test := range c {
		operator := "not in"
		if test.present {
			operator = "in"
		}
		tests = append(tests, fmt.Sprintf("'%s' %s $selection.kinds", test.kind, operator))
	}
	return strings.Join(tests, " or ")
}
