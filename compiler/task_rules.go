package compiler

import (
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/expression"
)

// taskForm returns the form of a task, and refuses a task that does not have exactly one form.
func taskForm(t *task) form {
	var written []string
	result := malformed
	note := func(field string, isWritten bool, as form) {
		if isWritten {
			written, result = append(written, field), as
		}
	}
	note("skill", t.spec.Skill != "", single)
	note("read", t.spec.Read != "", single)
	note("oneOf", t.spec.OneOf != nil, choice)
	note("allOf", t.spec.AllOf != nil, join)
	note("playbook", t.spec.Playbook != "", subPlaybook)
	switch {
	case len(written) == 0:
		t.at.refuse(TaskForm, ScopeObject, "%q has no skill, read, oneOf, allOf or playbook, so it does nothing: set one of them", t.Name)
	case len(written) > 1:
		t.at.refuse(TaskForm, ScopeObject, "%q has %s, but a task can have only one of them: keep one", t.Name, strings.Join(written, " and "))
	case checkListLength(t.at, "oneOf", len(t.spec.OneOf), maxMethods) && checkMethodForms(t):
		return result
	}
	return malformed
}

// checkMethodForms reports whether the methods of a choice are all writes or all reads, and refuses them if not.
func checkMethodForms(t *task) bool {
	for i, method := range t.spec.OneOf {
		switch at := t.at.entry("oneOf", i); {
		case (method.Skill == "") == (method.Read == ""):
			at.refuse(TaskForm, ScopeObject, "the method %q has both skill and read, or neither: set exactly one of them", method.Name)
		case (method.Read == "") != (t.spec.OneOf[0].Read == ""):
			at.refuse(TaskForm, ScopeObject, "%q is a choice between a read and a write, which are done in different ways: give the read a task of its own", t.Name)
		default:
			continue
		}
		return false
	}
	return true
}

// orphanFields refuses each field that the form of a task or a method cannot have.
func orphanFields(t *task) {
	if t.form == malformed {
		return
	}
	check := func(at location, field string, isWritten, isAllowed bool, belongs string) {
		if isWritten && !isAllowed {
			at.field(field).refuse(OrphanField, ScopeObject, "%s has no effect in %q, because it belongs %s: remove it, or move it there", field, t.Name, belongs)
		}
	}
	spec, isStep := t.spec, t.form == single || t.form == choice
	isWrite := isStep && !t.IsRead
	check(t.at, "kind", spec.Kind != "", t.form == single && isWrite, "next to a skill")
	check(t.at, "choose", spec.Choose != nil, t.form == choice, "next to a oneOf")
	check(t.at, "choose", t.ByModel && t.form == choice, isWrite, "next to a oneOf of writes")
	check(t.at, "fallback", spec.Fallback != "", t.ByModel, "next to choose: clm")
	check(t.at, "forEach", spec.ForEach != nil, t.form == subPlaybook, "next to a playbook")
	check(t.at, "subject", spec.Subject != nil, t.form != join, "on a step or next to a playbook")
	check(t.at, "params", len(spec.Params) > 0, t.form != subPlaybook && (t.form != single || isWrite), "next to a skill")
	check(t.at, "guards", len(spec.Guards) > 0, t.form != subPlaybook, "on a step")
	check(t.at, "dependsOn", len(spec.DependsOn) > 0, isStep, "on a step")
	check(t.at, "until", spec.Until != "", t.IsRead, "on a read step")
	check(t.at, "finishWhen", spec.FinishWhen != "", t.IsRead, "on a read step")
	check(t.at, "onOpen", spec.OnOpen != nil, t.IsRead && t.form == single, "next to a read")
	check(t.at, "again", spec.Again, isWrite && !t.hasReadAsSkill() || t.form == subPlaybook, "on a write or next to a playbook")
	check(t.at, "restage", spec.Restage, isWrite && !t.hasReadAsSkill(), "on a write")
	check(t.at, "exit", spec.Exit, isWrite && !t.hasReadAsSkill(), "on a write")
	for i, method := range spec.OneOf {
		at := t.at.entry("oneOf", i)
		check(at, "kind", method.Kind != "", isWrite, "next to a skill")
		check(at, "params", len(method.Params) > 0, isWrite, "next to a skill")
		check(at, "exit", method.Exit, isWrite, "on a write")
		check(at, "intent", method.Intent != "", t.ByModel, "in a oneOf with choose: clm")
		check(at, "examples", len(method.Examples) > 0, t.ByModel, "in a oneOf with choose: clm")
	}
}

func methodsHaveIntents(t *task) {
	for _, m := range t.methods {
		if t.ByModel && t.form == choice && !t.IsRead && m.Intent == "" {
			m.at.field("intent").refuse(Invalid, ScopeObject, "under choose: clm, the model has nothing to score the request against for %q: give the method an intent", m.Name)
		}
	}
}

// unknownKind refuses a method whose kind does not belong to its skill, and reports whether it did.
func unknownKind(m *method, k *skill) bool {
	switch at := m.at.field("kind"); {
	case m.spec.Kind == "" || k.Kind(m.spec.Kind) != nil:
		return false
	case k.isRead():
		at.refuse(UnknownKind, ScopeStation, "%q is a read and has no kinds, so no line could complete the task: name a write, or remove kind", k.Name)
	default:
		at.refuse(UnknownKind, ScopeStation, "the skill %q has no kind %q, so no line could complete the task: use one of %s", k.Name, m.spec.Kind, quoted(k.KindNames()))
	}
	return true
}

