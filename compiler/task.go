package compiler

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// The defaults and the limit of a wait.
const (
	defaultInterval = 2 * time.Second
	defaultTimeout  = 30 * time.Second
	maxTimeout      = 10 * time.Minute
)

// resolveMethods finds the skills of a task. It comes before any expression, which may read another task's calls.
func (p *playbook) resolveMethods(t *task) {
	switch spec := t.spec; t.form {
	case single:
		p.addMethod(t, t.at, v1alpha1.Method{Name: t.Name, Skill: spec.Skill, Read: spec.Read, Kind: spec.Kind, Params: spec.Params})
		return
	case choice:
		for i, method := range spec.OneOf {
			p.addMethod(t, t.at.entry("oneOf", i), method)
		}
	default:
		for _, method := range spec.OneOf {
			p.station.recordUnattributedParams(method.Params)
		}
	}
	p.station.recordUnattributedParams(t.spec.Params)
}

func (p *playbook) addMethod(t *task, at location, spec v1alpha1.Method) {
	s := p.station
	m := &method{Method: &plan.Method{Name: spec.Name, Exit: spec.Exit || t.spec.Exit, Intent: spec.Intent, Examples: spec.Examples}, spec: spec, at: at, task: t}
	t.methods, t.Methods, p.methods = append(t.methods, m), append(t.Methods, m.Method), append(p.methods, m)

	name := cmp.Or(spec.Skill, spec.Read)
	switch k := s.skillByName[name]; {
	case k == nil:
		p.namedSkills[s.unknownSkill(m.skillField(), ScopeStation, name, "nothing could do the task")] = true
	case k.incomplete || at.hasSchemaErrorIn("kind"):
	case t.IsRead && k.IsWrite():
		m.refused = true
		m.skillField().refuse(TaskForm, ScopeStation, "%q is a write, so it cannot be a read step: name it in skill instead of read", name)
	case t.IsRead:
		m.skill, m.Skill, k.IsStep = k, k.Skill, true
	case methodWithoutKind(m, k) || unknownKind(m, k):
		m.refused = true
	default:
		m.skill, m.Skill, m.Kinds = k, k.Skill, k.KindNames()
		if spec.Kind != "" {
			m.Kinds = []string{spec.Kind}
		}
		if k.IsWrite() {
			p.openByWhen(k)
		}
	}
}

// openByWhen records that a write opens this playbook, and those that run it, if their when is a trigger.
func (p *playbook) openByWhen(k *skill) {
	for _, other := range p.withAncestors() {
		activation := other.spec.Activation
		if activation.When != "" && activation.Intent == "" && !other.excluded && !slices.Contains(k.opensByWhen, other) {
			k.opensByWhen = append(k.opensByWhen, other)
		}
	}
}

func (m *method) skillField() location {
	if m.task.IsRead {
		return m.at.field("read")
	}
	return m.at.field("skill")
}

// resolveTask compiles a task's expressions, except its params.
func (p *playbook) resolveTask(t *task) {
	t.When = p.when(t.at, t.spec.When)
	for _, m := range t.methods {
		m.When = p.when(m.at, m.spec.When)
	}
	switch t.form {
	case join:
	case subPlaybook:
		p.resolveRuns(t)
	default:
		p.resolveGuards(t)
		p.resolveSubject(t)
		p.resolveDependsOn(t)
		p.resolveFallback(t)
		if t.IsRead {
			p.resolveReadStep(t)
		}
	}
}

// when compiles the when of a task or a method.
func (p *playbook) when(at location, source string) *expression.When {
	if source == "" {
		return nil
	}
	s, at := p.station, at.field("when")
	when, err := expression.CompileWhen(source)
	if errors.Is(err, expression.ErrUnreadableWhen) {
		at.refuse(WhenUnreadable, ScopeObject, "%v: a when can test kinds, and read $read[<step>], $result[<task>], $subject and $values. "+
			"To read a fact, a total or an output, declare it in the playbook's values", err)
	} else if err != nil {
		refuseExpression(at, err)
	}
	c := p.exprContext(nil)
	c.unknownStep, c.unknownResult = WhenUnreadable, WhenUnreadable
	c.resolveReads(at, when.Reads())
	for _, kind := range when.Kinds() {
		if s.skillByKind[kind] == nil && !s.kindsIncomplete {
			at.refuse(WhenUnknownKind, ScopeStation, "no skill has the kind %q, so the test would always have the same result: %s",
				kind, withSuggestion(closestName(s.findings, kind, s.skillByKind), "name a kind from a Skill's spec.kinds"))
		}
	}
	return when
}

