package station

import (
	"cmp"
	"context"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// write serves a call of a write skill: it adds a line, or shows offers.
func (c *command) write(ctx context.Context, skill *plan.Skill) *refusal.Refusal {
	if skill.ShowsOffers() {
		return c.showOffers(ctx, skill)
	}
	kind := kindOf(skill, c.args)
	line := &journey.Line{Skill: skill.Name, Kind: kind.Name, Args: c.args}
	if isRepeat, refused := c.serveRepeat(ctx, skill, line); isRepeat {
		return refused
	}
	inquiry, refused := c.judge(ctx, skill, line)
	if refused != nil {
		return refused
	}
	response, refused := c.prepare(ctx, inquiry)
	if refused != nil {
		return refused
	}
	err := inquiry.gather(ctx, kind.Item.Reads())
	if err == nil {
		line.Item, err = journey.Item(kind, given(skill, c.args), response, inquiry.env.With(expression.Memory, c.Room.Memory))
	}
	if err != nil {
		return inquiry.unevaluable("spec.kinds.item", err)
	}
	if refused := c.CheckOutcomes(skill, line); refused != nil { // Other arguments may have made the same data.
		return refused
	}
	c.answer.Result = response
	return c.add(skill, line)
}

func (c *command) showOffers(ctx context.Context, skill *plan.Skill) *refusal.Refusal {
	// A guard that reads $item has nothing to judge until an offer is picked.
	guards := slices.DeleteFunc(slices.Clone(skill.Guards), func(guard plan.Guard) bool {
		return expression.Uses(guard.Check.Reads(), expression.Item)
	})
	inquiry, refused := c.admit(ctx, skill, &journey.Line{Skill: skill.Name, Args: c.args}, guards)
	if refused != nil {
		return refused
	}
	response, refused := c.prepare(ctx, inquiry)
	if refused != nil {
		return refused
	}
	offers, refused := c.ShowOffers(skill, c.args, inquiry.env)
	if refused == nil {
		c.answer.Result, c.answer.Offers = response, journey.ViewOffers(offers)
	}
	return refused
}

func (c *command) addToSelection(ctx context.Context) *refusal.Refusal {
	quantity, given := c.args["quantity"]
	if !given {
		quantity = 1
	}
	skill, line, refused := c.LineFromOffer(c.args["offer"].(string), expression.Shortest(quantity))
	if refused == nil {
		refused = c.CheckAccess(skill)
	}
	if refused != nil {
		return refused
	}
	if isRepeat, refused := c.serveRepeat(ctx, skill, line); isRepeat {
		return refused
	}
	if _, refused := c.judge(ctx, skill, line); refused != nil {
		return refused
	}
	return c.add(skill, line)
}

// admit takes a call through its dependencies, its guards and activation.
func (c *command) admit(ctx context.Context, skill *plan.Skill, line *journey.Line, guards []plan.Guard) (*inquiry, *refusal.Refusal) {
	if refused := c.CheckDependencies(skill); refused != nil {
		return nil, refused
	}
	inquiry := c.inquire(skill, line)
	if refused := inquiry.check(ctx, guards); refused != nil {
		return nil, refused
	}
	return inquiry, c.activate(ctx, skill, line.Args)
}

// judge takes a new line through all that could refuse it before its invoke is made.
func (c *command) judge(ctx context.Context, skill *plan.Skill, line *journey.Line) (*inquiry, *refusal.Refusal) {
	if refused := cmp.Or(c.CheckOutcomes(skill, line), c.state.refused); refused != nil {
		return nil, refused
	}
	if skill.Immediate {
		c.locking = lockOrWait
	}
	_, refused := c.admit(ctx, skill, line, skill.Guards)
	if refused == nil {
		refused = c.CheckLine(line)
	}
	if refused != nil {
		return nil, refused
	}
	// Activation may have completed a journey, and its lines have left the selection.
	inquiry := c.inquire(skill, line)
	return inquiry, inquiry.check(ctx, c.TaskGuards(line))
}

// prepare makes a write's invoke, if it has one, and remembers its facts.
func (c *command) prepare(ctx context.Context, inquiry *inquiry) (response any, refused *refusal.Refusal) {
	skill := inquiry.skill
	if skill.Invoke != nil {
		result, refused := inquiry.invoke(ctx, given(skill, c.args))
		if refused != nil {
			return nil, refused
		}
		if saidNo(result) {
			return nil, refusal.UpstreamRefused.With(skill.Tool, result.Reason)
		}
		response = result.Response()
	}
	inquiry.env = inquiry.env.With(expression.Response, response)
	return response, c.Remember(skill, inquiry.env)
}

// add stores a line. An immediate one is sent too.
func (c *command) add(skill *plan.Skill, line *journey.Line) *refusal.Refusal {
	if c.isOvertaken() {
		return refusal.HostHungUp.With()
	}
	atOnce := skill.Immediate && !c.NeedsApproval(line)
	if atOnce {
		if refused := c.CheckImmediate(line); refused != nil {
			return refused
		}
	}
	c.Add(line)
	c.noteUse(skill)
	c.noteWrite(line)
	c.answer.Line = new(c.ViewLine(line))
	if atOnce {
		return c.sendAlone(skill, line)
	}
	return nil
}

func (c *command) removeFromSelection(ctx context.Context) *refusal.Refusal {
	c.openByEvent(ctx, nil)
	return c.Remove(c.args["line"].(string))
}
