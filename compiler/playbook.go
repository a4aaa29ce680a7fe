package compiler

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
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

	// runBy lists the tasks of other playbooks that run this one.
	runBy []*task
	// variables holds the names in the subject of its steps, and variablesRead those that its expressions read.
	variables, variablesRead map[string]bool
	// values maps each name to its index in the spec.
	values map[string]int
}

type form int

const (
	// malformed is the form of a task that was refused as a whole. No further findings are reported for it.
	malformed form = iota
	single
	choice
	join
	subPlaybook
)

// task is a plan.Task under construction.
type task struct {
	*plan.Task
	spec  *v1alpha1.Task
	at    location
	index int
	form  form
	// optional is true if required: false was written, or if the task is an exit that does not say.
	optional bool
	methods  []*method
	waits    []*wait
	// sub is nil unless the task runs a playbook that exists and is within the limits.
	sub *playbook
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

// hasReadAsSkill reports whether the task names a read in skill, so that nothing can show it as done.
func (t *task) hasReadAsSkill() bool { return !t.IsRead && t.findSkill((*skill).isRead) != nil }

func (p *playbook) mayHaveTaskFor(skill string) bool {
	return p.namedSkills[skill] || p.skillsIncomplete || slices.ContainsFunc(p.tasks, func(t *task) bool {
		return t.spec.Playbook != "" && (t.sub == nil || t.sub.mayHaveTaskFor(skill))
	})
}

func (s *station) declarePlaybook(at location, spec *v1alpha1.PlaybookSpec) {
	p := &playbook{
		Playbook: &plan.Playbook{
			Name: at.name, Spec: spec, Goal: cmp.Or(spec.Goal, at.name), Intent: spec.Activation.Intent, Examples: spec.Activation.Examples,
			UndoOn: spec.UndoOn, NarrowsTools: spec.Tools == v1alpha1.ToolsStep,
		},
		station: s, spec: spec, at: at, taskByName: map[string]*task{}, namedSkills: map[string]bool{},
		variables: map[string]bool{}, variablesRead: map[string]bool{}, values: map[string]int{},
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
	for _, t := range p.tasks {
		p.resolveMethods(t)
	}
	p.resolveValues()
	for _, t := range p.tasks {
		p.resolveTask(t)
	}
	for _, t := range p.tasks {
		p.resolveWaits(t)
	}
	p.resolveOrder()
	p.resolveExclusiveSkills()
	p.SubmitGuards = p.guardContext(submitGuardVariables).guards(p.at, "submitGuards", p.spec.SubmitGuards)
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
		if t.form != malformed && t.form != join && !t.at.hasSchemaErrorIn("required") {
			t.Required = ptr.Deref(spec.Required, !spec.Exit)
			t.optional = !t.Required
		}
		t.ByRule, t.ByModel = ptr.Deref(spec.Choose, "") == v1alpha1.ChooseRule, ptr.Deref(spec.Choose, "") == v1alpha1.ChooseModel
		t.IsRead, t.Again = spec.Read != "" || len(spec.OneOf) > 0 && spec.OneOf[0].Read != "", spec.Again
		t.Restage = spec.Restage
		p.declareNames(spec)
		p.tasks, p.Tasks = append(p.tasks, t), append(p.Tasks, t.Task)
		p.namesIncomplete = p.namesIncomplete || t.at.hasSchemaErrorIn("name", "params")
		p.skillsIncomplete = p.skillsIncomplete || t.at.hasSchemaErrorIn("skill", "read", "oneOf", "playbook") ||
			t.form == malformed && spec.Skill == "" && spec.OneOf == nil
	}
}

// declareNames records the skills and the variables that a task names, even if it is malformed.
func (p *playbook) declareNames(spec *v1alpha1.Task) {
	own := v1alpha1.Method{Skill: spec.Skill, Read: spec.Read, Subject: spec.Subject}
	if spec.Playbook != "" { // Its subject names the variables of the other playbook.
		own.Subject = nil
	}
	for _, method := range append([]v1alpha1.Method{own}, spec.OneOf...) {
		p.namedSkills[method.Skill], p.namedSkills[method.Read] = true, true
		for name := range method.Subject {
			p.variables[name] = true
		}
	}
}

func (p *playbook) resolveValues() {
	refuseDuplicates(p.at, "values", p.spec.Values, func(v v1alpha1.NamedValue) string { return v.Name })
	for i, value := range slices.Backward(p.spec.Values) {
		p.values[value.Name] = i
	}
	for i, value := range p.spec.Values {
		c := p.exprContext(valueVariables)
		c.valuesBefore = i
		p.Values = append(p.Values, plan.Value{Name: value.Name, Template: c.template(p.at.entry("values", i).field("value"), &value.Value)})
	}
	p.Result = p.exprContext(valueVariables).fields(p.at.field("result"), p.spec.Result)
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
