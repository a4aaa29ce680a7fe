package engine

import (
	"cmp"
	"errors"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// invokeSucceeds makes the skill's invoke, if it has one.
func invokeSucceeds(c *Command, s *subject) outcome {
	if s.skill.Invoke == nil {
		return proceed
	}
	if s.skill.Write != nil {
		if outcome := c.buildReadItem(s); outcome.stops() {
			return outcome
		}
	}
	return c.invoke(s)
}

// factsCanBeRemembered makes the lookups that remember reads. A write remembers its facts here, so that its item can read them.
func factsCanBeRemembered(c *Command, s *subject) outcome {
	if s.invoked.Outcome == toolcall.Answered {
		if need := s.lookups.resolveWhatItCan(journey.RememberReads(s.skill)); need != nil {
			return ask(need)
		}
	}
	if s.is&anyRead != 0 {
		return proceed
	}
	if s.skill.Invoke != nil {
		s.response = s.invoked.Response()
	}
	s.lookups.env = journey.Reply{Response: s.response, Headers: s.invoked.Headers}.In(s.lookups.env)
	refused := c.state.Remember(s.skill, s.lookups.env)
	if len(s.skill.Remember) > 0 {
		s.lookups.env = s.lookups.env.With(expression.Memory, c.state.Room.Memory)
		if !s.skill.Immediate { // A staged line gets the values that its submit will work out and check. An immediate line sends those that were checked.
			s.lookups.forgetValues()
		}
	}
	return refuse(refused)
}

// buildReadItem gives a call that readWhen has made a read the $item that its line would have had.
func (c *Command) buildReadItem(s *subject) outcome {
	if s.line.Item != nil {
		return proceed
	}
	outcome := c.buildItem(s, s.skill.Write)
	if !outcome.stops() {
		s.lookups.env = c.state.ReadCallEnv(s.lookups.env, s.line, s.skill.Invoke)
	}
	return outcome
}

func (c *Command) invoke(s *subject) outcome {
	call, args := s.skill.Invoke, s.line.Item
	if args == nil {
		args = plan.Omit(s.line.Args, s.skill.AddedArguments())
	}
	need, err := s.lookups.resolve(call.Args.Reads(), NoLock)
	if need != nil {
		return ask(need)
	}
	if read := reply[ReadTool](c); read != nil {
		s.invoked = redact.Result(read.rules, read.args, read.Result)
		return refuse(invokeRefusal(s))
	}
	if err == nil && call.Args != nil {
		args, err = call.Args.Object(s.lookups.envFor(call))
	}
	if err != nil {
		return refuse(unevaluable(s.skill, "spec.invoke.args", err))
	}
	read := newRead(s.skill, call, args)
	switch s.is {
	case stepRead:
		read.Purpose, read.Clock = ForStep, c.state.Room.Clock+1
	case writeCall:
		read.Purpose = ForLine
	}
	return ask(read)
}

// invokeRefusal returns nil if the invoke was answered. A read also passes the tool's own error on to the agent.
func invokeRefusal(s *subject) *refusal.Refusal {
	switch result := s.invoked; {
	case result.Outcome == toolcall.Answered, s.is == readCall && result.Raw != nil:
		return nil
	case isToolError(result):
		return refusal.UpstreamRefused.With(s.skill.Tool, result.Reason)
	default:
		return refusal.UpstreamUnavailable.With(s.skill.Tool, result.Reason)
	}
}

// unevaluable refuses a call whose values cannot be computed. An error from a lookup's tool goes only to
// the log, because the agent may not be meant to read it.
func unevaluable(skill *plan.Skill, path string, err error) *refusal.Refusal {
	cause := path
	if absent, ok := errors.AsType[*expression.AbsentError](err); ok {
		cause = absent.Error()
	}
	return lookupRefusal(skill, err, refusal.Unevaluable.With(skill.Tool, cause)).Because("Skill/"+skill.Name+" "+path, err)
}

// answerRead answers with the tool server's result, which only redact changes.
func answerRead(c *Command) outcome {
	t, s := c.state, c.subject
	if s.invoked.Outcome == toolcall.Answered {
		if _, refused := c.recordRead(s, nil); refused != nil {
			return refuse(refused)
		}
		t.TriggerByRead(s.skill) // What was remembered may have made the caller eligible.
		t.LogStepsDone(t.Room.Lines)
		if s.skill.Write == nil {
			t.RecordSkillUse(s.skill)
		}
	} else {
		c.logRead(s)
		c.result.ReadFailed = true
	}
	if t.IsProcedure() && (len(t.Playbook().ReadStepsOf(s.skill.Name)) > 0 || s.skill.AutoTrigger == t.Playbook()) {
		c.result.resume.guides, c.result.resume.follows = true, t.RestartWaits(s.skill)
	}
	c.result.Answer.Raw, c.result.Answer.Headers = s.invoked.Raw, redact.ShownHeaders(s.invoked.Headers)
	return proceed
}

// recordRead stores what the room keeps of a read that was answered. given is nil unless the gateway made the read.
func (c *Command) recordRead(s *subject, given map[string]any) (response any, refused *refusal.Refusal) {
	if len(s.skill.Remember) > 0 || s.skill.AnswerIsRead || s.skill.StepAnswerIsRead || s.skill.KeepsHistory || s.is == stepRead { // Otherwise the answer need not be decoded.
		response = s.invoked.Response()
	}
	if refused = c.state.Remember(s.skill, journey.Reply{Response: response, Headers: s.invoked.Headers}.In(s.lookups.env)); refused == nil {
		c.state.RecordRead(s.skill, s.line.Args, given, response)
		c.logRead(s)
	}
	return response, refused
}

func (c *Command) logRead(s *subject) {
	if c.state.Plan.Spec.Audit.Reads {
		entry := c.state.Log(protocol.LogEntry{Event: protocol.EventRead, Skill: s.skill.Name, Arguments: c.state.Loggable(s.line.Args)})
		if s.is == stepRead {
			entry.By = journey.ByStation
		}
	}
}

func showOffers(c *Command) outcome {
	s := c.subject
	offers, refused := c.state.ShowOffers(s.skill, c.args, s.lookups.env)
	if refused == nil {
		c.result.Answer.Result, c.result.Answer.Offers = expression.Mask(s.response), journey.ViewOffers(offers)
	}
	return refuse(refused)
}

// pickOffer starts add_to_selection.
func pickOffer(c *Command) outcome {
	quantity := cmp.Or[any](c.args["quantity"], 1)
	skill, line, refused := c.state.LineFromOffer(c.args["offer"].(string), expression.Shortest(quantity))
	if refused == nil {
		c.subject = &subject{is: pickedOffer, skill: skill, line: line, lock: lockModeOf(skill)}
	}
	return refuse(refused)
}

func itemCanBeBuilt(c *Command, s *subject) outcome { return c.buildItem(s, s.skill) }

func (c *Command) buildItem(s *subject, write *plan.Skill) outcome {
	kind := write.Kind(s.line.Kind)
	need, err := s.lookups.resolve(kind.Item.Reads(), NoLock)
	if need != nil {
		return ask(need)
	}
	if err == nil {
		s.line.Item, err = journey.Item(kind, c.args, write.AddedArguments(), s.response, s.lookups.env)
	}
	if err != nil {
		return refuse(unevaluable(s.skill, "spec.kinds.item", err))
	}
	return proceed
}

// noEqualItemIsUnknown looks for unknown outcomes again, because different arguments may have produced the same item.
func noEqualItemIsUnknown(c *Command, s *subject) outcome {
	outcome := noUnknownOutcome(c, s)
	if !outcome.stops() {
		c.result.Answer.Result = expression.Mask(s.response)
	}
	return outcome
}

func (c *Command) isSentAtOnce(s *subject) bool {
	return s.skill.Immediate && !c.state.NeedsApproval(s.line)
}

func addLineOrAnswerRead(c *Command) outcome {
	if c.subject.is == readCall {
		return answerRead(c)
	}
	return addLine(c)
}

// addLine puts a line that has passed its checks in the selection. An immediate line is also sent.
func addLine(c *Command) outcome {
	s := c.subject
	atOnce := c.isSentAtOnce(s)
	c.state.Add(s.line)
	c.state.RecordSkillUse(s.skill)
	c.recordWrite(s.line)
	c.result.Answer.Line = new(c.state.ViewLine(s.line))
	if atOnce {
		return refuse(c.sendAlone(s))
	}
	return proceed
}

func removeLine(c *Command) outcome { return refuse(c.state.Remove(c.args["line"].(string))) }
