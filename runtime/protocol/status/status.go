// Package status is what a gateway tells the operator about itself. It imports nothing heavy.
package status

import "convoy.dev/convoy/runtime/guidance/calibration"

// Path is where the admin port serves the Report.
const Path = "/admin/status"

// Audience is the audience of the service account tokens that a station accepts: those of its
// callers, and the one with which the operator reads the Report.
func Audience(namespace, station string) string { return "convoy.dev/" + namespace + "/" + station }

// Report is the state of one gateway.
type Report struct {
	// Revision names the plan being served.
	Revision   string                  `json:"revision"`
	Mode       calibration.Mode        `json:"mode"`
	Conditions []calibration.Condition `json:"conditions"`
	Doors      []calibration.Evidence  `json:"doors"`
	// Reason and Message say why the mode is what it is.
	Reason    string     `json:"reason"`
	Message   string     `json:"message"`
	Model     Model      `json:"model"`
	Upstreams []Upstream `json:"upstreams"`
	// UnknownCalls is how many calls waited to be settled, at most half a minute ago.
	UnknownCalls int `json:"unknownCalls"`
	// UnreadableRooms is how many stored rooms could not be decoded when upkeep last came across them.
	UnreadableRooms int `json:"unreadableRooms"`
	// Volume is left out on PostgreSQL, and if the volume could not be measured.
	Volume *Volume `json:"volume,omitempty"`
	// WouldRefuse has each object with an auditing rule, as Kind/name, and how many calls it would have
	// refused. It is null if the store could not be read.
	WouldRefuse map[string]int64 `json:"wouldRefuse"`
	// MissingTools is in the order of the skills' names. It speaks only of upstreams that are Listed.
	MissingTools []MissingTool `json:"missingTools"`
}

// Volume is how full the volume under a SQLite store is.
type Volume struct {
	// CapacityBytes is its size, less the reserve that is kept for outcomes, admins and pruning.
	CapacityBytes int64 `json:"capacityBytes"`
	// AvailableBytes is how much of that is left, with the space that pruning has freed inside the database.
	AvailableBytes int64 `json:"availableBytes"`
	// Full is true while new writes are refused.
	Full bool `json:"full"`
}

// Model is the state of the playbooks' ranker.
type Model struct {
	// ID is the same on every replica. It is empty until a model has been trained for this revision.
	ID string `json:"id,omitempty"`
	// Labels is how many labelled requests it learnt from.
	Labels int `json:"labels"`
	// Openable lists the playbooks that have enough right decisions for it to open them.
	Openable []string `json:"openable"`
	// Pending is true while the evidence is being weighed under this revision. Doors says nothing yet.
	Pending bool `json:"pending,omitempty"`
	// Fault says why the last training failed. It holds no secret.
	Fault string `json:"fault,omitempty"`
}

// Upstream is what is known of one tool server.
type Upstream struct {
	Name string `json:"name"`
	// Reachable is true if the last request for its tool list succeeded.
	Reachable bool `json:"reachable"`
	// Listed is true once any such request has. Until then, nobody knows which tools it lacks.
	Listed bool `json:"listed"`
	// Tools is the length of its last known list.
	Tools int `json:"tools"`
	// Message says why it is not Reachable. It holds no secret.
	Message string `json:"message,omitempty"`
}

// The reasons of a MissingTool.
const (
	ToolNotListed  = "ToolNotListed"
	SchemaUnusable = "SchemaUnusable"
	ToolAppOnly    = "ToolAppOnly"
)

// MissingTool is a tool that a skill calls, and that its server lacks or describes unusably.
type MissingTool struct {
	Skill    string `json:"skill"`
	Upstream string `json:"upstream"`
	Tool     string `json:"tool"`
	Reason   string `json:"reason"`
	Message  string `json:"message"`
}
