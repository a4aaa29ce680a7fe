// Package status defines the report that a gateway serves to the operator. It has no large dependencies.
package status

import (
	"slices"

	"convoy.dev/convoy/runtime/guidance/calibration"
)

// Path is where the admin port serves the Report.
const Path = "/admin/status"

// Audience returns the audience of the service account tokens that a station accepts. It applies both to callers
// and to the operator, which reads the Report.
func Audience(namespace, station string) string { return "convoy.dev/" + namespace + "/" + station }

// Report is the state of one gateway.
type Report struct {
	// Revision names the plan being served.
	Revision   string                  `json:"revision"`
	Mode       calibration.Mode        `json:"mode"`
	Conditions []calibration.Condition `json:"conditions"`
	Doors      []calibration.Evidence  `json:"doors"`
	// Reason and Message explain the mode.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Model   Model  `json:"model"`
	// Choices has an entry for each task under choose: clm, sorted by name. The fields above are about playbooks only.
	Choices   []Choice   `json:"choices,omitempty"`
	Upstreams []Upstream `json:"upstreams"`
	// UnknownCalls is the number of calls that wait to be settled. It is at most 30 seconds old.
	UnknownCalls int `json:"unknownCalls"`
	// UnreadableRooms is the number of stored rooms that maintenance could not decode when it last read them.
	UnreadableRooms int `json:"unreadableRooms"`
	// Volume is omitted on PostgreSQL, and if the volume could not be measured.
	Volume *Volume `json:"volume,omitempty"`
	// WouldRefuse maps each object that has a rule in audit mode, as Kind/name, to the number of calls that it
	// would have refused. It is null if the store could not be read.
	WouldRefuse map[string]int64 `json:"wouldRefuse"`
	// MissingTools is sorted by skill name. It covers only the upstreams that are Listed.
	MissingTools []MissingTool `json:"missingTools"`
}

// Volume is the disk usage of the volume that holds a SQLite store.
type Volume struct {
	// CapacityBytes is the volume's size minus the reserve that is kept for outcomes, admins and pruning.
	CapacityBytes int64 `json:"capacityBytes"`
	// AvailableBytes is the unused capacity, including the space that pruning has freed inside the database.
	AvailableBytes int64 `json:"availableBytes"`
	// Full is true while new writes are refused.
	Full bool `json:"full"`
}

// MaxChoices is the number of tasks under choose: clm that can have a model. It keeps a report, a Station's status
// and the gateway's memory bounded. Any further choices stay in observe mode.
const MaxChoices = 256

// Choice is the state of one task under choose: clm.
type Choice struct {
	// Name is playbook/task.
	Name string `json:"name"`
	calibration.ModeStatus
	Evidence calibration.Evidence `json:"evidence"`
	Model    Model                `json:"model"`
}

// AllDoors returns the evidence at the playbooks' doors, followed by that of each choice.
func (r Report) AllDoors() []calibration.Evidence {
	doors := slices.Clone(r.Doors)
	for _, choice := range r.Choices {
		doors = append(doors, choice.Evidence)
	}
	return doors
}

// Model is the state of the ranker of the playbooks, or of one choice's methods.
type Model struct {
	// ID is the same on every replica. It is empty until a model has been trained for this revision.
	ID string `json:"id,omitempty"`
	// Labels is the number of labelled requests that the model was trained on.
	Labels int `json:"labels"`
	// Openable lists the playbooks that have enough correct decisions for the model to open them, or the methods
	// that have enough for it to pick them.
	Openable []string `json:"openable"`
	// Pending is true while the evidence is being evaluated for this revision. Until then, the counts in
	// Report.Doors or Choice.Evidence are not meaningful.
	Pending bool `json:"pending,omitempty"`
	// Fault is the reason that the last training failed. It contains no secrets.
	Fault string `json:"fault,omitempty"`
}

// Upstream is the state of one tool server.
type Upstream struct {
	Name string `json:"name"`
	// Reachable is true if the last request for its tool list succeeded.
	Reachable bool `json:"reachable"`
	// Listed is true once any request for its tool list has succeeded. Until then, its missing tools are not
	// known.
	Listed bool `json:"listed"`
	// Tools is the number of tools in its last known list.
	Tools int `json:"tools"`
	// Message explains why it is not Reachable. It contains no secrets.
	Message string `json:"message,omitempty"`
}

// Values of MissingTool.Reason.
const (
	ToolNotListed  = "ToolNotListed"
	SchemaUnusable = "SchemaUnusable"
	ToolAppOnly    = "ToolAppOnly"
	InputNeeded    = "InputNeeded"
)

// MissingTool is a tool that a skill calls, but that its server does not list or describes in an unusable way.
type MissingTool struct {
	Skill    string `json:"skill"`
	Upstream string `json:"upstream"`
	Tool     string `json:"tool"`
	Reason   string `json:"reason"`
	Message  string `json:"message"`
}
