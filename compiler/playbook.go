package compiler

import (
	"cmp"
	"errors"
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// playbook is a plan.Playbook under construction.
type playbook struct {
	*plan.Playbook
	// excluded is true for a playbook in audit mode when only enforced rules are compiled.
	excluded bool
	station  *station
	spec     *v1alpha1.PlaybookSpec
	at       location

	tasks []*task
	// taskByName maps a name to nil if two tasks share it.
	taskByName map[string]*task
	// methods holds the methods of all tasks.
	methods []*method
	// namedSkills holds every skill that a task names, even a malformed task, and the likely corrections of misspelled
	// names.
	namedSkills map[string]bool
	// namesIncomplete and skillsIncomplete are true if an error hides the name or the skill of some task.
	namesIncomplete, skillsIncomplete bool

	// order holds every wait, except those in refused cycles.
	order     *graph
	written   *graph
	looped    bool
	triggered bool
}

type form int

const (
	// malformed is the form of a task that was refused as a whole. No further findings are reported for it.
	malformed form = iota
	single
	choice
	join
)

// task is a plan.Task under construction.
type task struct {
	*plan.Task
	spec  *v1alpha1.Task
	at    location
	index int
	form  form
	// optional is true if required: false was written.
	optional bool
	methods  []*method
	waits    []*wait
	// steps holds the task itself or, for a join, every step that it joins, transitively.
	steps []*task
}

// method is a plan.Method under construction: one alternative of a choice, or the only method of a single task.
type method struct {
	*plan.Method
	spec v1alpha1.Method
	at   location
	task *task
	// skill is nil if the skill is unknown or incomplete, or if the method was refused.
	skill   *skill
	refused bool
}

// resolved reports whether the task is well formed and all its skills are known.
func (t *task) resolved() bool {
	return t.form != malformed && !slices.ContainsFunc(t.methods, func(m *method) bool { return m.skill == nil })
}

// findSkill returns the first of the task's skills that matches, or nil.
func (t *task) findSkill(matches func(*skill) bool) *skill {
	if m := find(t.methods, func(m *method) bool { return m.skill != nil && matches(m.skill) }); m != nil {
		return m.skill
	}
	return nil
}

func (t *task) isRead() bool { return t.findSkill((*skill).isRead) != nil }

func (p *playbook) mayHaveTaskFor(skill string) bool {
	return p.namedSkills[skill] || p.skillsIncomplete
}

func (s *station) declarePlaybook(at location, spec *v1alpha1.PlaybookSpec) {
	p := &playbook{
		Playbook: &plan.Playbook{
			Name: at.name, Spec: spec, Goal: cmp.Or(spec.Goal, at.name), Intent: spec.Activation.Intent, Examples: spec.Activation.Examples,
		},
		station: s, spec: spec, at: at, taskByName: map[string]*task{}, namedSkills: map[string]bool{},
	}
	p.Audit, p.excluded = spec.Enforcement == v1alpha1.EnforcementAudit, s.recordAuditRule(at, spec.Enforcement)
	s.playbooks, s.playbookByName[p.Name] = append(s.playbooks, p), p
}

func (s *station) resolvePlaybook(p *playbook) {
	activation := p.at.field("activation")
	checkListLength(activation, "examples", len(p.Examples), maxExamples)
	p.Profiles = s.resolveProfiles(activation, p.spec.Activation.Profiles)
	p.Abandon = s.resolveProfiles(p.at.field("abandon"), p.spec.Abandon.Profiles)
	p.When = s.exprContext(activationVariables).optionalCondition(activation.field("when"), p.spec.Activation.When)
	p.declareTasks()
	for _, t := range p.tasks {
		p.resolveTask(t)
	}
	for _, t := range p.tasks {
		p.resolveWaits(t)
	}
	p.resolveOrder()
	p.resolveExclusiveSkills()
	p.SubmitGuards = s.exprContext(submitGuardVariables).guards(p.at, "submitGuards", p.spec.SubmitGuards)
	s.tasksIncomplete = s.tasksIncomplete || p.namesIncomplete
}

func (p *playbook) declareTasks() {
	if len(p.spec.Tasks) == 0 {
		p.at.field("tasks").refuse(Invalid, ScopeObject, "the playbook has no tasks, so it would have no effect: add a task")
	}
	if len(p.spec.Tasks) == 0 || !checkListLength(p.at, "tasks", len(p.spec.Tasks), maxTasks) {
		p.namesIncomplete, p.skillsIncomplete = true, true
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
		if (t.form == single || t.form == choice) && !t.at.hasSchemaErrorIn("required") {
			t.optional = spec.Required != nil && !*spec.Required
			t.Required = !t.optional
		}
		t.ByRule = spec.Choose != nil && *spec.Choose == v1alpha1.ChooseRule
		p.tasks, p.Tasks = append(p.tasks, t), append(p.Tasks, t.Task)
		p.AllTasks = p.Tasks
		p.namesIncomplete = p.namesIncomplete || t.at.hasSchemaErrorIn("name", "params")
		p.skillsIncomplete = p.skillsIncomplete || t.at.hasSchemaErrorIn("skill", "oneOf") || t.form == malformed && spec.Skill == "" && spec.OneOf == nil
	}
}

func (p *playbook) resolveTask(t *task) {
	s := p.station
	p.namedSkills[t.spec.Skill] = true
	for _, spec := range t.spec.OneOf {
		p.namedSkills[spec.Skill] = true
	}
	switch t.form {
	case single:
		p.addMethod(t, t.at, v1alpha1.Method{Name: t.Name, Skill: t.spec.Skill, Kind: t.spec.Kind, Params: t.spec.Params})
	case choice:
		for i, spec := range t.spec.OneOf {
			p.addMethod(t, t.at.entry("oneOf", i), spec)
		}
		s.recordUnattributedParams(t.spec.Params)
	default:
		s.recordUnattributedParams(t.spec.Params)
		for _, spec := range t.spec.OneOf {
			s.recordUnattributedParams(spec.Params)
		}
	}
	t.When = s.kindTest(t.at, t.spec.When)
	if t.form != join {
		guards := s.exprContext(guardVariables).with(expression.Item)
		guards.task = t
		t.Guards = guards.guards(t.at, "guards", t.spec.Guards)
		for _, m := range t.methods {
			if m.skill != nil && !p.excluded {
				m.skill.taskGuards = append(m.skill.taskGuards, t.Guards...)
			}
		}
	}
}

func (p *playbook) addMethod(t *task, at location, spec v1alpha1.Method) {
	s := p.station
	m := &method{Method: &plan.Method{Name: spec.Name, When: s.kindTest(at, spec.When)}, spec: spec, at: at, task: t}
	t.methods, t.Methods, p.methods = append(t.methods, m), append(t.Methods, m.Method), append(p.methods, m)

	switch k := s.skillByName[spec.Skill]; {
	case k == nil:
		p.namedSkills[s.unknownSkill(at.field("skill"), ScopeStation, spec.Skill, "nothing could do the task")] = true
	case k.incomplete || at.hasSchemaErrorIn("kind"):
	case methodWithoutKind(m, k) || unknownKind(m, k):
		m.refused = true
	default:
		m.skill, m.Skill, m.Kinds = k, k.Skill, k.KindNames()
		if spec.Kind != "" {
			m.Kinds = []string{spec.Kind}
		}
		if p.OpensByWhen() && k.IsWrite() && !p.excluded {
			k.opensByWhen = appendNew(k.opensByWhen, p)
		}
	}
}

// kindTest compiles the when of a task or a method.
func (s *station) kindTest(at location, source string) *expression.When {
	if source == "" {
		return nil
	}
	at = at.field("when")
	test, err := expression.CompileWhen(source)
	if errors.Is(err, expression.ErrUnreadableWhen) {
		at.refuse(WhenUnreadable, ScopeObject, "%v, and the when of a task or method allows nothing else: combine such tests with and, or and not, or move the condition to a guard", err)
	} else if err != nil {
		refuseExpression(at, err)
	}
	for _, kind := range test.Kinds() {
		if s.skillByKind[kind] == nil && !s.kindsIncomplete {
			at.refuse(WhenUnknownKind, ScopeStation, "no skill has the kind %q, so the test would always have the same result: %s",
				kind, withSuggestion(closestName(s.findings, kind, s.skillByKind), "name a kind from a Skill's spec.kinds"))
		}
	}
	return test
}

func (p *playbook) resolveExclusiveSkills() {
	s := p.station
	for i, name := range p.spec.Activation.ExclusiveSkills {
		at, k := p.at.field("activation").entry("exclusiveSkills", i), s.skillByName[name]
		switch {
		case k == nil && s.exists && !p.namedSkills[name]:
			s.unknownSkill(at, ScopeStation, name, "it cannot be exclusive to this playbook")
		case !p.mayHaveTaskFor(name):
			at.refuse(SkillNotInPlaybook, ScopeObject,
				"no task uses the skill %q, so the playbook could not be opened for it or apply rules to it: add a task, or remove this entry", name)
		case k != nil:
			k.exclusive = true
		}
	}
}

// task resolves a task name. It returns nil if the task is unknown, duplicated or malformed.
func (p *playbook) task(at location, name, consequence string) *task {
	t, found := p.taskByName[name]
	if !found && !p.namesIncomplete {
		intended := closestName(at.findings, name, p.taskByName)
		if m := find(p.methods, func(m *method) bool { return m.spec.Skill == name || m.Name == name }); m != nil {
			intended = m.task.Name
		}
		at.refuse(UnknownTask, ScopeObject, "the playbook has no task %q, so %s: %s", name, consequence, withSuggestion(intended, "name one of its tasks"))
	}
	if t == nil || t.form == malformed {
		return nil
	}
	return t
}
