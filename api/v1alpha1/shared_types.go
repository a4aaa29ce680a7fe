package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// Values maps names to values of any type. A string that starts with $ is an expression, $(...)
// wraps any other expression, and $$ is a literal dollar sign. Anything else is a literal value.
type Values map[string]apiextensionsv1.JSON

// SecretKeyRef selects one key of a Secret in the Station's namespace. The user who sets it must be
// allowed to read that Secret, or the change is denied with SecretForbidden.
type SecretKeyRef struct {
	// name is the name of a Secret in the Station's namespace. If you may not read that Secret, the
	// change is denied with SecretForbidden.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// key is the key in the Secret's data.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$`
	Key string `json:"key"`
}

// Guard is a condition that a call must meet.
type Guard struct {
	// check is an expression that must be true. If it is false or cannot be evaluated (for example,
	// because it reads a missing field), the call is refused with GuardFailed. An expression that
	// does not parse, or that reads a variable which is not available here, is refused at load time
	// with ExpressionInvalid.
	Check string `json:"check"`

	// message is the text that the agent receives when the check fails. Each $(...) in it is
	// replaced by its value, or by ? if it cannot be evaluated. $$( is a literal $(.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`

	// enforcement is enforce, or audit for a dry run on live traffic. In audit mode the guard
	// refuses nothing, and the calls that it would have refused are logged as wouldRefuse. Defaults to enforce.
	// +kubebuilder:validation:Enum=enforce;audit
	// +optional
	Enforcement string `json:"enforcement,omitempty"`
}

// NamedValue is an expression that other expressions read by its name.
type NamedValue struct {
	// name identifies the value in $values.<name>. A name that is used twice is refused with
	// DuplicateName.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$`
	Name string `json:"name"`

	// value is a constant, or an expression that starts with $. In a Skill or a rule set, it can
	// read what the skill's guards can. In a Playbook, it can read $read[<step>], $result[<task>],
	// $submitted[<task>.<call>], $subject, $selection, $memory, $history, $said, $caller and
	// profiles. Both can read earlier values. Anything else is refused with ExpressionInvalid.
	Value apiextensionsv1.JSON `json:"value"`
}
