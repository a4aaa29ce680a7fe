package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
)

func startPlaybook(c *Command) outcome {
	return refuse(c.state.Start(c.args["playbook"].(string), c.args["replace"] == true))
}

func abandonPlaybook(c *Command) outcome {
	reason, _ := c.args["reason"].(string)
	return refuse(c.state.Abandon(reason))
}

func takeEvent(c *Command) outcome { return c.openByEvent(nil) }

func openPlaybookByEvent(c *Command, _ *subject) outcome { return c.openByEvent(nil) }

// openByEvent opens the playbook of the oldest event that waits in a room with no journey. If skill is set,
// only playbooks with a task for it are considered. An event that could open nothing is discarded.
func (c *Command) openByEvent(skill *plan.Skill) outcome {
	t := c.state
	if len(t.Plan.PlaybooksByEvent) == 0 || t.Room.Submit != nil || t.Room.Journey != nil || t.Roomless {
		return proceed
	}
	if c.events = cmp.Or(c.events, reply[ReadEvents](c)); c.events == nil {
		return ask(&ReadEvents{})
	}
	for _, event := range c.events.Events {
		if slices.Contains(t.EventsTaken, event) {
			continue
		}
		eligible := t.Principal().Eligible(t.Plan.PlaybooksByEvent[event.Type])
		i := slices.IndexFunc(eligible, func(p *plan.Playbook) bool { return skill == nil || p.TaskOf(skill.Name) != nil })
		if len(eligible) == 0 || i >= 0 {
			t.EventsTaken = append(t.EventsTaken, event)
		}
		if i >= 0 {
			t.Open(eligible[i], activation.ByEvent)
			break
		}
	}
	return proceed
}

// openPlaybookForCall opens the playbook that a call triggers, before the call is checked against it. For a
// write it tries an event for this skill, the skill's triggers, any other event, and then the model.
func openPlaybookForCall(c *Command, s *subject) outcome {
	t := c.state
	if s.is == readCall {
		t.TriggerByRead(s.skill)
		return proceed
	}
	if s.is&newLine != 0 && t.Plan.ReadsSelection { // A journey may complete here, and its lines then leave $selection.
		s.lookups = nil
	}
	t.CompleteBeforeWrite(s.line)
	c.result.resume.foundNoJourney = c.result.resume.foundNoJourney || t.Room.Journey == nil
	if outcome := c.openByEvent(s.skill); outcome.stops() {
		return outcome
	}
	if refused := t.Trigger(s.skill); refused != nil {
		return refuse(refused)
	}
	if outcome := c.openByEvent(nil); outcome.stops() || t.Room.Journey != nil {
		return outcome
	}
	eligible := activation.Eligible{Playbooks: t.Principal().Eligible(s.skill.Playbooks), Barred: t.Room.Barred}
	guidance, need := c.consultModel(s.skill, textAtWrite(t.Room.Request, s.skill, s.line.Args), eligible)
	if need == nil && guidance.Band != calibration.Observe {
		c.result.Answer.Guidance = &guidance
	}
	return ask(need)
}

// seekGuidance opens the playbook that an event or a single true condition selects, and otherwise asks the model.
func seekGuidance(c *Command) outcome {
	t := c.state
	if refused := c.keepRequestText(c.args["request"].(string)); refused != nil {
		return refuse(refused)
	}
	// The person's own words, if the host passes them, are more reliable than the agent's.
	t.Room.Request = cmp.Or(c.call.Request.Words, t.Room.Request)
	before := t.Room.Journey
	eligible := activation.Eligible{Playbooks: t.Principal().Eligible(t.Plan.Playbooks), Barred: t.Room.Barred}
	eligible.Playbooks = slices.DeleteFunc(eligible.Playbooks, func(p *plan.Playbook) bool { return p == t.Playbook() && !t.CanOpenPlaybook() })

	if outcome := c.openByEvent(nil); outcome.stops() {
		return outcome
	}
	triggered := slices.DeleteFunc(activation.TriggeredByWhen(eligible.Playbooks), func(p *plan.Playbook) bool { return p == t.Playbook() })
	if t.CanOpenPlaybook() && len(triggered) == 1 {
		t.Open(triggered[0], activation.ByWhen)
	}
	var guidance protocol.Guidance
	var need Action
	switch {
	case t.Room.Journey != before:
		guidance = activation.List([]*plan.Playbook{t.Playbook()}, calibration.Enforce)
		guidance.Opened = t.Playbook().Name
	case t.CanOpenPlaybook() && len(triggered) > 1:
		guidance = activation.List(triggered, calibration.Suggest)
	default:
		eligible.Skills = slices.DeleteFunc(slices.Clone(t.Plan.Skills), func(skill *plan.Skill) bool { return !couldCall(t.Principal(), skill) })
		if guidance, need = c.consultModel(nil, t.Room.Request, eligible); guidance.Band == calibration.Observe {
			guidance = activation.List(eligible.Playbooks, calibration.Observe)
		}
	}
	c.result.Answer.Guidance = &guidance
	return ask(need)
}

