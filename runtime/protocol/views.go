package protocol

// LineView is a line as the agent sees it.
type LineView struct {
	ID    string         `json:"id"`
	Skill string         `json:"skill"`
	Kind  string         `json:"kind"`
	Task  string         `json:"task,omitempty"`
	Label string         `json:"label"`
	Item  map[string]any `json:"item"`
	State State          `json:"state"`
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
	Task     string `json:"task"`
	Label    string `json:"label"`
	Required bool   `json:"required"`
	State    string `json:"state"`
	// MissingKinds lists the kinds of line that would complete an open step. For a waiting step, it lists
	// those that would complete the steps that it waits for.
	MissingKinds []string     `json:"missingKinds"`
	Methods      []MethodView `json:"methods"`
}

// MethodView is one way of doing a step.
type MethodView struct {
	Name string `json:"name"`
	Tool string `json:"tool"`
	Kind string `json:"kind,omitempty"`
}
