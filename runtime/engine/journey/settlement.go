package journey

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

var settledByAdmin = catalog.Define("SettledByAdmin")

// Errors from Settle. After any of them, the room is unchanged.
var (
	ErrNothingToSettle = fmt.Errorf("%w: nothing to settle", protocol.ErrNotFound)
	ErrStale           = fmt.Errorf("%w: nothing was changed", protocol.ErrConflict)
	ErrOutputsMissing  = fmt.Errorf("%w: later calls read this call's answer", protocol.ErrInvalid)
)

// Settlement is an admin's statement of whether an unknown or errored call took effect.
type Settlement struct {
	Line string `json:"line"`
	// Call defaults to the line's first unknown call, or else to its first errored call.
	Call string `json:"call,omitempty"`
	// Attempt is the attempt that the admin has investigated. Defaults to the latest.
	Attempt *int `json:"attempt,omitempty"`
	// Outcome is Sent or Failed for a call, or Dropped for the whole line.
	Outcome protocol.State `json:"outcome"`
	// Response is the tool server's answer to a call that was sent. The call's outputs are taken from it.
	Response any    `json:"response,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// CallToSettle returns the unknown or errored call with this name, or nil. An empty name matches any call. Of an undo,
// it also returns a call that has failed, because no agent can try that again.
func (l *Line) CallToSettle(name string) *Call {
	for _, state := range []protocol.State{protocol.Unknown, protocol.Errored, protocol.Failed} {
		if call := first(l.Calls, func(call *Call) bool {
			return call.State == state && (name == "" || call.Name == name) && (state != protocol.Failed || l.Undo != nil)
		}); call != nil {
			return call
		}
	}
	return nil
}

// AttemptToSettle returns the attempt that a settlement of the named call, or of the line, must name.
func (l *Line) AttemptToSettle(name string) int {
	if call := l.CallToSettle(name); call != nil {
		return call.Attempt
	}
	return l.Attempts
}

// Settle applies an admin's settlement.
func (t *Transition) Settle(settlement Settlement) error {
	line := first(t.Room.Unsettled(), func(line *Line) bool { return line.ID == settlement.Line })
	if line == nil {
		return fmt.Errorf("%w: the room has no partly sent line %q", ErrNothingToSettle, settlement.Line)
	}
	call := line.CallToSettle(settlement.Call)
	if call == nil && settlement.Outcome != protocol.Dropped {
		return fmt.Errorf("%w: line %s has no such unknown or errored call", ErrNothingToSettle, line.ID)
	}
	if latest := line.AttemptToSettle(settlement.Call); settlement.Attempt != nil && *settlement.Attempt != latest {
		return fmt.Errorf("%w: the settlement is for attempt %d of line %s, which is now at attempt %d", ErrStale, *settlement.Attempt, line.ID, latest)
	}
	settled := protocol.LogEntry{Event: protocol.EventSettled, Skill: line.Skill, Lines: []string{line.ID}, By: byAdmin, Reason: settlement.Reason}
	if settlement.Outcome == protocol.Dropped {
		t.Log(settled)
		t.drop(line)
		return nil
	}
	reply := settlement.reply(t.Plan.SkillByName[line.Skill])
	if missing := t.missingOutputs(line, call.Name, reply); settlement.Outcome == protocol.Sent && len(missing) > 0 {
		return fmt.Errorf("%w: provide a response from which the call's keep can read %s", ErrOutputsMissing, strings.Join(missing, ", "))
	}
	settled.Call, settled.Key = call.Name, call.Key
	t.Log(settled)
	t.Resolve(call.Key, settlement.Outcome, reply)
	return nil
}

// reply returns the admin's response as if the tool server had given it. The skill is nil if it no longer exists.
func (s Settlement) reply(skill *plan.Skill) Reply {
	reply := Reply{Response: s.Response}
	fields, _ := s.Response.(map[string]any)
	if reply.Headers, _ = fields[protocol.HeadersKey].(map[string]any); skill == nil {
		return reply
	}
	var applies bool
	if reply.Response, applies = redact.Response(skill.Redact, s.Response); applies {
		reply.Headers = redact.Headers(reply.Headers)
	}
	return reply
}

// RecordableResponse returns the response of a settlement, without the values that its line's skill redacts.
func (t *Transition) RecordableResponse(settlement Settlement) json.RawMessage {
	line := t.Room.OpenLine(func(line *Line) bool { return line.ID == settlement.Line })
	if line == nil || settlement.Response == nil {
		return nil
	}
	skill := t.Plan.SkillByName[line.Skill]
	reply := settlement.reply(skill)
	if skill == nil && t.Plan.Redacts || expression.HasSecrets(reply.Headers) {
		return exactjson.Encode(expression.Withheld)
	}
	return exactjson.Encode(expression.Withhold(reply.Response))
}

func (t *Transition) drop(line *Line) {
	for _, call := range filter(line.Calls, func(call *Call) bool { return call.Locked }) {
		if len(t.linesWithCall(call.Key)) == 1 {
			t.ResolvedCalls = append(t.ResolvedCalls, call.Key)
		}
	}
	t.remove(line, string(protocol.Dropped))
	if t.Room.Stranded = without(t.Room.Stranded, line); t.IsProcedure() {
		t.Advance(false)
	}
}

func (l *Line) unresolvedCall(key string) *Call {
	return first(l.Calls, func(call *Call) bool { return call.Key == key && l.CallToSettle(call.Name) != nil })
}

func (t *Transition) linesWithCall(key string) []*Line {
	return filter(slices.Concat(t.Room.Stranded, t.Room.Lines), func(line *Line) bool { return line.unresolvedCall(key) != nil })
}

// Resolve sets the outcome of the call with this key to Sent or Failed, if the call is still unresolved.
func (t *Transition) Resolve(key string, state protocol.State, reply Reply) {
	lines := t.linesWithCall(key)
	if len(lines) == 0 {
		return
	}
	entry := *lines[0].unresolvedCall(key)
	if entry.State, entry.Reason, entry.Finished = state, "", false; state == protocol.Failed {
		entry.Reason = t.Say(settledByAdmin.With())
	}
	if lines[0].Undo != nil {
		t.resolveUndo(lines[0], entry)
		return
	}
	for _, line := range filter(lines, func(line *Line) bool { return !t.isSent(line) }) {
		line.Clock = t.Room.Clock // A read that was made while the outcome was unknown may have come before the call.
	}
	t.recordOutcome(lines, entry, reply)
	t.recordChanges(lines)
	for _, line := range filter(t.Room.Stranded, func(line *Line) bool { return !line.Started() }) {
		t.recordFinalState(line)
	}
	t.Room.Stranded = filter(t.Room.Stranded, (*Line).PartlySent)
	t.Room.SelectionVersion++
	t.Advance(!t.AllImmediate(lines))
}

// missingOutputs lists the outputs of a line's call that another call still has to read, and that the response lacks.
func (t *Transition) missingOutputs(line *Line, name string, reply Reply) []string {
	call := t.callNamed(line, name)
	if call == nil || !slices.Contains(t.Room.Lines, line) { // Nothing more is sent for a line whose journey has ended.
		return nil
	}
	kept := call.Keep.Available(reply.In(t.callEnv([]*Line{line}, call)))
	outputs := map[string]bool{}
	for key := range call.Keep {
		if output, _, _ := strings.Cut(key, "."); kept[output] == nil && t.isOutputRead(line, name, output) {
			outputs[output] = true
		}
	}
	return slices.Sorted(maps.Keys(outputs))
}

func (t *Transition) isOutputRead(line *Line, call, output string) bool {
	readBy := func(calls []*plan.SubmitCall, variable expression.Variable, name string) bool {
		return slices.ContainsFunc(calls, func(reader *plan.SubmitCall) bool {
			return reaches(slices.Concat(reader.Args.Reads(), reader.GroupBy.Reads(), reader.Keep.Reads()), variable, name, output)
		})
	}
	if readBy(t.callsLeft(line), expression.Kept, call) {
		return true
	}
	if slices.ContainsFunc(t.SkillOf(line).Remember, func(fact plan.Fact) bool { return reaches(fact.Value.Reads(), expression.Kept, call, output) }) {
		return true
	}
	task := t.taskOf(line)
	if task == nil {
		return false
	}
	source, progress := plan.Source{Task: task.Name, Call: call}, t.ProgressOf(t.Room.Lines)
	reads := task.Scope.Result.Reads()
	for _, value := range task.Scope.Values {
		reads = slices.Concat(reads, value.Template.Reads())
	}
	if reaches(reads, expression.Submitted, source.String(), output) || reaches(t.callNamed(line, call).Undo.Reads(), expression.Kept, call, output) {
		return true
	}
	for _, step := range progress.Steps() {
		for _, method := range progress.Methods(step) {
			bound := step.Scope == task.Scope && slices.ContainsFunc(method.Bindings, func(b plan.Binding) bool { return b.Source == source && b.Output == output })
			if bound || readBy(method.Skill.Submit, expression.Submitted, source.String()) {
				return true
			}
		}
	}
	return slices.ContainsFunc(t.Room.Pending(), func(other *Line) bool {
		return readBy(t.callsLeft(other), expression.Submitted, source.String())
	})
}

// reaches reports whether one of the reads may reach an output of the named call in the variable.
func reaches(reads []expression.Read, variable expression.Variable, name, output string) bool {
	return slices.ContainsFunc(reads, func(read expression.Read) bool {
		path := read.Path[:min(len(read.Path), 2)]
		return read.Variable == variable && slices.Equal(path, []string{name, output}[:len(path)])
	})
}
