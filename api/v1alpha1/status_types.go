package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Observed is the part of a status that all three kinds have.
type Observed struct {
	// observedGeneration is the generation that the conditions speak of. It is -1 until the
	// controller has seen the object.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions say whether the object is accepted and served, and if not, why. Accepted is true if
	// the compiler refuses nothing in it, and Ready if this generation is being served.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// StationStatus is what the controller has seen of a Station.
type StationStatus struct {
	Observed `json:",inline"`

	// url is where agents inside the cluster reach the station over MCP.
	// +optional
	URL string `json:"url,omitempty"`

	// revision names the bundle in service. Each entry of the audit log carries one.
	// +optional
	Revision string `json:"revision,omitempty"`

	// skills is how many Skills the bundle in service holds.
	// +optional
	Skills int32 `json:"skills"`

	// playbooks is how many Playbooks the bundle in service holds.
	// +optional
	Playbooks int32 `json:"playbooks"`

	// guidance says how far the model may act, and on what evidence.
	// +optional
	Guidance GuidanceStatus `json:"guidance,omitzero"`
}

// GuidanceStatus is the mode in force, and the evidence for it.
type GuidanceStatus struct {
	// maxMode is the mode in force. It is observe until the station is Calibrated, and then
	// spec.guidance.maxMode, unless spec.calibration.promotion says otherwise. It never rises while
	// the gateway does not answer.
	// +kubebuilder:validation:Enum=observe;suggest;enforce
	// +optional
	MaxMode string `json:"maxMode,omitempty"`

	// reason says why the mode is what it is: that of the Calibrated condition, or Ceiling,
	// AwaitingApproval, Unchecked or NotObserved.
	// +optional
	Reason string `json:"reason,omitempty"`

	// message says the same in a sentence, with what to do next.
	// +optional
	Message string `json:"message,omitempty"`

	// doors has the evidence at each place where the model may open a playbook.
	// +listType=map
	// +listMapKey=door
	// +kubebuilder:validation:MaxItems=2
	// +optional
	Doors []DoorStatus `json:"doors,omitempty"`
}

// DoorStatus counts the decisions that judge the model at one door.
type DoorStatus struct {
	// door is seek_guidance or write.
	Door string `json:"door"`

	// rooms is how many rooms have a judging decision, in any band.
	Rooms int64 `json:"rooms"`

	// right is how many decisions in the enforce band agree with their label.
	Right int64 `json:"right"`

	// wrong is how many decisions in the enforce band have another label, or none.
	Wrong int64 `json:"wrong"`

	// awaiting is how many of the wrong ones have no label yet.
	Awaiting int64 `json:"awaiting"`
}

// Auditing says whether an object's rules bind, in the bundle in service.
type Auditing struct {
	// enforcement is audit if the object, or one of its guards, is only being tried, and else enforce.
	// +optional
	Enforcement string `json:"enforcement,omitempty"`

	// wouldRefuse is how many calls its auditing rules would have refused, since it has had any.
	// +optional
	WouldRefuse *int64 `json:"wouldRefuse,omitempty"`
}

// SkillStatus is what the controller has seen of a Skill.
type SkillStatus struct {
	Observed `json:",inline"`
	Auditing `json:",inline"`

	// tool is the skill's name in the agent's list, in the bundle in service.
	// +optional
	Tool string `json:"tool,omitempty"`

	// effect is read or write.
	// +optional
	Effect string `json:"effect,omitempty"`
}

// PlaybookStatus is what the controller has seen of a Playbook.
type PlaybookStatus struct {
	Observed `json:",inline"`
	Auditing `json:",inline"`

	// tasks is how many tasks the playbook has.
	// +optional
	Tasks int32 `json:"tasks,omitempty"`

	// opensBy lists what opens the playbook in the bundle in service, with commas between: start,
	// event, autoTrigger, when, and model once the station is in enforce.
	// +optional
	OpensBy string `json:"opensBy,omitempty"`
}
