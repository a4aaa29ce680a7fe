package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The values of Task.Choose that take the choice away from the person.
const (
	ChooseRule  = "rule"
	ChooseModel = "clm"
)

// Task is one thing that a playbook needs done. It must have exactly one of skill, read, oneOf,
// allOf and playbook, or it is refused with TaskForm. A field that its form cannot have is refused
// with OrphanField.
type Task struct {
	// name identifies the task in after, allOf, $read[...], $result[...] and $submitted[...]. A
	// name that is used twice in the playbook is refused with DuplicateName.
	// +kubebuilder:validation:Pattern=`^[\pL\pN_][-_\pL\pN]{0,62}$`
	Name string `json:"name"`

	// skill is the name of the Skill whose line (staged write) does the task. A Skill that does not
	// exist is refused with UnknownSkill. One that another task also uses is refused with
	// SkillReused, unless the later task has again or both are exits. For a read, use read.
	// +optional
	Skill string `json:"skill,omitempty"`

	// kind restricts the task to one of its skill's kinds. A kind that the skill does not have is
	// refused with UnknownKind, and a kind without skill with OrphanField. By default, a line of
	// any of the skill's kinds does the task.
	// +optional
	Kind string `json:"kind,omitempty"`

	// read makes the task a read step, and names its Skill. The step is done by a read that answers
	// without an error, agrees with subject, passes guards, and is made after everything that the
	// step waits for has been sent or done. Expressions read the latest such answer as
	// $read[<name of the task>]. A Skill that is a write is refused with TaskForm.
	// +optional
	Read string `json:"read,omitempty"`

	// oneOf lists the methods of doing the task. A selection uses one of them if they are writes,
	// and any of them if they are reads. A mix of both is refused with TaskForm, and fewer than two
	// methods with ChoiceTooSmall. At least one method must have no when, or the list is refused
	// with ChoiceWithoutDefault.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	OneOf []Method `json:"oneOf,omitzero"`

	// choose says who picks the method from oneOf. With customer, the person picks any method whose
	// when is true. With rule, the first method whose when is true is used, so the method without a
	// when must come last, or it is refused with DefaultNotLast. With clm, the model scores the
	// person's request against each method's intent, and picks a method once its choices have been
	// proved. Without oneOf, this field is refused with OrphanField. Defaults to customer.
	// +kubebuilder:validation:Enum=customer;rule;clm
	// +optional
	Choose *string `json:"choose,omitempty"`

	// fallback names the method to use under choose: clm when the model may pick but is not sure.
	// A name that is no method is refused with UnknownMethod. By default, the person then chooses.
	// +optional
	Fallback string `json:"fallback,omitempty"`

	// allOf makes the task a join that other tasks can name in after: it is done when all the
	// listed tasks are done. Fewer than two tasks are refused with JoinTooSmall. A join is not a
	// step, so required, label, after and guards on it are refused with JoinField.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	AllOf []string `json:"allOf,omitzero"`

	// playbook is the name of another Playbook, which runs as this task and is done when its
	// required tasks are. Its steps are listed as <task>/<step>. A Playbook that does not exist is
	// refused with UnknownPlaybook, and a loop with Cycle. A depth of more than 4 playbooks, or more
	// than 256 steps in all, is refused with Invalid.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Playbook string `json:"playbook,omitempty"`

	// forEach is a list of at most 200 elements, or an expression that returns one. The task's
	// playbook runs once for each element, in order, and subject reads the element as $each. A run
	// opens when the one before it has sent all its lines and done its required steps. An empty
	// list skips the task. By default, the playbook runs once.
	// +optional
	ForEach *apiextensionsv1.JSON `json:"forEach,omitempty"`

	// subject says what a call is about. Each key names a variable, and its value is an expression
	// over $args, or $item for a skill with offers. All steps must agree on each variable: a write
	// that does not is refused with SubjectMismatch, and such a read does not count. Expressions
	// read a variable as $subject.<name>. On a task with playbook, it sets variables of that
	// playbook from this one's expressions. By default, the task accepts a call about anything.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Subject Values `json:"subject,omitempty"`

	// label is the title of the task that a person sees. If it is not set, refusals use the task's
	// name, and the list of steps uses the skill's name.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Label string `json:"label,omitempty"`

	// required keeps the journey open until the task is done. It also blocks the submit, unless the
	// task waits for a pending line to be sent. A required task is refused with RequiredWithoutKind
	// if its skill is a read, and with RequiredAfterOptional if it waits for an optional task.
	// Defaults to true, except for an exit.
	// +optional
	Required *bool `json:"required,omitempty"`

	// after lists the tasks that must be done before a line can be added for this task, or before a
	// read counts for it. A task that does not exist is refused with UnknownTask, a loop with
	// Cycle, and a task that has a read in skill instead of read with AfterNeverDone.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	After []string `json:"after,omitempty"`

	// when is a condition, and the task is skipped while it is false. It can contain the tests
	// "'kind' in $selection.kinds" and "'kind' not in $selection.kinds", and any expression over
	// $read[<step>], $result[<task>], $subject and $values. The task waits for the steps that it
	// reads. Any other variable is refused with WhenUnreadable, so put it in one of the playbook's
	// values. A test of one of the task's own kinds is refused with WhenOwnKind. By default, the
	// task always applies.
	// +optional
	When string `json:"when,omitempty"`

	// params binds the skill's params, whatever the agent passes. Each value is
	// $submitted[<task>.<call>].<output>, or a path into $read[<step>], $result[<task>], $subject or
	// $values. Anything else is refused with BindingForm. This task waits for the tasks that it
	// reads. A param that the skill does not declare is refused with UnknownParam.
	// +optional
	Params Values `json:"params,omitempty"`

	// guards are checked in addition to the skill's own guards while this playbook is open. On a
	// read step they never refuse the read: one that fails them does not count.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Guards []Guard `json:"guards,omitempty"`

	// dependsOn adds to the dependsOn of the task's skill while this playbook is open. A Skill that
	// does not exist is refused with UnknownSkill.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	DependsOn []string `json:"dependsOn,omitempty"`

	// until is an expression over $response. A read step is done only while it is true of the
	// latest answer. By default, any answer does the step.
	// +optional
	Until string `json:"until,omitempty"`

	// finishWhen is an expression over $response. If it is true of the answer of a read step that is
	// done, the tasks of this playbook that wait for the step, directly or not, are skipped. By
	// default, no answer skips them.
	// +optional
	FinishWhen string `json:"finishWhen,omitempty"`

	// onOpen has the gateway make the read of a read step as soon as the step is open, and give the
	// answer to the agent. The agent's own read then counts only if it has the same arguments. By
	// default, the agent makes the read.
	// +optional
	OnOpen *OnOpen `json:"onOpen,omitempty"`

	// again lets the task use the write skill of an earlier task that it waits for, directly or
	// not. Each of those tasks then takes one line. Defaults to false.
	// +optional
	Again bool `json:"again,omitempty"`

	// restage is for a write whose content depends on earlier lines, such as a message that quotes a
	// refund. Once a line that the task waits for, directly or not, has been replaced or removed, the
	// task's pending line blocks the submit with LineStale until it is removed or replaced too. On a
	// task that is not a write, it is refused with OrphanField. Defaults to false.
	// +optional
	Restage bool `json:"restage,omitempty"`

	// exit makes a write task a way out, such as a transfer to a person. Missing required tasks do
	// not block its line. A submit sends only that line and those that it waits for, drops the
	// journey's other pending lines, and ends the journey as exited. Defaults to false.
	// +optional
	Exit bool `json:"exit,omitempty"`
}

