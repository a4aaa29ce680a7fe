package journey

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var (
	heldByLine  = catalog.Define("HeldByLine", "Line")
	heldByCall  = catalog.Define("HeldByCall", "Call")
	heldByEqual = catalog.Define("HeldByEqual", "Line")
	heldBySize  = catalog.Define("HeldBySize", "Limit")
	heldByValue = catalog.Define("HeldByValue", "Cause")
	heldByUndo  = catalog.Define("HeldByUndo")

	notSentAgain = catalog.Define("NotSentAgain", "Cause")
)

// Submit is a submit in flight.
type Submit struct {
	// Receipt names the record from which a retry is answered, if there is to be one.
	Receipt string `json:"receipt,omitempty"`
	// Digest is the digest that was submitted. The selection keeps it until the submit ends.
	Digest string `json:"digest,omitempty"`
	// BeganAt is part of the key of the submit's entries in the journal.
	BeganAt time.Time `json:"beganAt,omitzero"`
	// LeaseUntil is the time after which other replicas may assume that the sender has died.
	LeaseUntil time.Time `json:"leaseUntil"`
	// Lines has the ids of the lines that are being sent.
	Lines []string `json:"lines"`
	// Immediate is true if all of the lines belong to immediate skills.
	Immediate bool `json:"immediate,omitempty"`
	// Undo is true if its one line is the undo of a journey.
	Undo bool `json:"undo,omitempty"`
	// Retry is true if this is a submit of the selection, and an earlier submit has reached one of the lines.
	Retry bool                   `json:"retry,omitempty"`
	Calls []*protocol.CallReport `json:"calls,omitempty"`
	// journaled counts the calls whose final entry is already in the journal.
	journaled int
}

// Dispatch iterates over the calls of one submit.
type Dispatch struct {
	state   *Transition
	batches []*batch
	// remaining lists, in order, the calls that have not been reached yet.
	remaining []plannedCall
	results   map[*protocol.CallReport]Reply
	// due lists the lines in the order in which they are sent. begun lists those for which a call was made.
	due, begun []*Line
	// stopped has, for each skill, the first line with a call that did not end as Sent.
	stopped map[string]*Line
	// alone is true for an immediate write, whose own answer says why it was refused.
	alone bool
	// afterFailure is what would be undone, once a call of the journey has failed.
	afterFailure *undoPlan
	// Withheld is the refusal that last stopped a call that was ready to be sent.
	Withheld *refusal.Refusal
}

// plannedCall is one call of one line.
type plannedCall struct {
	batch *batch
	line  *Line
	call  *plan.SubmitCall
}

// erroredKey returns the key with which this idempotent call has errored, or "". Only the same lines get that key again.
func (p plannedCall) erroredKey() string {
	if entry := p.line.call(p.call.Name); p.call.Idempotent && entry.is(protocol.Errored) {
		return entry.Key
	}
	return ""
}

// Send is the next call to make.
type Send struct {
	Call  *plan.SubmitCall
	Lines []*Line
	// Resend is true if the outcome of the call's first attempt is unknown.
	Resend bool
	// Locks names the lookups that the sender has locked for these lines.
	Locks []string
	// Key, Intent and Args (the arguments as JSON) are set by RecordIntent.
	Key    string
	Intent *Intent
	Args   json.RawMessage
	// before has the call's state from before RecordIntent, for each line that had one.
	before map[*Line]Call
	report *protocol.CallReport
}

// PrepareToSend must be called once it is decided to send these lines, before BeginSubmit or BeginAlone. An audit run
// calls it too, although it sends nothing.
func (t *Transition) PrepareToSend(lines []*Line) {
	t.beforeSending(lines)
	for _, line := range filter(lines, func(line *Line) bool { return !t.isSent(line) }) {
		line.Clock = t.Room.Clock // No read is recorded during a submit.
	}
}

// BeginSubmit starts to send the lines from LinesToSubmit. The caller must have checked that nothing blocks them.
func (t *Transition) BeginSubmit(lines []*Line, digest, receipt string) *Dispatch {
	dispatch := t.begin(lines)
	t.Room.Submit.Digest, t.Room.Submit.Receipt = digest, receipt
	t.Room.Submit.Retry = slices.ContainsFunc(lines, func(line *Line) bool { return len(line.Calls) > 0 })
	t.Room.Writes.Superseded = t.Room.Writes.Count // An agent that submits has seen the lines that its calls made.
	return dispatch
}

