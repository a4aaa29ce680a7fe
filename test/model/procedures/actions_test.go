package procedures

import (
	"fmt"
	"slices"
	"time"

	enginejourney "convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/test/model/internal/harness"
)

// actions are the moves of the agent, the admin and the clock.
var actions = []harness.Action[*conversation]{
	{Weight: 40, Do: (*conversation).doTheNextSteps},
	{Weight: 16, Do: (*conversation).doAnyStepCarelessly},
	{Weight: 6, Do: func(c *conversation, d harness.Random) { c.callSkill(harness.Pick(d, c.skills()), anyArguments(d)) }},
	{Weight: 8, Do: func(c *conversation, d harness.Random) { c.callSkill(harness.Pick(d, c.reads), anyArguments(d)) }},
	{Weight: 8, Do: func(c *conversation, d harness.Random) { c.submit(c.getSelection().Selection.Digest, d.Chance(60)) }},
	{Weight: 2, Do: (*conversation).spoilAnAnswer},
	{Weight: 2, Do: func(c *conversation, _ harness.Random) { c.handOver() }},
	{Weight: 4, Do: (*conversation).removeAnyLine},
	{Weight: 3, Do: func(c *conversation, d harness.Random) { c.start(harness.Pick(d, c.playbooks), d.Chance(60)) }},
	{Weight: 3, Do: func(c *conversation, _ harness.Random) { c.abandon() }},
	{Weight: 1, Do: (*conversation).postEvent},
	{Weight: 5, Do: (*conversation).settleAnything},
	{Weight: 1, Do: (*conversation).endAsAdmin},
	{Weight: 1, Do: (*conversation).expire},
	{Weight: 4, Do: func(c *conversation, d harness.Random) { c.pass(time.Duration(10+d(80)) * time.Second) }},
	{Weight: 3, Do: func(c *conversation, d harness.Random) {
		c.choices.words, c.isManager = harness.Pick(d, requests), d.Chance(30)
		c.Logf("the person says %q, and is a manager: %t", c.choices.words, c.isManager)
	}},
}

func (c *conversation) act(d harness.Random) {
	if c.weather, c.faults, c.slow = d, nil, d.Chance(25); d.Chance(40) {
		c.faults = d
	}
	harness.Act(c, d, actions)
	// These situations are short-lived, so chance alone would seldom put the interesting move after them.
	switch {
	case len(c.polledSince) > 0 && d.Chance(50):
		c.slow = d.Chance(60)
		c.pass(time.Duration(30+d(50)) * time.Second)
	case len(c.undoings) > 0 && d.Chance(30):
		c.settleAnything(d)
	case c.journey != nil && len(c.planUndo(onLeave).calls) > 1 && d.Chance(15):
		harness.Pick(d, []func(harness.Random){c.endAsAdmin, c.expire, func(harness.Random) { c.abandon() }})(d)
	}
}

func (c *conversation) main() *playbook { return c.playbooks[len(c.playbooks)-1] }

func anyArguments(d harness.Random) arguments {
	return arguments{
		ID: harness.Pick(d, []string{"a", "a", "a", "b", "b", refusedID, ""}), View: harness.Pick(d, []string{fullView, fullView, "short"}),
		Zone: harness.Pick(d, zones), Amount: new(harness.Pick(d, []int{0, 1, 1, refusedByTask, refusedAtSubmit, 6, 11})), Slot: fmt.Sprint(d(2)),
	}
}

// rightArguments returns arguments that suit a step.
func rightArguments(s *status, d harness.Random) arguments {
	args := arguments{ID: s.in.id, View: fullView, Zone: zones[0], Amount: new(harness.Pick(d, []int{0, 1, 1, 6, 11})), Slot: "0"}
	if s.onOpen != nil {
		args.ID = s.gatewayArguments().ID
	}
	if args.ID == "" {
		args.ID = harness.Pick(d, ids[:2])
	}
	return args
}