// couldCall is false for a skill that the caller may not call, and for an exclusive skill whose playbooks they may not open.
func couldCall(caller activation.Principal, skill *plan.Skill) bool {
	return caller.MayCall(skill) && (len(skill.ExclusiveTo) == 0 || len(caller.Eligible(skill.ExclusiveTo)) > 0)
}

// consultModel has the model rank the candidates, and opens the playbook that it puts in the enforce band.
// skill is the write that was called, or nil for seek_guidance.
func (c *Command) consultModel(skill *plan.Skill, text string, eligible activation.Eligible) (protocol.Guidance, Action) {
	t, door := c.state, calibration.SeekGuidance
	if skill != nil {
		door = calibration.Write
	}
	var ranking activation.Ranking
	if rank := reply[Rank](c); rank != nil {
		ranking = rank.Ranking
	} else if len(eligible.Playbooks)+len(eligible.Skills) > 0 {
		question := activation.Question{Door: door, Room: t.Room.UID, Text: text, Playbooks: activation.Names(eligible.Playbooks)}
		for _, skill := range eligible.Skills {
			question.Skills = append(question.Skills, skill.Name)
		}
		return protocol.Guidance{}, &Rank{Question: question}
	}
	if !t.CanOpenPlaybook() {
		ranking.Mode = calibration.Lower(ranking.Mode, calibration.Suggest)
	}
	guidance := activation.Decide(ranking, eligible, t.Plan.Spec.Guidance)
	if len(eligible.Playbooks) > 0 && text != "" && t.TrackPrediction(door, guidance.Opened != "") {
		mode := calibration.Lower(ranking.Mode, calibration.Enforce)
		c.recordDecision(protocol.Decision{Door: door, Text: text, Mode: mode, Opened: guidance.Opened}, skill, eligible.Playbooks)
	}
	if guidance.Opened != "" {
		t.Open(t.Plan.PlaybookByName[guidance.Opened], activation.ByModel)
	}
	return guidance, nil
}

// recordDecision stores what a later model needs to make the same decision again. It names the playbooks
// that were not eligible rather than those that were, so that playbooks written later are included.
func (c *Command) recordDecision(decision protocol.Decision, skill *plan.Skill, eligible []*plan.Playbook) {
	t := c.state
	decision.ID, decision.RoomKey, decision.At = t.Room.UID, c.call.Key, t.Now
	all := t.Plan.Playbooks
	if skill != nil {
		decision.Skill, all = skill.Name, skill.Playbooks
	}
	for _, playbook := range all { // eligible is in the same order.
		if len(eligible) > 0 && eligible[0] == playbook {
			eligible = eligible[1:]
		} else {
			decision.Excluded = append(decision.Excluded, playbook.Name)
		}
	}
	t.Decisions = append(t.Decisions, decision)
}

// textAtWrite is the text that the model scores when a write is called.
func textAtWrite(request string, skill *plan.Skill, args map[string]any) string {
	parts := []string{request, skill.Cognitive.Objective}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if text, ok := args[name].(string); ok {
			parts = append(parts, text)
		}
	}
	return protocol.Truncate(strings.TrimSpace(strings.Join(parts, "\n")), protocol.MaxRequestBytes)
}
