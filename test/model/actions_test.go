package model

import (
	"fmt"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
)

// actions are the moves of the agent, the admin, the operator and the world, with how often each comes.
var actions = []struct {
	weight int
	do     func(*conversation, dice)
}{
	{14, (*conversation).writeAnything},
	{22, (*conversation).writeTowardsASubmit},
	{18, func(c *conversation, _ dice) { c.submit(c.look(), true) }},
	{4, (*conversation).submitAnOldDigest},
	{6, (*conversation).removeAnyLine},
	{8, func(c *conversation, d dice) { c.start(pick(d, c.playbooks), d.chance(40)) }},
	{3, (*conversation).abandon},
	{4, func(c *conversation, d dice) { c.read(d.chance(60)) }},
	{3, (*conversation).postEvent},
	{6, (*conversation).settleAnyLine},
	{1, (*conversation).endAsAdmin},
	{8, (*conversation).decideOnAnything},
	{2, (*conversation).idle},
	{3, (*conversation).editThePlan},
	{2, func(c *conversation, d dice) {
		c.groups, c.due = pick(d, [][]string{{staff}, {staff, boss}, nil}), nil
		c.note("the caller's groups are %v", c.groups)
	}},
	{5, func(c *conversation, d dice) { c.restock(d.chance(20)) }},
}

func (c *conversation) act(d dice) {
	c.trouble = nil
	if d.chance(65) {
		c.trouble = d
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

func (c *conversation) writeAnything(d dice) {
	s := pick(d, c.writes())
	c.write(s.name, pick(d, s.kinds), pick(d, []int{0, 0, 0, tooMuch, unwelcome, unsendable}), d(2))
}

// writeTowardsASubmit keeps conversations from spending all their moves on refusals.
func (c *conversation) writeTowardsASubmit(d dice) {
	way, _ := c.search()
	if len(way) == 0 {
		c.writeAnything(d)
		return
	}
	for _, l := range way[:max(1+d(len(way)), d(2)*len(way))] {
		c.take(l)
	}
	if pending := c.pending(); len(pending) > 0 && d.chance(25) {
		twin := pick(d, pending)
		c.write(twin.skill, twin.kind, 0, twin.group)
	}
}

func (c *conversation) submitAnOldDigest(d dice) {
	if spent := filter(c.shown, func(s *shown) bool { return s.spent }); len(spent) > 0 && d.chance(50) {
		c.submit(spent[len(spent)-1-d(min(2, len(spent)))], false)
	} else if len(c.shown) > 0 {
		c.submit(c.shown[len(c.shown)-1-d(min(4, len(c.shown)))], false)
	}
}

func (c *conversation) removeAnyLine(d dice) {
	if lines := slices.Concat(c.lines, c.stranded); len(lines) > 0 {
		c.remove(pick(d, lines))
	}
}

func (c *conversation) remove(l *line) {
	c.due = nil
	answer, code := c.ask("remove_from_selection", object{"line": l.id}, &move{})
	rs := reasons{}
	rs.must(l.begun(), "PartlySent", "UnknownLine")
	if c.agree(code, rs); code == "" {
		c.lines = filter(c.lines, func(o *line) bool { return o != l })
	}
	c.compare(answer)
}

func (c *conversation) start(p *playbook, replace bool) {
	answer, code := c.ask("start_playbook", object{"playbook": p.name, "replace": replace}, &move{starts: p.name, leaves: replace})
	c.hold("OpensByARule", code != "" || c.open == p, "it did not open")
	c.hold("NoNeedlessRefusal", code == "" || c.open != nil || !c.eligible(p), "it was refused with %s", code)
	c.compare(answer)
}

func (c *conversation) abandon(dice) {
	answer, _ := c.ask("abandon_playbook", object{"reason": "no more"}, &move{leaves: true})
	c.compare(answer)
}

func (c *conversation) read(flagged bool) {
	// A read opens its autoTrigger by the fact as it was, or as the read leaves it.
	c.world.flagged, c.room.flagged = flagged, flagged || c.room.flagged
	answer, code := c.ask(readSkill, object{}, &move{skills: []string{readSkill}})
	c.hold("NoNeedlessRefusal", code == "", "a read was refused with %s", code)
	c.used[readSkill], c.room.flagged = true, flagged
	c.note("    the room is flagged: %t", flagged)
	c.compare(answer)
}

func (c *conversation) restock(soldOut bool) {
	c.noStock, c.soldOut = soldOut, soldOut
	c.note("sold out: %t", soldOut)
}

func (c *conversation) postEvent(d dice) {
	p := pick(d, c.playbooks)
	c.note("event %s", p.name)
	c.tags++
	c.must(c.engine().PostEvent(c.t.Context(), protocol.Caller{ID: "robot", Groups: []string{boss}},
		protocol.Event{ID: fmt.Sprint(c.tags), Type: p.name, Caller: agent, Room: c.name}))
	if c.events = append(c.events, p.name); p.byEvent && c.open == nil && c.eligible(p) {
		c.due = p
	}
}

func (c *conversation) settleAnyLine(d dice) {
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
	verdict := journey.Settlement{Line: l.id, Outcome: protocol.State(outcome)}
	if outcome == dropped {
		other := func(o *line) bool { return o != l }
		c.lines, c.stranded = filter(c.lines, other), filter(c.stranded, other)
	} else {
		verdict.Call = filter(c.callsOf(l), func(call call) bool { return l.state(call.name) == unknown })[0].name
		verdict.Response = map[string]any{"id": l.attempts[verdict.Call].kept}
		l.attempts[verdict.Call].state = outcome
	}
	c.note("admin: %s %s is %s", l.tag, verdict.Call, outcome)
	c.reached["an admin settles as "+string(outcome)]++
	c.must(c.engine().Settle(c.t.Context(), station.SettleRequest{RoomKey: protocol.RoomKey{Caller: agent, Room: c.name}, Settlement: verdict}))
	c.noteSubmitted(nil)
	c.compare(protocol.Answer{})
}

func (c *conversation) endAsAdmin(dice) {
	if c.open != nil {
		c.note("admin: end the journey")
		c.must(c.engine().EndJourney(c.t.Context(), station.EndRequest{RoomKey: protocol.RoomKey{Caller: agent, Room: c.name}, Reason: "enough"}))
		c.follow(&move{expires: true})
		c.reached.count("a line is stranded", len(c.stranded) > 0)
		c.compare(protocol.Answer{})
	}
}

// idle lets an hour pass, which changes nothing, or else more than the idle time-out.
func (c *conversation) idle(d dice) {
	c.look()
	wait := pick(d, []time.Duration{time.Hour, 25 * time.Hour})
	c.note("wait %s", wait)
	c.now = c.now.Add(wait)
	c.must(c.engine().Maintain(c.t.Context()))
	if c.follow(&move{expires: wait > time.Hour}); wait > time.Hour {
		c.forget()
		c.reached.count("a line is stranded", len(c.stranded) > 0)
	}
	c.compare(protocol.Answer{})
}

func (c *conversation) editThePlan(d dice) {
	edited := c.clone()
	pick(d, edits)(d, edited)
	if !c.serve(edited) {
		return
	}
	c.note("edit: %#v", edited)
	c.design = edited
	if c.open != nil && c.playbook(c.open.name) != nil {
		c.open = c.playbook(c.open.name)
		c.reached["the plan is edited under a journey"]++
	}
	c.compare(protocol.Answer{})
}
