package protocol

import (
	"strings"
	"time"

	"convoy.dev/convoy/runtime/protocol/catalog"
)

// LineView is a line as the agent sees it.
type LineView struct {
	ID    string         `json:"id"`
	Skill string         `json:"skill"`
	Kind  string         `json:"kind"`
	Task  string         `json:"task,omitempty"`
	Label string         `json:"label"`
	Item  map[string]any `json:"item"`
	State State          `json:"state"`
	// Values has the computed values that the line sends, and Confirm is what the person is asked about it.
	Values  map[string]any `json:"values,omitempty"`
	Confirm string         `json:"confirm,omitempty"`
	// PartlySent is true if sending has begun and not finished, so that the line cannot be removed.
	PartlySent bool `json:"partlySent,omitempty"`
}

// LineName names a line that may have left the selection.
type LineName struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

var mention = catalog.Define("MentionLine", "Label", "ID")

// Mention returns the words with which a sentence refers to the line. A label stays on one line, whatever an agent has put in it.
func (l LineName) Mention() catalog.Sentence {
	return mention.With(strings.Join(strings.Fields(l.Label), " "), l.ID)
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
	// Sent is true once every line of a write step has been sent. A step is already done when its line is staged.
	Sent bool `json:"sent,omitempty"`
	// Setback is set if the last attempt at an open step was rejected or has failed.
	Setback Setback `json:"setback,omitempty"`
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

// Setback is the way in which an attempt at a step has gone wrong.
type Setback string

// The setbacks.
const (
	SetbackRejected Setback = "rejected"
	SetbackFailed   Setback = "failed"
)

// Obstacle is what the gateway already knows would refuse a call, whatever its arguments.
type Obstacle struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Remedy
}

// Remedy is what can be done now, and may remove an obstacle.
type Remedy struct {
	// CallFirst lists tools, of which one is enough.
	CallFirst []string `json:"callFirst,omitempty"`
	// OpenFirst names a playbook outside of which the tool that would help is refused.
	OpenFirst string `json:"openFirst,omitempty"`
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
	// UpdateAbandoned has the pending Lines that were dropped when the caller left a journey.
	UpdateAbandoned = "abandoned"
	// UpdateReplaced and UpdateRemoved have the Line that has gone, and the pending Lines that were written for it.
	UpdateReplaced = "replaced"
	UpdateRemoved  = "removed"
	// UpdateExpired has the Lines that were never sent when the room expired.
	UpdateExpired = "expired"
)

// Update is something that the gateway has done of its own accord, or as a consequence of a call. The agent is told once, in the next answer.
type Update struct {
	Type     string        `json:"type"`
	Playbook string        `json:"playbook,omitempty"`
	Task     string        `json:"task,omitempty"`
	Label    string        `json:"label,omitempty"`
	Result   any           `json:"result,omitempty"`
	Reason   string        `json:"reason,omitempty"`
	Calls    []*CallReport `json:"calls,omitempty"`
	Line     LineName      `json:"line,omitzero"`
	Lines    []LineName    `json:"lines,omitempty"`
	// SameResult replaces Result if the answer's main result is the same.
	SameResult bool `json:"sameResult,omitempty"`
	// More counts the lines that Lines leaves out.
	More int `json:"more,omitempty"`
	// BeforeCall is true if it happened before the call that is being answered was judged.
	BeforeCall bool `json:"beforeCall,omitempty"`
	// Partial is true if a journey that was undone or abandoned has sent calls that stay in place.
	Partial bool `json:"partial,omitempty"`
	// Runs counts the finished runs of a forEach that stay in place after an undo.
	Runs int `json:"runs,omitempty"`
}

// MethodView is one way of doing a step.
type MethodView struct {
	Name string `json:"name"`
	Tool string `json:"tool"`
	Kind string `json:"kind,omitempty"`
	// TakesKind is true if a call of the tool has to name its kind.
	TakesKind bool `json:"takesKind,omitempty"`
	// Args is set if only a read with exactly these arguments counts.
	Args map[string]any `json:"args,omitzero"`
	Exit bool           `json:"exit,omitempty"`
	// Immediate is true for a write that is sent at once.
	Immediate bool `json:"immediate,omitempty"`
	// Suggested is true if the model thinks that the person wants this method.
	Suggested bool `json:"suggested,omitempty"`
	// Obstacle is set if the step is open, and a call of the tool would still be refused.
	Obstacle *Obstacle `json:"obstacle,omitempty"`
}
