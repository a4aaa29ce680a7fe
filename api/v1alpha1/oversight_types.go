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

// Approval makes a line wait until a second caller has agreed to it.
type Approval struct {
	// when is an expression over $item, such as "$item.total > 500". A line needs approval unless it
	// is false. Absent, every line does.
	// +optional
	When string `json:"when,omitempty"`

	// profiles are those that may approve or reject. Nobody decides on a line of their own. One that
	// the station lacks is refused with UnknownProfile.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	Profiles []string `json:"profiles"`

	// expiresAfter is how long an approval lasts. A line that has not gone out by then needs another.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="24h"
	// +optional
	ExpiresAfter metav1.Duration `json:"expiresAfter,omitzero"`
}

// Limit bounds how many of a skill's lines go out in a sliding window, over all rooms and replicas.
// Past it, a line is held, and an immediate write is refused with RateLimited.
type Limit struct {
	// max is how many lines may go out. One whose outcome is unknown counts, and one that failed does not.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100000
	Max int32 `json:"max"`

	// per is the length of the window, such as 1h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Per metav1.Duration `json:"per"`

	// key gives each of its values a count of its own, as $caller.id or $item.node does. Absent, there
	// is one count for all. A line whose key cannot be evaluated is held.
	// +optional
	Key *apiextensionsv1.JSON `json:"key,omitempty"`
}
