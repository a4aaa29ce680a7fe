// Package journey holds the state of a room, and the changes that a command can make to it under a plan. It does
// no I/O and reads no clock. When a call must be sent, the package returns it, and the caller stores the intent
// and makes the call.
package journey

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
)

// Room is one conversation. EncodeRoom returns its stored form.
type Room struct {
	// UID is new for each conversation, even under a room id that was used before, so that digests and idempotency
	// keys never repeat.
	UID string `json:"uid"`
	// Serial is the last number that was given to a line or an offer.
	Serial int `json:"serial,omitempty"`
	// SelectionVersion counts the changes of the selection, and Submits the submits.
	SelectionVersion int `json:"edition,omitempty"`
	Submits          int `json:"submits,omitempty"`
	// ApprovalRequests counts the approvals asked for, and Journeys the journeys opened.
	ApprovalRequests int `json:"requests,omitempty"`
	Journeys         int `json:"journeys,omitempty"`
	// Active is the time of the caller's last activity.
	Active time.Time `json:"active"`

	// Lines are the pending lines and those that the open journey has submitted, in the order added.
	Lines   []*Line       `json:"lines,omitempty"`
	Offers  []*Offer      `json:"offers,omitempty"`
	Journey *Journey      `json:"journey,omitempty"`
	Audit   *AuditJourney `json:"trial,omitempty"`
	// Submit is the submit in flight, which holds the room.
	Submit *Submit `json:"submit,omitempty"`
	// SecretKey is the HMAC key for the secrets that a host sends with the person's confirmation.
	SecretKey string `json:"seal,omitempty"`
	// Writes are the agent's latest calls of a write, by which a repeat is recognised.
	Writes Writes `json:"writes,omitzero"`
	// Stranded lists the partly sent lines whose journey or conversation has ended, which wait for an admin. It also
	// holds the undos of such journeys.
	Stranded []*Line `json:"stranded,omitempty"`

	Memory map[string]any `json:"memory,omitempty"`
	// Answers holds the last answer of each read that an expression reads.
	Answers map[string]any `json:"answers,omitempty"`
	// History has what each skill has done, if an expression reads that. Said lists the person's latest messages.
	History map[string]*History `json:"history,omitempty"`
	Said    []string            `json:"said,omitempty"`
	ReadLog
	// AuditReads is the ReadLog as playbooks in audit mode have left it. What they read must not count for a real step.
	AuditReads *ReadLog `json:"auditReads,omitempty"`
	// Updates lists what the gateway has done and the agent has not been told.
	Updates []protocol.Update `json:"updates,omitempty"`
	// ToolList identifies the tool list as of the last answer. It is "" unless the list was narrowed to a step.
	ToolList string `json:"toolList,omitempty"`
	// StepsShown identifies the steps that the agent was last shown, and DigestShown is the digest that it was last told to submit.
	StepsShown  string `json:"stepsShown,omitempty"`
	DigestShown string `json:"digestShown,omitempty"`
	// Used names the reads that have answered and the writes that have been submitted.
	Used []string `json:"used,omitempty"`
	// SkillSequence names the skills used with no journey open, in the order of their first use.
	SkillSequence []string `json:"trail,omitempty"`
	// Request is the latest text that the agent or its host gave as the person's request.
	Request string `json:"request,omitempty"`
	// Barred names the playbooks that the model may only suggest here.
	Barred []string `json:"barred,omitempty"`
	// Predictions tracks the model's first decision at each door. SentOutsideJourney lists the kinds of line that were
	// sent with no journey open, since the first of those decisions.
	Predictions        []*Prediction `json:"decisions,omitempty"`
	SentOutsideJourney []SentKind    `json:"outside,omitempty"`
}

// Journey is an open playbook. Its progress is not stored: it follows from the lines, the reads and the plan.
type Journey struct {
	// ID lets an admin end this journey and not a later one.
	ID       string            `json:"id"`
	Playbook string            `json:"playbook"`
	OpenedBy activation.Opener `json:"openedBy"`
	OpenedAt time.Time         `json:"openedAt"`
	// Skills names the skills of the playbook's tasks. They identify the journey's lines if the playbook is deleted.
	Skills []string `json:"skills"`
	// Tasks has the paths of the playbook's tasks, once something has been sent. They show which tasks an edit has added.
	Tasks     []string   `json:"tasks,omitempty"`
	Procedure *Procedure `json:"procedure,omitempty"`
	// Setbacks has the tasks whose last line was rejected or has failed, and has left the selection, by path.
	Setbacks map[string]protocol.Setback `json:"setbacks,omitempty"`
}

