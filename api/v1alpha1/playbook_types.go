package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Playbook is a procedure. It defines the tasks that a selection (the writes staged in a
// conversation) must cover before it is submitted, their order, and the alternative ways of doing
// them. While it is open in a room (a conversation), the gateway refuses writes that break it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=convoy
// +kubebuilder:selectablefield:JSONPath=`.spec.station`
// +kubebuilder:printcolumn:name="Station",type=string,JSONPath=`.spec.station`
// +kubebuilder:printcolumn:name="Tasks",type=integer,JSONPath=`.status.tasks`
// +kubebuilder:printcolumn:name="Opens by",type=string,JSONPath=`.status.opensBy`
// +kubebuilder:printcolumn:name="Enforcement",type=string,JSONPath=`.status.enforcement`
// +kubebuilder:printcolumn:name="Would refuse",type=integer,JSONPath=`.status.wouldRefuse`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`,priority=1
type Playbook struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what opens the playbook, and what it requires.
	Spec PlaybookSpec `json:"spec"`

	// status says whether the playbook is being served.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status PlaybookStatus `json:"status,omitzero"`
}

// PlaybookList is a list of Playbooks.
//
// +kubebuilder:object:root=true
type PlaybookList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Playbook `json:"items"`
}

// PlaybookSpec is the desired state of a Playbook.
type PlaybookSpec struct {
	// station is the name of the Station, in the same namespace, that enforces the playbook. While
	// that Station does not exist, the Playbook is not accepted, with the reason UnknownStation.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Station string `json:"station"`

	// goal describes the result of the playbook in one sentence. Agents read it, and the model
	// ranks requests against it. Defaults to the Playbook's name.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Goal string `json:"goal,omitempty"`

	// enforcement is enforce, or audit for a dry run on live traffic. In audit mode the playbook is
	// hidden from agents, blocks nothing and relaxes no other rule, and the calls that it would
	// have refused are logged as wouldRefuse. Defaults to enforce.
	// +kubebuilder:validation:Enum=enforce;audit
	// +optional
	Enforcement string `json:"enforcement,omitempty"`

	// activation says who may open the playbook, and what opens it. By default, any caller may open
	// it, with start_playbook or through a Skill's autoTrigger.
	// +optional
	Activation Activation `json:"activation,omitzero"`

	// abandon says who may leave a journey (one run of the playbook) unfinished. By default, the
	// caller may, unless the journey has submitted something or was opened by an event.
	// +optional
	Abandon Abandon `json:"abandon,omitzero"`

	// tasks lists the playbook's tasks. Their calls are sent in this order, except where after,
	// param bindings or a Skill's dependsOn require another. A playbook that can never be completed
	// is refused with Invalid.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Tasks []Task `json:"tasks"`

	// submitGuards are checks on the whole $selection. A guard that fails blocks the submit, and
	// refuses an immediate write.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	SubmitGuards []Guard `json:"submitGuards,omitempty"`
}

// Activation says who may open a playbook, and what opens it.
type Activation struct {
	// profiles lists the profiles that may open the playbook. It is hidden from all other callers.
	// A profile that the Station does not define is refused with UnknownProfile. By default, every
	// caller may open it.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []string `json:"profiles,omitempty"`

	// when is an expression over $caller, profiles and $memory that must be true for the playbook
	// to open. If intent is not set, it is also a trigger: while it is true, seek_guidance or a
	// write that belongs to one of the tasks opens the playbook, and while it cannot be evaluated,
	// such a write is refused. By default, there is no condition.
	// +optional
	When string `json:"when,omitempty"`

	// intent describes what a person who needs this playbook wants. If it is set, the model may
	// open the playbook once the station is in enforce mode. Otherwise, the model only suggests the playbook.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Intent string `json:"intent,omitempty"`

	// examples lists requests that this playbook is meant for, in the words that a person would use.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=2048
	// +listType=atomic
	// +optional
	Examples []string `json:"examples,omitempty"`

	// events lists the types of automation event that open the playbook.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	Events []string `json:"events,omitempty"`

	// exclusiveSkills lists Skills that work only inside a playbook that lists them in this field.
	// Each must be the skill of one of the tasks, or it is refused with SkillNotInPlaybook.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	ExclusiveSkills []string `json:"exclusiveSkills,omitempty"`
}

// Abandon says who may leave a playbook unfinished.
type Abandon struct {
	// profiles lists the only profiles that may abandon or replace the journey. A profile that the
	// Station does not define is refused with UnknownProfile.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []string `json:"profiles,omitempty"`
}

