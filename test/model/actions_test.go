package model

import (
	"fmt"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
)

// actions are the moves of the agent, the admin, the operator and the environment, with their relative frequencies.
var actions = []struct {
	weight int
	do     func(*conversation, random)
}{
	{14, (*conversation).writeAnything},
	{22, (*conversation).writeTowardsASubmit},
	{18, func(c *conversation, _ random) { c.submit(c.getSelection(), true) }},
	{4, (*conversation).submitAnOldDigest},
	{6, (*conversation).removeAnyLine},
	{8, func(c *conversation, d random) { c.start(pick(d, c.playbooks), d.chance(40)) }},
	{3, (*conversation).abandon},
	{4, func(c *conversation, d random) { c.read(d.chance(60)) }},
	{3, (*conversation).postEvent},
	{6, (*conversation).settleAnyLine},
	{1, (*conversation).endAsAdmin},
	{8, (*conversation).decideOnAnything},
	{2, (*conversation).idle},
	{3, (*conversation).editThePlan},
	{2, func(c *conversation, d random) {
		c.groups, c.due = pick(d, [][]string{{staff}, {staff, manager}, nil}), nil
		c.logf("the caller's groups are %v", c.groups)
	}},
	{5, func(c *conversation, d random) { c.restock(d.chance(20)) }},
}

func (c *conversation) act(d random) {
	c.faults = nil
	if d.chance(65) {
		c.faults = d
	}
	total := 0
	for _, action := range actions {
		total += action.weight
	}
	roll := d(total)
	for _, action := range actions {
		if roll -= action.weight; roll < 0 {
			action.do(c, d)
			return
		}
	}
}

func (c *conversation) writeAnything(d random) {
	s := pick(d, c.writes())
	c.write(s.name, pick(d, s.kinds), pick(d, []int{0, 0, 0, refusedBySkill, refusedByTask, refusedAtSubmit}), d(2))
}

// writeTowardsASubmit makes writes that lead to a valid submit, so that conversations do not consist only of
// refusals.
func (c *conversation) writeTowardsASubmit(d random) {
	path, _ := c.search()
	if len(path) == 0 {
		c.writeAnything(d)
		return
	}
	for _, l := range path[:max(1+d(len(path)), d(2)*len(path))] {
		c.take(l)
	}
	if pending := c.pending(); len(pending) > 0 && d.chance(25) {
		duplicate := pick(d, pending)
		c.write(duplicate.skill, duplicate.kind, 0, duplicate.group)
	}
}

func (c *conversation) submitAnOldDigest(d random) {
	if consumed := filter(c.shown, func(s *shown) bool { return s.consumed }); len(consumed) > 0 && d.chance(50) {
		c.submit(consumed[len(consumed)-1-d(min(2, len(consumed)))], false)
	} else if len(c.shown) > 0 {
		c.submit(c.shown[len(c.shown)-1-d(min(4, len(c.shown)))], false)
	}
}

func (c *conversation) removeAnyLine(d random) {
	if lines := slices.Concat(c.lines, c.stranded); len(lines) > 0 {
		c.remove(pick(d, lines))
	}
}

func (c *conversation) remove(l *line) {
	c.due = nil
	answer, code := c.callTool("remove_from_selection", object{"line": l.id}, &move{})
	rs := reasons{}
	rs.must(l.begun(), "PartlySent", "UnknownLine")
	if c.checkRefusal(code, rs); code == "" {
		c.lines = filter(c.lines, func(o *line) bool { return o != l })
	}
	c.compare(answer)
}

func (c *conversation) start(p *playbook, replace bool) {
	answer, code := c.callTool("start_playbook", object{"playbook": p.name, "replace": replace}, &move{starts: p.name, leaves: replace})
	c.require("OpensByARule", code != "" || c.open == p, "it did not open")
	c.require("NoNeedlessRefusal", code == "" || c.open != nil || !c.eligible(p), "it was refused with %s", code)
	c.compare(answer)
}

func (c *conversation) abandon(random) {
	answer, _ := c.callTool("abandon_playbook", object{"reason": "no more"}, &move{leaves: true})
	c.compare(answer)
}

