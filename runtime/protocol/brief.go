package protocol

// ViewKey is the key in a result's _meta of the View that its Brief was made from. Hosts do not show _meta to the model.
const ViewKey = "convoy.dev/view"

// GuidanceKey is the field that holds the Brief in a tool server's own structured content. It has a prefix because a
// program could take a plain next for the tool's own, such as the cursor of another page.
const GuidanceKey = "convoy.dev/guidance"

// HeadersKey is the field that holds a REST server's response headers in its own structured content.
const HeadersKey = "convoy.dev/headers"

// View is the whole state of a room, for the widget and for programs.
type View struct {
	Selection *SelectionView `json:"selection"`
	Journey   *JourneyView   `json:"journey,omitempty"`
}

// Brief is an Answer as a model reads it. Its fields have the same names and meanings, so it can be decoded as an Answer.
type Brief struct {
	Notices   []string        `json:"notices,omitempty"`
	Refusal   *Refusal        `json:"refusal,omitempty"`
	Result    any             `json:"result,omitempty"`
	Headers   map[string]any  `json:"headers,omitempty"`
	Line      *BriefLine      `json:"line,omitempty"`
	Offers    []OfferView     `json:"offers,omitzero"`
	Selection *BriefSelection `json:"selection,omitempty"`
	Journey   *BriefJourney   `json:"journey,omitempty"`
	Guidance  *Guidance       `json:"guidance,omitempty"`
	Submit    *SubmitResult   `json:"submit,omitempty"`
	Updates   []Update        `json:"updates,omitempty"`
	Next      string          `json:"next,omitempty"`
}

// BriefLine is a shortened LineView.
type BriefLine struct {
	ID    string `json:"id"`
	Kind  string `json:"kind,omitempty"`
	Label string `json:"label,omitempty"`
	State State  `json:"state"`
	// Item is the whole item. Main has only some of its fields: the main ones, and those that the agent has not seen.
	Item    map[string]any `json:"item,omitempty"`
	Main    map[string]any `json:"main,omitempty"`
	Values  map[string]any `json:"values,omitempty"`
	Confirm string         `json:"confirm,omitempty"`
}

// BriefSelection is a shortened SelectionView.
type BriefSelection struct {
	Digest   string        `json:"digest"`
	Lines    []BriefLine   `json:"lines"`
	Blockers []BlockerView `json:"blockers"`
	Sends    []string      `json:"sends,omitempty"`
}

// BriefJourney is a shortened JourneyView. It has no steps if they have not changed.
type BriefJourney struct {
	Playbook string      `json:"playbook"`
	Steps    []BriefStep `json:"steps,omitempty"`
}

// BriefStep is a shortened StepView.
type BriefStep struct {
	Task     string `json:"task"`
	Label    string `json:"label"`
	Required bool   `json:"required"`
	State    string `json:"state"`
	// Sent is set for a write step that is done.
	Sent   *bool    `json:"sent,omitempty"`
	Exit   bool     `json:"exit,omitempty"`
	Run    *RunView `json:"run,omitempty"`
	Reason string   `json:"reason,omitempty"`
}
