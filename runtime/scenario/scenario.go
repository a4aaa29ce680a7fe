// Package scenario plays scripted conversations through a real station, with stubs for the tool servers and the
// ranker. docs/testing.md describes the file format.
package scenario

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/internal/yamldoc"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

// Scenario is one conversation and its expected results.
type Scenario struct {
	Name string `json:"name"`
	// Caller defaults to the station's first token.
	Caller *Caller `json:"caller"`
	// Mode is the guidance mode. Every playbook is treated as calibrated for that mode.
	Mode calibration.Mode `json:"mode"`
	// Now is the time at which the scenario starts. Defaults to the current time.
	Now   Time    `json:"now"`
	Tools Answers `json:"tools"`
	Steps []*Step `json:"steps"`

	// File and Line are where the scenario is written.
	File string `json:"-"`
	Line int    `json:"-"`
}

// Time is a time with its zone.
type Time time.Time

// Answers maps upstream tools to their responses. A tool that is not listed responds with {}.
type Answers map[string]json.RawMessage

// Caller is written either as the name of one of the station's tokens, or as {id, groups, claims}.
type Caller struct {
	Token  string                     `json:"-"`
	ID     string                     `json:"id"`
	Groups []string                   `json:"groups"`
	Claims map[string]json.RawMessage `json:"claims"`
}

// Step is one action, the conditions under which it runs, and its expected results.
type Step struct {
	// A step has exactly one of these. See actions.
	Call   string           `json:"call"`
	Submit bool             `json:"submit"`
	Remove string           `json:"remove"`
	Pick   *int             `json:"pick"`
	Event  string           `json:"event"`
	Wait   *metav1.Duration `json:"wait"`
	// Confirm simulates the person pressing the widget's confirm button.
	Confirm bool `json:"confirm"`
	// Approve and Reject name the caller who decides on the room's first line that is waiting for approval.
	Approve *Caller `json:"approve"`
	Reject  *Caller `json:"reject"`
	Reason  string  `json:"reason"`

	Args   map[string]json.RawMessage `json:"args"`
	Caller *Caller                    `json:"caller"`
	Room   string                     `json:"room"`
	// Said is the person's own words, which the host passes with the call.
	Said string `json:"said"`
	// Tools sets responses for this step and all later steps.
	Tools Answers `json:"tools"`
	// Retry makes a submit include every errored line in its retry list.
	Retry bool `json:"retry"`
	// Fail, Error and Timeout name the upstream tools that misbehave during this step. With Fail, the server rejects
	// the call. With Error, the tool responds with an error. With Timeout, the tool receives the call and never
	// responds.
	Fail    []string           `json:"fail"`
	Error   []string           `json:"error"`
	Timeout []string           `json:"timeout"`
	Scores  map[string]float64 `json:"scores"`
	Expect  Expectation        `json:"expect"`

	action *action
	source *yamldoc.Node
}

// Expectation is the expected result of a step. Fields that are not set are not checked, except for Refusal.
type Expectation struct {
	// Refusal is empty if the step must not be refused.
	Refusal string `json:"refusal"`
	Message string `json:"message"`
	// WouldRefuse is the code with which a rule in audit mode would have refused the call, or null for none.
	WouldRefuse json.RawMessage `json:"wouldRefuse"`
	// Playbook and Band are a string, or null for none.
	Playbook   json.RawMessage   `json:"playbook"`
	Band       json.RawMessage   `json:"band"`
	Steps      map[string]string `json:"steps"`
	Lines      []string          `json:"lines"`
	Blockers   []string          `json:"blockers"`
	Candidates []string          `json:"candidates"`
	Calls      map[string]string `json:"calls"`
	Sent       []Sent            `json:"sent"`
	Shown      []string          `json:"shown"`
	Hidden     []string          `json:"hidden"`
	// Tools lists the skills' tools in the room's tool list.
	Tools []string `json:"tools"`
	// Updates lists the types of the updates that the agent gets in this step, in order.
	Updates []string `json:"updates"`
	// Unsettled counts the lines on the admin's list.
	Unsettled *int `json:"unsettled"`
}

// Sent is a call that a tool server received. An expectation may omit Args.
type Sent struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args,omitempty"`
}
