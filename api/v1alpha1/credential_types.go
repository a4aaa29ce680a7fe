package v1alpha1

// QueryParameter is a URL parameter whose value is kept in a Secret.
type QueryParameter struct {
	// name is the parameter's name, such as apiKey. A name that is used twice is refused with
	// DuplicateName.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name"`

	// secretKeyRef selects the Secret key that holds the value, without URL encoding. The gateway
	// reloads it when the Secret changes.
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// UpstreamAuth says how the gateway gets its credential for a tool server. Setting more than one of
// its fields is refused with Invalid.
type UpstreamAuth struct {
	// clientCredentials gets one OAuth 2.0 access token for all callers, with the client
	// credentials grant.
	// +optional
	ClientCredentials *OAuthClient `json:"clientCredentials,omitempty"`

	// tokenExchange exchanges each caller's OIDC token for an access token of their own (RFC 8693).
	// It is refused with Invalid if the Station has no auth.oidc, and so is an undo that would use
	// it, because an undo may be sent when no caller is there.
	// +optional
	TokenExchange *OAuthClient `json:"tokenExchange,omitempty"`

	// perCaller sends each caller's own credential, from a Secret.
	// +optional
	PerCaller *PerCallerCredential `json:"perCaller,omitempty"`
}

// DependsOnCaller reports whether callers have different credentials. The receiver may be nil.
func (a *UpstreamAuth) DependsOnCaller() bool {
	return a != nil && (a.TokenExchange != nil || a.PerCaller != nil)
}

// Header returns the name of the header that carries the credential, or "" if there is none. The receiver may be nil.
func (a *UpstreamAuth) Header() string {
	switch {
	case a == nil || *a == UpstreamAuth{}:
		return ""
	case a.PerCaller != nil:
		return a.PerCaller.Header
	default:
		return "Authorization"
	}
}

// OAuthClient is the gateway's registration at an OAuth 2.0 authorization server.
type OAuthClient struct {
	// tokenURL is the server's token endpoint. It must use https unless it is on loopback, on a
	// private address or in the cluster; otherwise it is refused with Invalid.
	// +kubebuilder:validation:MaxLength=2048
	TokenURL string `json:"tokenURL"`

	// clientID is the gateway's client id at that server.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	ClientID string `json:"clientID"`

	// clientSecretRef selects the Secret key that holds the client secret. Leave it out for a
	// client that the server knows by its certificate.
	// +optional
	ClientSecretRef *SecretKeyRef `json:"clientSecretRef,omitempty"`

	// audience is sent as the audience parameter, which names the tool server to servers such as
	// Keycloak, Okta and Auth0. By default, it is not sent.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Audience string `json:"audience,omitempty"`

	// resource is sent as the resource parameter (RFC 8707), which is usually the tool server's
	// URL. By default, it is not sent.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Resource string `json:"resource,omitempty"`

	// scopes lists the scopes to ask for. By default, the server chooses.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:Pattern=`^[!#-\[\]-~]{1,512}$`
	// +listType=atomic
	// +optional
	Scopes []string `json:"scopes,omitempty"`
}

// PerCallerCredential is a header that has another value for each caller.
type PerCallerCredential struct {
	// header is the header's name. Defaults to Authorization.
	// +kubebuilder:validation:Pattern=`^[-_a-zA-Z0-9]{1,128}$`
	// +kubebuilder:default=Authorization
	// +optional
	Header string `json:"header,omitempty"`

	// secretName names a Secret in which each key is a caller's id, and each value is the header's
	// whole value, such as "Bearer abc". For an id that is not a valid key, such as an email
	// address, the key is sha256- followed by the id's SHA-256 in hexadecimal. If you may not read
	// that Secret, the change is denied with SecretForbidden.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	SecretName string `json:"secretName"`
}

// UpstreamTLS configures the https connections of an upstream.
type UpstreamTLS struct {
	// caRef selects certificate authorities that the gateway trusts for this upstream, in addition
	// to the public ones.
	// +optional
	CARef *CARef `json:"caRef,omitempty"`

	// clientCertSecretName names a Secret with the keys tls.crt and tls.key, which hold the
	// certificate that the gateway presents to a server that asks for one. If you may not read that
	// Secret, the change is denied with SecretForbidden.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	ClientCertSecretName string `json:"clientCertSecretName,omitempty"`
}

// CARef selects the key of a ConfigMap that holds certificates in PEM format. The gateway reloads
// them when the ConfigMap changes.
type CARef struct {
	// configMap is the name of a ConfigMap in the Station's namespace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	ConfigMap string `json:"configMap"`

	// key is the key in the ConfigMap's data. Defaults to ca.crt.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$`
	// +kubebuilder:default=ca.crt
	// +optional
	Key string `json:"key,omitempty"`
}