func (p *playbook) resolveGuards(t *task) {
	c := p.guardContext(guardVariables.and(expression.Item))
	if t.IsRead { // The read may have been made before the journey opened, when no lookup was made for it.
		c = p.guardContext(roomVariables.and(expression.Args, expression.Selection))
	}
	c.task = t
	t.Guards = c.guards(t.at, "guards", t.spec.Guards)
	for _, m := range t.methods {
		if m.skill != nil {
			m.skill.steps = append(m.skill.steps, m)
		}
		if m.skill != nil && !p.excluded {
			m.skill.taskGuards = append(m.skill.taskGuards, t.Guards...)
		}
	}
}

func (p *playbook) resolveSubject(t *task) {
	c := p.exprContext(variables{expression.Args, expression.Item})
	c.task = t
	shared := c.subject(t.at, t.spec.Subject)
	for _, m := range t.methods {
		c.method = m
		if m.Subject = shared; len(m.spec.Subject) > 0 {
			m.Subject = expression.Fields{}
			maps.Copy(m.Subject, shared)
			maps.Copy(m.Subject, c.subject(m.at, m.spec.Subject))
		}
	}
}

// subject compiles the variables of a task or a method. A constant is allowed, and ties the step to that value.
func (c exprContext) subject(at location, variables v1alpha1.Values) expression.Fields {
	if _, found := variables[""]; found {
		at.field("subject").refuse(Invalid, ScopeObject, "a variable has no name: give it one, as in subject: {ticket: $args.id}")
	}
	return c.fields(at.field("subject"), variables)
}

func (p *playbook) resolveDependsOn(t *task) {
	for i, name := range t.spec.DependsOn {
		switch at, k := t.at.entry("dependsOn", i), p.station.skillByName[name]; {
		case k == nil:
			p.station.unknownSkill(at, ScopeStation, name, "this task could never be done")
		case !t.Again && !t.IsRead && t.findSkill(func(own *skill) bool { return own == k }) != nil:
			at.refuse(Cycle, ScopeObject, "%q depends on its own skill %q, so it could never be done: remove this entry", t.Name, name)
		default:
			t.DependsOn, k.IsDependency = append(t.DependsOn, k.Skill), true
		}
	}
}

func (p *playbook) resolveFallback(t *task) {
	if t.spec.Fallback == "" || !t.ByModel || t.form != choice {
		return
	}
	if t.Fallback = t.Method(t.spec.Fallback); t.Fallback == nil {
		var names []string
		for _, m := range t.methods {
			names = append(names, m.Name)
		}
		t.at.field("fallback").refuse(UnknownMethod, ScopeObject, "%q has no method %q, so there would be nothing to fall back on: use one of %s", t.Name, t.spec.Fallback, quoted(names))
	}
}

func (p *playbook) resolveReadStep(t *task) {
	answer := p.exprContext(journeyVariables.and(expression.Response))
	t.Until = answer.optionalCondition(t.at.field("until"), t.spec.Until)
	t.FinishWhen = answer.optionalCondition(t.at.field("finishWhen"), t.spec.FinishWhen)
	if t.Until != nil || t.FinishWhen != nil {
		t.keepAnswer()
	}
	spec, at := t.spec.OnOpen, t.at.field("onOpen")
	if spec == nil {
		return
	}
	duration := func(field string, written *metav1.Duration, otherwise time.Duration) time.Duration {
		switch {
		case written == nil:
			return otherwise
		case written.Duration <= 0 || written.Duration > maxTimeout:
			at.field(field).refuse(Invalid, ScopeObject, "the %s of a wait must be more than zero and at most 10m: set one such as %s", field, otherwise)
		case t.spec.Until == "":
			at.field(field).refuse(OrphanField, ScopeObject, "%q has no until, so the gateway reads only once and the %s has no effect: add until, or remove it", t.Name, field)
		}
		return written.Duration
	}
	t.OnOpen = &plan.OnOpen{
		Args:     p.exprContext(journeyVariables).fields(at.field("args"), spec.Args),
		Interval: duration("interval", spec.Interval, defaultInterval), Timeout: duration("timeout", spec.Timeout, defaultTimeout),
	}
}
