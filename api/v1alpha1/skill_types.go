package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Skill is one tool in the agent's list. Without kinds it is a read, which the gateway passes on.
// With kinds it is a write, which makes lines in the selection that go out at submit.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=convoy
// +kubebuilder:selectablefield:JSONPath=`.spec.station`
// +kubebuilder:printcolumn:name="Station",type=string,JSONPath=`.spec.station`
// +kubebuilder:printcolumn:name="Tool",type=string,JSONPath=`.status.tool`
// +kubebuilder:printcolumn:name="Effect",type=string,JSONPath=`.status.effect`
// +kubebuilder:printcolumn:name="Enforcement",type=string,JSONPath=`.status.enforcement`
// +kubebuilder:printcolumn:name="Would refuse",type=integer,JSONPath=`.status.wouldRefuse`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`,priority=1
type Skill struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says what the tool takes, what must hold for it to be called, and what it calls.
	Spec SkillSpec `json:"spec"`

	// status says whether the skill is being served.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SkillStatus `json:"status,omitzero"`
}

// SkillList is a list of Skills.
//
// +kubebuilder:object:root=true
type SkillList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Skill `json:"items"`
}

// SkillSpec is what the owner of a Skill asks for.
type SkillSpec struct {
	// station is the Station, in this namespace, that serves the skill.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Station string `json:"station"`

	// toolName is the tool's name in the agent's list. Absent, it is the object's name, with _ for
	// - and for dots. One that another Skill or Convoy itself has is refused with DuplicateName.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]{1,64}$`
	// +optional
	ToolName string `json:"toolName,omitempty"`

	// cognitive describes the skill to agents and to the ranker.
	Cognitive Cognitive `json:"cognitive"`

	// suspend withdraws the skill from service. Playbooks that name it still compile, and its
	// pending lines block the submit until they are removed.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// profiles are those that see and may call the skill. Absent, everyone may. One that the station
	// lacks is refused with UnknownProfile.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []string `json:"profiles,omitempty"`

	// input is the JSON Schema of the arguments. Its root is type: object, with no oneOf, anyOf or
	// allOf. Absent, it is the schema of the upstream tool that gets the arguments unchanged: that
	// of invoke, else that of the first submit call.
	// +optional
	Input *apiextensionsv1.JSON `json:"input,omitempty"`

	// dependsOn names Skills that come first in a room, inside a playbook or not: each read must
	// have answered, and each write must have a line. A loop is refused with Cycle.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	DependsOn []string `json:"dependsOn,omitempty"`

	// lookups are reads that the gateway makes itself, each just before the first guard or call that
	// reads $lookup.<name>. The agent does not see them.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Lookups []Lookup `json:"lookups,omitempty"`

	// guards are checked in order when the agent calls, and again at submit. The first that fails
	// refuses.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Guards []Guard `json:"guards,omitempty"`

	// approval makes a line wait, with the blocker ApprovalPending, until another caller approves it.
	// +optional
	Approval *Approval `json:"approval,omitempty"`

	// limits bound how many lines go out. A line must fit within each.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	Limits []Limit `json:"limits,omitempty"`

	// invoke is made when the agent calls, so it must be safe to repeat. A read needs one. For a
	// write, the fields of its answer are laid over the arguments to make the line's $item.
	// +optional
	Invoke *ToolCall `json:"invoke,omitempty"`

	// remember stores facts in the room's $memory once invoke has answered.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Remember []Fact `json:"remember,omitempty"`

	// autoTrigger is a Playbook that any call of this skill opens. One that does not exist is
	// refused with UnknownPlaybook, and one with no task for this write with SkillNotInPlaybook.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	AutoTrigger string `json:"autoTrigger,omitempty"`

	// params are values that calls read as $params.<name>, and that a playbook's task may bind.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Params []Param `json:"params,omitempty"`

	// kinds are the kinds of line that the skill makes. With any, it is a write. With several and no
	// offers, the tool gets a required kind argument.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Kinds []Kind `json:"kinds,omitempty"`

	// immediate submits each line as it is added, instead of at submit_selection.
	// +optional
	Immediate bool `json:"immediate,omitempty"`

	// submit lists the calls that send a line, in order. Each is sent at most once.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Submit []SubmitCall `json:"submit,omitempty"`
}

// Cognitive describes a skill.
type Cognitive struct {
	// objective says what the skill is for. It is the tool's description, and what is ranked.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=8192
	Objective string `json:"objective"`

	// examples are requests that call for this skill, as a person would word them.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=2048
	// +listType=atomic
	// +optional
	Examples []string `json:"examples,omitempty"`
}

