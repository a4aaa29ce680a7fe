package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Playbook is a procedure: the tasks that a selection must cover before it is submitted, their
// order, and the choices between ways of doing them. While it is open in a room, it is the law.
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

// PlaybookSpec is what the owner of a Playbook asks for.
type PlaybookSpec struct {
	// station is the Station, in this namespace, that upholds the playbook.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Station string `json:"station"`

	// goal is the result that the playbook leads to, in one sentence. Agents read it, and it is
	// ranked. Absent, it is the name.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Goal string `json:"goal,omitempty"`

	// enforcement is audit to try the playbook on live traffic. Agents then see nothing of it, it blocks
	// and lifts nothing, and what it would have refused is logged as wouldRefuse. Absent, it is enforce.
	// +kubebuilder:validation:Enum=enforce;audit
	// +optional
	Enforcement string `json:"enforcement,omitempty"`

	// activation says who may open the playbook, and what opens it. Absent, anyone may, with
	// start_playbook or through a Skill's autoTrigger.
	// +optional
	Activation Activation `json:"activation,omitzero"`

	// abandon says who may leave the playbook unfinished. Absent, the caller may, unless the journey
	// has submitted something or an event opened it.
	// +optional
	Abandon Abandon `json:"abandon,omitzero"`

	// tasks are the playbook's tasks. Their calls go out in this order, as far as after, bindings
	// and dependsOn allow.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Tasks []Task `json:"tasks"`

	// submitGuards judge the whole $selection. One that fails blocks the submit, and refuses an
	// immediate write.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	SubmitGuards []Guard `json:"submitGuards,omitempty"`
}

// Activation says who may open a playbook, and what opens it.
type Activation struct {
	// profiles are those that may open the playbook. Others never hear of it. Absent, everyone may.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []string `json:"profiles,omitempty"`

	// when is an expression over $caller, profiles and $memory that must be true for the playbook to
	// open. With no intent it is also a trigger: while it is true, seek_guidance or a write of one of
	// the tasks opens the playbook, and while it cannot be evaluated such a write is refused.
	// +optional
	When string `json:"when,omitempty"`

	// intent says what a person who needs this playbook wants. With it, the model may open the
	// playbook once the station is in enforce. Absent, the model only suggests it.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Intent string `json:"intent,omitempty"`

	// examples are requests that call for this playbook, as a person would word them.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=2048
	// +listType=atomic
	// +optional
	Examples []string `json:"examples,omitempty"`

	// events are the types of automation event that open the playbook.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	Events []string `json:"events,omitempty"`

	// exclusiveSkills work only inside a playbook that lists them here. Each must be the skill of one
	// of the tasks (SkillNotInPlaybook).
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	ExclusiveSkills []string `json:"exclusiveSkills,omitempty"`
}

// Abandon says who may leave a playbook unfinished.
type Abandon struct {
	// profiles are the only ones that may abandon or replace the journey.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []string `json:"profiles,omitempty"`
}

// ChooseRule makes the first method whose when holds the only one that does a task.
const ChooseRule = "rule"

// Task is one thing that a playbook needs done. It has exactly one of skill, oneOf and allOf
// (TaskForm).
type Task struct {
	// name is how after, allOf and $submitted[...] refer to the task.
	// +kubebuilder:validation:Pattern=`^[\pL\pN_][-_\pL\pN]{0,62}$`
	Name string `json:"name"`

	// skill is the Skill whose line does the task. A skill serves one task of a playbook (SkillReused).
	// +optional
	Skill string `json:"skill,omitempty"`

	// kind keeps the task to one of its skill's kinds. Absent, any of them does it.
	// +optional
	Kind string `json:"kind,omitempty"`

	// oneOf lists the ways of doing the task, of which a selection takes one. It needs two or more
	// (ChoiceTooSmall), one of them with no when (ChoiceWithoutDefault).
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	OneOf []Method `json:"oneOf,omitzero"`

	// choose says who picks among oneOf. With customer, the default, the person picks any method whose
	// when holds. With rule, it is the first whose when holds, so the one with no when comes last
	// (DefaultNotLast).
	// +kubebuilder:validation:Enum=customer;rule
	// +optional
	Choose *string `json:"choose,omitempty"`

	// allOf makes the task a meeting point for after: it is done when all of these are. It is no
	// step, so it takes no required, label, after or guards (JoinField).
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	AllOf []string `json:"allOf,omitzero"`

	// label is the task's title as a person reads it. Absent, refusals use its name, and the stepper
	// its skill's.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Label string `json:"label,omitempty"`

	// required blocks the submit until the task is done. Absent, it is true. A required task cannot
	// be a read (RequiredWithoutKind), or wait for an optional task (RequiredAfterOptional).
	// +optional
	Required *bool `json:"required,omitempty"`

	// after names the tasks that must be done before this one takes a line. A loop is refused with
	// Cycle, and a wait for a read with AfterNeverDone.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	After []string `json:"after,omitempty"`

	// when skips the task while it is false. It is made of "'kind' in $selection.kinds" and "not in",
	// joined by and, or and not (WhenUnreadable), and looks for no kind of its own (WhenOwnKind).
	// +optional
	When string `json:"when,omitempty"`

	// params binds the skill's params to what another task's call kept, each written exactly as
	// $submitted[<task>.<call>].<output> (BindingForm). This task then waits for that one.
	// +optional
	Params Values `json:"params,omitempty"`

	// guards are added to the skill's own while this playbook is open.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Guards []Guard `json:"guards,omitempty"`
}

// Method is one way of doing a task.
type Method struct {
	// name names the method in the stepper and in refusals.
	// +kubebuilder:validation:Pattern=`^[\pL\pN_][-_\pL\pN]{0,62}$`
	Name string `json:"name"`

	// skill is the write whose line takes this method. A read is refused with MethodWithoutKind.
	Skill string `json:"skill"`

	// kind keeps the method to one of its skill's kinds. Absent, it takes them all. No two methods
	// take the same kind (KindShared).
	// +optional
	Kind string `json:"kind,omitempty"`

	// when makes the method apply only while it is true. It is written like a task's when.
	// +optional
	When string `json:"when,omitempty"`

	// params binds the skill's params, like a task's params.
	// +optional
	Params Values `json:"params,omitempty"`
}
