package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Playbook is a procedure. It defines the tasks that a selection (the writes staged in a
// conversation) must cover, the reads that come before and after them, their order, and the ways
// out. While it is open in a room (a conversation), the gateway refuses writes that break it.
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

	// values are named expressions, which the playbook's other expressions read as $values.<name>.
	// They let a when depend on a fact, a total or the output of a call. A name that is read but
	// not declared is refused with ExpressionInvalid.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Values []NamedValue `json:"values,omitempty"`

	// result is what this playbook gives to a playbook that runs it as a task. That playbook reads
	// it as $result[<task>].<name>, once all the lines of this one are sent. Its expressions can
	// read what values can. By default, the result is empty.
	// +optional
	Result Values `json:"result,omitempty"`

	// undoOn lists when the gateway sends the undo of each call that this playbook has sent, newest
	// first. With failure, it does so when a tool server rejects a call or cannot be reached, or
	// when an onOpen wait times out. With leave, it does so when the journey is abandoned, is
	// replaced, expires or is ended by an admin. Nothing is undone unless every request that was
	// sent has an undo. By default, nothing is undone.
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:items:Enum=failure;leave
	// +listType=atomic
	// +optional
	UndoOn []string `json:"undoOn,omitempty"`

	// tools is all or step. With step, while this playbook is open, the room's tool list has only
	// Convoy's own tools, the reads, and the writes of the steps that can take a line. A write that
	// is no task of the playbook is then refused with OutsidePlaybook. Defaults to all.
	// +kubebuilder:validation:Enum=all;step
	// +optional
	Tools string `json:"tools,omitempty"`
}

// The values of PlaybookSpec.UndoOn and PlaybookSpec.Tools.
const (
	UndoOnFailure = "failure"
	UndoOnLeave   = "leave"
	ToolsStep     = "step"
)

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
