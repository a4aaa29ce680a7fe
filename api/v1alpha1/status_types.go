package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Observed holds the status fields that all three kinds have.
type Observed struct {
	// observedGeneration is the generation of the object that the conditions describe. It is -1
	// until the controller has seen the object.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions say whether the object is accepted and served, and if not, why. Accepted is True
	// if the compiler has no refusal for the object. Ready is True if this generation is being served.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// StationStatus is the observed state of a Station.
type StationStatus struct {
	Observed `json:",inline"`

	// url is the MCP endpoint at which agents inside the cluster reach the station.
	// +optional
	URL string `json:"url,omitempty"`

	// revision identifies the bundle in service, which is the set of specs that the gateway serves.
	// Each entry of the audit log records a revision.
	// +optional
	Revision string `json:"revision,omitempty"`

	// skills is the number of Skills in the bundle in service.
	// +optional
	Skills int32 `json:"skills"`

	// playbooks is the number of Playbooks in the bundle in service.
	// +optional
	Playbooks int32 `json:"playbooks"`

	// guidance says how much the model may currently do, and on what evidence.
	// +optional
	Guidance GuidanceStatus `json:"guidance,omitzero"`
}

// GuidanceStatus is the current mode, and the evidence for it.
type GuidanceStatus struct {
	// maxMode is the current mode for opening playbooks. It is observe until the station is Calibrated, and then equals
	// spec.guidance.maxMode, unless spec.calibration.promotion says otherwise. It is never raised
	// while the gateway does not answer the operator.
	// +kubebuilder:validation:Enum=observe;suggest;enforce
	// +optional
	MaxMode string `json:"maxMode,omitempty"`

	// reason says why the station is in this mode. It is the reason of the Calibrated condition, or
	// Ceiling, AwaitingApproval, Unchecked or NotObserved.
	// +optional
	Reason string `json:"reason,omitempty"`

	// message explains the reason, and says what to do next.
	// +optional
	Message string `json:"message,omitempty"`

	// doors lists the evidence for each door. A door is a point at which the model may open a
	// playbook: a seek_guidance call, or a write made while no playbook is open.
	// +listType=map
	// +listMapKey=door
	// +kubebuilder:validation:MaxItems=2
	// +optional
	Doors []DoorStatus `json:"doors,omitempty"`

	// choices lists the mode and the evidence of each task under choose: clm. Each one is proved
	// separately from the others, and from the doors. It is absent if no task has choose: clm.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Choices []ChoiceStatus `json:"choices,omitempty"`
}

// ChoiceStatus says how much the model may do when it chooses the method of one task, and on what evidence.
type ChoiceStatus struct {
	// name is the playbook and the task, as playbook/task.
	Name string `json:"name"`

	// maxMode is the current mode of this choice. In observe the person chooses, in suggest the
	// model also suggests a method, and in enforce it may pick one. It is observe until the evidence
	// meets spec.calibration, and then equals spec.guidance.maxMode, unless spec.calibration.promotion
	// says otherwise. It is never raised while the gateway does not answer the operator.
	// +kubebuilder:validation:Enum=observe;suggest;enforce
	MaxMode string `json:"maxMode"`

	// reason says why the choice is in this mode. It has the same values as status.guidance.reason.
	Reason string `json:"reason"`

	// message explains the reason, and says what to do next.
	Message string `json:"message"`

	// evidence counts the held-out decisions at the choice's own door.
	Evidence DoorStatus `json:"evidence"`

	// driftAlarm is true while a drift alarm is active. The counts then cover only the decisions since it fired.
	// +optional
	DriftAlarm bool `json:"driftAlarm,omitempty"`
}

// DoorStatus counts the held-out decisions at one door. These are the decisions that are used to
// evaluate the model and not to train it.
type DoorStatus struct {
	// door is seek_guidance or write. For a choice of method, it is method:playbook/task.
	Door string `json:"door"`

	// rooms is the number of rooms that have a held-out decision, in any band.
	Rooms int64 `json:"rooms"`

	// right is the number of decisions in the enforce band that agree with their label.
	Right int64 `json:"right"`

	// wrong is the number of decisions in the enforce band that disagree with their label or have no label.
	Wrong int64 `json:"wrong"`

	// awaiting is the number of wrong decisions that have no label yet.
	Awaiting int64 `json:"awaiting"`
}

// Auditing says whether an object's rules are enforced or only audited in the bundle in service.
type Auditing struct {
	// enforcement is audit if the object or one of its guards is in audit mode (a dry run), and enforce otherwise.
	// +optional
	Enforcement string `json:"enforcement,omitempty"`

	// wouldRefuse is the number of calls that the object's rules in audit mode would have refused,
	// counted from when it first had such a rule.
	// +optional
	WouldRefuse *int64 `json:"wouldRefuse,omitempty"`
}

// SkillStatus is the observed state of a Skill.
type SkillStatus struct {
	Observed `json:",inline"`
	Auditing `json:",inline"`

	// tool is the skill's name in the agent's tool list, according to the bundle in service.
	// +optional
	Tool string `json:"tool,omitempty"`

	// effect is write if the skill has kinds, and read otherwise.
	// +optional
	Effect string `json:"effect,omitempty"`
}

// PlaybookStatus is the observed state of a Playbook.
type PlaybookStatus struct {
	Observed `json:",inline"`
	Auditing `json:",inline"`

	// tasks is the number of tasks in the playbook.
	// +optional
	Tasks int32 `json:"tasks,omitempty"`

	// opensBy is a comma-separated list of what can open the playbook in the bundle in service:
	// start, event, autoTrigger, when and model. The model opens it only once the station is in enforce mode.
	// +optional
	OpensBy string `json:"opensBy,omitempty"`
}
