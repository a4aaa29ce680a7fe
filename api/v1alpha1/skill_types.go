package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Skill is one tool in the agent's tool list. A Skill without kinds is a read, which the gateway
// forwards to a tool server. A Skill with kinds is a write: it adds lines (staged writes) to the
// conversation's selection, and they are sent when the selection is submitted.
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

	// spec defines the tool's arguments, the conditions for calling it, and the calls that it makes.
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

// SkillSpec is the desired state of a Skill.
type SkillSpec struct {
	// station is the name of the Station, in the same namespace, that serves the skill. While that
	// Station does not exist, the Skill is not accepted, with the reason UnknownStation.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Station string `json:"station"`

	// toolName is the name of the tool in the agent's tool list. A name that another Skill or one
	// of Convoy's own tools has is refused with DuplicateName. Defaults to the Skill's name, with
	// each hyphen and dot replaced by an underscore.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]{1,64}$`
	// +optional
	ToolName string `json:"toolName,omitempty"`

	// cognitive describes the skill to agents, and to the model that ranks requests.
	Cognitive Cognitive `json:"cognitive"`

	// suspend withdraws the skill from service. Playbooks that name it still compile. Its pending
	// lines block the submit until they are removed. Defaults to false.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// profiles lists the profiles that can see and call the skill. A profile that the Station does
	// not define is refused with UnknownProfile. By default, every caller can.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []string `json:"profiles,omitempty"`

	// input is the JSON Schema of the tool's arguments. Its root must have type: object, and no
	// oneOf, anyOf or allOf, or it is refused with Invalid. Defaults to the schema of the upstream
	// tool that receives the arguments unchanged: the tool of invoke, or else the tool of the first submit call.
	// If every call has args, it defaults to those properties of the first call's tool that the skill
	// reads. If the args read one that this tool does not have, ToolsResolved says that input is needed.
	// +optional
	Input *apiextensionsv1.JSON `json:"input,omitempty"`

	// extraInput maps the names of further required arguments to their JSON Schemas. They are for
	// the rules and the log: they are in $args, and are sent only by a call whose args name them.
	// A name that input also declares is refused with DuplicateName.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	ExtraInput map[string]apiextensionsv1.JSON `json:"extraInput,omitempty"`

	// dependsOn lists Skills that must be used first in a room (a conversation), whether or not a
	// playbook is open. Each read must have answered, and each write must have a line. A Skill that
	// does not exist is refused with UnknownSkill, and a loop with Cycle.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	DependsOn []string `json:"dependsOn,omitempty"`

	// ruleSets names rule sets of the Station. The skill has their lookups, values and guards, in
	// this order and before its own. A name that the Station does not have is refused with
	// UnknownRuleSet, and two lookups or two values of one name with DuplicateName.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	RuleSets []string `json:"ruleSets,omitempty"`

	// lookups are reads that the gateway makes itself and does not show to the agent. Each is made
	// just before the first expression that reads $lookup.<name>.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Lookups []Lookup `json:"lookups,omitempty"`

	// values are named expressions over what the guards can read, and over earlier values. Each is
	// evaluated when it is first read as $values.<name>. They are evaluated again at submit, and if
	// one that a line sends or shows has changed, the submit is refused with SelectionChanged.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Values []NamedValue `json:"values,omitempty"`

	// guards are checked in order when the agent calls the skill, and again at submit. The first
	// guard that fails refuses the call with GuardFailed.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Guards []Guard `json:"guards,omitempty"`

	// confirm says who must confirm the skill's lines, and what they are shown. On a read, it is
	// refused with Invalid. Defaults to the Station's selection.confirmation.
	// +optional
	Confirm *Confirm `json:"confirm,omitempty"`

	// approval makes a line wait, with the blocker ApprovalPending, until another caller approves
	// it. On a read, it is refused with Invalid. By default, no approval is needed.
	// +optional
	Approval *Approval `json:"approval,omitempty"`

	// limits are rate limits on how many lines are sent. A line must be within every limit. On a
	// skill with no submit call, they are refused with Invalid.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	Limits []Limit `json:"limits,omitempty"`

	// invoke is the call that the gateway makes as soon as the agent calls the skill, so it must be
	// safe to repeat. A read without invoke is refused with Invalid. For a write, the fields of the
	// answer are merged over the arguments to form the line's $item.
	// +optional
	Invoke *ToolCall `json:"invoke,omitempty"`

	// readWhen is an expression over $args, for a tool that both reads and writes. If it is true,
	// the submit call is made at once as a read, after the guards, and no line is added. If it is
	// false or cannot be evaluated, the call is a write. It is refused with Invalid unless the skill
	// is a write with exactly one submit call and no invoke.
	// +optional
	ReadWhen string `json:"readWhen,omitempty"`

	// redact hides parts of the answers to the skill's calls and lookups, and of its arguments.
	// Checks and calls still see the values. The model, the widget, the log and the console get
	// [redacted] in their place, and in the place of anything that is computed from them.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Redact []Redaction `json:"redact,omitempty"`

	// remember stores facts in the room's $memory after invoke has answered. For a write with no
	// invoke, and for a fact that reads $kept, it does so once the line is sent.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Remember []Fact `json:"remember,omitempty"`

	// autoTrigger is the name of a Playbook that any call of this skill opens. A Playbook that does
	// not exist is refused with UnknownPlaybook, and one that has no task for this write is refused
	// with SkillNotInPlaybook.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	AutoTrigger string `json:"autoTrigger,omitempty"`

	// params declares values that calls read as $params.<name>, and that a playbook's task can bind.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Params []Param `json:"params,omitempty"`

	// kinds lists the kinds of line that the skill creates. A skill with at least one kind is a
	// write, and a skill with none is a read. If it has several kinds and no offers, the tool gets
	// a required argument named kind.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Kinds []Kind `json:"kinds,omitempty"`

	// immediate submits each line as soon as it is added, without waiting for submit_selection. On
	// a read, it is refused with Invalid. Defaults to false.
	// +optional
	Immediate bool `json:"immediate,omitempty"`

	// submit lists, in order, the calls that are made when a line is submitted. Each call is sent
	// at most once. On a read, it is refused with Invalid.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Submit []SubmitCall `json:"submit,omitempty"`
}