// Offer is an item that a skill has shown, and that the agent can add to the selection.
type Offer struct {
	ID    string         `json:"id"`
	Skill string         `json:"skill"`
	Kind  string         `json:"kind"`
	Label string         `json:"label"`
	Item  map[string]any `json:"item"`
	Args  map[string]any `json:"args"`
}

// Line is one write, from when it is staged until it has been sent.
type Line struct {
	ID    string `json:"id"`
	Skill string `json:"skill"`
	// Tool is the skill's name in the agent's tool list. It finds the line's Skill again after a rename.
	Tool string `json:"tool,omitempty"`
	Kind string `json:"kind"`
	// Task is the path of the task of the open journey that the line belongs to, or is "".
	Task  string         `json:"task,omitempty"`
	Label string         `json:"label"`
	Item  map[string]any `json:"item"`
	// Args are the agent's arguments, kept for the guards at submit.
	Args map[string]any `json:"args"`
	// ArgsInItem is set only in the stored form. See EncodeRoom.
	ArgsInItem []string `json:"argsInItem,omitempty"`
	// Computed is set if the line's skill has values or a confirmation that the line needs.
	Computed *Computed `json:"computed,omitempty"`
	// Remembered is true once the line has been sent and has stored its facts.
	Remembered bool `json:"remembered,omitempty"`
	// ClientKey is set if the agent's host gave the write an idempotency key.
	ClientKey ClientKey `json:"clientKey,omitzero"`
	Approval  *Approval `json:"approval,omitempty"`
	// Attempts counts the calls that were made for the line, and Errors those that ended errored.
	Attempts int `json:"attempts,omitempty"`
	Errors   int `json:"errors,omitempty"`
	// RateLimitSlot is the id of the line's slot, while its skill's limits count it.
	RateLimitSlot string `json:"place,omitempty"`
	// Calls has the latest state of each call that a submit has reached, in order.
	Calls     []*Call `json:"calls,omitempty"`
	Submitted bool    `json:"submitted,omitempty"`
	// Displaces is the line that this immediate line replaces in its part. It is kept until it is known whether this
	// line was sent.
	Displaces *Line `json:"displaces,omitempty"`
	// Stale is set if the line's task has restage, and a line that it waits for has gone. It is the id of that line.
	Stale string `json:"stale,omitempty"`
	// Clock is the room's clock when the line was sent.
	Clock int `json:"clock,omitempty"`
	// Undo is set for the line that undoes a journey, which has no skill.
	Undo *Undo `json:"undo,omitempty"`

	subject evaluatedSubject
}

// Call is the state of one call of one line. The lines of a group share its key.
type Call struct {
	Name   string         `json:"name"`
	State  protocol.State `json:"state"`
	Reason string         `json:"reason,omitempty"`
	Key    string         `json:"key,omitempty"`
	// Attempt increases with each call that is made for the line. It is 0 if this call was not made.
	Attempt int `json:"attempt,omitempty"`
	// Finished is true if the outcome is unknown, but the tool server has shown that it is no longer running the call.
	Finished bool `json:"finished,omitempty"`
	// Cancelled is true if the call failed only because the agent's host had given up on it.
	Cancelled bool `json:"cancelled,omitempty"`
	// Order is set for the calls of a procedure, so that they can be undone newest first.
	Order Order `json:"order,omitzero"`
	// Params holds $params as they were when the call was made, if its undo reads them.
	Params map[string]any `json:"params,omitempty"`
	// Locked is true while the store may hold lookup locks under the call's key.
	Locked bool `json:"locked,omitempty"`
	// Intent is the request that was sent. It is kept until the outcome is known.
	Intent *Intent        `json:"intent,omitempty"`
	Kept   map[string]any `json:"kept,omitempty"`
}

