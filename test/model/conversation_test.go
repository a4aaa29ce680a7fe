package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/test/model/internal/harness"
)

// conversation plays moves in one room of the engine, and keeps the model's room in sync. It follows the engine's
// choices, and checks each of them.
type conversation struct {
	*environment
	*room
	name string
	tags int
	// shown lists every selection that the agent has seen.
	shown []*shown
	// events are the posted events that may still be pending. due is a playbook that the next call must open
	// because of an event.
	events    []string
	due       *playbook
	keys      map[string]string
	completed int
	// counted are the lines that a rate limit has counted. requests are all the approvals that an approver has
	// been shown.
	counted  []*line
	requests []rooms.Approval
}

type shown struct {
	digest   string
	lines    []*line
	consumed bool
}

// move describes what one command is allowed to do.
type move struct {
	// skills may trigger a playbook, and starts names the playbook that the command asked for.
	skills          []string
	starts          string
	leaves, expires bool
	// admit is called before the first write is sent. It returns the lines that may be sent.
	admit func() []*line
	// completesWithoutCalls reports whether the journey may complete through lines that make no call.
	completesWithoutCalls func() bool
	// undo removes an immediate line that was not sent.
	undo func()

	opened  bool
	sending []*line
	tried   []*attempt
}

func (w *environment) newConversation(name string, d *stationModel, groups ...string) *conversation {
	w.Logf("in the room %s, as %v", name, groups)
	return &conversation{environment: w, name: name, keys: map[string]string{}, room: &room{stationModel: d, groups: groups, used: map[string]bool{}, soldOut: w.noStock}}
}

// callTool calls a tool and processes its effects. It also returns the refusal's code, if there is one.
func (c *conversation) callTool(tool string, args harness.Object, m *move) (protocol.Answer, string) {
	encoded, _ := json.Marshal(args)
	answer, err := c.Engine().Call(c.T.Context(), protocol.Request{
		Caller: protocol.Caller{ID: agent, Groups: c.groups}, Room: c.name, Tool: tool, Arguments: encoded,
	})
	c.Must(err)
	code := ""
	if answer.Refusal != nil {
		code = answer.Refusal.Code
		c.Reached[code]++
	}
	c.Logf("%s %s %s", tool, encoded, code)
	c.processEvents(m)
	c.checkNextSteps(answer)
	return answer, code
}

func (c *conversation) processEvents(m *move) {
	for _, event := range c.TakeEvents() {
		switch e := event.(type) {
		case *delivery:
			c.checkDelivery(e, m)
		case protocol.LogEntry:
			if e.Room == c.name {
				c.checkJourneyEvent(e, m)
			}
		}
	}
}

func (c *conversation) checkDelivery(d *delivery, m *move) {
	c.Logf("    tool server: %s.%s %s: %s, sells out: %t", d.skill, d.call, d.args, d.state, d.sellsOut)
	c.Require("OnlyWhatWasAsked", m.admit != nil && len(d.Tags) > 0, "a call was sent")
	if m.sending == nil {
		m.sending = m.admit()
	}
	owner := fmt.Sprint(d.skill, d.call, d.Tags)
	c.Require("KeysAreUnique", d.key != "" && (c.keys[d.key] == "" || c.keys[d.key] == owner), "the key %q was already used by %s", d.key, c.keys[d.key])
	again := c.keys[d.key] == owner
	if d.state != failed {
		c.keys[d.key] = owner
	}
	var lines []*line
	for _, tag := range d.Tags {
		l := harness.Find(m.sending, func(l *line) bool { return l.tag == tag })
		if l == nil && again {
			continue // An admin has dropped one line of the group, and the call is sent again as it was.
		}
		c.Require("OnlyWhatWasAsked", l != nil, "%s is not being submitted", tag)
		for _, invariant := range callInvariants {
			wrong := invariant.check(c.room, l, d)
			c.Require(invariant.name, wrong == "", "%s.%s was sent for %s, but %s", d.skill, d.call, tag, wrong)
		}
		lines = append(lines, l)
	}
	c.Require("OnlyWhatWasAsked", len(lines) > 0, "none of its lines is being submitted")
	c.checkApprovalsAndLimits(lines)
	first := lines[0]
	c.Reached.Count("a call is sent again with its key", first.state(d.call) == unknown)
	c.Reached.Count("a failed call is tried again", first.state(d.call) == failed)
	c.Reached.Count("a call carries several lines", len(lines) > 1)
	c.Reached.Count("a call reads a binding", d.Param != unbound)
	c.Reached.Count("a call follows another task's", len(c.awaited(first)) > 0)
	c.Reached.Count("a call follows the kind that its when needs", len(c.wanted(first, true)) > 0)
	c.Reached.Count("an errored call is tried again", first.state(d.call) == errored)
	idempotent := slices.ContainsFunc(c.callsOf(first), func(call call) bool { return call.name == d.call && call.idempotent })
	switch before := first.attempts[d.call]; { // The first try may still have arrived.
	case first.state(d.call) == unknown && d.state != sent:
		d.state, d.finished = unknown, before.finished && (d.finished || d.state != unknown)
	case first.state(d.call) == errored && d.state == failed && idempotent:
		d.state = errored
	}
	for _, l := range lines {
		l.attempts[d.call] = &d.attempt
	}
	m.tried, c.soldOut = append(m.tried, &d.attempt), c.soldOut || d.sellsOut
}