// Cognitive describes a skill.
type Cognitive struct {
	// objective says what the skill is for. It is the tool's description, and the model ranks
	// requests against it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=8192
	Objective string `json:"objective"`

	// examples lists requests that this skill is meant for, in the words that a person would use.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=2048
	// +listType=atomic
	// +optional
	Examples []string `json:"examples,omitempty"`
}

// ConfirmByStation leaves it to the Station's selection.confirmation who confirms a Skill's lines.
const ConfirmByStation = "station"

// Confirm says who must confirm a line before it is sent.
type Confirm struct {
	// by is person or agent, which override the Station's selection.confirmation, or station, which
	// keeps that setting and only adds a text. Defaults to person.
	// +kubebuilder:validation:Enum=agent;person;station
	// +kubebuilder:default=person
	// +optional
	By string `json:"by,omitempty"`

	// when is an expression, such as $values.fee > 0. If it is false, the agent confirms the line.
	// If it cannot be evaluated, it counts as true. By default, by applies to every line.
	// +optional
	When string `json:"when,omitempty"`

	// text is shown with the line, to the agent and to the person. Each $(...) in it is replaced by
	// its value, or by ? if it cannot be evaluated. $$( is a literal $(.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Text string `json:"text,omitempty"`
}

// Redaction names values that only checks and calls may see.
type Redaction struct {
	// paths lists the fields to hide, such as data.* or items.*.password. A * stands for any key or
	// position. A path that starts with args. hides an argument instead. An answer that is not a
	// JSON object or list is hidden as a whole. A path with an empty segment is refused with Invalid.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=256
	// +listType=atomic
	Paths []string `json:"paths"`

	// when is an expression over $response. If it is false, that answer is left as it is. If it
	// cannot be evaluated, it counts as true. By default, every answer is redacted.
	// +optional
	When string `json:"when,omitempty"`
}

// ToolCall is a call to a tool on a tool server.
type ToolCall struct {
	// upstream is the name of the tool server in the Station's spec.upstreams. Any other name is
	// refused with UnknownUpstream. It may be omitted if the Station has exactly one upstream.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Upstream string `json:"upstream,omitempty"`

	// tool is the name of the tool on that server.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Tool string `json:"tool"`

	// args are the tool's arguments. A string that starts with $ is an expression, $(...) wraps any
	// other expression, and a key with dots builds nested objects. An argument that reads a missing
	// field of $args or $item is omitted. By default, invoke sends the agent's arguments, a submit
	// call sends $item, and a lookup sends no arguments.
	// +optional
	Args Values `json:"args,omitzero"`
}

// Lookup is a read that the gateway makes for a skill's guards.
type Lookup struct {
	// name identifies the lookup. Expressions read its answer as $lookup.<name>.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// forEach is an expression that returns a list of at most 50 elements. The call is made once
	// for each element, which args read as $each, and the lookup's answer is the list of answers.
	// By default, the call is made once.
	// +optional
	ForEach *apiextensionsv1.JSON `json:"forEach,omitempty"`

	// lock makes a guard and its write one atomic step. From its last check until its outcome is
	// recorded, a write holds a lock on each lookup that its guards read, and other writes that
	// need an identical lookup wait. Set it to false for data that no write changes. A locked
	// lookup that depends on no argument gets the warning SerialLookup, unless it reads $memory,
	// $read or $caller and lock is explicitly true. Defaults to true.
	// +optional
	Lock *bool `json:"lock,omitempty"`

	ToolCall `json:",inline"`
}

// Fact is a value that a room remembers.
type Fact struct {
	// name identifies the fact. Expressions read it as $memory.<name>.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// value is the value to store, such as $response.id. If it cannot be evaluated, the fact is
	// removed from the room's memory.
	Value apiextensionsv1.JSON `json:"value"`

	// once prevents the fact from changing. A call that would store a different value is refused
	// with MemoryConflict, and the agent does not receive its answer. If that is only known once a
	// line is sent, the fact keeps its first value. Defaults to false.
	// +optional
	Once bool `json:"once,omitempty"`
}

