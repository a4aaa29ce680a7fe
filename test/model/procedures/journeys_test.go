package procedures

import (
	"slices"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/test/model/internal/harness"
)

func (c *conversation) checkOpening(p *playbook, by string, m *move) {
	c.Require("OpensByARule", p != nil && c.journey == nil, "it may not open now")
	cause, byEvent := m.starts == p, by == "event"
	m.opened = !byEvent && c.restarts == nil
	switch {
	case c.restarts != nil:
		cause, byEvent, c.restarts = c.restarts.playbook == p, c.restarts.byEvent, nil
		c.Reached["a journey starts afresh"]++
	case byEvent:
		cause = p.byEvent && c.events > 0
		c.events--
	case by != "start":
		cause = m.write != nil && m.write.skill.autoTrigger == p || m.submits && slices.ContainsFunc(c.pending(), func(l *line) bool { return l.skill.autoTrigger == p })
	}
	c.Require("OpensByARule", cause, "nothing opens it by %s", by)
	c.journey = &journey{run: &run{playbook: p, runs: map[*task][]*run{}}, byEvent: byEvent}
	c.openedAt, m.unpredictable = c.tick(), c.mayHaveForgotten()
	c.adoptLines()
	c.Reached.Count("a read is stale", slices.ContainsFunc(c.progress().steps(), func(s *status) bool {
		return s.isRead() && s.isOpen() && slices.ContainsFunc(c.answers, func(a *answer) bool { return s.methodFor(a.skill) != nil && s.isStale(a) })
	}))
}

// adoptLines gives the lines that were staged before the journey to its steps, in order.
func (c *conversation) adoptLines() {
	for _, l := range c.pending() {
		own := harness.Filter(c.progress().steps(), func(s *status) bool { return s.methodFor(l.skill) != nil })
		if len(own) == 0 {
			continue
		}
		free := harness.Filter(own, func(s *status) bool { return len(s.lines) == 0 && !s.skipped() })
		openExit := harness.Filter(free, func(s *status) bool { return s.isExit() && s.isOpen() })
		s := slices.Concat(openExit, free, own[len(own)-1:])[0]
		l.place = s.place()
		c.Reached["a journey adopts a line"]++
	}
}

func (c *conversation) checkEnding(event string, m *move) {
	c.Require("EndsByARule", c.journey != nil, "no journey is open")
	c.Reached[event]++
	switch {
	case c.failure != nil:
		c.Require("UndoneWhenDue", event == protocol.EventUndone, "the journey has failed, and is to be undone")
		c.beginUndo(*c.failure)
		if c.failure = nil; c.journey.supervised || c.journey.byEvent {
			c.restarts = c.journey
		}
	case event == protocol.EventCompleted:
		c.checkCompletion(m)
	case event == protocol.EventExited:
		c.Require("EndsByARule", c.hasExited(), "no exit has been sent")
		c.Reached.Count("an exit drops other lines", c.hasPending())
	case m.opened && m.write != nil && m.faulted && len(c.journeyLines()) == 0:
		c.Reached["a refused write closes its journey"]++
	default:
		c.checkLeaving(event, m)
	}
	if m.write != nil && !m.judged && m.write.skill.usedBy(c.journey.playbook) {
		m.refusedBefore = c.possibleRefusals(m.write)
	}
	for _, l := range harness.Filter(c.journeyLines(), func(l *line) bool { return l.has(unknown) }) {
		c.changes = append(c.changes, change{c.journey, c.subjectOf(l), c.tick()}) // It may have arrived at any time.
	}
	c.drop(c.journeyLines())
	c.journey = nil
	c.forgetSent()
}

func (r *room) hasExited() bool {
	return slices.ContainsFunc(r.lines, func(l *line) bool { return l.isExit() && !l.outstanding() })
}

func (c *conversation) checkCompletion(m *move) {
	isLeft := (m.leaves || m.ends) && !c.without(harness.Filter(c.lines, (*line).outstanding)...).requiredLeft() // Its pending lines are dropped.
	c.Require("CompletesByARule", (isLeft || c.mayComplete()) && !c.hasExited(), "the journey is not complete")
	movesOn := m.starts != nil || m.leaves || m.ends || m.write != nil && !m.judged && c.isOtherWork(m.write)
	c.Require("CompletesByARule", movesOn || m.submits || m.settles || c.hasSent() && !c.optionalLeft(), "the journey should have stayed open")
	c.Reached.Count("a journey completes at a read", !movesOn && !m.submits && m.write == nil)
	c.Reached.Count("a journey completes when it is left", (m.leaves || m.ends) && c.optionalLeft())
	c.Reached.Count("a journey completes at another subject", m.write != nil && !m.judged && m.write.skill.usedBy(c.journey.playbook))
}

// isOtherWork reports whether a write belongs to no task of the journey, or is about another subject.
func (r *room) isOtherWork(l *line) bool {
	places := r.placesFor(l)
	return len(places) == 0 || slices.ContainsFunc(places, func(at place) bool {
		_, mismatch := r.refusals(l, at)["SubjectMismatch"]
		return at.task == nil || mismatch
	})
}

func (c *conversation) checkLeaving(event string, m *move) {
	c.Require("EndsByARule", m.ends || m.leaves && len(c.leaveRefusals().Binding()) == 0, "the caller may not leave: %v", c.leaveRefusals())
	c.Require("CompletesByARule", !c.hasSent() || !c.mayComplete(), "only optional tasks were left")
	plan := c.planUndo(onLeave)
	c.Require("UndoneOnlyByARule", event != protocol.EventUndone || plan.isDue(), "nothing is to be undone")
	if plan.isDue() {
		c.Reached.Count("an undo follows the caller's leaving", m.leaves)
		c.Reached.Count("an undo follows an expiry or an admin's end", m.ends)
		c.beginUndo(plan)
	} else if len(plan.calls) > 0 {
		c.notUndone++
	}
}

// leaveRefusals returns the reasons not to let the caller leave the journey.
func (r *room) leaveRefusals() harness.Reasons {
	rs, plan := harness.Reasons{}, r.planUndo(onLeave)
	undoable := !plan.impossible && !plan.partial
	switch isOver := r.hasSent() && r.mayComplete(); {
	case r.journey.supervised:
		rs.Add(!r.isManager, !isOver, "NotAllowed")
	case r.journey.byEvent:
		rs.Add(true, !isOver, "NotAllowed")
	default:
		rs.Add(r.hasSent() && (!undoable || !plan.isDue()), !isOver && !undoable, "NotAllowed")
	}
	partlySent := slices.ContainsFunc(r.journeyLines(), func(l *line) bool { return l.pending() && l.begun() })
	rs.Add(partlySent, !undoable, "PartlySent")
	rs.May(partlySent, "NotAllowed")
	return rs
}

// checkJourneyGoesOn checks that a journey which is still open had no reason to end.
func (c *conversation) checkJourneyGoesOn(m *move) {
	if c.journey == nil {
		return
	}
	c.Require("EndsByARule", !c.hasExited(), "an exit has been sent, and the journey is still open")
	isOver := c.hasSent() && c.mayComplete() && !c.optionalLeft()
	c.journey.lingers = isOver && (c.journey.lingers || len(c.pending()) > 0 || m.removes != nil)
	c.Require("CompletesByARule", !isOver || c.journey.lingers, "nothing is left, and the journey is still open")
	c.Require("EndsByARule", !m.opened || !m.faulted || m.write == nil || len(c.journeyLines()) > 0 || m.write.has(errored), "the write that opened the journey was refused")
}
