package plan

import (
	"encoding/json"
	"time"

	"convoy.dev/convoy/internal/exactjson"
)

// The types in this file are what Progress is computed from. Those with JSON tags are stored in a room.
//
// Facts are ordered by a room's clock, which counts the reads that it has recorded. A read was made after a call if
// its Clock is greater than the call's.

// Line is a line of the selection.
type Line struct {
	Skill, Kind string
	Item        map[string]any
	// Task is nil if the line belongs to no task. Method is nil if no method of that task takes its kind.
	Task   *Task
	Method *Method
	// Subject holds the line's variables, unless SubjectErr says why they cannot be evaluated.
	Subject    map[string]any
	SubjectErr error
	// New is true for a line that is being judged, and is not in the selection yet.
	New bool
	// Started is true if a call may have arrived, Sent if at most a notify is left, and Submitted if nothing is left.
	Started, Sent, Submitted bool
	// Clock is when the line was sent.
	Clock int
}

// Read is a read that has answered without an error.
type Read struct {
	Clock int            `json:"clock"`
	Time  time.Time      `json:"time"`
	Skill string         `json:"skill"`
	Args  map[string]any `json:"args"`
	// Given holds the arguments of a read of the gateway, if the skill's schema has converted or completed them.
	Given map[string]any `json:"given,omitzero"`
	// Response stays encoded until an expression needs it. It is nil if no expression could read it when it was made.
	Response json.RawMessage `json:"response,omitempty"`

	decoded any
}

func (r *Read) value() any {
	if r.decoded == nil {
		r.decoded, _ = exactjson.Decode(r.Response) // It was valid JSON when the room was decoded.
	}
	return r.decoded
}

// Change records that a call or an undo of a journey may have arrived, which makes earlier reads stale for other journeys.
type Change struct {
	Journey string `json:"journey"`
	Clock   int    `json:"clock"`
	// Subject holds the variables of the call's run.
	Subject map[string]any `json:"subject,omitempty"`
}

// Record is what a journey has decided for good, and cannot be worked out again from its lines and reads. Its maps
// are keyed by a task's Path.
type Record struct {
	// Answers has the answers that read steps had when a line that waits for them was about to be sent.
	Answers map[string]*Answer `json:"answers,omitempty"`
	Runs    map[string]*Run    `json:"runs,omitempty"`
	Choices map[string]*Choice `json:"choices,omitempty"`
	// Variables has the variables that a task's own expressions had read when its lines were about to be sent.
	Variables map[string]map[string]any `json:"variables,omitempty"`
	// Skipped lists the tasks that an edit has added in front of something that was already sent.
	Skipped []string `json:"skipped,omitempty"`
	// Finished lists the lines of the finished runs of each forEach, for $selection.
	Finished []FinishedLine `json:"finished,omitempty"`
}

// Answer is the state of a read step.
type Answer struct {
	// Read is the latest read that fits the step, or nil. Subject holds its variables.
	Read    *Read          `json:"read"`
	Subject map[string]any `json:"subject,omitempty"`
	// DoneAt is the clock of the first read that did the step. It is 0 if the step is not done now.
	DoneAt int `json:"doneAt"`
}

// Run is the state of a task that runs a playbook.
type Run struct {
	// Handed holds the variables that the task has set. They and Remaining, which starts with the current element,
	// apply once a line has started to be sent.
	Handed    map[string]any `json:"handed,omitempty"`
	Remaining []any          `json:"remaining,omitempty"`
	// Finished counts the finished runs of a forEach, and Since is when the last one finished.
	Finished int `json:"finished,omitempty"`
	Since    int `json:"since,omitempty"`
	// Results is the JSON list of their results. It stays encoded, because nothing reads it before the last run.
	Results json.RawMessage `json:"results,omitempty"`
	// Sent is true if a finished run has sent a line. Until then the list can change, and Passed holds the elements
	// whose runs are finished.
	Sent   bool  `json:"sent,omitempty"`
	Passed []any `json:"passed,omitempty"`
	// LastOuter and LastHanded hold the variables of the task's playbook, and of the run itself, when the last of
	// Passed finished. If either changes, those runs were about something else.
	LastOuter  map[string]any `json:"lastOuter,omitempty"`
	LastHanded map[string]any `json:"lastHanded,omitempty"`
}

// Choice is what the model has made of a task under choose: clm.
type Choice struct {
	// Basis identifies the text and the methods that were scored.
	Basis string `json:"basis"`
	// Picked names the only method that is allowed, or is "" if the person chooses. Fallback is true unless the model picked it.
	Picked    string `json:"picked,omitempty"`
	Fallback  bool   `json:"fallback,omitempty"`
	Suggested string `json:"suggested,omitempty"`
	// Recorded is true if the choice is stored as a decision, which the room can label.
	Recorded bool `json:"recorded,omitempty"`
}

// FinishedLine is a line of a finished run. If no expression can read its Item, one entry stands for all the lines of its kind.
type FinishedLine struct {
	// Loop is the path of the task that has the forEach.
	Loop  string         `json:"loop"`
	Skill string         `json:"skill"`
	Kind  string         `json:"kind"`
	Item  map[string]any `json:"item,omitempty"`
}
