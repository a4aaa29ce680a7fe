package procedures

import (
	"slices"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/test/model/internal/harness"
)

// checkRead records a read. One that the agent has not made must be the onOpen of an open step.
func (c *conversation) checkRead(d *delivery, m *move) {
	read := &answer{skill: c.skill(d.skill), args: d.args.arguments, response: d.response}
	c.Require("ReadsKeepTheirGuards", !read.skill.picky || read.args.ID != refusedID, "the skill's guard refuses this read")
	if m.isOwnRead(d) {
		m.read = nil
	} else {
		c.checkGatewayRead(d, m)
	}
	for _, s := range c.stepsThatAskFor(d, m) {
		c.wasRead[s.place()] = true
	}
	if d.state != sent {
		return
	}
	before := c.progress().steps()
	read.at, c.readSkills[read.skill] = c.tick(), true
	c.answers = append(c.answers, read)
	for _, s := range c.progress().steps() {
		was := harness.Find(before, func(e *status) bool { return e.place() == s.place() })
		if s.methodFor(read.skill) == nil || was == nil {
			continue
		}
		c.Reached.Count("a read is too early", !s.ready && !s.skipped())
		c.Reached.Count("a read is about another subject", s.isOpen() && s.aboutID && s.in.isFixed && s.in.id != read.args.ID)
		c.Reached.Count("a read opens a step again", was.done && s.isOpen())
		c.Reached.Count("a read meets a frozen answer", c.frozen(s.in.run, s.task) != nil)
		c.Reached.Count("finishWhen ends a branch", s.answer == read && s.done && s.finishWhen && read.Solved &&
			slices.ContainsFunc(s.in.run.tasks, func(t *task) bool { return t.follows(s.task) }))
		_, polled := c.polledSince[s.place()]
		c.Reached.Count("a wait ends well", polled && s.done && was.answer != nil)
	}
}

func (m *move) isOwnRead(d *delivery) bool {
	return m.read != nil && m.read.skill.name == d.skill && m.read.args == d.args.arguments
}

func (c *conversation) stepsThatAskFor(d *delivery, m *move) []*status {
	steps := c.progress().steps()
	if m.write != nil && !m.judged { // The write is judged with the subject that it would set.
		for _, at := range c.placesFor(m.write) {
			steps = append(steps, c.with(m.write, at).progress().steps()...)
		}
	}
	return harness.Filter(steps, func(s *status) bool {
		return s.onOpen != nil && s.isOpen() && s.methods[0].skill.name == d.skill && s.gatewayArguments() == d.args.arguments
	})
}

func (c *conversation) checkGatewayRead(d *delivery, m *move) {
	steps := c.stepsThatAskFor(d, m)
	c.Require("ReadsOnlyForAnOpenStep", len(steps) > 0, "no open step asks for this read")
	for _, s := range steps {
		if _, polled := c.polledSince[s.place()]; s.until && !polled {
			c.polledSince[s.place()] = d.time
		}
	}
}

// checkGatewayHasRead checks that the gateway has tried the read of each onOpen step that is open.
func (c *conversation) checkGatewayHasRead() {
	for _, s := range harness.Filter(c.progress().steps(), func(s *status) bool { return s.onOpen != nil && s.isOpen() }) {
		id := s.gatewayArguments().ID
		c.Require("OpenStepsAreRead", c.wasRead[s.place()] || id == "" || id == refusedID && s.methods[0].skill.picky, "%s was not read", s.path())
	}
}

// forgetEndedWaits forgets the waits of the steps that are no longer open.
func (c *conversation) forgetEndedWaits() {
	for at := range c.polledSince {
		if s := c.progress().at(at); s == nil || !s.isOpen() {
			delete(c.polledSince, at)
		}
	}
}

// checkWaitsHaveEnded checks, once the gateway has done all that is due, that no wait has outlived its timeout.
func (c *conversation) checkWaitsHaveEnded() {
	for at, since := range c.polledSince {
		// A read that fits several steps does not show which of them the gateway is waiting for.
		isShared := len(harness.Filter(c.journey.tasksFor(at.task.methods[0].skill), func(t *task) bool { return t.onOpen != nil })) > 1
		c.Require("WaitsLastTheirTime", isShared || c.Now.Sub(since) <= at.task.onOpen.timeout+at.task.onOpen.interval+longestCall, "%s has not timed out", at.task.name)
	}
}

func (c *conversation) checkTimeout(e protocol.LogEntry) {
	s := harness.Find(c.progress().steps(), func(s *status) bool { return s.path() == e.Task })
	c.Require("WaitsLastTheirTime", s != nil && s.isOpen() && s.onOpen != nil && s.until, "%s is not waiting", e.Task)
	since, polled := c.polledSince[s.place()]
	c.Require("WaitsLastTheirTime", !polled || e.Time.Sub(since) >= s.onOpen.timeout-s.onOpen.interval, "it timed out after %s", e.Time.Sub(since))
	c.Reached["a wait times out"]++
	delete(c.polledSince, s.place())
	c.noteFailure("a timeout")
}