// BeginAlone starts to send an immediate line, for the call that made it or for a repeat of that call.
func (t *Transition) BeginAlone(line *Line) *Dispatch {
	dispatch := t.begin([]*Line{line})
	dispatch.alone = true
	return dispatch
}

func (t *Transition) begin(lines []*Line) *Dispatch {
	t.Room.Submit = &Submit{BeganAt: t.Now, Lines: lineIDs(lines), Immediate: t.AllImmediate(lines)}
	t.Room.Submits++
	dispatch := &Dispatch{state: t, batches: t.order(t.Room.Lines), results: map[*protocol.CallReport]Reply{}, stopped: map[string]*Line{}}
	for _, b := range dispatch.batches {
		due := filter(b.lines, func(line *Line) bool { return slices.Contains(lines, line) })
		dispatch.due = append(dispatch.due, due...)
		var skills []*plan.Skill
		for _, line := range due {
			if skill := t.SkillOf(line); !slices.Contains(skills, skill) {
				skills = append(skills, skill)
				dispatch.planCalls(b, skill, filter(due, func(line *Line) bool { return line.Skill == skill.Name }))
			}
		}
	}
	return dispatch
}

// planCalls plans all the calls of one line before those of the next, unless the lines share a call. In that case
// it plans one call at a time for all of the lines, so that they reach the shared call together.
func (d *Dispatch) planCalls(b *batch, skill *plan.Skill, lines []*Line) {
	together := 1
	if slices.ContainsFunc(lines, d.state.groupsLines) {
		together = len(lines)
	}
	for lines := range slices.Chunk(lines, together) {
		for _, call := range skill.Submit {
			for _, line := range lines {
				if call.Sends(line.Kind) && !line.call(call.Name).is(protocol.Sent) {
					d.remaining = append(d.remaining, plannedCall{b, line, call})
				}
			}
		}
	}
}

// Next returns the next call that may be sent, or nil at the end. It marks the calls that it skips as held.
func (d *Dispatch) Next() *Send {
	for len(d.remaining) > 0 {
		next := d.remaining[0]
		d.remaining = d.remaining[1:]
		if entry := next.line.call(next.call.Name); entry.is(protocol.Unknown) {
			lines := d.takeGroup(next, func(other plannedCall) bool {
				return other.line.call(entry.Name).is(protocol.Unknown) && other.line.call(entry.Name).Key == entry.Key
			})
			if next.call.Idempotent {
				return &Send{Call: next.call, Lines: lines, Key: entry.Key, Intent: entry.Intent, Resend: true}
			}
			if d.report(next.call, lines, protocol.Unknown, entry.Reason); !entry.Finished {
				d.stop(next.call, lines[0])
			}
			continue
		}
		group, reason := d.readiness(next)
		if reason != "" {
			d.skip(next.call, []*Line{next.line}, protocol.Held, reason)
			continue
		}
		return &Send{Call: next.call, Lines: d.takeGroup(next, func(other plannedCall) bool {
			if next.call.GroupBy == nil || other.line.call(next.call.Name).is(protocol.Unknown) || other.erroredKey() != next.erroredKey() {
				return false
			}
			otherGroup, reason := d.readiness(other)
			return reason == "" && otherGroup == group
		})}
	}
	return nil
}

// stop holds the later lines of a skill, once one of its calls has not ended as Sent.
func (d *Dispatch) stop(call *plan.SubmitCall, line *Line) {
	if !call.Notify && d.stoppedBefore(line) == nil {
		d.stopped[line.Skill] = line
	}
}

// stoppedBefore returns the earlier line of the same skill at which this submit has stopped, or nil.
func (d *Dispatch) stoppedBefore(line *Line) *Line {
	if stopped := d.stopped[line.Skill]; stopped != nil && slices.Index(d.due, stopped) < slices.Index(d.due, line) {
		return stopped
	}
	return nil
}

// InProgress lists the lines that this submit has begun to send, and that have this call or a later one to make.
func (d *Dispatch) InProgress(send *Send) []*Line {
	return filter(d.begun, func(line *Line) bool {
		return slices.Contains(send.Lines, line) || slices.ContainsFunc(d.remaining, func(planned plannedCall) bool { return planned.line == line })
	})
}

