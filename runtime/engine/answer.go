package engine

import (
	"cmp"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/engine/redact"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// finish completes the answer with the room as the command has left it.
func finish(c *Command) outcome {
	t, answer := c.state, &c.result.Answer
	if c.repeat.notice != nil {
		answer.Notices = append(answer.Notices, t.Say(*c.repeat.notice))
	}
	c.planResumption()
	c.result.Completed = cmp.Or(c.result.Completed, t.Completed)
	if c.result.Guides = answer.Raw != nil && c.showsRoom(); !c.showsRoom() || c.call.Background {
		return ask(&c.result)
	}
	if answer.Guidance != nil {
		activation.AddQuestion(answer.Guidance, t.Plan)
	}
	if !t.Roomless { // With no room, there is no selection that the agent could come back to.
		c.viewRoom()
		answer.Selection, answer.Journey = c.view.Selection, c.view.Journey
		c.addSecrets()
	}
	t.Retry = nil
	if c.result.Tool = c.call.Request.Tool; c.args != nil {
		c.result.Args = c.args
	}
	c.result.Resumable = t.Roomless && slices.ContainsFunc(t.Room.Pending(), t.HasUnsentWrite)
	c.result.WaitsForAdmin, c.result.Undoing = t.WaitsForAdmin(), t.Room.DueUndo() != nil
	c.result.InProcedure, c.result.MayAbandon = t.IsProcedure(), t.Playbook() != nil && t.CheckLeaving() == nil
	c.result.CanAsk = c.call.Request.CanAsk
	c.findWayOn()
	return ask(&c.result)
}

// Refuse answers a call that could not be decided in its room. The refusal's log entry is added to state.
func Refuse(state *journey.Transition, request *protocol.Request, refused *refusal.Refusal) *Result {
	c := &Command{state: state, call: Call{Request: request}, result: Result{Tool: request.Tool}}
	c.answerWithRefusal(refused)
	return &c.result
}

// answerWithRefusal puts a refusal in the answer and the log. It does nothing if refused is nil.
func (c *Command) answerWithRefusal(refused *refusal.Refusal) {
	if refused != nil {
		c.result.Answer.Raw, c.result.Answer.Headers = nil, nil
		c.result.Answer.Refusal = &protocol.Refusal{Code: refused.Code, Message: c.state.Say(refused.Sentence)}
		c.result.RefusalEntry = c.logRefusal(refused)
	}
}

// answerImmediate builds the answer to an immediate write, once its calls have ended.
func (c *Command) answerImmediate(hadJourney bool) {
	t, answer, attempts := c.state, &c.result.Answer, c.submit.attempts
	skill, line := c.submit.alone, c.submit.lines[0]
	answer.Line.State = line.State()
	var main attempt
	if len(attempts) > 0 {
		main = attempts[max(0, slices.IndexFunc(attempts, func(made attempt) bool { return !made.send.Call.Notify }))]
	}
	// If there is nothing to say about a playbook, the agent gets the tool server's own result.
	passThrough := !hadJourney && t.Completed == "" && answer.Guidance == nil && main.result.Raw != nil
	switch {
	case passThrough && !line.PartlySent():
		*answer = protocol.Answer{Raw: main.result.Raw, Headers: redact.ShownHeaders(main.result.Headers)}
	case main.outcome.State == protocol.Sent:
		answer.Result, answer.Headers = expression.Mask(main.outcome.Response), redact.ShownHeaders(main.outcome.Headers)
	case line.Submitted:
	case line.State() == protocol.Unknown:
		c.answerWithRefusal(t.OutcomeUnknown(skill, line))
	case !line.Started():
		answer.Line = nil
		c.answerWithRefusal(cmp.Or(c.submit.dispatch.Withheld, whyNotSent(skill, main, answer.Submit.Calls[0].Reason)))
	}
}

func whyNotSent(skill *plan.Skill, main attempt, heldBecause string) *refusal.Refusal {
	switch {
	case main.send == nil:
		return refusal.Unevaluable.With(skill.Tool, heldBecause)
	case main.outcome.State == protocol.Errored:
		return refusal.UpstreamErrored.With(skill.Tool, main.outcome.Reason)
	case main.result.Outcome == toolcall.Unreached:
		return refusal.UpstreamUnavailable.With(skill.Tool, main.outcome.Reason)
	default:
		return refusal.UpstreamRefused.With(skill.Tool, main.outcome.Reason)
	}
}