// doTheNextSteps is an honest agent who knows the playbook. It takes the conversations deep into their journeys.
func (c *conversation) doTheNextSteps(d harness.Random) {
	for range 1 + d(3) {
		open := harness.Filter(c.progress().steps(), func(s *status) bool {
			return s.isOpen() && (s.isRequired() || d.Chance(30)) && (!s.isExit() || d.Chance(40))
		})
		trigger := harness.Find(c.writes, func(s *skill) bool { return s.autoTrigger == c.main() })
		switch stuck := harness.Find(c.pending(), func(l *line) bool { return !l.begun() && len(c.lineRefusals(l).Binding()) > 0 }); {
		case c.journey == nil && trigger != nil && d.Chance(40):
			c.callSkill(trigger, arguments{ID: ids[0], Zone: zones[0], Amount: new(1), Slot: "0"})
		case c.journey == nil || len(open) == 0 && len(c.pending()) == 0 && d.Chance(30):
			c.start(c.main(), false)
		case stuck != nil && d.Chance(60):
			c.remove(stuck)
		case len(open) > 0 && (c.exitLine() == nil || d.Chance(30)):
			s := harness.Pick(d, open)
			c.callSkill(harness.Pick(d, s.methods).skill, rightArguments(s, d))
		default:
			c.submit(c.getSelection().Selection.Digest, true)
		}
	}
}

// doAnyStepCarelessly does a step that may be waiting, done or skipped, and often gets an argument wrong.
func (c *conversation) doAnyStepCarelessly(d harness.Random) {
	steps := c.progress().steps()
	if len(steps) == 0 {
		return
	}
	s := harness.Pick(d, steps)
	args := rightArguments(s, d)
	if d.Chance(50) {
		args = anyArguments(d)
	}
	c.callSkill(harness.Pick(d, s.methods).skill, args)
}

// spoilAnAnswer makes the read of a step when the tool server leaves out what conditions need.
func (c *conversation) spoilAnAnswer(d harness.Random) {
	steps := harness.Filter(c.progress().steps(), func(s *status) bool { return s.isRead() && s.ready && !s.skipped() })
	if len(steps) == 0 {
		return
	}
	s := harness.Pick(d, steps)
	c.terse = true
	c.callSkill(s.methods[0].skill, rightArguments(s, d))
	if c.terse = false; d.Chance(50) {
		c.handOver()
	}
}

// handOver leaves the journey, in whatever state it is, to an agent that follows the answers.
func (c *conversation) handOver() {
	c.faults, c.slow = nil, false
	c.follow("that a hostile agent has left", c.getSelection())
}

func (c *conversation) callSkill(s *skill, args arguments) protocol.Answer {
	if s.isRead() {
		return c.read(s, arguments{ID: args.ID, View: args.View})
	}
	return c.write(s, args)
}

func (c *conversation) read(s *skill, args arguments) protocol.Answer {
	m := &move{read: &answer{skill: s, args: args}}
	answer := c.callTool(s.name, args, m)
	refused := s.picky && (args.ID == refusedID || args.ID == "")
	c.Require("ReadsAreServed", m.unpredictable || refused == (m.read != nil), "only the skill's own guard may refuse a read")
	return answer
}

func (c *conversation) write(s *skill, args arguments) protocol.Answer {
	c.tags++
	args.Tag, args.View = fmt.Sprint(s.name, "-", c.tags), ""
	m := &move{write: &line{arguments: args, skill: s, attempts: map[string]*attempt{}}}
	answer := c.callTool(s.name, args, m)
	c.Require("EveryWriteIsLogged", m.judged || m.unpredictable, "the write was neither added nor refused")
	return answer
}

func (c *conversation) getSelection() protocol.Answer {
	return c.callTool("get_selection", object{}, &move{})
}