// takeGroup returns the lines that share one call with lead, and removes their calls from remaining.
func (d *Dispatch) takeGroup(lead plannedCall, shares func(plannedCall) bool) []*Line {
	lines := []*Line{lead.line}
	d.remaining = filter(d.remaining, func(other plannedCall) bool {
		joins := other.call == lead.call && shares(other)
		if joins {
			lines = append(lines, other.line)
		}
		return !joins
	})
	return lines
}

// readiness returns a planned call's group, or the reason to hold the call.
func (d *Dispatch) readiness(planned plannedCall) (group, reason string) {
	if d.wouldBeUndone(planned.line) {
		return "", d.state.Say(heldByUndo.With())
	}
	if line := cmp.Or(d.unsentBefore(planned.batch, map[*batch]bool{}), d.stoppedBefore(planned.line)); line != nil {
		return "", d.state.Say(heldByLine.With(line.ID))
	}
	if line := d.state.unknownEqualTo(planned.line); line != nil {
		return "", d.state.Say(heldByEqual.With(line.ID))
	}
	calls := d.state.callsOf(planned.line)
	if earlier := first(calls[:slices.Index(calls, planned.call)], func(call *plan.SubmitCall) bool { return !unblocksLaterCalls(planned.line, call) }); earlier != nil {
		return "", d.state.Say(heldByCall.With(earlier.Name))
	}
	if planned.call.GroupBy == nil {
		return "", ""
	}
	group, err := d.state.groupOf(planned.line, planned.call)
	if err != nil {
		return "", d.state.Say(heldByValue.With(err.Error()))
	}
	return group, ""
}

// wouldBeUndone reports whether sending a line would only add to an undo, or cause one, because a call has failed.
func (d *Dispatch) wouldBeUndone(line *Line) bool {
	undo, task := d.afterFailure, d.state.taskOf(line)
	return undo != nil && task != nil && undo.Impossible == "" && (undo.hasCalls() || task.Scope.Undoes(v1alpha1.UndoOnFailure))
}

// unsentBefore finds a line that blocks a batch. It also checks indirect dependencies, because a line with no
// calls of its own does not block anything itself.
func (d *Dispatch) unsentBefore(b *batch, seen map[*batch]bool) *Line {
	for _, earlier := range b.awaits {
		if seen[earlier] {
			continue
		}
		seen[earlier] = true
		if line := first(earlier.lines, d.state.blocksDependents); line != nil {
			return line
		}
		if line := d.unsentBefore(earlier, seen); line != nil {
			return line
		}
	}
	return nil
}

// ToCheck lists the lines of a call whose guards must hold just before it is made.
func (d *Dispatch) ToCheck(send *Send) []*Line {
	return filter(send.Lines, func(line *Line) bool {
		needsCheck := d.state.NeedsGuards(line) || send.Resend && !d.state.onlyNotifies(send) && d.state.resendNeedsGuards(line)
		return !slices.Contains(d.begun, line) && needsCheck && (len(d.state.GuardsOf(line)) > 0 || d.state.Computes(line) || d.state.remembersOnce(line))
	})
}

// skip records a call that is not made.
func (d *Dispatch) skip(call *plan.SubmitCall, lines []*Line, state protocol.State, reason string) {
	d.report(call, lines, state, reason)
	d.stop(call, lines[0])
	d.state.recordOutcome(lines, Call{Name: call.Name, State: state, Reason: reason}, Reply{})
}

func (d *Dispatch) report(call *plan.SubmitCall, lines []*Line, state protocol.State, reason string) *protocol.CallReport {
	report := &protocol.CallReport{Skill: lines[0].Skill, Call: call.Name, Lines: lineIDs(lines), State: state, Reason: reason}
	d.state.Room.Submit.Calls = append(d.state.Room.Submit.Calls, report)
	return report
}

// Finish ends the submit. It returns the outcome together with the tool servers' answers, which the room does not store.
func (d *Dispatch) Finish() *protocol.SubmitResult {
	outcome := d.state.finishSubmit()
	for _, report := range outcome.Calls {
		report.Result, report.Headers = d.results[report].Response, d.results[report].Headers
	}
	return outcome
}