// checkJourneyEvent checks a log entry that opens or ends a journey.
func (c *conversation) checkJourneyEvent(e protocol.LogEntry, m *move) {
	if !slices.Contains([]string{"opened", "completed", "abandoned", "replaced", "expired", "deleted"}, e.Event) || e.Playbook == "" {
		return
	}
	c.Logf("    log: %s %s %s", e.Playbook, e.Event, e.By)
	if e.Event == "opened" {
		c.Reached["opened by "+e.By]++
		c.checkOpening(c.playbook(e.Playbook), e.By, m)
		return
	}
	c.Reached[e.Event]++
	c.Require("EndsByARule", c.open != nil && c.open.name == e.Playbook, "it was not open")
	switch {
	case e.Event == "completed" && (m.expires || m.leaves):
		// A journey with only optional tasks left completes when it is left or expires, and its pending lines are dropped.
		sentOnly := *c.room
		sentOnly.lines = harness.Filter(c.lines, (*line).begun)
		c.Require("EndsByARule", sentOnly.requiredDone(), "the journey is not complete")
		c.completed++
	case e.Event == "completed":
		if m.sending == nil && m.completesWithoutCalls != nil && m.completesWithoutCalls() {
			m.sending = m.admit()
		}
		if m.undo != nil {
			m.undo()
		}
		c.markSubmitted(m.sending)
		c.Require("EndsByARule", c.complete(), "the journey is not complete")
		c.completed++
	case m.expires || c.playbook(e.Playbook) == nil:
	case m.opened && m.undo != nil && len(m.tried) > 0: // The write that opened the journey was not sent.
		m.undo()
		c.Require("EndsByARule", !slices.ContainsFunc(c.lines, func(l *line) bool { return c.inJourney(l) && l.begun() }), "the journey has sent a line")
		c.lines, c.open = c.pending(), nil
		return
	default:
		allowed := c.has(c.open.abandonProfile) && (c.open.abandonProfile != "" || !c.byEvent && !c.hasSubmitted())
		c.Require("EndsByARule", m.leaves && allowed, "the caller may not leave")
		c.Require("EndsByARule", !slices.ContainsFunc(c.pending(), func(l *line) bool { return c.inJourney(l) && l.begun() }), "a line is partly sent")
	}
	c.leave()
}

func (c *conversation) checkOpening(p *playbook, by string, m *move) {
	c.Require("OpensByARule", p != nil && c.open == nil && c.eligible(p), "it may not open now")
	cause := m.starts == p.name
	switch i := slices.Index(c.events, p.name); {
	case by == "event" && i >= 0:
		cause, c.events, c.due = true, slices.Delete(c.events, i, i+1), nil
	case by != "start":
		cause = slices.ContainsFunc(m.skills, func(skill string) bool { return c.triggers(skill, p) })
	}
	c.Require("OpensByARule", cause, "nothing opens it by %s", by)
	c.open, c.byEvent, m.opened = p, by == "event", by != "event"
}

// checkRefusal checks that the engine's refusal code, or the lack of one, matches the model's reasons.
func (c *conversation) checkRefusal(code string, rs harness.Reasons) {
	c.CheckRefusal(code, rs)
	c.Require("EventsBind", code != "" || c.due == nil, "the event opened nothing")
}

// compare checks the stored room against the model's, and records the selection that the agent was shown.
func (c *conversation) compare(answer protocol.Answer) {
	c.due = nil
	view, err := c.Engine().Room(c.T.Context(), agent, c.name)
	if !errors.Is(err, protocol.ErrNotFound) {
		c.Must(err)
	}
	c.processEvents(&move{})
	c.Require("OpensByARule", (view.Journey == nil) == (c.open == nil) && (c.open == nil || view.Journey.Playbook == c.open.name), "the room has the journey %+v", view.Journey)
	c.checkSameLines("lines", view.Lines, c.lines)
	c.checkSameLines("stranded lines", view.Stranded, c.stranded)
	if answer.Selection == nil {
		return
	}
	if seen := harness.Find(c.shown, func(s *shown) bool { return s.digest == answer.Selection.Digest }); seen != nil {
		c.Require("OnlyWhatWasShown", slices.Equal(seen.lines, c.pending()), "a digest stands for two selections")
	} else {
		c.shown = append(c.shown, &shown{digest: answer.Selection.Digest, lines: c.pending()})
	}
}

