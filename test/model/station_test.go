package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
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
	return find(d.skills, func(s *skill) bool { return s.name == name })
}

func (d *stationModel) playbook(name string) *playbook {
	return find(d.playbooks, func(p *playbook) bool { return p.name == name })
}

func (d *stationModel) writes() []*skill {
	return filter(d.skills, func(s *skill) bool { return len(s.kinds) > 0 })
}

func (p *playbook) task(name string) *task {
	return find(p.tasks, func(t *task) bool { return t.name == name })
}

func (p *playbook) steps() []*task {
	return filter(p.tasks, func(t *task) bool { return len(t.methods) > 0 })
}

// taskOf returns nil if p is nil or has no task for the skill.
func (p *playbook) taskOf(skill string) *task {
	if p == nil {
		return nil
	}
	return find(p.tasks, func(t *task) bool {
		return slices.ContainsFunc(t.methods, func(m *method) bool { return m.skill == skill })
	})
}

func (t *task) methodOf(l *line) *method {
	return find(t.methods, func(m *method) bool { return m.skill == l.skill && (m.kind == "" || m.kind == l.kind) })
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

// object is a JSON object that is built with only the fields that are set.
type object map[string]any

func (o object) with(wanted bool, key string, value any) object {
	if wanted {
		o[key] = value
	}
	return o
}

func guard(check string, values ...any) object {
	return object{"check": fmt.Sprintf(check, values...), "message": "no"}
}

// GoString returns the station's resources, in a form that convoy test can load.
func (d *stationModel) GoString() string {
	var text strings.Builder
	write := func(kind, name string, spec object) {
		encoded, _ := json.Marshal(spec.with(kind != "Station", "station", "made-up"))
		fmt.Fprintf(&text, "\n--- {apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: %s}", kind, name, encoded)
	}
	parts := []object{}
	for i, p := range d.parts {
		parts = append(parts, object{"name": fmt.Sprint("part", i), "kinds": p.kinds, "maxItems": p.max})
	}
	write("Station", "made-up", object{
		"upstreams": []object{{"name": "tools", "mcp": object{"url": "http://tools.invalid"}}},
		"profiles":  []object{{"name": staff, "when": "'staff' in $caller.groups"}, {"name": manager, "when": "'boss' in $caller.groups"}},
		"events":    object{"profiles": []string{manager}},
		"selection": object{"parts": parts},
	})
	for _, s := range d.skills {
		write("Skill", s.name, s.spec())
	}
	for _, p := range d.playbooks {
		write("Playbook", p.name, p.spec())
	}
	return text.String()
}

func (s *skill) spec() object {
	spec := object{"cognitive": object{"objective": s.name}}.with(s.suspended, "suspend", true).
		with(s.profile != "", "profiles", []string{s.profile}).with(s.autoTrigger != "", "autoTrigger", s.autoTrigger)
	if len(s.kinds) == 0 {
		spec["invoke"], spec["remember"] = object{"tool": readTool}, []object{{"name": "flagged", "value": "$response.flagged"}}
		return spec
	}
	var kinds, calls, guards []object
	for _, kind := range s.kinds {
		kinds = append(kinds, object{"name": kind})
	}
	for _, c := range s.calls {
		args := object{"tags": []string{"$item.tag"}, "param": "$params.param"}.with(c.grouped, "tags", "$(map($items, .tag))").
			with(c.name != firstCall && !c.grouped, "kept", "$kept."+firstCall+".id")
		calls = append(calls, object{"name": c.name, "tool": s.name + "." + c.name, "args": args}.
			with(c.name == firstCall, "keep", object{"id": "$response.id"}).with(c.idempotent, "idempotent", true).
			with(c.grouped, "groupBy", "$item.group").with(c.notify, "mode", "notify").with(c.only != "", "kinds", []string{c.only}))
	}
	if s.capped {
		guards = append(guards, guard("$args.amount != %d", refusedBySkill))
	}
	if s.stocked {
		guards, spec["lookups"] = append(guards, guard("$lookup.stock.left")), []object{{"name": "stock", "tool": stockTool}}
	}
	spec["kinds"], spec["params"] = kinds, []object{{"name": "param", "default": unbound}}
	spec["input"] = object{"type": "object", "additionalProperties": true}
	return s.addApprovalAndLimits(spec).with(calls != nil, "submit", calls).with(guards != nil, "guards", guards).
		with(s.immediate, "immediate", true).with(s.dependsOn != nil, "dependsOn", s.dependsOn)
}

func (p *playbook) spec() object {
	var tasks []object
	for _, t := range p.tasks {
		spec := object{}
		if len(t.methods) == 1 {
			spec = t.methods[0].spec()
		}
		var choice []object
		for i, m := range t.methods {
			choice = append(choice, m.spec().with(true, "name", fmt.Sprint("m", i)))
		}
		spec["name"] = t.name
		tasks = append(tasks, spec.with(len(choice) > 1, "oneOf", choice).with(t.byRule, "choose", "rule").
			with(t.joins != nil, "allOf", t.joins).with(t.after != nil, "after", t.after).with(t.when != nil, "when", t.when.String()).
			with(t.optional, "required", false).with(t.guarded, "guards", []object{guard("$args.amount != %d", refusedByTask)}))
	}
	activation := object{}.with(p.profile != "", "profiles", []string{p.profile}).with(p.whenFlagged, "when", "$memory?.flagged ?? false").
		with(p.byEvent, "events", []string{p.name}).with(p.exclusive != nil, "exclusiveSkills", p.exclusive)
	return object{"tasks": tasks, "activation": activation}.with(p.abandonProfile != "", "abandon", object{"profiles": []string{p.abandonProfile}}).
		with(p.guarded, "submitGuards", []object{guard("none($selection.items, .item.amount == %d)", refusedAtSubmit)})
}

func (m *method) spec() object {
	return object{"skill": m.skill}.with(m.kind != "", "kind", m.kind).with(m.when != nil, "when", m.when.String()).
		with(m.reads != "", "params", object{"param": "$submitted[" + m.reads + "." + firstCall + "].id"})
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

func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(element T) bool { return !keep(element) })
}
