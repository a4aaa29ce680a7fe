package journey

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
)

var settledByAdmin = catalog.Define("SettledByAdmin")

// The reasons for which a verdict changes nothing.
var (
	ErrNothingToSettle = errors.New("nothing to settle")
	ErrStale           = errors.New("nothing was changed")
	ErrOutputsMissing  = errors.New("later calls read this call's answer")
)

// Settlement says which way a call went.
type Settlement struct {
	Line string `json:"line"`
	// Call is the line's first unknown call, or else its first errored one, if it is empty.
	Call string `json:"call,omitempty"`
	// Attempt is the one that the admin has looked into. If it is nil, the verdict is on the latest.
	Attempt *int `json:"attempt,omitempty"`
	// Outcome is Sent or Failed for a call, or Dropped for the whole line.
	Outcome protocol.State `json:"outcome"`
	// Response is what the tool server answered to a call that was sent, for the outputs to keep.
	Response any    `json:"response,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// CallToSettle returns the call on which a verdict with this name, which may be empty, is given, or nil.
func (l *Line) CallToSettle(name string) *Call {
	for _, state := range []protocol.State{protocol.Unknown, protocol.Errored} {
		if call := first(l.Calls, func(call *Call) bool { return call.State == state && (name == "" || call.Name == name) }); call != nil {
			return call
		}
	}
	return nil
}

// AttemptToSettle is the attempt that a verdict on the named call, or on the line, must name.
func (l *Line) AttemptToSettle(name string) int {
	if call := l.CallToSettle(name); call != nil {
		return call.Attempt
	}
	return l.Attempts
}

// Settle applies an admin's verdict.
func (t *Transition) Settle(verdict Settlement) error {
	line := first(t.Room.Unsettled(), func(line *Line) bool { return line.ID == verdict.Line })
	if line == nil {
		return fmt.Errorf("%w: the room has no partly sent line %q", ErrNothingToSettle, verdict.Line)
	}
	call := line.CallToSettle(verdict.Call)
	if call == nil && verdict.Outcome != protocol.Dropped {
		return fmt.Errorf("%w: line %s has no such unknown or errored call", ErrNothingToSettle, line.ID)
	}
	if latest := line.AttemptToSettle(verdict.Call); verdict.Attempt != nil && *verdict.Attempt != latest {
		return fmt.Errorf("%w: the verdict is on attempt %d of line %s, which is now at attempt %d", ErrStale, *verdict.Attempt, line.ID, latest)
	}
	settled := protocol.LogEntry{Event: protocol.EventSettled, Skill: line.Skill, Lines: []string{line.ID}, By: byAdmin, Reason: verdict.Reason}
	if verdict.Outcome == protocol.Dropped {
		t.Log(settled)
		t.drop(line)
		return nil
	}
	if missing := t.missingOutputs(line, call.Name, verdict.Response); verdict.Outcome == protocol.Sent && len(missing) > 0 {
		return fmt.Errorf("%w: give a response from which its keep can take %s", ErrOutputsMissing, strings.Join(missing, ", "))
	}
	settled.Call, settled.Key = call.Name, call.Key
	t.Log(settled)
	t.Resolve(call.Key, verdict.Outcome, verdict.Response)
	return nil
}

func (t *Transition) drop(line *Line) {
	for _, call := range filter(line.Calls, func(call *Call) bool { return call.Locked }) {
		if len(t.linesWithCall(call.Key)) == 1 {
			t.ResolvedCalls = append(t.ResolvedCalls, call.Key)
		}
	}
	t.remove(line, string(protocol.Dropped))
	t.Room.Stranded = without(t.Room.Stranded, line)
}

func isUnresolved(key string) func(*Call) bool {
	return func(call *Call) bool {
		return (call.State == protocol.Unknown || call.State == protocol.Errored) && call.Key == key
	}
}

func (t *Transition) linesWithCall(key string) []*Line {
	return filter(slices.Concat(t.Room.Stranded, t.Room.Lines), func(line *Line) bool { return slices.ContainsFunc(line.Calls, isUnresolved(key)) })
}

// Resolve gives its outcome, Sent or Failed, to the call with this key, if that is still in doubt.
func (t *Transition) Resolve(key string, state protocol.State, response any) {
	lines := t.linesWithCall(key)
	if len(lines) == 0 {
		return
	}
	entry := *first(lines[0].Calls, isUnresolved(key))
	if entry.State, entry.Reason, entry.Finished = state, "", false; state == protocol.Failed {
		entry.Reason = t.Say(settledByAdmin.With())
	}
	t.recordOutcome(lines, entry, response)
	for _, line := range filter(t.Room.Stranded, func(line *Line) bool { return !line.Started() }) {
		t.recordFinalState(line)
	}
	t.Room.Stranded = filter(t.Room.Stranded, (*Line).PartlySent)
	t.Room.SelectionVersion++
	t.completeIfFinished(!t.AllImmediate(lines) && len(t.MissingTasks(t.ProgressOf(t.Room.Lines))) == 0)
}

// missingOutputs lists the outputs of a line's call that some call has yet to read, and that the response does not give.
func (t *Transition) missingOutputs(line *Line, name string, response any) []string {
	call := t.callNamed(line, name)
	if call == nil || !slices.Contains(t.Room.Lines, line) { // Nothing goes out after a line whose journey has ended.
		return nil
	}
	kept := call.Keep.Available(t.callEnv([]*Line{line}, call).With(expression.Response, response))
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
			return slices.ContainsFunc(slices.Concat(reader.Args.Reads(), reader.GroupBy.Reads(), reader.Keep.Reads()), func(read expression.Read) bool {
				path := read.Path[:min(len(read.Path), 2)]
				return read.Variable == variable && slices.Equal(path, []string{name, output}[:len(path)])
			})
		})
	}
	if readBy(t.callsLeft(line), expression.Kept, call) {
		return true
	}
	task := t.taskOf(line)
	if task == nil {
		return false
	}
	source, progress := plan.Source{Task: task.Name, Call: call}, t.ProgressOf(t.Room.Lines)
	for _, step := range progress.Steps() {
		for _, method := range progress.Methods(step) {
			bound := slices.ContainsFunc(method.Bindings, func(b plan.Binding) bool { return b.Source == source && b.Output == output })
			if bound || readBy(method.Skill.Submit, expression.Submitted, source.String()) {
				return true
			}
		}
	}
	return slices.ContainsFunc(t.Room.Pending(), func(other *Line) bool {
		return readBy(t.callsLeft(other), expression.Submitted, source.String())
	})
}