func (c *conversation) read(flagged bool) {
	// A read may open its autoTrigger based on the fact's value either before or after the read.
	c.environment.flagged, c.room.flagged = flagged, flagged || c.room.flagged
	answer, code := c.callTool(readSkill, object{}, &move{skills: []string{readSkill}})
	c.require("NoNeedlessRefusal", code == "", "a read was refused with %s", code)
	c.used[readSkill], c.room.flagged = true, flagged
	c.logf("    the room is flagged: %t", flagged)
	c.compare(answer)
}

func (c *conversation) restock(soldOut bool) {
	c.noStock, c.soldOut = soldOut, soldOut
	c.logf("sold out: %t", soldOut)
}

func (c *conversation) postEvent(d random) {
	p := pick(d, c.playbooks)
	c.logf("event %s", p.name)
	c.tags++
	c.must(c.engine().PostEvent(c.t.Context(), protocol.Caller{ID: "robot", Groups: []string{manager}},
		protocol.Event{ID: fmt.Sprint(c.tags), Type: p.name, Caller: agent, Room: c.name}))
	if c.events = append(c.events, p.name); p.byEvent && c.open == nil && c.eligible(p) {
		c.due = p
	}
}

func (c *conversation) settleAnyLine(d random) {
	lines := filter(slices.Concat(c.pending(), c.stranded), (*line).begun)
	if len(lines) == 0 {
		return
	}
	if l := pick(d, lines); l.has(unknown) {
		c.settle(l, pick(d, []state{sent, sent, failed, failed, dropped}))
	} else if d.chance(30) {
		c.settle(l, dropped)
	}
}

const dropped state = "dropped"

func (c *conversation) settle(l *line, outcome state) {
	settlement := journey.Settlement{Line: l.id, Outcome: protocol.State(outcome)}
	if outcome == dropped {
		other := func(o *line) bool { return o != l }
		c.lines, c.stranded = filter(c.lines, other), filter(c.stranded, other)
	} else {
		settlement.Call = filter(c.callsOf(l), func(call call) bool { return l.state(call.name) == unknown })[0].name
		settlement.Response = map[string]any{"id": l.attempts[settlement.Call].kept}
		l.attempts[settlement.Call].state = outcome
	}
	c.logf("admin: %s %s is %s", l.tag, settlement.Call, outcome)
	c.reached["an admin settles as "+string(outcome)]++
	c.must(c.engine().Settle(c.t.Context(), station.SettleRequest{RoomKey: protocol.RoomKey{Caller: agent, Room: c.name}, Settlement: settlement}))
	c.markSubmitted(nil)
	c.compare(protocol.Answer{})
}

func (c *conversation) endAsAdmin(random) {
	if c.open != nil {
		c.logf("admin: end the journey")
		c.must(c.engine().EndJourney(c.t.Context(), station.EndRequest{RoomKey: protocol.RoomKey{Caller: agent, Room: c.name}, Reason: "enough"}))
		c.processEvents(&move{expires: true})
		c.reached.count("a line is stranded", len(c.stranded) > 0)
		c.compare(protocol.Answer{})
	}
}

// idle advances the clock either by an hour, which changes nothing, or by more than the idle timeout.
func (c *conversation) idle(d random) {
	c.getSelection()
	wait := pick(d, []time.Duration{time.Hour, 25 * time.Hour})
	c.logf("wait %s", wait)
	c.now = c.now.Add(wait)
	c.must(c.engine().Maintain(c.t.Context()))
	if c.processEvents(&move{expires: wait > time.Hour}); wait > time.Hour {
		c.forget()
		c.reached.count("a line is stranded", len(c.stranded) > 0)
	}
	c.compare(protocol.Answer{})
}

func (c *conversation) editThePlan(d random) {
	edited := c.clone()
	pick(d, edits)(d, edited)
	if !c.serve(edited) {
		return
	}
	c.logf("edit: %#v", edited)
	c.stationModel = edited
	if c.open != nil && c.playbook(c.open.name) != nil {
		c.open = c.playbook(c.open.name)
		c.reached["the plan is edited under a journey"]++
	}
	c.compare(protocol.Answer{})
}
