package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Observed is the part of a status that all three kinds have.
type Observed struct {
	// observedGeneration is the generation that the conditions speak of. It is -1 until the
	// controller has seen the object.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions say whether the object is accepted and served, and if not, why.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// StationStatus is what the controller has seen of a Station.
type StationStatus struct {
	Observed `json:",inline"`
}

// SkillStatus is what the controller has seen of a Skill.
type SkillStatus struct {
	Observed `json:",inline"`
}

// PlaybookStatus is what the controller has seen of a Playbook.
type PlaybookStatus struct {
	Observed `json:",inline"`
}
