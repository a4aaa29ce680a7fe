package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The values of enforcement.
const (
	EnforcementEnforce = "enforce"
	EnforcementAudit   = "audit"
)

// Approval makes a line wait until a second caller has approved it.
type Approval struct {
	// when is an expression over $item, such as "$item.total > 500". A line needs approval unless
	// the expression is false. By default, every line needs approval.
	// +optional
	When string `json:"when,omitempty"`

	// profiles lists the profiles that may approve or reject a line. A caller can never decide on
	// their own line. A profile that the Station does not define is refused with UnknownProfile.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	Profiles []string `json:"profiles"`

	// expiresAfter is how long an approval stays valid. A line that has not been sent by then needs
	// a new approval. Zero is refused with Invalid. Defaults to 24h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="24h"
	// +optional
	ExpiresAfter metav1.Duration `json:"expiresAfter,omitzero"`
}

// Limit is a rate limit on how many of a skill's lines are sent in a sliding window, across all
// rooms and replicas. A line over the limit is held, and an immediate write is refused with RateLimited.
type Limit struct {
	// max is how many lines may be sent in the window. A line whose outcome is unknown counts, and
	// a line that failed does not.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100000
	Max int32 `json:"max"`

	// per is the length of the window, such as 1h. Zero is refused with Invalid.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Per metav1.Duration `json:"per"`

	// key is an expression, such as $caller.id or $item.node. Each of its values is counted
	// separately. A line whose key cannot be evaluated is held. A constant key is refused with
	// Invalid. By default, all lines share one count.
	// +optional
	Key *apiextensionsv1.JSON `json:"key,omitempty"`
}
