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
	if t.spec.Skill != "" {
		written, result = append(written, "skill"), single
	}
	if t.spec.OneOf != nil {
		written, result = append(written, "oneOf"), choice
	}
	if t.spec.AllOf != nil {
		written, result = append(written, "allOf"), join
	}
	switch {
	case len(written) == 0:
		t.at.refuse(TaskForm, ScopeObject, "%q has no skill, oneOf or allOf, so it does nothing: set one of them", t.Name)
	case len(written) > 1:
		t.at.refuse(TaskForm, ScopeObject, "%q has %s, but a task can have only one of them: keep one", t.Name, strings.Join(written, " and "))
	case checkListLength(t.at, "oneOf", len(t.spec.OneOf), maxMethods):
		return result
	}
	return malformed
}

func orphanField(t *task) {
	if t.spec.Kind != "" && (t.form == choice || t.form == join) {
		t.at.field("kind").refuse(OrphanField, ScopeObject, "%q has a kind but no skill, so the kind has no effect: remove it, or put it next to a skill", t.Name)
	}
	if t.spec.Choose != nil && (t.form == single || t.form == join) {
		t.at.field("choose").refuse(OrphanField, ScopeObject, "%q has choose but no oneOf, so there is nothing to choose from: remove it", t.Name)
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

func skillReused(p *playbook) {
	served := map[string]*task{}
	for _, m := range p.methods {
		if other := served[m.spec.Skill]; other != nil && other != m.task {
			m.at.field("skill").refuse(SkillReused, ScopeObject,
				"the skill %q is already used by the task %q, so its lines would match both tasks: merge the tasks, or give each its own Skill", m.spec.Skill, other.Name)
		}
		served[m.spec.Skill] = m.task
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
		if other != nil && !m.at.hasSchemaErrorIn("skill") && !other.at.hasSchemaErrorIn("kind") {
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
	m.at.field("skill").refuse(MethodWithoutKind, ScopeStation, "%q is a read and adds no line, so nothing would show that the method %q was chosen: name a write", k.Name, m.Name)
	return true
}

func requiredWithoutKind(t *task) {
	if t.Required && t.isRead() {
		t.at.field("required").refuse(RequiredWithoutKind, ScopeStation,
			"%q is required, but %q is a read and adds no line to mark it as done: set required: false, and add the read to the dependsOn of the skills that need it",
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
