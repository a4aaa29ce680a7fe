package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Station is one tool endpoint for agents. The operator runs a gateway for it, which serves the
// Skills and upholds the Playbooks that name it.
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

	// spec says which tool servers the station fronts, who may call it, and how far its model may act.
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

// StationSpec is what the owner of a Station asks for.
type StationSpec struct {
	// publicURL is where hosts reach the gateway, such as https://agents.example.com/canteen. With
	// auth.oidc, the gateway names it to hosts that sign in. Absent, it is http:// and the request's Host.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	PublicURL string `json:"publicURL,omitempty"`

	// language is the language of every sentence that the gateway says to agents.
	// +kubebuilder:validation:Enum=en;fr
	// +kubebuilder:default=en
	// +optional
	Language string `json:"language,omitempty"`

	// upstreams are the tool servers. Only the tools that a Skill names can be reached.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Upstreams []Upstream `json:"upstreams,omitempty"`

	// auth says who may call. With nothing written, the service accounts of the station's own
	// namespace may.
	// +optional
	Auth Auth `json:"auth,omitzero"`

	// profiles name groups of callers, for Skills and Playbooks to refer to. A caller has each
	// profile whose when is true.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []Profile `json:"profiles,omitempty"`

	// perCaller bounds each caller's rate and number of rooms.
	// +kubebuilder:default={}
	// +optional
	PerCaller PerCaller `json:"perCaller,omitzero"`

	// rooms says how conversations are told apart, and how long they last.
	// +kubebuilder:default={}
	// +optional
	Rooms Rooms `json:"rooms,omitzero"`

	// selection shapes the list of writes that a room stages before it submits them.
	// +kubebuilder:default={}
	// +optional
	Selection Selection `json:"selection,omitzero"`

	// audit says what the log keeps. Writes, refusals and journeys are always logged.
	// +kubebuilder:default={}
	// +optional
	Audit Audit `json:"audit,omitzero"`

	// events says who may post automation events. Absent, nobody may.
	// +optional
	Events Events `json:"events,omitzero"`

	// guidance turns the model's scores into actions.
	// +kubebuilder:default={}
	// +optional
	Guidance Guidance `json:"guidance,omitzero"`

	// calibration says what the model must prove before it acts.
	// +kubebuilder:default={}
	// +optional
	Calibration Calibration `json:"calibration,omitzero"`

	// ranker configures the model. Absent, it is the built-in one, which needs nothing.
	// +optional
	Ranker Ranker `json:"ranker,omitzero"`

	// storage holds the rooms, the log and the evidence. Absent, it is a volume of 1Gi.
	// +optional
	Storage Storage `json:"storage,omitzero"`

	// runtime places and sizes the gateway's pods.
	// +optional
	Runtime Runtime `json:"runtime,omitzero"`
}

// Upstream is a tool server. It has exactly one of mcp and openAPI.
type Upstream struct {
	// name is what a Skill's calls give as their upstream. Two alike are refused with DuplicateName.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// mcp reaches a server that speaks MCP over Streamable HTTP.
	// +optional
	MCP *MCPServer `json:"mcp,omitempty"`

	// openAPI reaches a REST server that an OpenAPI 3 document describes. A tool is an operationId,
	// and its arguments are path.*, query.*, header.* and body.*.
	// +optional
	OpenAPI *OpenAPIServer `json:"openAPI,omitempty"`

	// headers are sent with every request. The caller's own token never is.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Headers []Header `json:"headers,omitempty"`

	// timeout bounds each call. A write that times out may have arrived, so its outcome is unknown.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="30s"
	// +optional
	Timeout metav1.Duration `json:"timeout,omitzero"`

	// failedWhen is the default failedWhen of the submit calls that go to this server: an expression
	// over $response and $error that is true of an answer after which the call had no effect, such as
	// $error.code == -32603.
	// +optional
	FailedWhen string `json:"failedWhen,omitempty"`
}

// SessionShared makes all rooms and callers share one session of a stateful MCP server.
const SessionShared = "shared"

