package journey

import (
	"slices"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/catalog"
	"convoy.dev/convoy/runtime/refusal"
)

var (
	heldByLine  = catalog.Define("HeldByLine", "Line")
	heldByCall  = catalog.Define("HeldByCall", "Call")
	heldBySize  = catalog.Define("HeldBySize", "Limit")
	heldByValue = catalog.Define("HeldByValue", "Cause")
)

// maxIntentBytes bounds what one call adds to a room, where each of its lines keeps its intent.
const maxIntentBytes = 8 << 20

// Submit is a submit in flight.
type Submit struct {
	// Receipt names the record from which a retry is answered, if there is to be one.
	Receipt string `json:"receipt,omitempty"`
	// Fingerprint tells a retry from another call with the same receipt.
	Fingerprint string `json:"fingerprint,omitempty"`
	// LeaseUntil is when others may take the sender for dead.
	LeaseUntil time.Time `json:"leaseUntil"`
	// Lines are those being sent.
	Lines []string `json:"lines"`
	// Immediate is true if they are all of immediate skills.
	Immediate bool `json:"immediate,omitempty"`
	// Retry is true if an earlier submit has come to one of them.
	Retry bool      `json:"retry,omitempty"`
	Calls []*Report `json:"calls,omitempty"`
}

// Report is how one call of a submit ended.
type Report struct {
	Skill  string   `json:"skill"`
	Call   string   `json:"call"`
	Lines  []string `json:"lines"`
	State  State    `json:"state"`
	Reason string   `json:"reason,omitempty"`
	Result any      `json:"result,omitempty"`
}

// Dispatch walks through the calls of one submit.
type Dispatch struct {
	turn    *Turn
	batches []*batch
	// slots are the calls still to come to, in order.
	slots   []slot
	results map[*Report]any
	// Limited says why the last call that got no place within a limit was held.
	Limited *refusal.Refusal
}

// slot is one call of one line.
type slot struct {
	batch *batch
	line  *Line
	call  *plan.SubmitCall
}

// Send is the call that is next.
type Send struct {
	Call  *plan.SubmitCall
	Lines []*Line
	// Key and Intent are set by Intend.
	Key    string
	Intent *Intent
	// again is true of a call whose first outcome is unknown.
	again  bool
	report *Report
}

// BeginSubmit starts to send lines that nothing blocks.
func (t *Turn) BeginSubmit(lines []*Line, receipt, fingerprint string) *Dispatch {
	t.Room.Submit = &Submit{Receipt: receipt, Fingerprint: fingerprint, Lines: lineIDs(lines), Immediate: t.allImmediate(lines)}
	t.Room.Submit.Retry = slices.ContainsFunc(lines, func(line *Line) bool { return len(line.Calls) > 0 })
	t.Room.Submits++
	dispatch := &Dispatch{turn: t, batches: t.order(t.Room.Lines), results: map[*Report]any{}}
	for _, b := range dispatch.batches {
		due := filter(b.lines, func(line *Line) bool { return slices.Contains(lines, line) })
		var skills []*plan.Skill
		for _, line := range due {
			if skill := t.skillOf(line); !slices.Contains(skills, skill) {
				skills = append(skills, skill)
				dispatch.addSlots(b, skill, due)
			}
		}
	}
	return dispatch
}

func (d *Dispatch) addSlots(b *batch, skill *plan.Skill, lines []*Line) {
	for _, call := range skill.Submit {
		for _, line := range lines {
			if line.Skill == skill.Name && call.Sends(line.Kind) && !line.call(call.Name).is(Sent) {
				d.slots = append(d.slots, slot{b, line, call})
			}
		}
	}
}

// Next gives the next call that may go out, or nil at the end. It holds those that it passes over.
func (d *Dispatch) Next() *Send {
	for len(d.slots) > 0 {
		next := d.slots[0]
		d.slots = d.slots[1:]
		if entry := next.line.call(next.call.Name); entry.is(Unknown) {
			lines := d.gather(next, func(other slot) bool {
				return other.line.call(entry.Name).is(Unknown) && other.line.call(entry.Name).Key == entry.Key
			})
			if next.call.Idempotent {
				return &Send{Call: next.call, Lines: lines, Key: entry.Key, Intent: entry.Intent, again: true}
			}
			d.report(next.call, lines, Unknown, entry.Reason)
			continue
		}
		group, reason := d.readiness(next)
		if reason != "" {
			d.conclude(next.call, []*Line{next.line}, Held, reason)
			continue
		}
		return &Send{Call: next.call, Lines: d.gather(next, func(other slot) bool {
			if next.call.GroupBy == nil || other.line.call(next.call.Name).is(Unknown) {
				return false
			}
			otherGroup, reason := d.readiness(other)
			return reason == "" && otherGroup == group
		})}
	}
	return nil
}

