package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// Values maps names to free values. A string that starts with $ is an expression, $(...) wraps any
// other expression, $$ is a literal dollar, and anything else is itself.
type Values map[string]apiextensionsv1.JSON

// SecretKeyRef names one key of a Secret in the station's namespace. Whoever writes it must be
// allowed to read that Secret.
type SecretKeyRef struct {
	// name is the Secret's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// key is the entry of the Secret's data.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$`
	Key string `json:"key"`
}

// Guard is a condition that a call must meet.
type Guard struct {
	// check is an expression that must be true. If it is false or cannot be evaluated, as when it
	// reads an absent field, the call is refused with GuardFailed. One that does not parse, or that
	// reads a variable which this place lacks, is refused at load with ExpressionInvalid.
	Check string `json:"check"`

	// message is what the agent is told when the check fails.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`

	// enforcement is audit to try the guard on live traffic. It then refuses nothing, and what it would
	// have refused is logged as wouldRefuse. Absent, it is enforce.
	// +kubebuilder:validation:Enum=enforce;audit
	// +optional
	Enforcement string `json:"enforcement,omitempty"`
}
