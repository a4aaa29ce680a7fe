package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Station is one tool endpoint for agents. The operator runs a gateway for it, which serves the
// Skills and enforces the Playbooks that name the Station.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=convoy
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.status.guidance.maxMode`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Calibrated",type=string,JSONPath=`.status.conditions[?(@.type=="Calibrated")].status`
// +kubebuilder:printcolumn:name="Skills",type=integer,JSONPath=`.status.skills`
// +kubebuilder:printcolumn:name="Playbooks",type=integer,JSONPath=`.status.playbooks`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`,priority=1
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.status.url`,priority=1
type Station struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which tool servers are behind the station, who may call it, and how much its model may do.
	Spec StationSpec `json:"spec"`

	// status says what is being served, and what the model has proved.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status StationStatus `json:"status,omitzero"`
}

// StationList is a list of Stations.
//
// +kubebuilder:object:root=true
type StationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Station `json:"items"`
}

// StationSpec is the desired state of a Station.
type StationSpec struct {
	// publicURL is the URL at which MCP hosts reach the gateway, such as
	// https://agents.example.com/canteen. With auth.oidc, the gateway advertises it to hosts that
	// sign in. Defaults to http:// followed by the request's Host header.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	PublicURL string `json:"publicURL,omitempty"`

	// language is the language of every message that the gateway sends to agents. Defaults to en.
	// +kubebuilder:validation:Enum=en;fr
	// +kubebuilder:default=en
	// +optional
	Language string `json:"language,omitempty"`

	// upstreams lists the tool servers. Agents can reach only the tools that a Skill names.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Upstreams []Upstream `json:"upstreams,omitempty"`

	// auth says who may call the station. By default, the service accounts of the Station's
	// namespace may call it.
	// +optional
	Auth Auth `json:"auth,omitzero"`

	// profiles defines named groups of callers that Skills and Playbooks can refer to. A caller has
	// every profile whose when is true.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []Profile `json:"profiles,omitempty"`

	// ruleSets holds lookups, values and guards that several Skills share. A rule set applies only
	// to the Skills that list it.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	RuleSets []RuleSet `json:"ruleSets,omitempty"`

	// perCaller limits each caller's rate of calls and number of rooms. A call over a limit is
	// refused with LimitExceeded.
	// +kubebuilder:default={}
	// +optional
	PerCaller PerCaller `json:"perCaller,omitzero"`

	// rooms says how conversations are told apart, and how long they are kept. A room is the state
	// of one conversation.
	// +kubebuilder:default={}
	// +optional
	Rooms Rooms `json:"rooms,omitzero"`

	// selection configures the list of writes that a room stages before it submits them. Each
	// staged write is called a line.
	// +kubebuilder:default={}
	// +optional
	Selection Selection `json:"selection,omitzero"`

	// audit says what the audit log keeps. Writes, refusals and journeys (runs of a playbook) are always logged.
	// +kubebuilder:default={}
	// +optional
	Audit Audit `json:"audit,omitzero"`

	// events says who may post automation events. By default, nobody may.
	// +optional
	Events Events `json:"events,omitzero"`

	// guidance says what the gateway does with the scores of the model, which ranks playbooks and
	// skills for each request.
	// +kubebuilder:default={}
	// +optional
	Guidance Guidance `json:"guidance,omitzero"`

	// calibration says what the model must prove before it may act.
	// +kubebuilder:default={}
	// +optional
	Calibration Calibration `json:"calibration,omitzero"`

	// ranker configures the model. Defaults to the built-in model, which needs no other service.
	// +optional
	Ranker Ranker `json:"ranker,omitzero"`

	// storage says where the rooms, the audit log and the model's evidence are kept. Setting both
	// volume and postgres is refused with Invalid. Switching between them does not move any data.
	// Defaults to a volume of 1Gi.
	// +optional
	Storage Storage `json:"storage,omitzero"`

	// runtime configures the scheduling and the resources of the gateway's pods.
	// +optional
	Runtime Runtime `json:"runtime,omitzero"`
}

// RuleSet is a group of rules that is written once. Its expressions are evaluated as part of each
// Skill that lists it, so they can also read that Skill's other lookups and values.
type RuleSet struct {
	// name identifies the rule set in a Skill's ruleSets. A name that is used twice is refused with
	// DuplicateName.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// lookups are added to the Skill's lookups.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Lookups []Lookup `json:"lookups,omitempty"`

	// values are added to the Skill's values.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Values []NamedValue `json:"values,omitempty"`

	// guards are checked before the Skill's own guards.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Guards []Guard `json:"guards,omitempty"`
}

// Profile is a named group of callers.
type Profile struct {
	// name identifies the profile in Skills and Playbooks. A name that is used twice is refused
	// with DuplicateName.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// when is an expression over $caller, such as "'staff' in $caller.groups". A caller has the
	// profile if it is true, and does not if it is false or cannot be evaluated.
	When string `json:"when"`
}

// The ways to serve a request that names no room.
const (
	// FallbackCaller gives each caller one room for such requests.
	FallbackCaller = "caller"
	// FallbackStateless serves the requests that need no room, and refuses the others.
	FallbackStateless = "stateless"
)

// Rooms says how conversations are told apart.
type Rooms struct {
	// fallback says what happens to a request that names no room. With none, it is refused with
	// RoomMissing. With stateless, it is served if it is a read or an immediate write that involves
	// no playbook, dependency, offer, approval, confirmation or rule on a room's data. With caller,
	// each caller is treated as one person and gets one room. Defaults to none.
	// +kubebuilder:validation:Enum=none;stateless;caller
	// +kubebuilder:default=none
	// +optional
	Fallback string `json:"fallback,omitempty"`

	// idleTimeout is how long an idle room is kept. After that, its journey ends, and its facts and
	// unsent lines are deleted. Defaults to 24h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="24h"
	// +optional
	IdleTimeout metav1.Duration `json:"idleTimeout,omitzero"`
}

// ConfirmationPerson makes every write wait until the person has confirmed it.
const ConfirmationPerson = "person"

// Selection configures a room's staged writes.
type Selection struct {
	// confirmation says who must confirm a write before it is sent. With agent, calling
	// submit_selection is enough. With person, the MCP host must also ask its user, through MCP
	// elicitation or the widget, even for immediate writes; a host that cannot ask is refused with
	// ConfirmationNeeded. A Skill's confirm overrides this for its lines. Defaults to agent.
	// +kubebuilder:validation:Enum=agent;person
	// +kubebuilder:default=agent
	// +optional
	Confirmation string `json:"confirmation,omitempty"`

	// parts limits how many lines of certain kinds a selection may hold.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Parts []Part `json:"parts,omitempty"`
}

// Part is a section of the selection that holds a limited number of lines.
type Part struct {
	// name identifies the part in refusals.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// kinds lists the kinds of line that the part holds. A kind that is in two parts is refused
	// with DuplicateName, and a kind that no Skill has is refused with UnknownKind.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	Kinds []string `json:"kinds"`

	// maxItems is how many lines the part can hold. If it is 1, a new line replaces the pending
	// line. Otherwise, a line over the limit is refused with PartFull.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=200
	MaxItems int32 `json:"maxItems"`
}

// Audit says what the audit log keeps.
type Audit struct {
	// retention is how long a log entry or a recording is kept. Defaults to 2160h (90 days).
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="2160h"
	// +optional
	Retention metav1.Duration `json:"retention,omitzero"`

	// reads also logs every read. Defaults to false.
	// +optional
	Reads bool `json:"reads,omitempty"`

	// arguments stores each call's arguments in its log entry, and also the values that a guard
	// read when it refused the call. Both may contain personal data. Defaults to false.
	// +optional
	Arguments bool `json:"arguments,omitempty"`

	// record keeps each call, its caller, its time and the tool servers' answers, so that convoy
	// replay can show what a change would have refused. Redacted values are left out, but the rest
	// may contain personal data. Recordings are kept for retention, and are deleted when their
	// caller is erased. Defaults to false.
	// +optional
	Record bool `json:"record,omitempty"`
}

// Events says who may post automation events.
type Events struct {
	// profiles lists the profiles that may POST /events. A profile that the Station does not define
	// is refused with UnknownProfile. By default, nobody may.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []string `json:"profiles,omitempty"`
}
