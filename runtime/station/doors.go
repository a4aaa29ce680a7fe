package station

import (
	"context"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// Ranker is the model, with the mode in force.
type Ranker interface {
	// Rank scores a request. If the model fails or is late, it gives the zero Ranking.
	Rank(ctx context.Context, question activation.Question) activation.Ranking
}

// seekGuidance is the explicit door.
func (c *command) seekGuidance(ctx context.Context) *refusal.Refusal {
	request := c.args["request"].(string)
	if refused := c.hear(request); refused != nil {
		return refused
	}
	// The person's own words, where the host passes them, are worth more than the agent's.
	if c.request.Words != "" {
		c.Room.Request = c.request.Words
	}
	before := c.Room.Journey
	field := activation.Eligible{Playbooks: c.Principal().Eligible(c.Plan.Playbooks), Barred: c.Room.Barred}
	field.Playbooks = slices.DeleteFunc(field.Playbooks, func(p *plan.Playbook) bool { return p == c.Playbook() && !c.CanOpenPlaybook() })

	c.openByEvent(ctx, nil)
	triggered := slices.DeleteFunc(activation.TriggeredByWhen(field.Playbooks), func(p *plan.Playbook) bool { return p == c.Playbook() })
	if c.CanOpenPlaybook() && len(triggered) == 1 {
		c.Open(triggered[0], activation.ByWhen)
	}
	var guidance protocol.Guidance
	switch {
	case c.Room.Journey != before:
		guidance = activation.List([]*plan.Playbook{c.Playbook()}, calibration.Enforce)
		guidance.Opened = c.Playbook().Name
	case c.CanOpenPlaybook() && len(triggered) > 1:
		guidance = activation.List(triggered, calibration.Suggest)
	default:
		field.Skills = slices.DeleteFunc(slices.Clone(c.Plan.Skills), func(skill *plan.Skill) bool { return !mayEverCall(c.Principal(), skill) })
		if guidance = c.consult(ctx, nil, c.Room.Request, field); guidance.Band == calibration.Observe {
			guidance = activation.List(field.Playbooks, calibration.Observe)
		}
	}
	c.answer.Guidance = &guidance
	return nil
}

// activate is the implicit door: a write, which may open a playbook before it is judged.
func (c *command) activate(ctx context.Context, skill *plan.Skill, args map[string]any) *refusal.Refusal {
	c.CompleteBeforeWrite(skill)
	c.openByEvent(ctx, skill)
	if refused := c.Trigger(skill); refused != nil {
		return refused
	}
	c.openByEvent(ctx, nil)
	if c.Room.Journey == nil {
		field := activation.Eligible{Playbooks: c.Principal().Eligible(skill.Playbooks), Barred: c.Room.Barred}
		if guidance := c.consult(ctx, skill, writeText(c.Room.Request, skill, args), field); guidance.Band != calibration.Observe {
			c.answer.Guidance = &guidance
		}
	}
	return c.CheckActivation(skill)
}

// consult has the model rank a field, and opens the playbook that it puts in the enforce band.
// The skill is that of a write, or nil at seek_guidance.
func (c *command) consult(ctx context.Context, skill *plan.Skill, text string, field activation.Eligible) protocol.Guidance {
	door := calibration.SeekGuidance
	if skill != nil {
		door = calibration.Write
	}
	var ranking activation.Ranking
	if c.real != nil {
		ranking = c.real.ranking
	} else if guide := c.station.Ranker; guide != nil && len(field.Playbooks)+len(field.Skills) > 0 {
		question := activation.Question{Door: door, Room: c.Room.UID, Text: text, Playbooks: activation.Names(field.Playbooks)}
		for _, skill := range field.Skills {
			question.Skills = append(question.Skills, skill.Name)
		}
		ranking = guide.Rank(ctx, question)
		c.ranking = ranking
	}
	if !c.CanOpenPlaybook() {
		ranking.Mode = calibration.Lower(ranking.Mode, calibration.Suggest)
	}
	guidance := activation.Decide(ranking, field, c.Plan.Spec.Guidance)
	if len(field.Playbooks) > 0 && text != "" && c.TrackPrediction(door, guidance.Opened != "") {
		c.record(protocol.Decision{Door: door, Text: text, Mode: calibration.Lower(ranking.Mode, calibration.Enforce), Opened: guidance.Opened}, skill, field)
	}
	if guidance.Opened != "" {
		c.Open(c.Plan.PlaybookByName[guidance.Opened], activation.ByModel)
	}
	return guidance
}

// record keeps a decision with what a later model needs to make it again. It names the playbooks
// that were left out, so that those written since take part.
func (c *command) record(decision protocol.Decision, skill *plan.Skill, field activation.Eligible) {
	decision.ID, decision.RoomKey, decision.At = c.Room.UID, c.key, c.Now
	all := c.Plan.Playbooks
	if skill != nil {
		decision.Skill, all = skill.Name, skill.Playbooks
	}
	eligible := field.Playbooks // It keeps the order of all.
	for _, playbook := range all {
		if len(eligible) > 0 && eligible[0] == playbook {
			eligible = eligible[1:]
		} else {
			decision.Excluded = append(decision.Excluded, playbook.Name)
		}
	}
	c.decisions = append(c.decisions, decision)
}

// writeText is what the model reads at a write.
func writeText(request string, skill *plan.Skill, args map[string]any) string {
	parts := []string{request, skill.Cognitive.Objective}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if text, ok := args[name].(string); ok {
			parts = append(parts, text)
		}
	}
	return protocol.Truncate(strings.TrimSpace(strings.Join(parts, "\n")), protocol.MaxRequestBytes)
}

// openByEvent opens the playbook of the oldest event that waits in a room with no journey. With a
// skill, only playbooks with a task for it take part. An event that opens nothing is used up.
func (c *command) openByEvent(ctx context.Context, skill *plan.Skill) {
	if len(c.Plan.PlaybooksByEvent) == 0 || c.Room.Submit != nil || c.Room.Journey != nil || c.state.roomless {
		return
	}
	events, err := c.station.Store.WaitingEvents(ctx, c.key)
	if err != nil {
		c.failure = err
	}
	for _, event := range events {
		if slices.Contains(c.events, event) {
			continue
		}
		eligible := c.Principal().Eligible(c.Plan.PlaybooksByEvent[event.Type])
		i := slices.IndexFunc(eligible, func(p *plan.Playbook) bool { return skill == nil || p.TaskOf(skill.Name) != nil })
		if len(eligible) == 0 || i >= 0 {
			c.events = append(c.events, event)
		}
		if i >= 0 {
			c.Open(eligible[i], activation.ByEvent)
			return
		}
	}
}

func (c *command) startPlaybook(ctx context.Context) *refusal.Refusal {
	c.openByEvent(ctx, nil) // Or starting another playbook first would be a way round the event's.
	return c.Start(c.args["playbook"].(string), c.args["replace"] == true)
}

func (c *command) abandonPlaybook(ctx context.Context) *refusal.Refusal {
	c.openByEvent(ctx, nil)
	reason, _ := c.args["reason"].(string)
	return c.Abandon(reason)
}

func (c *command) getSelection(ctx context.Context) *refusal.Refusal {
	c.openByEvent(ctx, nil)
	return nil
}

// mayEverCall drops, besides the skills that the caller may not call, the exclusive ones whose
// playbooks they may not open.
func mayEverCall(asker activation.Principal, skill *plan.Skill) bool {
	return asker.MayCall(skill) && (len(skill.ExclusiveTo) == 0 || len(asker.Eligible(skill.ExclusiveTo)) > 0)
}