// ToolCall is a call of a tool server's tool.
type ToolCall struct {
	// upstream is the tool server. It may be left out when the station has one. Any other name is
	// refused with UnknownUpstream.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Upstream string `json:"upstream,omitempty"`

	// tool is the tool's name on that server.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Tool string `json:"tool"`

	// args are the tool's arguments. A string that starts with $ is an expression, $(...) wraps any
	// other, and a dotted key builds nested objects. An argument that reads an absent field of $args
	// or $item is left out. Absent, invoke sends the agent's arguments, a submit call sends $item and
	// a lookup sends none.
	// +optional
	Args Values `json:"args,omitzero"`
}

// Lookup is a read that the gateway makes for a skill's guards.
type Lookup struct {
	// name is how expressions read the answer: $lookup.<name>.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// forEach is an expression that gives a list of at most 50 elements. The call is made for each,
	// which args read as $each, and the answer is the list of answers.
	// +optional
	ForEach *apiextensionsv1.JSON `json:"forEach,omitempty"`

	// lock makes a guard and its write one step. From its last check until its outcome is recorded, a
	// write holds a lock on each lookup that its guards read, and other writes that need an equal lookup
	// wait. Defaults to true. Set it to false for data that no write changes. A locked lookup that no
	// argument affects earns the warning SerialLookup, unless it reads $memory, $read or $caller and
	// lock is written as true.
	// +optional
	Lock *bool `json:"lock,omitempty"`

	ToolCall `json:",inline"`
}

// Fact is something that a room remembers.
type Fact struct {
	// name is how expressions read the fact: $memory.<name>.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// value is the fact, such as $response.id. If it cannot be evaluated, the fact is forgotten.
	Value apiextensionsv1.JSON `json:"value"`

	// once refuses a second, different value with MemoryConflict, and withholds that answer.
	// +optional
	Once bool `json:"once,omitempty"`
}

// Param is a value that a playbook's task may set.
type Param struct {
	// name is how calls read the value: $params.<name>.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// default is the value where no task binds the param. Absent, some task of the station must bind
	// it (ParamUnbound), and elsewhere a call that reads it is held.
	// +optional
	Default *apiextensionsv1.JSON `json:"default,omitempty"`
}

// Kind is a kind of line.
type Kind struct {
	// name is the kind. It belongs to one Skill of the station (DuplicateName).
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_.a-zA-Z0-9]{0,127}$`
	Name string `json:"name"`

	// label is what a person reads for the line, such as $item.name. Absent, it is the kind.
	// +optional
	Label string `json:"label,omitempty"`

	// offers is an expression that gives a list of objects, such as $response.dishes. Calling the
	// skill then adds nothing: it shows cards, and add_to_selection turns one into a line. So prices
	// and references come from the tool server. Write it on all of a skill's kinds or on none.
	// +optional
	Offers *apiextensionsv1.JSON `json:"offers,omitempty"`

	// item is the line's data, written like a call's args. Absent, it is the agent's arguments,
	// overlaid with the fields of invoke's answer. It cannot be combined with offers.
	// +optional
	Item Values `json:"item,omitzero"`
}

// ModeNotify marks a submit call whose answer and failure concern nothing else.
const ModeNotify = "notify"

// SubmitCall is one of the calls that send a line.
type SubmitCall struct {
	// name is how $kept.<name> and $submitted[<task>.<name>] refer to the call.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	ToolCall `json:",inline"`

	// keep names the outputs that later calls and other tasks may read, such as id: $response.id.
	// +optional
	Keep Values `json:"keep,omitempty"`

	// mode is request or notify. A notify's answer is not kept, and its failure holds nothing back.
	// +kubebuilder:validation:Enum=request;notify
	// +kubebuilder:default=request
	// +optional
	Mode string `json:"mode,omitempty"`

	// kinds keeps the call to lines of these kinds. Absent, it is made for every line.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Kinds []string `json:"kinds,omitempty"`

	// groupBy makes one call for all the lines that share this value, such as $item.order_id. The
	// call reads them as $items. Absent, there is one call for each line.
	// +optional
	GroupBy *apiextensionsv1.JSON `json:"groupBy,omitempty"`

	// idempotent says that the tool server acts once for each idempotency key. Only then is a call
	// that is unknown or errored sent again by a plain submit, with the same key.
	// +optional
	Idempotent bool `json:"idempotent,omitempty"`

	// failedWhen is an expression over $response and $error (code, status and message) that is tried
	// on any answer of the tool server, such as $response.success == false. If it is true, the call
	// had no effect: it is failed, and the next submit sends it again. Defaults to the upstream's failedWhen.
	// +optional
	FailedWhen string `json:"failedWhen,omitempty"`
}