func (c *conversation) submit(digest string, retries bool) protocol.Answer {
	retry := []string{}
	for _, l := range harness.Filter(c.pending(), func(l *line) bool { return retries && l.has(errored) }) {
		l.retried, retry = true, append(retry, l.id)
		defer func() { l.retried = false }()
	}
	m := &move{submits: true}
	waitsForAdmin := slices.ContainsFunc(slices.Concat(c.lines, c.stranded), func(l *line) bool { return l.has(unknown) })
	answer := c.callTool("submit_selection", object{"digest": digest, "retry": retry}, m)
	if answer.Refusal == nil && !m.faulted && !m.unpredictable && !waitsForAdmin {
		c.judge(m, "", "")
		for _, l := range m.sending {
			c.Require("Progress", !slices.Contains(c.pending(), l) || c.param(l) == nil, "nothing held %s back", l.Tag)
		}
	}
	return answer
}

func (c *conversation) removeAnyLine(d harness.Random) {
	if lines := c.pending(); len(lines) > 0 {
		c.remove(harness.Pick(d, lines))
	}
}

func (c *conversation) remove(l *line) protocol.Answer {
	rs := harness.Reasons{}
	rs.Must(l.begun(), "PartlySent")
	answer := c.callTool("remove_from_selection", object{"line": l.id}, &move{removes: l})
	c.CheckRefusal(codeOf(answer), rs)
	return answer
}

func (c *conversation) start(p *playbook, replace bool) protocol.Answer {
	wasFree := c.events == 0 && (c.journey == nil || c.mayComplete())
	answer := c.callTool("start_playbook", object{"playbook": p.name, "replace": replace}, &move{starts: p, leaves: replace})
	c.Require("NoNeedlessRefusal", answer.Refusal == nil || !wasFree || c.journey.supervised || c.journey.byEvent, "it was refused with %s", codeOf(answer))
	return answer
}

func (c *conversation) abandon() protocol.Answer {
	before := c.journey
	answer := c.callTool("abandon_playbook", object{"reason": "no more"}, &move{leaves: true})
	if before != nil && c.journey == before {
		c.Require("EndsByARule", answer.Refusal != nil, "the journey is still open")
		c.CheckRefusal(codeOf(answer), c.leaveRefusals())
	}
	return answer
}

func (c *conversation) postEvent(harness.Random) {
	if !c.main().byEvent {
		return
	}
	c.Logf("an event is posted")
	c.tags++
	c.events++
	c.Must(c.Engine().PostEvent(c.T.Context(), protocol.Caller{ID: "robot", Groups: []string{manager}},
		protocol.Event{ID: fmt.Sprint(c.name, c.tags), Type: c.main().name, Caller: agent, Room: c.name}))
}

// afterAdmin lets the gateway do the work that is due, and checks all that has happened without the agent.
func (c *conversation) afterAdmin(m *move) {
	c.Must(c.Engine().RunDue(c.T.Context()))
	if c.processEvents(m); m.unpredictable {
		c.moveToNewRoom()
	}
	c.compare(protocol.Answer{}, m)
	c.checkAdminsList()
}

func (c *conversation) settleAnything(d harness.Random) {
	c.settleOne(harness.Pick(d, []state{sent, sent, failed, failed, dropped}))
}

// settleOne settles the first unknown call or stuck undo, and reports whether there was one.
func (c *conversation) settleOne(outcome state) bool {
	switch l := harness.Find(slices.Concat(c.lines, c.stranded), func(l *line) bool { return l.has(unknown) }); {
	case l != nil && outcome == failed && slices.Contains(c.stranded, l):
		c.settleLine(l, dropped) // The design does not say whether reads still count once such a call has failed.
	case l != nil:
		c.settleLine(l, outcome)
	case len(c.undoings) > 0:
		id := c.checkAdminsList()[0]
		c.Reached["an admin settles an undo as "+string(outcome)]++
		c.settleUndo(c.undoings[0], outcome)
		c.settle(enginejourney.Settlement{Line: id, Outcome: protocol.State(outcome)})
	default:
		return false
	}
	return true
}

