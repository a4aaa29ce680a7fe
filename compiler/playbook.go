package compiler

import (
	"cmp"
	"errors"
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// playbook is a plan.Playbook being made.
type playbook struct {
	*plan.Playbook
	// leftOut is true of an auditing playbook, where only the rules that bind are compiled.
	leftOut bool
	station *station
	spec    *v1alpha1.PlaybookSpec
	at      place

	tasks []*task
	// taskByName has nil for a name that two tasks share.
	taskByName map[string]*task
	// methods has those of all its steps.
	methods []*method
	// mentions has the skills that its tasks name, or were likely meant to, in whatever form.
	mentions map[string]bool
	// unsureNames and unsureSkills are true if a refusal hides the name, or the skill, of some task.
	unsureNames, unsureSkills bool

	// order has every wait but those of the loops that were refused.
	order     *graph
	written   *graph
	looped    bool
	triggered bool
}

type form int

const (
	// malformed is the form of a task that was refused as a whole. Nothing more is said of it.
	malformed form = iota
	single
	choice
	join
)

// task is a plan.Task being made.
type task struct {
	*plan.Task
	spec  *v1alpha1.Task
	at    place
	index int
	form  form
	// optional is true if required: false was written.
	optional bool
	methods  []*method
	waits    []*wait
	// steps has the task itself or, for a join, all the steps that it stands for.
	steps []*task
}

// method is a plan.Method being made: one of a choice, or the only one of a single task.
type method struct {
	*plan.Method
	spec v1alpha1.Method
	at   place
	task *task
	// skill is nil if it is unknown or unsure, or if the method was refused.
	skill   *skill
	refused bool
}

// resolved reports whether all is known of what the task does.
func (t *task) resolved() bool {
	return t.form != malformed && !slices.ContainsFunc(t.methods, func(m *method) bool { return m.skill == nil })
}

// skillThat returns the first of the task's skills that matches, or nil.
func (t *task) skillThat(matches func(*skill) bool) *skill {
	if m := find(t.methods, func(m *method) bool { return m.skill != nil && matches(m.skill) }); m != nil {
		return m.skill
	}
	return nil
}

func (t *task) isRead() bool { return t.skillThat((*skill).isRead) != nil }

func (p *playbook) mayHaveTaskFor(skill string) bool { return p.mentions[skill] || p.unsureSkills }

func (s *station) declarePlaybook(at place, spec *v1alpha1.PlaybookSpec) {
	p := &playbook{
		Playbook: &plan.Playbook{
			Name: at.name, Spec: spec, Goal: cmp.Or(spec.Goal, at.name), Intent: spec.Activation.Intent, Examples: spec.Activation.Examples,
		},
		station: s, spec: spec, at: at, taskByName: map[string]*task{}, mentions: map[string]bool{},
	}
	p.Audit, p.leftOut = spec.Enforcement == v1alpha1.EnforcementAudit, s.audits(at, spec.Enforcement)
	s.playbooks, s.playbookByName[p.Name] = append(s.playbooks, p), p
}

func (s *station) resolvePlaybook(p *playbook) {
	activation := p.at.field("activation")
	fits(activation, "examples", len(p.Examples), maxExamples)
	p.Profiles = s.audience(activation, p.spec.Activation.Profiles)
	p.Abandon = s.audience(p.at.field("abandon"), p.spec.Abandon.Profiles)
	if when := p.spec.Activation.When; when != "" {
		p.When = s.context(activationVariables).condition(activation.field("when"), when)
	}
	p.declareTasks()
	for _, t := range p.tasks {
		p.resolveTask(t)
	}
	for _, t := range p.tasks {
		p.resolveWaits(t)
	}
	p.resolveOrder()
	p.resolveExclusiveSkills()
	p.SubmitGuards = s.context(submitGuardVariables).guards(p.at, "submitGuards", p.spec.SubmitGuards)
	s.unsureTasks = s.unsureTasks || p.unsureNames
}

func (p *playbook) declareTasks() {
	if len(p.spec.Tasks) == 0 {
		p.at.field("tasks").refuse(Invalid, Alone, "a playbook with no task would govern nothing: add one")
	}
	if len(p.spec.Tasks) == 0 || !fits(p.at, "tasks", len(p.spec.Tasks), maxTasks) {
		p.unsureNames, p.unsureSkills = true, true
		return
	}
	refuseDuplicates(p.at, "tasks", p.spec.Tasks, func(t v1alpha1.Task) string { return t.Name })
	for i := range p.spec.Tasks {
		spec := &p.spec.Tasks[i]
		t := &task{Task: &plan.Task{Name: spec.Name, Label: spec.Label}, spec: spec, at: p.at.entry("tasks", i), index: i}
		t.form = taskForm(t)
		if _, taken := p.taskByName[t.Name]; taken {
			t.form, p.taskByName[t.Name] = malformed, nil
		} else {
			p.taskByName[t.Name] = t
		}
		if (t.form == single || t.form == choice) && !t.at.unsureOf("required") {
			t.optional = spec.Required != nil && !*spec.Required
			t.Required = !t.optional
		}
		t.ByRule = spec.Choose != nil && *spec.Choose == v1alpha1.ChooseRule
		p.tasks, p.Tasks = append(p.tasks, t), append(p.Tasks, t.Task)
		p.unsureNames = p.unsureNames || t.at.unsureOf("name", "params")
		p.unsureSkills = p.unsureSkills || t.at.unsureOf("skill", "oneOf") || t.form == malformed && spec.Skill == "" && spec.OneOf == nil
	}
}

func (p *playbook) resolveTask(t *task) {
	s := p.station
	p.mentions[t.spec.Skill] = true
	for _, spec := range t.spec.OneOf {
		p.mentions[spec.Skill] = true
	}
	switch t.form {
	case single:
		p.addMethod(t, t.at, v1alpha1.Method{Name: t.Name, Skill: t.spec.Skill, Kind: t.spec.Kind, Params: t.spec.Params})
	case choice:
		for i, spec := range t.spec.OneOf {
			p.addMethod(t, t.at.entry("oneOf", i), spec)
		}
		s.noteStrayParams(t.spec.Params)
	default:
		s.noteStrayParams(t.spec.Params)
		for _, spec := range t.spec.OneOf {
			s.noteStrayParams(spec.Params)
		}
	}
	t.When = s.kindTest(t.at, t.spec.When)
	if t.form != join {
		guards := s.context(guardVariables).with(expression.Item)
		guards.task = t
		t.Guards = guards.guards(t.at, "guards", t.spec.Guards)
		for _, m := range t.methods {
			if m.skill != nil && !p.leftOut {
				m.skill.taskGuards = append(m.skill.taskGuards, t.Guards...)
			}
		}
	}
}

func (p *playbook) addMethod(t *task, at place, spec v1alpha1.Method) {
	s := p.station
	m := &method{Method: &plan.Method{Name: spec.Name, When: s.kindTest(at, spec.When)}, spec: spec, at: at, task: t}
	t.methods, t.Methods, p.methods = append(t.methods, m), append(t.Methods, m.Method), append(p.methods, m)

	switch k := s.skillByName[spec.Skill]; {
	case k == nil:
		p.mentions[s.unknownSkill(at.field("skill"), WithOthers, spec.Skill, "nothing could do the task")] = true
	case k.unsure || at.unsureOf("kind"):
	case methodWithoutKind(m, k) || unknownKind(m, k):
		m.refused = true
	default:
		m.skill, m.Skill, m.Kinds = k, k.Skill, k.kindNames()
		if spec.Kind != "" {
			m.Kinds = []string{spec.Kind}
		}
		if p.OpensByWhen() && k.IsWrite() && !p.leftOut {
			k.opensByWhen = appendNew(k.opensByWhen, p)
		}
	}
}

// kindTest compiles the when of a task or a method: rows 10 and 11.
func (s *station) kindTest(at place, source string) *expression.KindTest {
	if source == "" {
		return nil
	}
	at = at.field("when")
	test, err := expression.CompileKindTest(source)
	if _, unreadable := errors.AsType[*expression.UnreadableError](err); unreadable {
		at.refuse(WhenUnreadable, Alone, "%v, and a when can read nothing else: join such tests with and, or and not, or move the condition to a guard", err)
	} else if err != nil {
		refuseExpression(at, err)
	}
	for _, kind := range test.Kinds() {
		if s.skillByKind[kind] == nil && !s.unsureKinds {
			at.refuse(WhenUnknownKind, WithOthers, "no skill has the kind %q, so the test would always give the same answer: %s",
				kind, advise(guess(s.findings, kind, s.skillByKind), "name one of a Skill's spec.kinds"))
		}
	}
	return test
}

func (p *playbook) resolveExclusiveSkills() {
	s := p.station
	for i, name := range p.spec.Activation.ExclusiveSkills {
		at, k := p.at.field("activation").entry("exclusiveSkills", i), s.skillByName[name]
		switch {
		case k == nil && s.exists && !p.mentions[name]:
			s.unknownSkill(at, WithOthers, name, "there is nothing to keep to this playbook")
		case !p.mayHaveTaskFor(name):
			at.refuse(SkillNotInPlaybook, Alone,
				"no task has the skill %q, so nothing could open the playbook for it or govern it there: add a task, or remove this entry", name)
		case k != nil:
			k.exclusive = true
		}
	}
}

// task resolves a task's name, and returns nil if it cannot be judged by.
func (p *playbook) task(at place, name, consequence string) *task {
	t, found := p.taskByName[name]
	if !found && !p.unsureNames {
		meant := guess(at.out, name, p.taskByName)
		if m := find(p.methods, func(m *method) bool { return m.spec.Skill == name || m.Name == name }); m != nil {
			meant = m.task.Name
		}
		at.refuse(UnknownTask, Alone, "the playbook has no task %q, so %s: %s", name, consequence, advise(meant, "name one of its tasks"))
	}
	if t == nil || t.form == malformed {
		return nil
	}
	return t
}