func (c *conversation) checkSameLines(what string, stored []*journey.Line, expected []*line) {
	var got, want []string
	for _, l := range stored {
		got = append(got, fmt.Sprint(l.Item["tag"], " submitted:", l.Submitted))
		if known := harness.Find(expected, func(e *line) bool { return e.tag == l.Item["tag"] }); known != nil {
			known.id = l.ID
		}
	}
	for _, l := range expected {
		want = append(want, fmt.Sprint(l.tag, " submitted:", l.submitted))
	}
	slices.Sort(got)
	slices.Sort(want)
	c.Require("NoLineLost", slices.Equal(got, want), "the room's %s are %q, and should be %q", what, got, want)
}

func (c *conversation) write(skill, kind string, amount, group int) string {
	c.tags++
	l := &line{tag: fmt.Sprint(kind, "-", c.tags), skill: skill, kind: kind, amount: amount, group: group, attempts: map[string]*attempt{}}
	var before []*line
	m := &move{skills: []string{skill}, admit: func() []*line {
		c.checkRefusal("", c.refusals(l))
		before, c.lines = c.lines, c.with(l).lines
		c.Reached.Count("a line replaces another", len(c.lines) == len(before))
		return []*line{l}
	}}
	admit, immediate := m.admit, c.isSentImmediately(l)
	if m.completesWithoutCalls = func() bool { return immediate && c.inJourney(l) }; !immediate {
		m.admit = nil
	}
	failedBeforeSending := func() bool { return len(m.tried) > 0 && !l.begun() }
	m.undo = func() {
		if failedBeforeSending() && slices.Contains(c.lines, l) {
			c.lines = before
		}
	}
	answer, code := c.callTool(skill, harness.Object{"tag": l.tag, "amount": amount, "group": group}.With(len(c.skill(skill).kinds) > 1, "kind", kind), m)
	switch {
	case failedBeforeSending():
		c.Require("NoLineLost", code != "", "nothing was sent, and the write was acknowledged")
		m.undo()
	case m.sending != nil:
		c.Reached["an immediate line is sent"]++
	case code == "":
		m.sending = admit()
	default:
		rs, next := c.refusals(l), c.with(l)
		held := slices.ContainsFunc(next.mayAwait(l), next.outstanding) || next.binding(l) != nil && len(next.sources(l)) == 0
		rs.May(immediate && held, "TaskWaiting", "DependencyMissing")
		rs.May(immediate && c.skill(skill).limited, "RateLimited")
		c.checkRefusal(code, rs)
	}
	if immediate {
		c.markSubmitted(m.sending)
	}
	c.compare(answer)
	return code
}

// getSelection returns the selection as the agent sees it now.
func (c *conversation) getSelection() *shown {
	answer, _ := c.callTool("get_selection", harness.Object{}, &move{})
	c.Require("EventsBind", c.due == nil, "the event opened nothing")
	c.compare(answer)
	return harness.Find(c.shown, func(s *shown) bool { return s.digest == answer.Selection.Digest })
}

func (c *conversation) submit(s *shown, fresh bool) {
	whole := !c.onlyImmediate()
	m := &move{completesWithoutCalls: func() bool { return true }, admit: func() []*line {
		c.Require("OnlyWhatWasShown", !s.consumed && slices.Equal(s.lines, c.pending()), "the digest does not match this selection")
		c.checkRefusal("", c.submitBlockers())
		return c.pending()
	}}
	for _, l := range c.pending() {
		m.skills = append(m.skills, l.skill)
	}
	retry := []string{}
	for _, l := range harness.Filter(c.pending(), c.needsRetry) {
		if l.retried = c.faults == nil || c.faults.Chance(60); l.retried {
			retry = append(retry, l.id)
			defer func() { l.retried = false }()
		}
	}
	openBefore := c.open
	answer, code := c.callTool("submit_selection", harness.Object{"digest": s.digest, "retry": retry}, m)
	c.Reached.Count("a digest is repeated", s.consumed)
	switch {
	case code != "":
		c.Require("NothingAgainstARule", m.sending == nil, "a refused submit sent something")
		rs := c.submitBlockers()
		// A playbook that the submit opens may bind other values than those that were shown.
		rs.May(!fresh || c.open != openBefore, "SelectionChanged")
		rs.May(slices.ContainsFunc(slices.Concat(c.lines, c.stranded), c.lockedBy), "OutcomeUnknown")
		c.checkRefusal(code, rs)
	case s.consumed:
		c.Require("Progress", !fresh, "the current digest was treated as a repeat")
	default:
		if m.sending == nil {
			m.sending = m.admit()
		}
		s.consumed = true
		c.markSubmitted(m.sending)
		for _, l := range c.pending() {
			c.Require("Progress", c.mayStayUnsent(l, m.tried, c.soldOut), "nothing held %s back", l.tag)
		}
		c.Require("Progress", c.open == nil || len(c.pending()) > 0 || !whole, "the journey is still open")
		c.Reached.Count("a submit is partial", len(c.pending()) > 0)
	}
	c.compare(answer)
}
