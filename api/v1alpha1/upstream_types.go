package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Upstream is a tool server. It must have exactly one of mcp and openAPI, or it is refused with Invalid.
type Upstream struct {
	// name identifies the tool server in the upstream field of a Skill's calls. A name that is used
	// twice is refused with DuplicateName.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// mcp connects to a server that speaks MCP, over Streamable HTTP or as a child process.
	// +optional
	MCP *MCPServer `json:"mcp,omitempty"`

	// openAPI connects to a REST server that is described by an OpenAPI 3 document. Each
	// operationId is a tool, whose arguments are path.*, query.*, header.* and body.*.
	// +optional
	OpenAPI *OpenAPIServer `json:"openAPI,omitempty"`

	// headers are sent with every request to the server. The caller's own token is never forwarded.
	// A header named Proxy-Authorization is sent to the proxy instead, if there is one.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Headers []Header `json:"headers,omitempty"`

	// query lists secret parameters that are added to the URL of every request to the server.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Query []QueryParameter `json:"query,omitempty"`

	// auth says how the gateway gets a credential for each call. A call for which it gets none is
	// not sent. By default, only headers and query are sent.
	// +optional
	Auth *UpstreamAuth `json:"auth,omitempty"`

	// tls configures the https connections to the server, to its token URL and to its proxy. By
	// default, the gateway trusts the public certificate authorities and has no client certificate.
	// +optional
	TLS *UpstreamTLS `json:"tls,omitempty"`

	// proxy is the URL of an HTTP proxy for the server and its token URL, such as
	// http://egress:3128. The proxy can read the credentials that are sent to an http URL. By
	// default, no proxy is used, whatever the environment says.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Proxy string `json:"proxy,omitempty"`

	// timeout is the longest that a call may take. A write that times out may have reached the
	// server, so its outcome is unknown. Defaults to 30s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="30s"
	// +optional
	Timeout metav1.Duration `json:"timeout,omitzero"`

	// failedWhen is the default failedWhen of the submit calls to this server. It is an expression
	// over $response and $error that is true if the answer means that the call had no effect, such
	// as $error.code == -32603.
	// +optional
	FailedWhen string `json:"failedWhen,omitempty"`
}

// IsListedLate reports whether a caller may well be waiting when the server's tools are first listed. That is so if its
// program has to start first, or if it is listed for each caller.
func (u *Upstream) IsListedLate() bool {
	return u.MCP != nil && u.MCP.Stdio != nil || u.Auth.DependsOnCaller()
}

// SessionShared makes all rooms and callers share one session of a stateful MCP server.
const SessionShared = "shared"

// MCPServer is an MCP server. It must have exactly one of url and stdio, or it is refused with Invalid.
type MCPServer struct {
	// url is the server's endpoint, such as http://kitchen:8080/mcp. A URL that is not http or
	// https, or that contains credentials, is refused with Invalid.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	URL string `json:"url,omitempty"`

	// stdio runs the server as a child process of convoy run, with one process for each session. In
	// a cluster, it is refused with Invalid.
	// +optional
	Stdio *StdioServer `json:"stdio,omitempty"`

	// session says who shares a session of a stateful server. With room, each room has its own
	// session, so no conversation sees the state of another. With shared, all rooms and callers use
	// one session, except that callers with different credentials never share one. Defaults to room.
	// +kubebuilder:validation:Enum=room;shared
	// +optional
	Session string `json:"session,omitempty"`

	// resources lists the server's resources that hosts may read. No guard, playbook or redaction
	// applies to them. By default, none is passed on.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Resources []ExposedResource `json:"resources,omitempty"`

	// prompts lists the server's prompts that hosts may get. By default, none is passed on.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Prompts []ExposedPrompt `json:"prompts,omitempty"`

	// hideInstructions leaves the server's instructions out of those that the station gives to
	// hosts. Defaults to false.
	// +optional
	HideInstructions bool `json:"hideInstructions,omitempty"`
}

// ExposedResource selects resources of an MCP server.
type ExposedResource struct {
	// uri is the URI of a resource or of a resource template, in which * matches any text, such as
	// file:///handbook/*.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	URI string `json:"uri"`

	// profiles lists the profiles that may read these resources. A profile that the Station does
	// not define is refused with UnknownProfile. By default, every caller may.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []string `json:"profiles,omitempty"`
}

// ExposedPrompt selects prompts of an MCP server.
type ExposedPrompt struct {
	// name is the name of a prompt, in which * matches any text.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`

	// profiles lists the profiles that may get these prompts. A profile that the Station does not
	// define is refused with UnknownProfile. By default, every caller may.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Profiles []string `json:"profiles,omitempty"`
}

// StdioServer is an MCP server that reads its standard input and writes its standard output.
type StdioServer struct {
	// command is the program and its arguments. No shell is involved.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	Command []string `json:"command"`

	// env lists the process's environment variables. Of the gateway's own, it inherits only the
	// basic ones, such as PATH and HOME.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Env []EnvVar `json:"env,omitempty"`

	// maxProcesses limits how many processes run at once, including the one that lists the tools.
	// To start another, the gateway stops the one that has been idle longest, and its session is
	// lost. Defaults to 32.
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=1024
	// +kubebuilder:default=32
	// +optional
	MaxProcesses int32 `json:"maxProcesses,omitempty"`
}

// EnvVar is an environment variable. Setting both value and secretKeyRef is refused with Invalid.
type EnvVar struct {
	// name is the variable's name. A name that is used twice is refused with DuplicateName.
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]{1,256}$`
	Name string `json:"name"`

	// value is the variable's value. Defaults to the empty string.
	// +optional
	Value string `json:"value,omitempty"`

	// secretKeyRef selects the Secret key that holds the value. When it changes, each running
	// process is replaced at its next call, and its session is lost.
	// +optional
	SecretKeyRef *SecretKeyRef `json:"secretKeyRef,omitempty"`
}

// OpenAPIServer is the address of a REST server and of its OpenAPI document.
type OpenAPIServer struct {
	// url is the base URL that each operation's path is appended to, such as http://orders:8080/v1.
	// The servers listed in the document are ignored.
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`

	// document is the URL of the OpenAPI 3 document, in JSON or YAML. The upstream's headers are
	// sent to this URL only if it has the same scheme, host and port as url. A $ref to another
	// document is not followed.
	// +kubebuilder:validation:MaxLength=2048
	Document string `json:"document"`
}

// Header is an HTTP header whose value is kept in a Secret.
type Header struct {
	// name is the header's name, such as Authorization.
	// +kubebuilder:validation:Pattern=`^[-_a-zA-Z0-9]{1,128}$`
	Name string `json:"name"`

	// secretKeyRef selects the Secret key that holds the header's whole value, such as "Bearer
	// abc". The gateway reloads it when the Secret changes.
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}
