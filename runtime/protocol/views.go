package protocol

import "time"

// LineView is a line as the agent sees it.
type LineView struct {
	ID      string         `json:"id"`
	Skill   string         `json:"skill"`
	Kind    string         `json:"kind"`
	Task    string         `json:"task,omitempty"`
	Label   string         `json:"label"`
	Item    map[string]any `json:"item"`
	State   State          `json:"state"`
	Values  map[string]any `json:"values,omitempty"`
	Confirm string         `json:"confirm,omitempty"`
}

// OfferView is an offer as the agent sees it.
type OfferView struct {
	ID    string         `json:"id"`
	Kind  string         `json:"kind"`
	Label string         `json:"label"`
	Item  map[string]any `json:"item"`
}

// BlockerView is one reason why the selection cannot be submitted.
type BlockerView struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Line    string `json:"line,omitempty"`
}

// SelectionView is the selection as the agent sees it.
type SelectionView struct {
	Digest   string        `json:"digest"`
	Lines    []LineView    `json:"lines"`
	Blockers []BlockerView `json:"blockers"`
	// Sends is set if a pending line is an exit. It lists the only lines that a submit would send.
	Sends []string `json:"sends,omitempty"`
}

// JourneyView is the open journey as the agent sees it.
type JourneyView struct {
	Playbook string     `json:"playbook"`
	Goal     string     `json:"goal"`
	OpenedBy string     `json:"openedBy"`
	Steps    []StepView `json:"steps"`
}

// The states of a step.
const (
	StepDone    = "done"
	StepOpen    = "open"
	StepWaiting = "waiting"
)

// StepView is one step of the open journey.
type StepView struct {
	// Task is the task's path, such as each/drain for a step of a sub-playbook.
	Task     string `json:"task"`
	Label    string `json:"label"`
	Required bool   `json:"required"`
	State    string `json:"state"`
	// MissingKinds lists the kinds of line that would complete an open step. For a waiting step, it lists
	// those that would complete the steps that it waits for.
	MissingKinds []string     `json:"missingKinds"`
	Methods      []MethodView `json:"methods"`
	// Read is true for a read step, and Exit for a step that ends the journey.
	Read bool `json:"read,omitempty"`
	Exit bool `json:"exit,omitempty"`
	// Run is set for a step that a forEach repeats. It describes the innermost forEach.
	Run *RunView `json:"run,omitempty"`
	// Subject has the values that a call must be about, as far as they are known.
	Subject map[string]any `json:"subject,omitempty"`
	// Wait is set while the gateway repeats the step's read, and once that has timed out.
	Wait *WaitView `json:"wait,omitempty"`
	// Reason says why the step cannot open, or why the last read has not done it.
	Reason string `json:"reason,omitempty"`
	// Stalled is true if no call can do the step until an earlier read has given another answer.
	Stalled bool `json:"stalled,omitempty"`
}

// RunView is the position of the current run of a forEach, counted from 1.
type RunView struct {
	Position int `json:"position"`
	Count    int `json:"count"`
}

// WaitView is the gateway's wait for the until of a read step.
type WaitView struct {
	Deadline time.Time `json:"deadline"`
	TimedOut bool      `json:"timedOut,omitempty"`
}

// The types of Update.
const (
	// UpdateRead is a read that the gateway has made for a step. It has a Result or a Reason.
	UpdateRead     = "read"
	UpdateTimedOut = "timedOut"
	// UpdateNotUndone is a failure after which nothing could be undone, for a Reason.
	UpdateNotUndone = "notUndone"
	// UpdateUndo has the Calls that an undo has made. The last is not sent if an admin is needed.
	UpdateUndo      = "undo"
	UpdateCompleted = "completed"
	UpdateExited    = "exited"
	UpdateUndone    = "undone"
	UpdateRestarted = "restarted"
)

// Update is something that the gateway has done in a journey of its own accord. The agent is told once, in the next answer.
type Update struct {
	Type     string        `json:"type"`
	Playbook string        `json:"playbook,omitempty"`
	Task     string        `json:"task,omitempty"`
	Label    string        `json:"label,omitempty"`
	Result   any           `json:"result,omitempty"`
	Reason   string        `json:"reason,omitempty"`
	Calls    []*CallReport `json:"calls,omitempty"`
	// BeforeCall is true if it happened before the call that is being answered was judged.
	BeforeCall bool `json:"beforeCall,omitempty"`
	// Partial is true if a journey that was undone has sent other calls too, which stay in place.
	Partial bool `json:"partial,omitempty"`
}

// MethodView is one way of doing a step.
type MethodView struct {
	Name string `json:"name"`
	Tool string `json:"tool"`
	Kind string `json:"kind,omitempty"`
	// Args is set if only a read with exactly these arguments counts.
	Args map[string]any `json:"args,omitzero"`
	Exit bool           `json:"exit,omitempty"`
	// Suggested is true if the model thinks that the person wants this method.
	Suggested bool `json:"suggested,omitempty"`
}