// Intent is a call with its arguments evaluated.
type Intent struct {
	Upstream string         `json:"upstream"`
	Tool     string         `json:"tool"`
	Args     map[string]any `json:"args"`
	// ArgsInItem is set only in the stored form. See EncodeRoom.
	ArgsInItem []string `json:"argsInItem,omitempty"`
}

// Encode returns the arguments as the tool server gets them.
func (i *Intent) Encode() json.RawMessage { return exactjson.Encode(expression.Reveal(i.Args)) }

func (c *Call) mayHaveArrived() bool {
	return c != nil && (c.State == protocol.Sending || c.State == protocol.Sent || c.State == protocol.Unknown)
}

func (c *Call) is(state protocol.State) bool { return c != nil && c.State == state }

// Started reports whether any call of the line may have arrived. Such a line can no longer be removed.
func (l *Line) Started() bool {
	return l.Submitted || l.Undo != nil || slices.ContainsFunc(l.Calls, (*Call).mayHaveArrived)
}

// PartlySent reports whether sending the line has started and has not finished.
func (l *Line) PartlySent() bool { return l.Started() && !l.Submitted }

// State returns pending, sending, submitted, or the state of the first call that was not sent.
func (l *Line) State() protocol.State {
	if l.Submitted {
		return protocol.Submitted
	}
	if l.callIn(protocol.Sending) != nil {
		return protocol.Sending
	}
	if call := first(l.Calls, func(c *Call) bool { return c.State != protocol.Sent }); call != nil {
		return call.State
	}
	return protocol.Pending
}

func (l *Line) call(name string) *Call {
	return first(l.Calls, func(c *Call) bool { return c.Name == name })
}

func (l *Line) callIn(state protocol.State) *Call {
	return first(l.Calls, func(c *Call) bool { return c.State == state })
}

// kept returns $kept.
func (l *Line) kept() map[string]any {
	kept := map[string]any{}
	for _, call := range filter(l.Calls, func(call *Call) bool { return call.State == protocol.Sent }) {
		if kept[call.Name] = call.Kept; call.Kept == nil {
			kept[call.Name] = map[string]any{}
		}
	}
	return kept
}

// UnknownCall returns the line's first call whose outcome is unknown, or nil.
func (l *Line) UnknownCall() *Call { return l.callIn(protocol.Unknown) }

// record adds a call's entry to the line, replacing any earlier entry for that call.
func (l *Line) record(entry Call) {
	if call := l.call(entry.Name); call != nil {
		*call = entry
		return
	}
	l.Calls = append(l.Calls, &entry)
}

// Line returns the line of the selection that has this id, or nil.
func (r *Room) Line(id string) *Line { return first(r.Lines, func(l *Line) bool { return l.ID == id }) }

// Pending lists the lines that are not submitted.
func (r *Room) Pending() []*Line { return filter(r.Lines, func(l *Line) bool { return !l.Submitted }) }

// Unsettled lists the lines that an admin may have to settle.
func (r *Room) Unsettled() []*Line {
	return filter(slices.Concat(r.Stranded, r.Lines), (*Line).PartlySent)
}

func (r *Room) nextID(prefix string) string {
	r.Serial++
	return prefix + strconv.Itoa(r.Serial)
}

// dropLines removes the matching lines from the selection.
func (r *Room) dropLines(matches func(*Line) bool) {
	if kept := filter(r.Lines, func(l *Line) bool { return !matches(l) }); len(kept) < len(r.Lines) {
		r.Lines = kept
		r.SelectionVersion++
	}
}

func fingerprint(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:16])
}

func first[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

func filter[T any](list []T, keep func(T) bool) []T {
	var kept []T
	for _, element := range list {
		if keep(element) {
			kept = append(kept, element)
		}
	}
	return kept
}

// appendUnique appends an element unless the list already contains it.
func appendUnique[T comparable](list []T, element T) []T {
	if slices.Contains(list, element) {
		return list
	}
	return append(list, element)
}

// with sets a key of a map, which may be nil, and returns the map.
func with[T any](byPath map[string]T, path string, value T) map[string]T {
	if byPath == nil {
		byPath = map[string]T{}
	}
	byPath[path] = value
	return byPath
}

func lineIDs(lines []*Line) []string {
	ids := make([]string, len(lines))
	for i, line := range lines {
		ids[i] = line.ID
	}
	return ids
}
