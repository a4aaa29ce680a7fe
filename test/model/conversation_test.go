package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/rooms"
)

// conversation plays moves in one room of the engine, and keeps the model's room in step. It follows
// the engine's choices, and judges each.
type conversation struct {
	*world
	*room
	name string
	tags int
	// shown lists every selection that the agent has seen.
	shown []*shown
	// events may be waiting. due is one that the very next call must open.
	events    []string
	due       *playbook
	keys      map[string]string
	completed int
	// counted are the lines that a limit has counted, and requests all that an approver has been shown.
	counted  []*line
	requests []rooms.Approval
}

type shown struct {
	digest string
	lines  []*line
	spent  bool
}

// move is what one command may do.
type move struct {
	// skills may trigger a playbook, and starts names the one asked for.
	skills          []string
	starts          string
	leaves, expires bool
	// admit is called before the first write goes out. It gives the lines that may.
	admit func() []*line
	// callless reports whether a completion can only come of lines that have no call to show for it.
	callless func() bool
	// undo takes back an immediate line that did not get out.
	undo func()

	going []*line
	tried []*attempt
}

func (w *world) converse(name string, d *design, groups ...string) *conversation {
	w.note("in the room %s, as %v", name, groups)
	return &conversation{world: w, name: name, keys: map[string]string{}, room: &room{design: d, groups: groups, used: map[string]bool{}, soldOut: w.noStock}}
}

// ask calls a tool, follows what it did, and gives the refusal's code.
func (c *conversation) ask(tool string, args object, m *move) (protocol.Answer, string) {
	encoded, _ := json.Marshal(args)
	answer, err := c.engine().Call(c.t.Context(), protocol.Request{
		Caller: protocol.Caller{ID: agent, Groups: c.groups}, Room: c.name, Tool: tool, Arguments: encoded,
	})
	c.must(err)
	code := ""
	if answer.Refusal != nil {
		code = answer.Refusal.Code
		c.reached[code]++
	}
	c.note("%s %s %s", tool, encoded, code)
	c.follow(m)
	return answer, code
}

func (c *conversation) follow(m *move) {
	c.readLog(c.t.Context())
	happened := c.happened
	c.happened = nil
	for _, event := range happened {
		switch e := event.(type) {
		case *delivery:
			c.deliver(e, m)
		case protocol.LogEntry:
			if e.Room == c.name {
				c.change(e, m)
			}
		}
	}
}