// skillReused refuses a skill whose lines could belong to two tasks, unless again or exit says how to tell them apart.
func skillReused(p *playbook) {
	earlierUses := map[string][]skillUse{}
	for use := range p.skillUses() {
		name := use.method.spec.Skill
		isOrdered := func(later, earlier *task) bool {
			return later.Again && (p.looped || p.order.reaches(later.index, earlier.index))
		}
		clash := slices.IndexFunc(earlierUses[name], func(other skillUse) bool {
			return other.task != use.task && (!other.method.Exit || !use.method.Exit) && !isOrdered(use.task, other.task) && !isOrdered(other.task, use.task)
		})
		switch {
		case name == "":
		case clash >= 0:
			use.at.refuse(SkillReused, use.scope(earlierUses[name][clash]), "the skill %q is already used by the task %q, so its lines would match both tasks: "+
				"order the tasks and set again: true on the later one, or merge them", name, earlierUses[name][clash].task.Name)
		default:
			earlierUses[name] = append(earlierUses[name], use)
		}
	}
}

// kindShared refuses two methods that accept the same kind. A kind belongs to one skill, so comparing names is
// enough.
func kindShared(t *task) {
	for i, m := range t.methods {
		other := find(t.methods[:i], func(other *method) bool {
			a, b := m.spec, other.spec
			return !m.refused && !other.refused && a.Skill == b.Skill && (a.Kind == b.Kind || a.Kind == "" || b.Kind == "")
		})
		if other != nil && !t.IsRead && !m.at.hasSchemaErrorIn("skill") && !other.at.hasSchemaErrorIn("kind") {
			m.at.field("kind").refuse(KindShared, ScopeObject,
				"%q and %q accept the same kind of %q, so a line would match both methods: give each method its own kind", other.Name, m.Name, m.spec.Skill)
		}
	}
}

func choiceTooSmall(t *task) {
	if t.form == choice && len(t.methods) < 2 {
		t.at.field("oneOf").refuse(ChoiceTooSmall, ScopeObject, "%q has fewer than two methods, so there is nothing to choose: add a method, or use skill instead of oneOf", t.Name)
	}
}

func isDefault(m *method) bool { return m.spec.When == "" }

func choiceWithoutDefault(t *task) {
	if len(t.methods) > 1 && !slices.ContainsFunc(t.methods, isDefault) {
		t.at.field("oneOf").refuse(ChoiceWithoutDefault, ScopeObject,
			"every method of %q has a when, so for some selections no method might apply: remove the when from one method", t.Name)
	}
}

func defaultNotLast(t *task) {
	if i := slices.IndexFunc(t.methods, isDefault); t.ByRule && i >= 0 && i < len(t.methods)-1 {
		t.methods[i].at.refuse(DefaultNotLast, ScopeObject,
			"%q has no when, so the rule would always pick it and never reach %q: put it last, or give it a when", t.methods[i].Name, t.methods[i+1].Name)
	}
}

// methodWithoutKind refuses a read that is used as a method of a choice, and reports whether it did.
func methodWithoutKind(m *method, k *skill) bool {
	if m.task.form != choice || !k.isRead() {
		return false
	}
	m.at.field("skill").refuse(MethodWithoutKind, ScopeStation, "%q is a read and adds no line, so nothing would show that the method %q was chosen: name a write, or use read instead of skill in every method", k.Name, m.Name)
	return true
}

func requiredWithoutKind(t *task) {
	if t.Required && t.hasReadAsSkill() {
		t.at.field("required").refuse(RequiredWithoutKind, ScopeStation,
			"%q is required, but %q is a read and adds no line to mark it as done: make it a read step, with read instead of skill",
			t.Name, t.spec.Skill)
	}
}

func whenOwnKind(t *task) {
	check := func(at location, when *expression.When) {
		for _, kind := range when.Kinds() {
			if step := find(t.steps, func(step *task) bool { return step.takes(kind) }); step != nil {
				at.field("when").refuse(WhenOwnKind, ScopeStation,
					"the when tests for %q, which %q itself adds, so adding the line would change the result: test for a kind that is added earlier", kind, step.Name)
				return
			}
		}
	}
	check(t.at, t.When)
	for _, m := range t.methods {
		check(m.at, m.When)
	}
}

// takes reports whether a line of this kind completes the task. If two skills declare a kind, it belongs to the
// first.
func (t *task) takes(kind string) bool {
	return slices.ContainsFunc(t.methods, func(m *method) bool {
		return slices.Contains(m.Kinds, kind) && m.skill.station.skillByKind[kind] == m.skill
	})
}

func joinTooSmall(t *task) {
	names := t.spec.AllOf
	if t.form == join && !slices.Contains(names, t.Name) && !slices.ContainsFunc(names, func(name string) bool { return name != names[0] }) {
		t.at.field("allOf").refuse(JoinTooSmall, ScopeObject, "%q joins fewer than two tasks: add a task to allOf, or wait for the single task directly", t.Name)
	}
}

func joinField(t *task) {
	check := func(field string, written bool) {
		if written && t.form == join {
			t.at.field(field).refuse(JoinField, ScopeObject, "%q is an allOf and not a step, so its %s would have no effect: set it on the tasks that it joins", t.Name, field)
		}
	}
	check("required", t.spec.Required != nil)
	check("label", t.spec.Label != "")
	check("after", len(t.spec.After) > 0)
	check("guards", len(t.spec.Guards) > 0)
}

func paramsMisplaced(t *task) {
	if len(t.spec.Params) > 0 && (t.form == choice || t.form == join) {
		t.at.field("params").refuse(ParamsMisplaced, ScopeObject,
			"%q has no skill of its own, so these params would have no effect: set them on each method or task whose skill declares them", t.Name)
	}
}

func duplicateMethods(t *task) {
	refuseDuplicates(t.at, "oneOf", t.spec.OneOf, func(m v1alpha1.Method) string { return m.Name })
}
