// Package journey decides what a command does to a room under a plan: the new room, or a refusal.
// It does no I/O and reads no clock. When a call must go out it says which, and its caller records
// that and makes it.
package journey

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"time"

	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
)

// Room is one conversation. EncodeRoom gives its stored form.
type Room struct {
	// UID is new for each conversation, even under a room id that was used before. It keeps
	// digests and idempotency keys from ever coming back.
	UID string `json:"uid"`
	// Serial numbers the lines and the offers.
	Serial int `json:"serial,omitempty"`
	// SelectionVersion counts the changes of the selection, and Submits the submits.
	SelectionVersion int `json:"edition,omitempty"`
	Submits          int `json:"submits,omitempty"`
	// ApprovalRequests counts the approvals asked for, and Journeys the journeys opened.
	ApprovalRequests int `json:"requests,omitempty"`
	Journeys         int `json:"journeys,omitempty"`
	// Active is when the caller was last heard from.
	Active time.Time `json:"active"`

	// Lines are the pending lines and those that the open journey has submitted, in the order added.
	Lines   []*Line       `json:"lines,omitempty"`
	Offers  []*Offer      `json:"offers,omitempty"`
	Journey *Journey      `json:"journey,omitempty"`
	Audit   *AuditJourney `json:"trial,omitempty"`
	// Submit is the submit in flight, which holds the room.
	Submit *Submit `json:"submit,omitempty"`
	// SecretKey is the key of the secrets with which a host brings the person's word.
	SecretKey string `json:"seal,omitempty"`
	// Writes are the agent's latest calls of a write, by which a repeat is recognised.
	Writes Writes `json:"writes,omitzero"`
	// Stranded are partly sent lines whose journey or conversation has ended. They wait for an admin.
	Stranded []*Line `json:"stranded,omitempty"`

	Memory map[string]any `json:"memory,omitempty"`
	// Answers holds the last answer of each read that an expression reads.
	Answers map[string]any `json:"answers,omitempty"`
	// Used names the reads that have answered and the writes that have been submitted.
	Used []string `json:"used,omitempty"`
	// SkillSequence names the skills used with no journey open, in the order of their first use.
	SkillSequence []string `json:"trail,omitempty"`
	// Request is the last thing that the person was said to want.
	Request string `json:"request,omitempty"`
	// Barred names the playbooks that the model may only suggest here.
	Barred []string `json:"barred,omitempty"`
	// Predictions are those of the model's doors, and Outside the kinds of line that have gone out
	// with no journey open since the first.
	Predictions        []*Prediction `json:"decisions,omitempty"`
	SentOutsideJourney []SentKind    `json:"outside,omitempty"`
}

// Journey is an open playbook. Its progress is not stored: it follows from the lines and the plan.
type Journey struct {
	// ID lets an admin end this journey and not a later one.
	ID       string            `json:"id"`
	Playbook string            `json:"playbook"`
	OpenedBy activation.Opener `json:"openedBy"`
	OpenedAt time.Time         `json:"openedAt"`
	// Skills are those of its tasks. They tell its lines from the others once the playbook is deleted.
	Skills []string `json:"skills"`
}

// Offer is a card that a skill showed.
type Offer struct {
	ID    string         `json:"id"`
	Skill string         `json:"skill"`
	Kind  string         `json:"kind"`
	Label string         `json:"label"`
	Item  map[string]any `json:"item"`
	Args  map[string]any `json:"args"`
}

// Line is one write, from when it is staged until it has gone out.
type Line struct {
	ID    string `json:"id"`
	Skill string `json:"skill"`
	// Tool is the skill's name in the agent's tool list, by which the line follows a Skill that is renamed.
	Tool string `json:"tool,omitempty"`
	Kind string `json:"kind"`
	// Task names the task of the open journey that the line belongs to, or is "".
	Task  string         `json:"task,omitempty"`
	Label string         `json:"label"`
	Item  map[string]any `json:"item"`
	// Args are the agent's arguments, kept for the guards at submit.
	Args map[string]any `json:"args"`
	// ArgsInItem is set only in the stored form. See EncodeRoom.
	ArgsInItem []string `json:"argsInItem,omitempty"`
	// ClientKey is set if the agent's host gave the write an idempotency key.
	ClientKey ClientKey `json:"clientKey,omitzero"`
	Approval  *Approval `json:"approval,omitempty"`
	// Attempts counts the calls that were made for the line, and Errors those that ended errored.
	Attempts int `json:"attempts,omitempty"`
	Errors   int `json:"errors,omitempty"`
	// RateLimitSlot is the line's name in its skill's limits, while they count it.
	RateLimitSlot string `json:"place,omitempty"`
	// Calls is the line's journal: each call that a submit has come to, in order.
	Calls     []*Call `json:"calls,omitempty"`
	Submitted bool    `json:"submitted,omitempty"`
	// Displaces is the line that an immediate one has pushed out of its part, until it is known
	// whether the new one goes out.
	Displaces *Line `json:"displaces,omitempty"`
}

// Call is the journal's entry for one call of one line. The lines of a group share its key.
type Call struct {
	Name   string         `json:"name"`
	State  protocol.State `json:"state"`
	Reason string         `json:"reason,omitempty"`
	Key    string         `json:"key,omitempty"`
	// Attempt rises with each call that is made for the line. It is 0 for one that was not made.
	Attempt int `json:"attempt,omitempty"`
	// Finished is true of an unknown call on which the tool server has shown that it no longer works.
	Finished bool `json:"finished,omitempty"`
	// Locked is true while the store may hold lookup locks under the call's key.
	Locked bool `json:"locked,omitempty"`
	// Intent is what was put on the wire. It is kept until the outcome is known.
	Intent *Intent        `json:"intent,omitempty"`
	Kept   map[string]any `json:"kept,omitempty"`
}

// Intent is a call as rendered.
type Intent struct {
	Upstream string         `json:"upstream"`
	Tool     string         `json:"tool"`
	Args     map[string]any `json:"args"`
	// ArgsInItem is set only in the stored form. See EncodeRoom.
	ArgsInItem []string `json:"argsInItem,omitempty"`
}

func (c *Call) mayHaveArrived() bool {
	return c != nil && (c.State == protocol.Sending || c.State == protocol.Sent || c.State == protocol.Unknown)
}

func (c *Call) is(state protocol.State) bool { return c != nil && c.State == state }

// Started reports whether any call of the line may have arrived. Such a line can no longer be taken back.
func (l *Line) Started() bool {
	return l.Submitted || slices.ContainsFunc(l.Calls, (*Call).mayHaveArrived)
}

// PartlySent reports whether the line has begun to go out and has not finished.
func (l *Line) PartlySent() bool { return l.Started() && !l.Submitted }

// State is pending, sending, submitted, or the state of the first call that was not sent.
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

// UnknownCall returns the line's first call whose outcome is unknown, or nil.
func (l *Line) UnknownCall() *Call { return l.callIn(protocol.Unknown) }

// record puts an entry in the line's journal, in the place of that call's last one.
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

// dropLines takes lines out of the selection.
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

func lineIDs(lines []*Line) []string {
	ids := make([]string, len(lines))
	for i, line := range lines {
		ids[i] = line.ID
	}
	return ids
}
