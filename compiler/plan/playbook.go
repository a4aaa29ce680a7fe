package plan

import (
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/similarity"
)

// Playbook is a procedure. A task that runs another playbook has its own copy of it, so each task has one place in
// the tree under a station's playbook, which is called the root.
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
	// Values are in their written order, and each reads only earlier ones.
	Values []Value
	// Result is nil if it is not set.
	Result expression.Fields
	// UndoOn holds v1alpha1.UndoOnFailure, v1alpha1.UndoOnLeave, both or neither.
	UndoOn []string
	// NarrowsTools is true under tools: step.
	NarrowsTools bool
	// ReadsItems is true if one of its own expressions can read $selection.items.
	ReadsItems bool

	// Parent is the task that runs this copy, or nil for a root.
	Parent *Task
	// AllTasks lists Tasks in their written order, each followed by the AllTasks of the playbook that it runs.
	AllTasks []*Task
	// Scopes lists this playbook, followed by all the playbooks under it.
	Scopes []*Playbook
	// IsProcedure is true if the root has anything but writes, joins and tests of kinds. Only then does a journey
	// store more than its lines.
	IsProcedure bool
	// WritesOnce is true if the root has a read step or again, so that a task takes no line after one was sent.
	WritesOnce bool
}

// Value is one of a playbook's named expressions.
type Value struct {
	Name     string
	Template *expression.Template
}

// ThroughValues returns reads, plus the reads of every value that they need, directly or through a later value.
func (p *Playbook) ThroughValues(reads []expression.Read) []expression.Read {
	for _, value := range slices.Backward(p.Values) {
		if expression.UsesField(reads, expression.Values, value.Name) {
			reads = slices.Concat(reads, value.Template.Reads())
		}
	}
	return reads
}

// Includes reports whether the named playbook is this one, or runs under it.
func (p *Playbook) Includes(name string) bool {
	return slices.ContainsFunc(p.Scopes, func(scope *Playbook) bool { return scope.Name == name })
}

// HasExit reports whether a task or a method, at any depth, is an exit.
func (p *Playbook) HasExit() bool {
	return slices.ContainsFunc(p.AllTasks, func(task *Task) bool {
		return slices.ContainsFunc(task.Methods, func(method *Method) bool { return method.Exit })
	})
}

// Undoes reports whether this playbook, or one that it runs under, has the trigger in its undoOn.
func (p *Playbook) Undoes(trigger string) bool {
	return slices.Contains(p.UndoOn, trigger) || p.Parent != nil && p.Parent.Scope.Undoes(trigger)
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

// Task returns the playbook's own task of that name, or nil.
func (p *Playbook) Task(name string) *Task {
	return find(p.Tasks, func(task *Task) bool { return task.Name == name })
}

// TaskAt returns the task with that Path, or nil.
func (p *Playbook) TaskAt(path string) *Task {
	return find(p.AllTasks, func(task *Task) bool { return task.Path == path })
}

// TaskOf returns the first task, at any depth, that has the named skill in skill. It returns nil if there is none.
func (p *Playbook) TaskOf(skill string) *Task {
	return find(p.AllTasks, func(task *Task) bool { return !task.IsRead && task.Uses(skill) })
}

// TasksOf lists all the tasks that have the named skill in skill, each after those of them that it waits for.
func (p *Playbook) TasksOf(skill string) []*Task {
	tasks := filter(p.AllTasks, func(task *Task) bool { return !task.IsRead && task.Uses(skill) })
	rank := func(task *Task) int { return len(filter(tasks, task.Follows)) }
	return slices.SortedStableFunc(slices.Values(tasks), func(a, b *Task) int { return rank(a) - rank(b) })
}

// ReadStepsOf lists the read steps, at any depth, that the named skill can do.
func (p *Playbook) ReadStepsOf(skill string) []*Task {
	return filter(p.AllTasks, func(task *Task) bool { return task.IsRead && task.Uses(skill) })
}

// TestsKind reports whether the when of a task or a method, at any depth, looks for this kind of line.
func (p *Playbook) TestsKind(kind string) bool {
	return slices.ContainsFunc(p.AllTasks, func(task *Task) bool {
		return slices.Contains(task.When.Kinds(), kind) ||
			slices.ContainsFunc(task.Methods, func(method *Method) bool { return slices.Contains(method.When.Kinds(), kind) })
	})
}