func (c *conversation) settleLine(l *line, outcome state) {
	settlement, inJourney := enginejourney.Settlement{Line: l.id, Outcome: protocol.State(outcome)}, c.journeyLines()
	subject := "" // A stranded line's run has ended.
	if slices.Contains(inJourney, l) {
		subject = c.subjectOf(l)
	}
	if outcome == dropped {
		c.lines, c.stranded = c.without(l).lines, harness.Filter(c.stranded, func(o *line) bool { return o != l })
	} else {
		settlement.Call = harness.Filter(l.skill.calls, func(c call) bool { return l.state(c.name) == unknown })[0].name
		a := l.attempts[settlement.Call]
		a.Receipt = object{"number": a.Serial}
		a.state, a.at, settlement.Response = outcome, c.tick(), harness.Answered(a.response).Response()
	}
	if outcome != dropped || l.has(unknown) && slices.Contains(inJourney, l) { // The call may have arrived at any time until now.
		c.changes = append(c.changes, change{l.before.journey, subject, c.tick()})
	}
	c.settle(settlement)
}

func (c *conversation) settle(settlement enginejourney.Settlement) {
	c.Logf("admin: %s %s is %s", settlement.Line, settlement.Call, settlement.Outcome)
	c.finishRuns(c.clock)
	c.Must(c.Engine().Settle(c.T.Context(), station.SettleRequest{RoomKey: c.key(), Settlement: settlement}))
	c.afterAdmin(&move{settles: true})
}

// dropLooseLines gives up the partly sent lines that belong to no journey. The design does not say what a later
// journey makes of one that went out before the steps that it would have waited for.
func (c *conversation) dropLooseLines() {
	for _, l := range harness.Filter(c.pending(), func(l *line) bool { return l.begun() && !l.inJourney() }) {
		c.settleLine(l, dropped)
	}
}

func (c *conversation) endAsAdmin(harness.Random) {
	if c.journey != nil {
		c.Logf("admin: end the journey")
		c.Must(c.Engine().EndJourney(c.T.Context(), station.EndRequest{RoomKey: c.key(), Reason: "enough"}))
		c.afterAdmin(&move{ends: true})
	}
}

// pass lets time go by, and has the gateway do each piece of work when it is due.
func (c *conversation) pass(wait time.Duration) {
	c.Logf("%s pass", wait)
	end := c.Now.Add(wait)
	for rounds := 0; ; rounds++ {
		due, err := c.Engine().NextDue(c.T.Context())
		c.Must(err)
		if due.IsZero() || due.After(end) {
			break
		}
		c.Require("DueWorkEnds", rounds < 200, "work is still due at %s", due)
		if due.After(c.Now) {
			c.Now = due
		}
		c.Must(c.Engine().RunDue(c.T.Context()))
		c.Reached.Count("a wait goes on in the background", slices.ContainsFunc(c.Happened, func(e any) bool { _, ok := e.(*delivery); return ok }))
		c.afterAdmin(&move{})
	}
	if end.After(c.Now) {
		c.Now = end
	}
	c.afterAdmin(&move{})
	c.checkWaitsHaveEnded()
}

func (c *conversation) expire(harness.Random) {
	c.pass(10 * time.Minute)
	c.Logf("a day passes")
	c.Now = c.Now.Add(25 * time.Hour)
	c.Must(c.Engine().Maintain(c.T.Context()))
	c.Must(c.Engine().RunDue(c.T.Context()))
	c.processEvents(&move{ends: true})
	c.Require("IdleRoomsExpire", c.journey == nil, "the journey is still open")
	c.drop(c.lines)
	c.answers, c.readSkills, c.tools = nil, map[*skill]bool{}, nil
	c.afterAdmin(&move{})
}
