// Package scenario plays scripted conversations through a real station, with stubbed tool servers
// and a stand-in for the model. docs/testing.md describes the files.
package scenario

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

// Scenario is one conversation, with what must happen in it.
type Scenario struct {
	Name string `json:"name"`
	// Caller is the station's first token if it is nil.
	Caller *Caller `json:"caller"`
	// Mode is the mode in force, taken as proved for every playbook.
	Mode calibration.Mode `json:"mode"`
	// Now is when the scenario starts, or zero for the present.
	Now   Time    `json:"now"`
	Tools Answers `json:"tools"`
	Steps []*Step `json:"steps"`

	// File and Line are where the scenario is written.
	File string `json:"-"`
	Line int    `json:"-"`
}

// Time is a time with its zone.
type Time time.Time

// Answers holds what each upstream tool answers. Any other answers {}.
type Answers map[string]json.RawMessage

// Caller is written as the name of one of the station's tokens, or in full.
type Caller struct {
	Token  string                     `json:"-"`
	ID     string                     `json:"id"`
	Groups []string                   `json:"groups"`
	Claims map[string]json.RawMessage `json:"claims"`
}

// Step is one action, its circumstances, and what must come of it.
type Step struct {
	// A step has exactly one of these. See actions.
	Call   string           `json:"call"`
	Submit bool             `json:"submit"`
	Remove string           `json:"remove"`
	Pick   *int             `json:"pick"`
	Event  string           `json:"event"`
	Wait   *metav1.Duration `json:"wait"`
	// Confirm is the person's press of the widget's button.
	Confirm bool `json:"confirm"`
	// Approve and Reject name the caller who decides on the room's first line that waits.
	Approve *Caller `json:"approve"`
	Reject  *Caller `json:"reject"`
	Reason  string  `json:"reason"`

	Args   map[string]json.RawMessage `json:"args"`
	Caller *Caller                    `json:"caller"`
	Room   string                     `json:"room"`
	// Tools holds from this step on.
	Tools Answers `json:"tools"`
	// Retry has a submit name each errored line in its retry list.
	Retry bool `json:"retry"`
	// Fail names the upstream tools whose server rejects the call during this step, Error those that
	// answer with an error, and Timeout those that get the call and never answer.
	Fail    []string           `json:"fail"`
	Error   []string           `json:"error"`
	Timeout []string           `json:"timeout"`
	Scores  map[string]float64 `json:"scores"`
	Expect  Expectation        `json:"expect"`

	action *action
	source manifest.Value
}

// Expectation is what must come of a step. What is nil is not checked, but for Refusal.
type Expectation struct {
	// Refusal is empty if the step must not be refused.
	Refusal string `json:"refusal"`
	Message string `json:"message"`
	// WouldRefuse is the code with which an auditing rule would have refused, or null for none.
	WouldRefuse json.RawMessage `json:"wouldRefuse"`
	// Playbook and Band are a text, or null for none.
	Playbook   json.RawMessage   `json:"playbook"`
	Band       json.RawMessage   `json:"band"`
	Steps      map[string]string `json:"steps"`
	Lines      []string          `json:"lines"`
	Blockers   []string          `json:"blockers"`
	Candidates []string          `json:"candidates"`
	Calls      map[string]string `json:"calls"`
	Sent       []Sent            `json:"sent"`
	Hidden     []string          `json:"hidden"`
}

// Sent is a call that a tool server got. An expectation may leave Args out.
type Sent struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args,omitempty"`
}
