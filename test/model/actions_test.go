package model

import (
	"fmt"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/test/model/internal/harness"
)

// actions are the moves of the agent, the admin, the operator and the environment, with their relative frequencies.
var actions = []harness.Action[*conversation]{
	{Weight: 14, Do: (*conversation).writeAnything},
	{Weight: 22, Do: (*conversation).writeTowardsASubmit},
	{Weight: 18, Do: func(c *conversation, _ harness.Random) { c.submit(c.getSelection(), true) }},
	{Weight: 4, Do: (*conversation).submitAnOldDigest},
	{Weight: 6, Do: (*conversation).removeAnyLine},
	{Weight: 8, Do: func(c *conversation, d harness.Random) { c.start(harness.Pick(d, c.playbooks), d.Chance(40)) }},
	{Weight: 3, Do: (*conversation).abandon},
	{Weight: 4, Do: func(c *conversation, d harness.Random) { c.read(d.Chance(60)) }},
	{Weight: 3, Do: (*conversation).postEvent},
	{Weight: 6, Do: (*conversation).settleAnyLine},
	{Weight: 1, Do: (*conversation).endAsAdmin},
	{Weight: 8, Do: (*conversation).decideOnAnything},
	{Weight: 2, Do: (*conversation).idle},
	{Weight: 3, Do: (*conversation).editThePlan},
	{Weight: 2, Do: func(c *conversation, d harness.Random) {
		c.groups, c.due = harness.Pick(d, [][]string{{staff}, {staff, manager}, nil}), nil
		c.Logf("the caller's groups are %v", c.groups)
	}},
	{Weight: 5, Do: func(c *conversation, d harness.Random) { c.restock(d.Chance(20)) }},
}

func (c *conversation) act(d harness.Random) {
	c.faults = nil
	if d.Chance(65) {
		c.faults = d
	}
	harness.Act(c, d, actions)
}

func (c *conversation) writeAnything(d harness.Random) {
	s := harness.Pick(d, c.writes())
	c.write(s.name, harness.Pick(d, s.kinds), harness.Pick(d, []int{0, 0, 0, refusedBySkill, refusedByTask, refusedAtSubmit}), d(2))
}

// writeTowardsASubmit makes writes that lead to a valid submit, so that conversations do not consist only of
// refusals.
func (c *conversation) writeTowardsASubmit(d harness.Random) {
	path, _ := c.search()
	if len(path) == 0 {
		c.writeAnything(d)
		return
	}
	for _, l := range path[:max(1+d(len(path)), d(2)*len(path))] {
		c.take(l)
	}
	if pending := c.pending(); len(pending) > 0 && d.Chance(25) {
		duplicate := harness.Pick(d, pending)
		c.write(duplicate.skill, duplicate.kind, 0, duplicate.group)
	}
}

func (c *conversation) submitAnOldDigest(d harness.Random) {
	if consumed := harness.Filter(c.shown, func(s *shown) bool { return s.consumed }); len(consumed) > 0 && d.Chance(50) {
		c.submit(consumed[len(consumed)-1-d(min(2, len(consumed)))], false)
	} else if len(c.shown) > 0 {
		c.submit(c.shown[len(c.shown)-1-d(min(4, len(c.shown)))], false)
	}
}

func (c *conversation) removeAnyLine(d harness.Random) {
	if lines := slices.Concat(c.lines, c.stranded); len(lines) > 0 {
		c.remove(harness.Pick(d, lines))
	}
}

func (c *conversation) remove(l *line) {
	c.due = nil
	answer, code := c.callTool("remove_from_selection", harness.Object{"line": l.id}, &move{})
	rs := harness.Reasons{}
	rs.Must(l.begun(), "PartlySent", "UnknownLine")
	if c.checkRefusal(code, rs); code == "" {
		c.lines = harness.Filter(c.lines, func(o *line) bool { return o != l })
	}
	c.compare(answer)
}

func (c *conversation) start(p *playbook, replace bool) {
	answer, code := c.callTool("start_playbook", harness.Object{"playbook": p.name, "replace": replace}, &move{starts: p.name, leaves: replace})
	c.Require("OpensByARule", code != "" || c.open == p, "it did not open")
	c.Require("NoNeedlessRefusal", code == "" || c.open != nil || !c.eligible(p), "it was refused with %s", code)
	c.compare(answer)
}

func (c *conversation) abandon(harness.Random) {
	answer, _ := c.callTool("abandon_playbook", harness.Object{"reason": "no more"}, &move{leaves: true})
	c.compare(answer)
}

