package station

import (
	"errors"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// absent stands in the log for a value that a guard read, and that was not there.
const absent = "(absent)"

// failedGuard is a guard that refused, with what it could read then.
type failedGuard struct {
	refused *refusal.Refusal
	env     expression.Env
}

// explain gives the log a refusal's sentence and the values that its guard read. Whatever an agent
// or a tool server wrote is kept only under audit.arguments.
func (c *command) explain(refused *refusal.Refusal) (sentence string, saw map[string]string) {
	if !c.Plan.Spec.Audit.Arguments {
		if code := refused.Code; refusal.InvalidArguments.HasCode(code) || refusal.UpstreamRefused.HasCode(code) || refusal.UpstreamUnavailable.HasCode(code) ||
			refusal.OutcomeUnknown.HasCode(code) || refusal.LineErrored.HasCode(code) {
			return "", nil
		}
		return c.Say(refused.Sentence), nil
	}
	if guard := FindGuard(c.Plan, refused.Rule); guard != nil {
		if env, known := c.envOf(refused, guard); known {
			saw = valuesRead(guard.Check, env)
		}
	}
	return c.Say(refused.Sentence), saw
}

// envOf gives what a guard could read. One that blocks a submit has judged the room as it still is.
func (c *command) envOf(refused *refusal.Refusal, guard *plan.Guard) (expression.Env, bool) {
	if c.failed.refused == refused {
		return c.failed.env, true
	}
	judged := &journey.Line{ID: "none"} // A submit guard sees every line.
	for _, line := range c.Room.Lines {
		if line.ID == refused.Line {
			judged = line
		}
	}
	submitting := c.request.Tool == plan.SubmitSelection || c.request.Tool == plan.ConfirmSelection
	return c.GuardEnv(judged), submitting && !expression.Uses(guard.Check.Reads(), expression.Lookup)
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
		value, err := path.Value(env)
		if _, isAbsent := errors.AsType[*expression.AbsentError](err); isAbsent {
			values[name] = absent
		} else if err == nil {
			values[name] = protocol.Truncate(string(exactjson.Encode(value)), protocol.MaxReasonBytes)
		}
	}
	return values
}

// FindGuard returns the guard that is written where a log entry's rule says, or nil.
func FindGuard(p *plan.Plan, rule string) *plan.Guard {
	object, _, _ := strings.Cut(rule, " ")
	kind, name, _ := strings.Cut(object, "/")
	var guards []plan.Guard
	if skill := p.SkillByName[name]; skill != nil && kind == "Skill" {
		guards = skill.Guards
	} else if playbook := p.PlaybookByName[name]; playbook != nil {
		guards = append(guards, playbook.SubmitGuards...)
		for _, task := range playbook.Tasks {
			guards = append(guards, task.Guards...)
		}
	}
	for _, guard := range guards {
		if guard.Rule == rule {
			return &guard
		}
	}
	return nil
}
