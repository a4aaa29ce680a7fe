package procedures

import (
	"fmt"
	"slices"
	"strings"

	"convoy.dev/convoy/test/model/internal/harness"
)

type object = harness.Object

const (
	unbound    = "unbound"
	undoSuffix = ".undo"
)

// GoString returns the station's resources, in a form that convoy test can load.
func (d *stationModel) GoString() string {
	var text strings.Builder
	text.WriteString(harness.Resource("Station", harness.StationName, object{
		"language":  "en",
		"upstreams": []object{{"name": "tools", "mcp": object{"url": "http://tools.invalid"}}},
		"profiles":  []object{{"name": manager, "when": "'boss' in $caller.groups"}},
		"events":    object{"profiles": []string{manager}},
	}))
	for _, s := range d.skills() {
		text.WriteString(harness.Resource("Skill", s.name, s.spec()))
	}
	for _, p := range d.playbooks {
		text.WriteString(harness.Resource("Playbook", p.name, p.spec()))
	}
	return text.String()
}

func (s *skill) spec() object {
	spec := object{"cognitive": object{"objective": s.name}}
	if s.isRead() {
		spec["invoke"] = object{"tool": s.name}
		return spec.With(s.picky, "guards", []object{harness.Guard("$args.id != '%s'", refusedID)})
	}
	var calls []object
	for _, c := range s.calls {
		calls = append(calls, c.spec(s))
	}
	if s.autoTrigger != nil {
		spec["autoTrigger"] = s.autoTrigger.name
	}
	spec["kinds"] = []object{object{"name": s.name}.With(s.keyed, "key", "$args.slot")}
	spec["params"], spec["submit"] = []object{{"name": "param", "default": unbound}}, calls
	spec["input"] = object{"type": "object", "additionalProperties": true}
	return spec.With(s.immediate, "immediate", true)
}

func (c call) spec(s *skill) object {
	tool := s.name + "." + c.name
	undo := object{}
	if c.undo != nothingToUndo {
		args := object{"tag": "$item.tag", "param": "$params.param"}.With(!c.notify, "serial", "$kept."+c.name+".serial")
		undo = object{"tool": tool + undoSuffix, "args": args.With(c.undo == undoneByReceipt, "receipt", "$kept."+c.name+".receipt.number")}
	}
	keep := object{"serial": "$response.serial", "flag": "$response.flag", "receipt": "$response.receipt"}
	return object{"name": c.name, "tool": tool, "args": object{"tag": "$item.tag", "param": "$params.param"}, "failedWhen": "$response?.rejected == true"}.
		With(!c.notify, "keep", keep).With(c.notify, "mode", "notify").
		With(c.undo != noUndo, "undo", undo.With(c.undo == undoneUnlessFree, "when", "$item.amount > 0"))
}

// values collects a playbook's named expressions while its tasks are written.
type values []object

func (v *values) add(expression string) string {
	name := fmt.Sprint("v", len(*v))
	*v = append(*v, object{"name": name, "value": "$(" + expression + ")"})
	return "$values." + name
}

func (p *playbook) spec() object {
	var tasks []object
	var named values
	for _, t := range p.tasks {
		tasks = append(tasks, t.spec(&named))
	}
	spec, activation := object{"tasks": tasks}, object{}.With(p.byEvent, "events", []string{p.name})
	if p.exclusive != nil {
		activation["exclusiveSkills"] = []string{p.exclusive.name}
	}
	if p.result != nil {
		answer := reference{task: p.result}
		spec["result"] = object{"flag": answer.path("flag"), "serial": answer.path("serial")}
	}
	return spec.With(len(activation) > 0, "activation", activation).With(named != nil, "values", named).With(p.undoOn != nil, "undoOn", p.undoOn).
		With(p.narrowsTools, "tools", "step").With(p.supervised, "abandon", object{"profiles": []string{manager}}).
		With(p.guarded, "submitGuards", []object{harness.Guard("none($selection.items, .item.amount == %d)", refusedAtSubmit)})
}