// MCPServer is where an MCP server listens.
type MCPServer struct {
	// url is the server's endpoint, such as http://kitchen:8080/mcp.
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`

	// session says who shares a session of a stateful server. With room, each room has its own, so
	// that no conversation sees another's state. With shared, all rooms and callers use one.
	// Defaults to room.
	// +kubebuilder:validation:Enum=room;shared
	// +optional
	Session string `json:"session,omitempty"`
}

// OpenAPIServer is where a REST server listens, and where it is described.
type OpenAPIServer struct {
	// url is the base that each operation's path follows, such as http://orders:8080/v1. The
	// document's own servers are not used.
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`

	// document is the URL of the OpenAPI 3 document, in JSON or YAML. It gets the upstream's headers
	// only if it has the scheme, host and port of url. No $ref out of it is followed.
	// +kubebuilder:validation:MaxLength=2048
	Document string `json:"document"`
}

// Header is an HTTP header whose value is kept in a Secret.
type Header struct {
	// name is the header's name, such as Authorization.
	// +kubebuilder:validation:Pattern=`^[-_a-zA-Z0-9]{1,128}$`
	Name string `json:"name"`

	// secretKeyRef holds the header's whole value, such as "Bearer abc". It is read again when the
	// Secret changes.
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// Profile is a named group of callers.
type Profile struct {
	// name is what Skills and Playbooks list. Two alike are refused with DuplicateName.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// when is an expression over $caller, such as "'staff' in $caller.groups". A caller for whom it
	// cannot be evaluated lacks the profile.
	When string `json:"when"`
}

// The ways to serve a request that names no room.
const (
	// FallbackCaller gives each caller one room for such requests.
	FallbackCaller = "caller"
	// FallbackStateless serves those that need no room, and refuses the others.
	FallbackStateless = "stateless"
)

// Rooms says how conversations are told apart.
type Rooms struct {
	// fallback says what happens to a request that names no room. With none, it is refused with
	// RoomMissing. With stateless, it is served if it is a read or an immediate write that no playbook,
	// dependency, offer, approval, confirmation or rule on a room's data concerns. With caller, each
	// caller is taken for one person and has one room.
	// +kubebuilder:validation:Enum=none;stateless;caller
	// +kubebuilder:default=none
	// +optional
	Fallback string `json:"fallback,omitempty"`

	// idleTimeout is how long a quiet room is kept. Then its journey ends, and its facts and unsent
	// lines are dropped.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="24h"
	// +optional
	IdleTimeout metav1.Duration `json:"idleTimeout,omitzero"`
}

// ConfirmationPerson makes every write wait for the person's own word.
const ConfirmationPerson = "person"

// Selection shapes a room's staged writes.
type Selection struct {
	// confirmation says whose word sends a write. With agent, submit_selection is enough. With person,
	// the host must also ask its user, by MCP elicitation or the widget, for immediate writes too; a
	// host that cannot is refused with ConfirmationNeeded.
	// +kubebuilder:validation:Enum=agent;person
	// +kubebuilder:default=agent
	// +optional
	Confirmation string `json:"confirmation,omitempty"`

	// parts bound how many lines of some kinds a selection may hold.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Parts []Part `json:"parts,omitempty"`
}

// Part is a share of the selection with room for so many lines.
type Part struct {
	// name names the part in refusals.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// kinds are the kinds of line that the part holds. A kind is in one part at most, and one that
	// no Skill has is refused with UnknownKind.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	Kinds []string `json:"kinds"`

	// maxItems is how many lines fit. With 1, a new line replaces the pending one. With more, a line
	// too many is refused with PartFull.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=200
	MaxItems int32 `json:"maxItems"`
}

// Audit says what the log keeps.
type Audit struct {
	// retention is how long an entry is kept.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="2160h"
	// +optional
	Retention metav1.Duration `json:"retention,omitzero"`

	// reads logs every read too.
	// +optional
	Reads bool `json:"reads,omitempty"`

	// arguments keeps each call's arguments in its entry, and the values that a guard read when it refused.
	// Both may hold personal data.
	// +optional
	Arguments bool `json:"arguments,omitempty"`
}

// Events says who may post automation events.
type Events struct {
	// profiles are those that may POST /events. One that the station lacks is refused with
	// UnknownProfile.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []string `json:"profiles,omitempty"`
}