func (c *conversation) deliver(d *delivery, m *move) {
	c.note("    tool server: %s.%s %s: %s, sells out: %t", d.skill, d.call, d.args, d.state, d.sellsOut)
	c.hold("OnlyWhatWasAsked", m.admit != nil && len(d.Tags) > 0, "a call went out")
	if m.going == nil {
		m.going = m.admit()
	}
	owner := fmt.Sprint(d.skill, d.call, d.Tags)
	c.hold("KeysAreUnique", d.key != "" && (c.keys[d.key] == "" || c.keys[d.key] == owner), "the key %q was that of %s", d.key, c.keys[d.key])
	again := c.keys[d.key] == owner
	if d.state != failed {
		c.keys[d.key] = owner
	}
	var lines []*line
	for _, tag := range d.Tags {
		l := find(m.going, func(l *line) bool { return l.tag == tag })
		if l == nil && again {
			continue // An admin has dropped one line of the group, and the call is sent again as it was.
		}
		c.hold("OnlyWhatWasAsked", l != nil, "%s is not being submitted", tag)
		for _, invariant := range callInvariants {
			wrong := invariant.check(c.room, l, d)
			c.hold(invariant.name, wrong == "", "%s.%s went out for %s, but %s", d.skill, d.call, tag, wrong)
		}
		lines = append(lines, l)
	}
	c.hold("OnlyWhatWasAsked", len(lines) > 0, "none of its lines is being submitted")
	c.oversee(lines)
	first := lines[0]
	c.reached.count("a call is sent again with its key", first.state(d.call) == unknown)
	c.reached.count("a failed call is tried again", first.state(d.call) == failed)
	c.reached.count("a call carries several lines", len(lines) > 1)
	c.reached.count("a call reads a binding", d.Param != unbound)
	c.reached.count("a call follows another task's", len(c.awaited(first)) > 0)
	c.reached.count("a call follows the kind that its when needs", len(c.wanted(first, true)) > 0)
	c.reached.count("an errored call is tried again", first.state(d.call) == errored)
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

// change judges a journey's opening or end, as the log tells it.
func (c *conversation) change(e protocol.LogEntry, m *move) {
	if !slices.Contains([]string{"opened", "completed", "abandoned", "replaced", "expired", "deleted"}, e.Event) || e.Playbook == "" {
		return
	}
	c.note("    log: %s %s %s", e.Playbook, e.Event, e.By)
	if e.Event == "opened" {
		c.reached["opened by "+e.By]++
		c.enter(c.playbook(e.Playbook), e.By, m)
		return
	}
	c.reached[e.Event]++
	c.hold("EndsByARule", c.open != nil && c.open.name == e.Playbook, "it was not open")
	switch {
	case e.Event == "completed":
		if m.going == nil && m.callless != nil && m.callless() {
			m.going = m.admit()
		}
		if m.undo != nil {
			m.undo()
		}
		c.noteSubmitted(m.going)
		c.hold("EndsByARule", c.complete(), "the journey is not complete")
		c.completed++
	case m.expires || c.playbook(e.Playbook) == nil:
	default:
		allowed := c.has(c.open.leaver) && (c.open.leaver != "" || !c.byEvent && !c.hasSubmitted())
		c.hold("EndsByARule", m.leaves && allowed, "the caller may not leave")
		c.hold("EndsByARule", !slices.ContainsFunc(c.pending(), func(l *line) bool { return c.inJourney(l) && l.begun() }), "a line is partly sent")
	}
	c.leave()
}

func (c *conversation) enter(p *playbook, by string, m *move) {
	c.hold("OpensByARule", p != nil && c.open == nil && c.eligible(p), "it may not open now")
	cause := m.starts == p.name
	switch i := slices.Index(c.events, p.name); {
	case by == "event" && i >= 0:
		cause, c.events, c.due = true, slices.Delete(c.events, i, i+1), nil
	case by != "start":
		cause = slices.ContainsFunc(m.skills, func(skill string) bool { return c.triggers(skill, p) })
	}
	c.hold("OpensByARule", cause, "nothing opens it by %s", by)
	c.open, c.byEvent = p, by == "event"
}

// agree holds the engine's verdict to the model's reasons.
func (c *conversation) agree(code string, rs reasons) {
	if code == "" {
		c.hold("NothingAgainstARule", len(rs.binding()) == 0, "it should have been refused: %v", rs.binding())
		c.hold("EventsBind", c.due == nil, "the event opened nothing")
		return
	}
	_, known := rs[code]
	c.hold("NoNeedlessRefusal", known, "it was refused with %s, and the reasons are %v", code, rs)
}

// compare holds the stored room to the model's, and notes the selection that the agent was shown.
func (c *conversation) compare(answer protocol.Answer) {
	c.due = nil
	view, err := c.engine().Room(c.t.Context(), agent, c.name)
	if !errors.Is(err, protocol.ErrNotFound) {
		c.must(err)
	}
	c.follow(&move{})
	c.hold("OpensByARule", (view.Journey == nil) == (c.open == nil) && (c.open == nil || view.Journey.Playbook == c.open.name), "the room has the journey %+v", view.Journey)
	c.same("lines", view.Lines, c.lines)
	c.same("stranded lines", view.Stranded, c.stranded)
	if answer.Selection == nil {
		return
	}
	if seen := find(c.shown, func(s *shown) bool { return s.digest == answer.Selection.Digest }); seen != nil {
		c.hold("OnlyWhatWasShown", slices.Equal(seen.lines, c.pending()), "a digest stands for two selections")
	} else {
		c.shown = append(c.shown, &shown{digest: answer.Selection.Digest, lines: c.pending()})
	}
}

func (c *conversation) same(what string, stored []*journey.Line, expected []*line) {
	var got, want []string
	for _, l := range stored {
		got = append(got, fmt.Sprint(l.Item["tag"], " submitted:", l.Submitted))
		if known := find(expected, func(e *line) bool { return e.tag == l.Item["tag"] }); known != nil {
			known.id = l.ID
		}
	}
	for _, l := range expected {
		want = append(want, fmt.Sprint(l.tag, " submitted:", l.submitted))
	}
	slices.Sort(got)
	slices.Sort(want)
	c.hold("NoLineLost", slices.Equal(got, want), "the room's %s are %q, and should be %q", what, got, want)
}

func (c *conversation) write(skill, kind string, amount, group int) string {
	c.tags++
	l := &line{tag: fmt.Sprint(kind, "-", c.tags), skill: skill, kind: kind, amount: amount, group: group, attempts: map[string]*attempt{}}
	var before []*line
	m := &move{skills: []string{skill}, admit: func() []*line {
		c.agree("", c.refusals(l))
		before, c.lines = c.lines, c.with(l).lines
		c.reached.count("a line replaces another", len(c.lines) == len(before))
		return []*line{l}
	}}
	admit, immediate := m.admit, c.goesAtOnce(l)
	if m.callless = func() bool { return immediate && c.inJourney(l) }; !immediate {
		m.admit = nil
	}
	stillborn := func() bool { return len(m.tried) > 0 && !l.begun() }
	m.undo = func() {
		if stillborn() && slices.Contains(c.lines, l) {
			c.lines = before
		}
	}
	answer, code := c.ask(skill, object{"tag": l.tag, "amount": amount, "group": group}.with(len(c.skill(skill).kinds) > 1, "kind", kind), m)
	switch {
	case stillborn():
		c.hold("NoLineLost", code != "", "nothing went out, and the write was acknowledged")
		m.undo()
	case m.going != nil:
		c.reached["an immediate line goes out"]++
	case code == "":
		m.going = admit()
	default:
		rs, next := c.refusals(l), c.with(l)
		held := slices.ContainsFunc(next.mayAwait(l), next.outstanding) || next.binding(l) != nil && len(next.sources(l)) == 0
		rs.may(immediate && held, "TaskWaiting", "DependencyMissing")
		rs.may(immediate && c.skill(skill).limited, "RateLimited")
		c.agree(code, rs)
	}
	if immediate {
		c.noteSubmitted(m.going)
	}
	c.compare(answer)
	return code
}

// look gives the selection as the agent sees it now.
func (c *conversation) look() *shown {
	answer, _ := c.ask("get_selection", object{}, &move{})
	c.hold("EventsBind", c.due == nil, "the event opened nothing")
	c.compare(answer)
	return find(c.shown, func(s *shown) bool { return s.digest == answer.Selection.Digest })
}

func (c *conversation) submit(s *shown, fresh bool) {
	whole := !c.onlyImmediate()
	m := &move{callless: func() bool { return true }, admit: func() []*line {
		c.hold("OnlyWhatWasShown", !s.spent && slices.Equal(s.lines, c.pending()), "the digest is not that of this selection")
		c.agree("", c.submitBlockers())
		return c.pending()
	}}
	for _, l := range c.pending() {
		m.skills = append(m.skills, l.skill)
	}
	retry := []string{}
	for _, l := range filter(c.pending(), c.needsRetry) {
		if l.retried = c.trouble == nil || c.trouble.chance(60); l.retried {
			retry = append(retry, l.id)
			defer func() { l.retried = false }()
		}
	}
	answer, code := c.ask("submit_selection", object{"digest": s.digest, "retry": retry}, m)
	c.reached.count("a digest is repeated", s.spent)
	switch {
	case code != "":
		c.hold("NothingAgainstARule", m.going == nil, "a refused submit sent something")
		rs := c.submitBlockers()
		rs.may(!fresh, "SelectionChanged")
		rs.may(slices.ContainsFunc(slices.Concat(c.lines, c.stranded), c.lockedBy), "OutcomeUnknown")
		c.agree(code, rs)
	case s.spent:
		c.hold("Progress", !fresh, "the current digest was taken for a repeat")
	default:
		if m.going == nil {
			m.going = m.admit()
		}
		s.spent = true
		c.noteSubmitted(m.going)
		for _, l := range c.pending() {
			c.hold("Progress", c.excused(l, m.tried, c.soldOut), "nothing held %s back", l.tag)
		}
		c.hold("Progress", c.open == nil || len(c.pending()) > 0 || !whole, "the journey is still open")
		c.reached.count("a submit is partial", len(c.pending()) > 0)
	}
	c.compare(answer)
}