// ChooseRule is the value of Task.Choose that allows only the first method whose when is true.
const ChooseRule = "rule"

// Task is one thing that a playbook needs done. It must have exactly one of skill, oneOf and allOf,
// or it is refused with TaskForm.
type Task struct {
	// name identifies the task in after, allOf and $submitted[...]. A name that is used twice in
	// the playbook is refused with DuplicateName.
	// +kubebuilder:validation:Pattern=`^[\pL\pN_][-_\pL\pN]{0,62}$`
	Name string `json:"name"`

	// skill is the name of the Skill whose line (staged write) does the task. A Skill that does not
	// exist is refused with UnknownSkill, and one that another task of the playbook uses is refused
	// with SkillReused.
	// +optional
	Skill string `json:"skill,omitempty"`

	// kind restricts the task to one of its skill's kinds. A kind that the skill does not have is
	// refused with UnknownKind, and a kind without skill with OrphanField. By default, a line of
	// any of the skill's kinds does the task.
	// +optional
	Kind string `json:"kind,omitempty"`

	// oneOf lists the methods of doing the task, of which a selection uses one. Fewer than two
	// methods are refused with ChoiceTooSmall. At least one method must have no when, or the list
	// is refused with ChoiceWithoutDefault.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	OneOf []Method `json:"oneOf,omitzero"`

	// choose says who picks the method from oneOf. With customer, the person picks any method whose
	// when is true. With rule, the first method whose when is true is used, so the method without a
	// when must come last, or it is refused with DefaultNotLast. Without oneOf, this field is
	// refused with OrphanField. Defaults to customer.
	// +kubebuilder:validation:Enum=customer;rule
	// +optional
	Choose *string `json:"choose,omitempty"`

	// allOf makes the task a join that other tasks can name in after: it is done when all the
	// listed tasks are done. Fewer than two tasks are refused with JoinTooSmall. A join is not a
	// step, so required, label, after and guards on it are refused with JoinField.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	AllOf []string `json:"allOf,omitzero"`

	// label is the title of the task that a person sees. If it is not set, refusals use the task's
	// name, and the list of steps uses the skill's name.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Label string `json:"label,omitempty"`

	// required blocks the submit until the task is done. A required task is refused with
	// RequiredWithoutKind if its skill is a read, and with RequiredAfterOptional if it waits for an
	// optional task. Defaults to true.
	// +optional
	Required *bool `json:"required,omitempty"`

	// after lists the tasks that must be done before a line can be added for this task. A task that
	// does not exist is refused with UnknownTask, a loop with Cycle, and a task whose skill is a
	// read with AfterNeverDone.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	After []string `json:"after,omitempty"`

	// when is a condition, and the task is skipped while it is false. It may contain only tests of
	// the form "'kind' in $selection.kinds" or "'kind' not in $selection.kinds", combined with and,
	// or and not. Anything else is refused with WhenUnreadable, and a test of one of the task's own
	// kinds with WhenOwnKind. By default, the task always applies.
	// +optional
	When string `json:"when,omitempty"`

	// params binds the skill's params to outputs that another task's call kept. This task then
	// waits for that task. Each value must be exactly $submitted[<task>.<call>].<output>, or it is
	// refused with BindingForm. A param that the skill does not declare is refused with
	// UnknownParam.
	// +optional
	Params Values `json:"params,omitempty"`

	// guards are checked in addition to the skill's own guards while this playbook is open.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Guards []Guard `json:"guards,omitempty"`
}

// Method is one way of doing a task.
type Method struct {
	// name identifies the method in the list of steps and in refusals.
	// +kubebuilder:validation:Pattern=`^[\pL\pN_][-_\pL\pN]{0,62}$`
	Name string `json:"name"`

	// skill is the name of the Skill whose line selects this method. It must be a write: a read is
	// refused with MethodWithoutKind.
	Skill string `json:"skill"`

	// kind restricts the method to one of its skill's kinds. Two methods that have a kind in common
	// are refused with KindShared. Defaults to all the skill's kinds.
	// +optional
	Kind string `json:"kind,omitempty"`

	// when is a condition, and the method applies only while it is true. It has the same syntax as
	// a task's when. By default, the method always applies.
	// +optional
	When string `json:"when,omitempty"`

	// params binds the skill's params, in the same way as a task's params.
	// +optional
	Params Values `json:"params,omitempty"`
}
