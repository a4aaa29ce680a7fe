package plan

import (
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/similarity"
)

// Playbook is a procedure.
type Playbook struct {
	Name string
	// Spec is the resource's spec as it was written.
	Spec *v1alpha1.PlaybookSpec
	// Goal defaults to the playbook's name.
	Goal     string
	Intent   string
	Examples []string
	Profiles Audience
	// When is nil if it is not set.
	When *expression.Expression
	// ShadowsTrigger is true if the playbook has the TriggerShadowed warning.
	ShadowsTrigger bool
	// Audit is true if the playbook is in audit mode. Such a playbook appears only in an AuditPlan.
	Audit   bool
	Abandon Audience
	// Tasks are in their written order.
	Tasks        []*Task
	SubmitGuards []Guard
}

// OpensByWhen reports whether the playbook's when is a trigger, and not only a filter.
func (p *Playbook) OpensByWhen() bool { return p.When != nil && p.Intent == "" }

// OpensByModel reports whether the model may open the playbook. Opening it must never bypass another playbook's rules.
func (p *Playbook) OpensByModel() bool { return p.Intent != "" && !p.ShadowsTrigger }

// Candidate describes the playbook to the ranker.
func (p *Playbook) Candidate() similarity.Candidate {
	candidate := similarity.Candidate{Name: p.Name, Descriptions: []string{p.Goal}, Examples: p.Examples}
	if p.Intent != "" {
		candidate.Descriptions = append(candidate.Descriptions, p.Intent)
	}
	return candidate
}

// Task returns the task of that name, or nil.
func (p *Playbook) Task(name string) *Task {
	return find(p.Tasks, func(task *Task) bool { return task.Name == name })
}

// TaskOf returns the task that the named skill serves, or nil.
func (p *Playbook) TaskOf(skill string) *Task {
	return find(p.Tasks, func(task *Task) bool {
		return slices.ContainsFunc(task.Methods, func(method *Method) bool { return method.Skill.Name == skill })
	})
}

// MethodFor returns the task and the method that take a line of this skill and kind. Either may be nil.
func (p *Playbook) MethodFor(skill, kind string) (*Task, *Method) {
	if task := p.TaskOf(skill); task != nil {
		return task, task.MethodFor(skill, kind)
	}
	return nil, nil
}

// Task is a step, which has methods, or a join, which has AllOf.
type Task struct {
	Name string
	// Label is empty if it is not set.
	Label string
	// Required is false for a join.
	Required bool
	// When is nil if it is not set.
	When *expression.KindTest
	// Methods has a single entry, named after the task, if the task uses skill instead of oneOf.
	Methods []*Method
	// ByRule is true under choose: rule.
	ByRule bool
	AllOf  []*Task
	After  []*Task
	Guards []Guard
}

// IsJoin reports whether the task is an allOf, and therefore not a step.
func (t *Task) IsJoin() bool { return len(t.AllOf) > 0 }

// Title returns the task's name for use in messages.
func (t *Task) Title() string {
	if t.Label != "" {
		return t.Label
	}
	return t.Name
}

// MethodFor returns the method that takes a line of this skill and kind, or nil.
func (t *Task) MethodFor(skill, kind string) *Method {
	return find(t.Methods, func(method *Method) bool {
		return method.Skill.Name == skill && slices.Contains(method.Kinds, kind)
	})
}

// Method is one way of doing a task.
type Method struct {
	Name  string
	Skill *Skill
	// Kinds holds the method's kind, and defaults to all of the skill's kinds. It is empty for a read.
	Kinds []string
	// When is nil if it is not set, and for a task that uses skill instead of oneOf.
	When *expression.KindTest
	// Bindings are in the order of their params' names.
	Bindings []Binding
}

// Binding sets a skill's param to an output that another task's call kept.
type Binding struct {
	Param  string
	Source Source
	Output string
}
