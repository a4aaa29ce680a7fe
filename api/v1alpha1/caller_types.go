package v1alpha1

// Auth lists the ways in which a caller may prove who it is.
type Auth struct {
	// serviceAccounts admits Kubernetes service account tokens whose audience is
	// convoy.dev/<namespace>/<station>.
	// +optional
	ServiceAccounts *ServiceAccounts `json:"serviceAccounts,omitempty"`

	// oidc admits the signed tokens of an OpenID Connect issuer.
	// +optional
	OIDC *OIDC `json:"oidc,omitempty"`

	// tokens admits static bearer tokens.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Tokens []Token `json:"tokens,omitempty"`

	// anonymous makes a request with no token the caller "anonymous". A bad token is still refused.
	// +optional
	Anonymous bool `json:"anonymous,omitempty"`
}

// ServiceAccounts says whose service account tokens are admitted.
type ServiceAccounts struct {
	// namespaces are those whose service accounts may call. Absent, it is the station's own.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`
}

// OIDC is an OpenID Connect issuer. A token's sub claim is the caller's $caller.id, and all of its
// claims are $caller.claims.
type OIDC struct {
	// issuer is the URL that its tokens name as iss, exactly. It is https, unless it is on loopback,
	// on a private address or in the cluster.
	// +kubebuilder:validation:MaxLength=2048
	Issuer string `json:"issuer"`

	// audience must be among a token's aud. Give each station its own, or one's tokens open another.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	Audience string `json:"audience"`

	// groupsClaim is the claim that holds $caller.groups. Dots reach into objects, as in
	// realm_access.roles. Groups that start with system: are the cluster's, and are left out.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:default=groups
	// +optional
	GroupsClaim string `json:"groupsClaim,omitempty"`
}

// Token is a caller with a static bearer token.
type Token struct {
	// name is the caller's $caller.id. Two alike are refused with DuplicateName.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-_.a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// groups are the caller's $caller.groups.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Groups []string `json:"groups,omitempty"`

	// secretKeyRef holds the token. It is read again when the Secret changes.
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// PerCaller bounds what one caller may take of a station. Past a bound, a call is refused with
// LimitExceeded. The defaults leave room for a caller that is a whole agent platform.
type PerCaller struct {
	// callsPerSecond is a caller's rate of tool calls and events, on each replica. Five seconds' worth
	// may come at once.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	// +kubebuilder:default=10000
	// +optional
	CallsPerSecond int32 `json:"callsPerSecond,omitempty"`

	// rooms is how many rooms a caller may have. Each counts until it has been idle for rooms.idleTimeout.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=2000000
	// +optional
	Rooms int32 `json:"rooms,omitempty"`
}