func (t *task) spec(named *values) object {
	spec := object{}
	switch {
	case t.playbook != nil:
		spec = t.subPlaybookSpec()
	case len(t.methods) == 1:
		spec = t.methods[0].spec(named)
	default:
		var choice []object
		for _, m := range t.methods {
			choice = append(choice, m.spec(named).With(true, "name", m.name).With(t.choose == byModel, "intent", "wants "+m.name))
		}
		spec["oneOf"] = choice
	}
	var after []string
	for _, earlier := range t.after {
		after = append(after, earlier.name)
	}
	if t.aboutID {
		subject, _ := spec["subject"].(object)
		spec["subject"] = object{"id": "$args.id"}.With(subject != nil, "zone", subject["zone"])
	}
	if t.when != nil {
		spec["when"] = t.when.expression(named)
	}
	if t.fallback != nil {
		spec["fallback"] = t.fallback.name
	}
	if t.dependsOn != nil {
		spec["dependsOn"] = []string{t.dependsOn.name}
	}
	if o := t.onOpen; o != nil {
		spec["onOpen"] = object{"args": object{"id": o.id.expression(), "view": fullView}}.
			With(t.until, "interval", o.interval.String()).With(t.until, "timeout", o.timeout.String())
	}
	guards := t.guards()
	return spec.With(true, "name", t.name).With(after != nil, "after", after).With(t.optional && !t.isExit(), "required", false).
		With(guards != nil, "guards", guards).With(t.until, "until", "$response.ok").With(t.finishWhen, "finishWhen", "$response.solved").
		With(t.choose != "", "choose", t.choose).With(t.again, "again", true)
}

func (t *task) subPlaybookSpec() object {
	spec := object{"playbook": t.playbook.name}
	if t.hands != nil {
		spec["subject"] = object{"id": t.hands.expression()}
	}
	switch {
	case t.forEach == nil:
	case t.forEach.read != nil:
		spec["forEach"] = reference{task: t.forEach.read}.path("names")
	default:
		spec["forEach"] = slices.Concat([]string{}, t.forEach.constant)
	}
	return spec
}

func (t *task) guards() (guards []object) {
	if t.guarded && t.isRead() {
		guards = append(guards, harness.Guard("$args.view == '%s'", fullView))
	} else if t.guarded {
		guards = append(guards, harness.Guard("$args.amount != %d", refusedByTask))
	}
	if t.vouchedBy != nil {
		guards = append(guards, harness.Guard("$args.amount == 0 or %s", reference{task: t.vouchedBy}.path("flag")))
	}
	return guards
}

func (m *method) spec(named *values) object {
	spec := object{}.With(m.skill.isRead(), "read", m.skill.name).With(!m.skill.isRead(), "skill", m.skill.name)
	if m.when != nil {
		spec["when"] = m.when.expression(named)
	}
	if m.param != nil {
		path := m.param.path("serial")
		if m.param.throughValue {
			path = named.add(path)
		}
		spec["params"] = object{"param": path}
	}
	return spec.With(m.bindsID, "params", object{"param": "$subject.id"}).With(m.exit, "exit", true).
		With(m.aboutZone, "subject", object{"zone": "$args.zone"})
}

func (r reference) path(field string) string {
	dot := "."
	if r.nullSafe {
		dot = "?."
	}
	switch {
	case r.task.isRead():
		return "$read[" + r.task.name + "]" + dot + field
	case r.task.isWrite():
		return "$submitted[" + r.task.name + "." + firstCall + "]" + dot + field
	case r.task.forEach != nil:
		return "$result[" + r.task.name + "][0]" + dot + field
	default:
		return "$result[" + r.task.name + "]" + dot + field
	}
}

func (s idSource) expression() string {
	switch {
	case s.constant != "":
		return s.constant
	case s.read != nil:
		return reference{task: s.read}.path("id")
	case s.each:
		return "$each"
	default:
		return "$subject.id"
	}
}

func (c *condition) expression(named *values) (test string) {
	switch {
	case c.kind != nil && c.negated:
		return fmt.Sprintf("'%s' not in $selection.kinds", c.kind.name)
	case c.kind != nil:
		return fmt.Sprintf("'%s' in $selection.kinds", c.kind.name)
	case c.id != "":
		test = fmt.Sprintf("$subject.id == '%s'", c.id)
	case c.large:
		test = named.add(fmt.Sprintf("sum($selection.items, .item.amount) > %d", largeTotal))
	case c.flag.task.forEach != nil:
		test = fmt.Sprintf("len($result[%s]) > 1", c.flag.task.name)
	case c.flag.nullSafe:
		test = c.flag.path("flag") + " == true"
	default:
		test = c.flag.path("flag")
	}
	if c.flag != nil && c.flag.throughValue {
		test = named.add(test)
	}
	if c.negated {
		return "not (" + test + ")"
	}
	return test
}
