package compiler

import (
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/expression"
)

// taskForm is row 1.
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
		t.at.refuse(TaskForm, Alone, "%q has none of skill, oneOf and allOf, so nothing says what it does: write one", t.Name)
	case len(written) > 1:
		t.at.refuse(TaskForm, Alone, "%q has %s, so nothing says which does it: keep one", t.Name, strings.Join(written, " and "))
	case fits(t.at, "oneOf", len(t.spec.OneOf), maxMethods):
		return result
	}
	return malformed
}

// orphanField is row 2.
func orphanField(p *playbook) {
	for _, t := range p.tasks {
		if t.spec.Kind != "" && (t.form == choice || t.form == join) {
			t.at.field("kind").refuse(OrphanField, Alone, "%q has a kind but no skill, so it applies to nothing: remove it, or write it beside a skill", t.Name)
		}
		if t.spec.Choose != nil && (t.form == single || t.form == join) {
			t.at.field("choose").refuse(OrphanField, Alone, "%q has choose but no oneOf, so there is nothing to choose from: remove it", t.Name)
		}
	}
}

// unknownKind is row 3, and reports whether it refused.
func unknownKind(m *method, k *skill) bool {
	switch at := m.at.field("kind"); {
	case m.spec.Kind == "" || k.Kind(m.spec.Kind) != nil:
		return false
	case k.isRead():
		at.refuse(UnknownKind, WithOthers, "%q is a read, which has no kind, so no line could do the task: name a write, or remove kind", k.Name)
	default:
		at.refuse(UnknownKind, WithOthers, "the skill %q has no kind %q, so no line could do the task: write one of %s", k.Name, m.spec.Kind, quoted(k.kindNames()))
	}
	return true
}

// skillReused is row 4.
func skillReused(p *playbook) {
	served := map[string]*task{}
	for _, m := range p.methods {
		if other := served[m.spec.Skill]; other != nil && other != m.task {
			m.at.field("skill").refuse(SkillReused, Alone,
				"the skill %q already serves the task %q, so a line could not tell which task is its own: merge the tasks, or give each a Skill", m.spec.Skill, other.Name)
		}
		served[m.spec.Skill] = m.task
	}
}

// kindShared is row 5. A kind belongs to one skill, so the names are enough.
func kindShared(p *playbook) {
	for _, t := range p.tasks {
		for i, m := range t.methods {
			other := find(t.methods[:i], func(other *method) bool {
				a, b := m.spec, other.spec
				return !m.refused && !other.refused && a.Skill == b.Skill && (a.Kind == b.Kind || a.Kind == "" || b.Kind == "")
			})
			if other != nil && !m.at.unsureOf("skill") && !other.at.unsureOf("kind") {
				m.at.field("kind").refuse(KindShared, Alone,
					"%q and %q take the same kind of %q, so a line could not tell which method is its own: give each a kind of its own", other.Name, m.Name, m.spec.Skill)
			}
		}
	}
}

// choiceTooSmall is row 6.
func choiceTooSmall(p *playbook) {
	for _, t := range p.tasks {
		if t.form == choice && len(t.methods) < 2 {
			t.at.field("oneOf").refuse(ChoiceTooSmall, Alone, "%q has fewer than two methods, so it is no choice: add a method, or write skill instead of oneOf", t.Name)
		}
	}
}

func isDefault(m *method) bool { return m.spec.When == "" }

// choiceWithoutDefault is row 6.
func choiceWithoutDefault(p *playbook) {
	for _, t := range p.tasks {
		if len(t.methods) > 1 && !slices.ContainsFunc(t.methods, isDefault) {
			t.at.field("oneOf").refuse(ChoiceWithoutDefault, Alone,
				"every method of %q has a when, so a selection could leave it with none: remove the when of one method", t.Name)
		}
	}
}

// defaultNotLast is row 7.
func defaultNotLast(p *playbook) {
	for _, t := range p.tasks {
		if i := slices.IndexFunc(t.methods, isDefault); t.ByRule && i >= 0 && i < len(t.methods)-1 {
			t.methods[i].at.refuse(DefaultNotLast, Alone,
				"%q has no when, so the rule would always pick it and never reach %q: put it last, or give it a when", t.methods[i].Name, t.methods[i+1].Name)
		}
	}
}

// methodWithoutKind is row 8, and reports whether it refused.
func methodWithoutKind(m *method, k *skill) bool {
	if m.task.form != choice || !k.isRead() {
		return false
	}
	m.at.field("skill").refuse(MethodWithoutKind, WithOthers, "%q is a read, which makes no line, so nothing could show %q chosen: name a write", k.Name, m.Name)
	return true
}

// requiredWithoutKind is row 9.
func requiredWithoutKind(p *playbook) {
	for _, t := range p.tasks {
		if t.Required && t.isRead() {
			t.at.field("required").refuse(RequiredWithoutKind, WithOthers,
				"%q is required, but %q is a read, which makes no line to show it done: write required: false, and put the read in the dependsOn of the skills that need it",
				t.Name, t.spec.Skill)
		}
	}
}

// whenOwnKind is row 12.
func whenOwnKind(p *playbook) {
	check := func(t *task, at place, when *expression.KindTest) {
		for _, kind := range when.Kinds() {
			if step := find(t.steps, func(step *task) bool { return step.takes(kind) }); step != nil {
				at.field("when").refuse(WhenOwnKind, WithOthers,
					"the when looks for %q, which %q itself adds, so adding the line would change the answer: look for a kind that comes before it", kind, step.Name)
				return
			}
		}
	}
	for _, t := range p.tasks {
		check(t, t.at, t.When)
		for _, m := range t.methods {
			check(t, m.at, m.When)
		}
	}
}

// takes reports whether a line of this kind does the task. A kind that two skills claim is only the first's.
func (t *task) takes(kind string) bool {
	return slices.ContainsFunc(t.methods, func(m *method) bool {
		return slices.Contains(m.Kinds, kind) && m.skill.station.skillByKind[kind] == m.skill
	})
}

// joinTooSmall is row 13.
func joinTooSmall(p *playbook) {
	for _, t := range p.tasks {
		names := t.spec.AllOf
		if t.form == join && !slices.Contains(names, t.Name) && !slices.ContainsFunc(names, func(name string) bool { return name != names[0] }) {
			t.at.field("allOf").refuse(JoinTooSmall, Alone, "%q joins fewer than two tasks, so it is no meeting point: add a task, or wait for the one task directly", t.Name)
		}
	}
}

// joinField is row 14.
func joinField(p *playbook) {
	for _, t := range p.tasks {
		check := func(field string, written bool) {
			if written && t.form == join {
				t.at.field(field).refuse(JoinField, Alone, "%q is an allOf, which is no step, so its %s would apply to nothing: write it on the tasks that it joins", t.Name, field)
			}
		}
		check("required", t.spec.Required != nil)
		check("label", t.spec.Label != "")
		check("after", len(t.spec.After) > 0)
		check("guards", len(t.spec.Guards) > 0)
	}
}

// paramsMisplaced is row 19.
func paramsMisplaced(p *playbook) {
	for _, t := range p.tasks {
		if len(t.spec.Params) > 0 && (t.form == choice || t.form == join) {
			t.at.field("params").refuse(ParamsMisplaced, Alone,
				"%q has no skill of its own, so these params would set nothing: write them on each method or task whose skill has them", t.Name)
		}
	}
}

func duplicateMethods(p *playbook) {
	for _, t := range p.tasks {
		refuseDuplicates(t.at, "oneOf", t.spec.OneOf, func(m v1alpha1.Method) string { return m.Name })
	}
}
