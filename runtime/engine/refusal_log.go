package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// absentValue is logged for a value that a guard read and that did not exist.
const absentValue = "(absent)"

// quotingReasons have sentences that can quote an agent or a tool server, so they are logged only under audit.arguments.
var quotingReasons = []refusal.Reason{
	refusal.InvalidArguments, refusal.SubjectMismatch, refusal.UpstreamRefused, refusal.UpstreamUnavailable, refusal.OutcomeUnknown, refusal.LineErrored,
}

func (c *Command) logRefusal(refused *refusal.Refusal) *protocol.LogEntry {
	t, tool := c.state, c.call.Request.Tool
	entry := protocol.LogEntry{Event: protocol.EventRefused, Tool: tool, Code: refused.Code, Digest: c.submit.digest, Saw: c.valuesSeen(refused)}
	if skill := t.Plan.SkillByTool[tool]; skill != nil {
		entry.Skill = skill.Name
	}
	if t.Plan.Spec.Audit.Arguments || !refused.Quotes && !slices.ContainsFunc(quotingReasons, func(reason refusal.Reason) bool { return reason.HasCode(refused.Code) }) {
		entry.Reason = t.LoggableReason(refused)
	}
	if line := t.Room.Line(refused.Line); line != nil {
		entry.Task = line.Task
	} else if c.subject != nil && t.Room.Journey != nil {
		entry.Task = c.subject.line.Task
	}
	if refused.Line != "" {
		entry.Lines = []string{refused.Line}
	}
	if c.args != nil && tool != plan.ConfirmSelection { // The arguments of confirm_selection include a secret.
		entry.Arguments = t.Loggable(c.args)
	}
	journey.DescribeRule(&entry, refused)
	return t.Log(entry)
}

// valuesSeen is ValuesRead for the log, so it returns nil unless audit.arguments is on.
func (c *Command) valuesSeen(refused *refusal.Refusal) map[string]string {
	if !c.state.Plan.Spec.Audit.Arguments {
		return nil
	}
	return c.ValuesRead(refused)
}

// ValuesRead returns the values that the guard behind one of the command's refusals has read, by path.
func (c *Command) ValuesRead(refused *refusal.Refusal) map[string]string {
	guard := c.state.Plan.FindGuard(refused.Rule)
	if guard == nil {
		return nil
	}
	if c.failedGuard.refused == refused {
		return valuesRead(guard.Check, c.failedGuard.env)
	}
	// A guard that blocks a submit has been evaluated on the room as it still is.
	tool := c.call.Request.Tool
	if tool != plan.SubmitSelection && tool != plan.ConfirmSelection || expression.Uses(guard.Reads, expression.Lookup) {
		return nil
	}
	line := cmp.Or(c.state.Room.Line(refused.Line), &journey.Line{ID: "none"}) // A submit guard sees every line.
	return valuesRead(guard.Check, c.state.EnvWithoutLookups(*guard, line, nil, c.state.GuardEnv(line)))
}

func valuesRead(check *expression.Expression, env expression.Env) map[string]string {
	values := map[string]string{}
	for _, read := range check.Reads() {
		source := string(read.Variable)
		for _, field := range read.Path {
			source += "[" + string(exactjson.Encode(field)) + "]"
		}
		path, err := expression.Compile(source, read.Variable)
		if err != nil {
			continue
		}
		name := strings.Join(append([]string{string(read.Variable)}, read.Path...), ".")
		value, err := path.Value(env.PassingOn())
		if _, isAbsent := errors.AsType[*expression.AbsentError](err); isAbsent {
			values[name] = absentValue
		} else if err == nil {
			values[name] = protocol.Truncate(string(exactjson.Encode(expression.Mask(value))), protocol.MaxReasonBytes)
		}
	}
	return values
}