// Param is a value that a playbook's task can set.
type Param struct {
	// name identifies the param. Calls read it as $params.<name>.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// default is the value to use when no task binds the param. Without a default, at least one
	// task in the station must bind the param, or it is refused with ParamUnbound. Wherever it is
	// then unbound, a call that reads it is held.
	// +optional
	Default *apiextensionsv1.JSON `json:"default,omitempty"`
}

// Kind is a kind of line.
type Kind struct {
	// name identifies the kind. Only one Skill of a station can have it: a second is refused with DuplicateName.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_.a-zA-Z0-9]{0,127}$`
	Name string `json:"name"`

	// label is the text that a person sees for the line, such as $item.name. Defaults to the name
	// of the kind.
	// +optional
	Label string `json:"label,omitempty"`

	// offers is an expression that returns a list of objects, such as $response.dishes. Calling the
	// skill then adds no line: it shows the objects as cards, and add_to_selection turns a card
	// into a line. This ensures that prices and references come from the tool server. Set it on all
	// of a skill's kinds or on none, or it is refused with Invalid.
	// +optional
	Offers *apiextensionsv1.JSON `json:"offers,omitempty"`

	// item is the line's data, with the same syntax as a call's args. Combining it with offers is
	// refused with Invalid. Defaults to the agent's arguments, with the fields of invoke's answer
	// merged over them.
	// +optional
	Item Values `json:"item,omitzero"`

	// key is an expression over $args, or $item for a skill with offers. A new line replaces the
	// pending line of this kind and of the same task that has an equal key, so that a correction is
	// not a second write. It does not replace a line with an errored call, and is then refused with
	// LineErrored. A call whose key cannot be evaluated is refused with InvalidArguments. By
	// default, each call adds a line.
	// +optional
	Key *apiextensionsv1.JSON `json:"key,omitempty"`
}

// ModeNotify marks a submit call whose answer is not kept and whose failure blocks no other call.
const ModeNotify = "notify"

// SubmitCall is one of the calls that are made when a line is submitted.
type SubmitCall struct {
	// name identifies the call in $kept.<name> and $submitted[<task>.<name>].
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	ToolCall `json:",inline"`

	// keep names the outputs that later calls and other tasks can read, such as id: $response.id.
	// With mode notify, it is refused with Invalid.
	// +optional
	Keep Values `json:"keep,omitempty"`

	// mode is request or notify. The answer of a notify call is not kept, and its failure blocks
	// nothing. Defaults to request.
	// +kubebuilder:validation:Enum=request;notify
	// +kubebuilder:default=request
	// +optional
	Mode string `json:"mode,omitempty"`

	// kinds restricts the call to lines of these kinds. A kind that the skill does not have is
	// refused with UnknownKind. By default, the call is made for every line.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Kinds []string `json:"kinds,omitempty"`

	// groupBy makes one call for all the lines that share this value, such as $item.order_id. The
	// call reads those lines as $items. By default, one call is made for each line.
	// +optional
	GroupBy *apiextensionsv1.JSON `json:"groupBy,omitempty"`

	// idempotent declares that the tool server acts only once for each idempotency key. Only if it
	// is true does an ordinary submit retry a call whose state is unknown or errored, with the same
	// key. Defaults to false.
	// +optional
	Idempotent bool `json:"idempotent,omitempty"`

	// failedWhen is an expression over $response and $error (code, status and message), such as
	// $response.success == false. It is evaluated on every answer of the tool server. If it is
	// true, the call had no effect: its state is failed, and the next submit sends it again.
	// Defaults to the upstream's failedWhen.
	// +optional
	FailedWhen string `json:"failedWhen,omitempty"`

	// undo is the call that reverses this one. A playbook's undoOn says when it is sent. Write
	// undo: {} for a call that leaves nothing to undo. By default, a request cannot be undone, and
	// then nothing else in its journey is undone either.
	// +optional
	Undo *Undo `json:"undo,omitempty"`
}

// Undo is the call that reverses a submit call. It is sent at most once.
type Undo struct {
	// upstream is the name of the tool server. Any name that the Station does not have is refused
	// with UnknownUpstream. Defaults to the upstream of the call that is undone.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Upstream string `json:"upstream,omitempty"`

	// tool is the name of the tool on that server. Without it there is nothing to undo, and the
	// other fields are refused with OrphanField.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Tool string `json:"tool,omitempty"`

	// args are the tool's arguments, with the syntax of a call's args. They can read $item, $items,
	// $args, $values, $params and $kept, which includes the outputs of the call that is undone. Defaults to $item.
	// +optional
	Args Values `json:"args,omitzero"`

	// when is an expression over the same variables. If it is false, there is nothing to undo. If
	// it or args cannot be evaluated, the call cannot be undone. By default, the undo is always needed.
	// +optional
	When string `json:"when,omitempty"`
}
