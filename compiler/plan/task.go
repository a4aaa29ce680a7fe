package plan

import (
	"math/big"
	"slices"
	"time"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/similarity"
)

// MaxRuns is the largest number of elements in a task's forEach.
const MaxRuns = 200

// Task is a step, which has Methods, a join, which has AllOf, or the run of another playbook, which has Sub.
type Task struct {
	Name string
	// Path is the name, after the path of the task that runs its playbook and a slash: each/drain.
	Path string
	// Index is the task's position in the root's AllTasks.
	Index int
	// Scope is the playbook in which the task is written.
	Scope *Playbook
	// Label is empty if it is not set.
	Label string
	// Required is false for a join.
	Required bool
	// When is nil if it is not set.
	When *expression.When
	// Methods has a single entry, named after the task, if the task uses skill or read instead of oneOf.
	Methods []*Method
	// ByRule is true under choose: rule, and ByModel under choose: clm.
	ByRule, ByModel bool
	// Fallback is nil if it is not set.
	Fallback *Method
	AllOf    []*Task
	After    []*Task
	// Inputs lists the tasks that its when, the when of its methods, its forEach and its Subject read.
	Inputs    []Input
	Guards    []Guard
	DependsOn []*Skill
	Again     bool
	// Restage is true if the task's pending lines go stale when a line that they wait for leaves the selection.
	Restage bool

	// IsRead is true for a read step. Until, FinishWhen and OnOpen are nil if they are not set.
	// AnswerIsRead is true if some expression reads its answer.
	IsRead, AnswerIsRead bool
	Until, FinishWhen    *expression.Expression
	OnOpen               *OnOpen

	// Sub is the task's own copy of the playbook that it runs. ForEach is nil if it runs once.
	Sub     *Playbook
	ForEach *expression.Template
	// Subject sets variables of Sub. The subject of a step is in its methods.
	Subject expression.Fields

	// Earlier has a bit, by Index, for each task that this one waits for. See Follows.
	Earlier *big.Int
	// Shared is true if another task of the root uses one of this task's writes.
	Shared bool
	// TakesOneLine is true for the tasks that share a write through again.
	TakesOneLine bool
	// CallsRead names the task's calls that its playbook's expressions read through $submitted.
	CallsRead []string
}

// Input is a task whose answer, result or output an expression reads.
type Input struct {
	Task *Task
	// Sent is true if the task's lines must have been sent, and not only staged.
	Sent bool
}

// OnOpen is the read that the gateway makes when a step opens.
type OnOpen struct {
	Args              expression.Fields
	Interval, Timeout time.Duration
}

// IsJoin reports whether the task is an allOf.
func (t *Task) IsJoin() bool { return len(t.AllOf) > 0 }

// IsStep reports whether an agent does the task with a call.
func (t *Task) IsStep() bool { return len(t.Methods) > 0 }

// IsExit reports whether every method of the task ends the journey.
func (t *Task) IsExit() bool {
	return t.IsStep() && !slices.ContainsFunc(t.Methods, func(method *Method) bool { return !method.Exit })
}

func (t *Task) isImmediate() bool {
	return t.IsStep() && !slices.ContainsFunc(t.Methods, func(method *Method) bool { return !method.Skill.Immediate })
}

// Follows reports whether the task waits for other, directly or not, when no task is skipped.
func (t *Task) Follows(other *Task) bool { return t.Earlier.Bit(other.Index) == 1 }

// NeedsSent reports whether the task waits for the lines of another to be sent, and not only staged.
func (t *Task) NeedsSent(earlier *Task) bool {
	needsSent := func(input Input) bool {
		return input.Sent && (input.Task.Contains(earlier) || input.Task.Follows(earlier))
	}
	return t.IsRead && t.Follows(earlier) || slices.ContainsFunc(t.Inputs, needsSent) ||
		slices.ContainsFunc(t.Methods, func(method *Method) bool { return slices.ContainsFunc(method.Inputs, needsSent) })
}

// Contains reports whether other is this task, or runs under it.
func (t *Task) Contains(other *Task) bool {
	return other == t || other != nil && t.Sub != nil && other.Index > t.Index && other.Index <= t.Index+len(t.Sub.AllTasks)
}

// Title returns the task's name for use in messages.
func (t *Task) Title() string {
	if t.Label != "" {
		return t.Label
	}
	return t.Name
}

// Rule says where the task is written, for the log.
func (t *Task) Rule() string { return "Playbook/" + t.Scope.Name + " task " + t.Name }

// Choice identifies a task's choice of method in the whole station, as playbook/task.
func (t *Task) Choice() string { return t.Scope.Name + "/" + t.Name }

// Uses reports whether one of the task's methods has the named skill.
func (t *Task) Uses(skill string) bool {
	return slices.ContainsFunc(t.Methods, func(method *Method) bool { return method.Skill.Name == skill })
}

// Method returns the method of that name, or nil.
func (t *Task) Method(name string) *Method {
	return find(t.Methods, func(method *Method) bool { return method.Name == name })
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
	// When is nil if it is not set, and for a task that has no oneOf.
	When *expression.When
	// Bindings are in the order of their params' names. Inputs lists the tasks that they read.
	Bindings []Binding
	Inputs   []Input
	// Subject holds the variables of the task and of the method.
	Subject expression.Fields
	// Exit is true if the method or its task is an exit.
	Exit bool
	// Intent and Examples are set under choose: clm.
	Intent   string
	Examples []string
}

// Candidate describes the method to the ranker.
func (m *Method) Candidate() similarity.Candidate {
	return similarity.Candidate{Name: m.Name, Descriptions: []string{m.Intent}, Examples: m.Examples}
}

// Binding sets a skill's param, either to Value or to an Output that the call Source has kept.
type Binding struct {
	Param  string
	Source Source
	Output string
	// Value is not encoded, because stored approvals hold a hash of their bindings.
	Value *expression.Expression `json:"-"`
}
