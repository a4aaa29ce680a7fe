package protocol

import (
	"encoding/json"

	"convoy.dev/convoy/runtime/guidance/calibration"
)

// Answer is the gateway's reply to a Request. Its JSON form is the structured content of the MCP result, unless it has a Brief.
type Answer struct {
	// Raw is the tool server's own result. If it is set, it is the whole answer.
	Raw json.RawMessage `json:"-"`
	// Text says the same as the structured content, because some hosts show a model only one of the two.
	Text string `json:"-"`
	// Brief, if set, is the structured content. It leaves out of the line, the selection and the journey what the agent already knows.
	Brief *Brief `json:"-"`
	// NextStep is what Next says, for programs.
	NextStep NextStep `json:"-"`
	// Prompt, if set, replaces the whole answer. Only a request with CanAsk gets one.
	Prompt *Prompt `json:"-"`
	// Secret lets the widget confirm the selection once. It must not be shown to the model.
	Secret string `json:"-"`
	// Written, if set, must be called once the answer has been written to the agent's host. Until
	// then, an equal call is treated as a repeat.
	Written func() `json:"-"`
	// ToolsChanged is true if the room's tool list is not the one that it was at the last answer.
	ToolsChanged bool `json:"-"`

	// Notices tell the agent what the other fields do not show, for example that its call was a repeat.
	Notices   []string       `json:"notices,omitempty"`
	Refusal   *Refusal       `json:"refusal,omitempty"`
	Result    any            `json:"result,omitempty"`
	Headers   map[string]any `json:"headers,omitempty"`
	Line      *LineView      `json:"line,omitempty"`
	Offers    []OfferView    `json:"offers,omitzero"`
	Selection *SelectionView `json:"selection,omitempty"`
	Journey   *JourneyView   `json:"journey,omitempty"`
	Guidance  *Guidance      `json:"guidance,omitempty"`
	Submit    *SubmitResult  `json:"submit,omitempty"`
	Updates   []Update       `json:"updates,omitempty"`
	// Next is the last line of Text, which tells the agent what to do now.
	Next string `json:"next,omitempty"`
}

// Refusal tells the agent why its call was refused.
type Refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// ID is the id of the refusal's entry in the log.
	ID string `json:"id,omitempty"`
}

// Prompt is a question that the host must show to the person. The host then repeats the call with their Consent.
type Prompt struct {
	Message, Secret string
}

// State is the state of a line, or of one of its calls.
type State string

// The states of lines and calls.
const (
	Pending   State = "pending"
	Submitted State = "submitted"
	// Sending means that the intent to make a call is stored, and that its outcome is not stored yet.
	Sending State = "sending"
	Sent    State = "sent"
	Failed  State = "failed"
	// Errored means that the tool answered with an error, which does not prove that nothing happened.
	Errored State = "errored"
	Held    State = "held"
	Unknown State = "unknown"
	// Removed means that a staged line left the selection before any of its calls was attempted.
	Removed State = "removed"
	// Dropped means that an admin gave up on the rest of a partly sent line.
	Dropped State = "dropped"
	// Undone means that a line was sent, and that its journey has since been undone.
	Undone State = "undone"
)

// The states of a submit.
const (
	Complete = "complete"
	Partial  = "partial"
)

// SubmitResult describes how a submit ended.
type SubmitResult struct {
	State string        `json:"state"`
	Calls []*CallReport `json:"calls"`
}

// CallReport describes how one call of a submit ended.
type CallReport struct {
	Skill  string   `json:"skill"`
	Call   string   `json:"call"`
	Lines  []string `json:"lines"`
	State  State    `json:"state"`
	Reason string   `json:"reason,omitempty"`
	Result any      `json:"result,omitempty"`
	// Headers holds the response headers that came with Result from a REST server.
	Headers map[string]any `json:"headers,omitempty"`
	// Label and Tool are set for an undo: the label of the line that it undoes, and the tool that it calls.
	Label string `json:"label,omitempty"`
	Tool  string `json:"tool,omitempty"`
}

// The types of Candidate.
const (
	TypePlaybook = "playbook"
	TypeSkill    = "skill"
)

// Candidate is a playbook or a skill that may be what the person wants.
type Candidate struct {
	Type        string           `json:"type"`
	Name        string           `json:"name"`
	Description string           `json:"description"`
	Score       float64          `json:"score,omitempty"`
	Band        calibration.Mode `json:"band,omitempty"`
}

// Guidance tells the agent which playbooks and skills fit the person's request.
type Guidance struct {
	Band       calibration.Mode `json:"band"`
	Opened     string           `json:"opened,omitempty"`
	Question   string           `json:"question,omitempty"`
	Candidates []Candidate      `json:"candidates"`
}
