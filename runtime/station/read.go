package station

import (
	"context"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// read serves a call of a read: the tool server's result, unchanged.
func (c *command) read(ctx context.Context, skill *plan.Skill) *refusal.Refusal {
	c.openByEvent(ctx, nil)
	if refused := c.CheckDependencies(skill); refused != nil {
		return refused
	}
	call := &journey.Line{Skill: skill.Name, Args: c.args}
	inquiry := c.inquire(skill, call)
	if refused := inquiry.check(ctx, skill.Guards); refused != nil {
		return refused
	}
	c.TriggerByRead(skill)
	if refused := c.Principal().CheckExclusive(skill, c.Playbook()); refused != nil {
		return refused
	}
	if refused := inquiry.check(ctx, c.TaskGuards(call)); refused != nil {
		return refused
	}
	result, refused := inquiry.invoke(ctx, c.args)
	switch {
	case refused != nil:
		return refused
	case result.Raw == nil:
		return refusal.UpstreamRefused.With(skill.Tool, result.Reason)
	case result.Outcome == toolcall.Answered:
		if refused := c.takeIn(skill, result, inquiry.env); refused != nil {
			return refused
		}
	}
	if c.Plan.Spec.Audit.Reads {
		c.log(protocol.LogEntry{Event: eventRead, Skill: skill.Name}, c.args)
	}
	c.answer.Raw = result.Raw
	return nil
}

// takeIn keeps what the room needs of a read's answer, which is decoded only then.
func (c *command) takeIn(skill *plan.Skill, result toolcall.Result, env expression.Env) *refusal.Refusal {
	var response any
	if len(skill.Remember) > 0 || skill.AnswerIsRead {
		response = result.Response()
	}
	if refused := c.Remember(skill, env.With(expression.Response, response)); refused != nil {
		return refused
	}
	c.RecordRead(skill, response)
	c.TriggerByRead(skill) // What was remembered may have made the caller eligible.
	c.noteUse(skill)
	return nil
}