// OnOpen is a read that the gateway makes when a step opens.
type OnOpen struct {
	// args are the arguments of the skill, with the syntax of a call's args. They can read
	// $read[<step>], $result[<task>], $subject and $values. While they cannot be evaluated, nothing
	// is read. By default, there are no arguments.
	// +optional
	Args Values `json:"args,omitempty"`

	// interval is the time between two reads while the step's until is false. Without until it is
	// refused with OrphanField, and zero is refused with Invalid. Defaults to 2s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`

	// timeout is how long the gateway keeps reading while the step's until is false. The step then
	// stays open, which is a failure for undoOn. Without until it is refused with OrphanField, and
	// zero or more than 10m is refused with Invalid. Defaults to 30s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// Method is one way of doing a task. It must have exactly one of skill and read, or it is refused
// with TaskForm.
type Method struct {
	// name identifies the method in the list of steps and in refusals.
	// +kubebuilder:validation:Pattern=`^[\pL\pN_][-_\pL\pN]{0,62}$`
	Name string `json:"name"`

	// skill is the name of the Skill whose line selects this method. It must be a write: a read is
	// refused with MethodWithoutKind.
	// +optional
	Skill string `json:"skill,omitempty"`

	// read is the name of a Skill that is a read. It works as a task's read does.
	// +optional
	Read string `json:"read,omitempty"`

	// kind restricts the method to one of its skill's kinds. Two methods that have a kind in common
	// are refused with KindShared. Defaults to all the skill's kinds.
	// +optional
	Kind string `json:"kind,omitempty"`

	// when is a condition, and the method applies only while it is true. It has the same syntax as
	// a task's when, and the task waits for the steps that it reads. By default, the method always
	// applies.
	// +optional
	When string `json:"when,omitempty"`

	// params binds the skill's params, in the same way as a task's params.
	// +optional
	Params Values `json:"params,omitempty"`

	// subject adds to the task's subject, for the calls of this method.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Subject Values `json:"subject,omitempty"`

	// exit makes this method a way out, in the same way as a task's exit. Defaults to false.
	// +optional
	Exit bool `json:"exit,omitempty"`

	// intent describes what a person who needs this method wants. Under choose: clm, a method
	// without it is refused with Invalid. Anywhere else, it is refused with OrphanField.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Intent string `json:"intent,omitempty"`

	// examples lists requests that this method is meant for, in the words that a person would use.
	// Without choose: clm, they are refused with OrphanField.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=2048
	// +listType=atomic
	// +optional
	Examples []string `json:"examples,omitempty"`
}