func (c *conversation) read(flagged bool) {
	// A read may open its autoTrigger based on the fact's value either before or after the read.
	c.environment.flagged, c.room.flagged = flagged, flagged || c.room.flagged
	answer, code := c.callTool(readSkill, harness.Object{}, &move{skills: []string{readSkill}})
	c.Require("NoNeedlessRefusal", code == "", "a read was refused with %s", code)
	c.used[readSkill], c.room.flagged = true, flagged
	c.Logf("    the room is flagged: %t", flagged)
	c.compare(answer)
}

func (c *conversation) restock(soldOut bool) {
	c.noStock, c.soldOut = soldOut, soldOut
	c.Logf("sold out: %t", soldOut)
}

func (c *conversation) postEvent(d harness.Random) {
	p := harness.Pick(d, c.playbooks)
	c.Logf("event %s", p.name)
	c.tags++
	c.Must(c.Engine().PostEvent(c.T.Context(), protocol.Caller{ID: "robot", Groups: []string{manager}},
		protocol.Event{ID: fmt.Sprint(c.tags), Type: p.name, Caller: agent, Room: c.name}))
	if c.events = append(c.events, p.name); p.byEvent && c.open == nil && c.eligible(p) {
		c.due = p
	}
}

func (c *conversation) settleAnyLine(d harness.Random) {
	lines := harness.Filter(slices.Concat(c.pending(), c.stranded), (*line).begun)
	if len(lines) == 0 {
		return
	}
	if l := harness.Pick(d, lines); l.has(unknown) {
		c.settle(l, harness.Pick(d, []state{sent, sent, failed, failed, dropped}))
	} else if d.Chance(30) {
		c.settle(l, dropped)
	}
}

const dropped state = "dropped"

func (c *conversation) settle(l *line, outcome state) {
	settlement := journey.Settlement{Line: l.id, Outcome: protocol.State(outcome)}
	if outcome == dropped {
		other := func(o *line) bool { return o != l }
		c.lines, c.stranded = harness.Filter(c.lines, other), harness.Filter(c.stranded, other)
	} else {
		settlement.Call = harness.Filter(c.callsOf(l), func(call call) bool { return l.state(call.name) == unknown })[0].name
		settlement.Response = map[string]any{"id": l.attempts[settlement.Call].kept}
		l.attempts[settlement.Call].state = outcome
	}
	c.Logf("admin: %s %s is %s", l.tag, settlement.Call, outcome)
	c.Reached["an admin settles as "+string(outcome)]++
	c.Must(c.Engine().Settle(c.T.Context(), station.SettleRequest{RoomKey: protocol.RoomKey{Caller: agent, Room: c.name}, Settlement: settlement}))
	c.markSubmitted(nil)
	c.compare(protocol.Answer{})
}

func (c *conversation) endAsAdmin(harness.Random) {
	if c.open != nil {
		c.Logf("admin: end the journey")
		c.Must(c.Engine().EndJourney(c.T.Context(), station.EndRequest{RoomKey: protocol.RoomKey{Caller: agent, Room: c.name}, Reason: "enough"}))
		c.processEvents(&move{expires: true})
		c.Reached.Count("a line is stranded", len(c.stranded) > 0)
		c.compare(protocol.Answer{})
	}
}

// idle advances the clock either by an hour, which changes nothing, or by more than the idle timeout.
func (c *conversation) idle(d harness.Random) {
	c.getSelection()
	wait := harness.Pick(d, []time.Duration{time.Hour, 25 * time.Hour})
	c.Logf("wait %s", wait)
	c.Now = c.Now.Add(wait)
	c.Must(c.Engine().Maintain(c.T.Context()))
	if c.processEvents(&move{expires: wait > time.Hour}); wait > time.Hour {
		c.forget()
		c.Reached.Count("a line is stranded", len(c.stranded) > 0)
	}
	c.compare(protocol.Answer{})
}

func (c *conversation) editThePlan(d harness.Random) {
	edited := c.clone()
	harness.Pick(d, edits)(d, edited)
	if !c.serve(edited) {
		return
	}
	c.Logf("edit: %#v", edited)
	c.stationModel = edited
	if c.open != nil && c.playbook(c.open.name) != nil {
		c.open = c.playbook(c.open.name)
		c.Reached["the plan is edited under a journey"]++
	}
	c.compare(protocol.Answer{})
}
