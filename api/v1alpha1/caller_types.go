package v1alpha1

// Auth lists the ways in which a caller can authenticate.
type Auth struct {
	// serviceAccounts accepts Kubernetes service account tokens whose audience is
	// convoy.dev/<namespace>/<station>.
	// +optional
	ServiceAccounts *ServiceAccounts `json:"serviceAccounts,omitempty"`

	// oidc accepts the signed tokens of an OpenID Connect issuer.
	// +optional
	OIDC *OIDC `json:"oidc,omitempty"`

	// tokens lists callers that authenticate with a static bearer token.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Tokens []Token `json:"tokens,omitempty"`

	// anonymous accepts a request that has no token, as the caller "anonymous". A request with an
	// invalid token is still refused. Defaults to false.
	// +optional
	Anonymous bool `json:"anonymous,omitempty"`
}

// ServiceAccounts says which service accounts may call a station.
type ServiceAccounts struct {
	// namespaces lists the namespaces whose service accounts may call. Defaults to the Station's namespace.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`
}

// OIDC is an OpenID Connect issuer. Expressions read a token's sub claim as $caller.id, and all of
// its claims as $caller.claims.
type OIDC struct {
	// issuer is the issuer's URL, exactly as it appears in the iss claim of its tokens. It must use
	// https unless it is on loopback, on a private address or in the cluster; otherwise it is
	// refused with Invalid.
	// +kubebuilder:validation:MaxLength=2048
	Issuer string `json:"issuer"`

	// audience must be one of the values of a token's aud claim. Use a different audience for each
	// station, or a token for one station will also work on another.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	Audience string `json:"audience"`

	// groupsClaim is the claim that supplies $caller.groups. Use dots for a nested claim, as in
	// realm_access.roles. Groups that start with "system:" belong to the cluster and are ignored.
	// Defaults to groups.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:default=groups
	// +optional
	GroupsClaim string `json:"groupsClaim,omitempty"`

	// caRef selects certificate authorities that the gateway trusts when it reads the issuer's keys,
	// in addition to the public ones.
	// +optional
	CARef *CARef `json:"caRef,omitempty"`

	// proxy is the URL of an HTTP proxy through which the gateway reads the issuer's keys, such as
	// http://egress:3128. By default, a pod uses none.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Proxy string `json:"proxy,omitempty"`

	// scopes lists the scopes that a host should ask for when it signs its user in. The gateway
	// names them in its challenge and its resource metadata, and does not check that a token has
	// them. By default, none is named.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:Pattern=`^[!#-\[\]-~]{1,512}$`
	// +listType=atomic
	// +optional
	Scopes []string `json:"scopes,omitempty"`
}

// Token is a caller with a static bearer token.
type Token struct {
	// name identifies the caller, and expressions read it as $caller.id. A name that is used twice
	// is refused with DuplicateName.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-_.a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// groups lists the caller's groups, which expressions read as $caller.groups. Defaults to none.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Groups []string `json:"groups,omitempty"`

	// secretKeyRef selects the Secret key that holds the token. The gateway reloads it when the Secret changes.
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// PerCaller limits how much of a station one caller can use. A call that exceeds a limit is refused
// with LimitExceeded. The defaults are high enough for a caller that is a whole agent platform.
type PerCaller struct {
	// callsPerSecond limits each caller's rate of tool calls and events, on each replica. A burst
	// may be five times this number. A call over the limit is refused with LimitExceeded. Defaults to 10000.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	// +kubebuilder:default=10000
	// +optional
	CallsPerSecond int32 `json:"callsPerSecond,omitempty"`

	// rooms limits how many rooms each caller may have. A room counts until it has been idle for
	// rooms.idleTimeout. A call over the limit is refused with LimitExceeded. Defaults to 2000000.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=2000000
	// +optional
	Rooms int32 `json:"rooms,omitempty"`
}