// gather takes out of the slots the lines that share one call with the given slot.
func (d *Dispatch) gather(lead slot, shares func(slot) bool) []*Line {
	lines := []*Line{lead.line}
	d.slots = filter(d.slots, func(other slot) bool {
		joins := other.call == lead.call && shares(other)
		if joins {
			lines = append(lines, other.line)
		}
		return !joins
	})
	return lines
}

// readiness gives a slot's group, or the reason to hold it.
func (d *Dispatch) readiness(s slot) (group, reason string) {
	if line := d.unsentBefore(s.batch, map[*batch]bool{}); line != nil {
		return "", d.turn.Say(heldByLine.With(line.ID))
	}
	calls := d.turn.callsOf(s.line)
	if earlier := first(calls[:slices.Index(calls, s.call)], func(call *plan.SubmitCall) bool { return !passed(s.line, call) }); earlier != nil {
		return "", d.turn.Say(heldByCall.With(earlier.Name))
	}
	if s.call.GroupBy == nil {
		return "", ""
	}
	group, err := d.turn.groupOf(s.line, s.call)
	if err != nil {
		return "", d.turn.Say(heldByValue.With(err.Error()))
	}
	return group, ""
}

// unsentBefore finds a line that keeps a batch back. It looks further back too, as a line with no
// calls of its own holds nothing by itself.
func (d *Dispatch) unsentBefore(b *batch, seen map[*batch]bool) *Line {
	for _, earlier := range b.awaits {
		if seen[earlier] {
			continue
		}
		seen[earlier] = true
		if line := first(earlier.lines, d.turn.holdsBack); line != nil {
			return line
		}
		if line := d.unsentBefore(earlier, seen); line != nil {
			return line
		}
	}
	return nil
}

// HasGuards reports whether any guard judges the line.
func (d *Dispatch) HasGuards(line *Line) bool { return len(d.turn.GuardsOf(line)) > 0 }

// Refuse takes a line whose guard has failed out of the call.
func (d *Dispatch) Refuse(send *Send, line *Line, reason string) {
	send.Lines = without(send.Lines, line)
	d.conclude(send.Call, []*Line{line}, Failed, reason)
}

// Intend renders the call and journals the intent to send it. It reports false if there is nothing
// to send. The room must be stored before the call is made.
func (d *Dispatch) Intend(send *Send) bool {
	if len(send.Lines) == 0 {
		return false
	}
	if !send.again {
		object, err := d.turn.render(send)
		args := expression.Encode(object)
		if len(args)*len(send.Lines) > maxIntentBytes {
			d.conclude(send.Call, send.Lines, Held, d.turn.Say(heldBySize.With(maxIntentBytes>>20)))
			return false
		}
		if err == nil {
			err = d.turn.claim(send)
		}
		if err != nil {
			d.conclude(send.Call, send.Lines, Held, d.turn.Say(heldByValue.With(err.Error())))
			return false
		}
		send.Key = fingerprint(d.turn.Room.UID, send.Call.Name, lineIDs(send.Lines))
		send.Intent = &Intent{Upstream: send.Call.Upstream, Tool: send.Call.Tool, Args: args}
	}
	for _, line := range send.Lines {
		line.record(Call{Name: send.Call.Name, State: Sending, Key: send.Key, Intent: send.Intent})
	}
	send.report = d.report(send.Call, send.Lines, Sending, "")
	return true
}

func (t *Turn) render(send *Send) (map[string]any, error) {
	if send.Call.Args == nil {
		return send.Lines[0].Item, nil
	}
	return send.Call.Args.Object(t.callEnv(send.Lines, send.Call))
}

// Record journals how a call ended: Sent with its response, Failed or Unknown.
func (d *Dispatch) Record(send *Send, state State, reason string, response any) {
	if send.again && state == Failed {
		state = Unknown // That this try failed says nothing of the first.
	}
	send.report.State, send.report.Reason = state, reason
	if state == Sent && !send.Call.Notify {
		d.results[send.report] = response
	}
	d.turn.journal(send.Lines, Call{Name: send.Call.Name, State: state, Reason: reason, Key: send.Key, Intent: send.Intent}, response)
}

// conclude journals a call that is not tried.
func (d *Dispatch) conclude(call *plan.SubmitCall, lines []*Line, state State, reason string) {
	d.report(call, lines, state, reason)
	d.turn.journal(lines, Call{Name: call.Name, State: state, Reason: reason}, nil)
}

func (d *Dispatch) report(call *plan.SubmitCall, lines []*Line, state State, reason string) *Report {
	report := &Report{Skill: lines[0].Skill, Call: call.Name, Lines: lineIDs(lines), State: state, Reason: reason}
	d.turn.Room.Submit.Calls = append(d.turn.Room.Submit.Calls, report)
	return report
}

// Finish ends the submit, and gives its outcome with the tool servers' answers, which the room
// does not hold.
func (d *Dispatch) Finish() *Outcome {
	outcome := d.turn.finishSubmit()
	for _, report := range outcome.Calls {
		report.Result = d.results[report]
	}
	return outcome
}
