package procedures

import (
	"maps"
	"slices"

	"convoy.dev/convoy/test/model/internal/harness"
)

// judge checks the engine's verdict on the move's write or submit, at the point where the engine gave it. task is
// the path of the step that the engine gave a new line, if it has said so.
func (c *conversation) judge(m *move, code, task string) {
	if m.judged {
		return
	}
	switch m.judged = true; {
	case m.submits:
		c.CheckRefusal(code, c.blockers())
		m.sending = c.toSend()
		c.Reached.Count("a submit leaves a required task for later", code == "" && c.journey != nil && c.exitLine() == nil && c.requiredLeft())
	case m.write != nil && code != "":
		c.checkRefusedLine(m, code)
	case m.write != nil:
		c.checkAddedLine(m, task)
	}
}

// possibleRefusals returns every code with which a new line may be refused, wherever it goes.
func (r *room) possibleRefusals(l *line) harness.Reasons {
	places, possible := r.placesFor(l), harness.Reasons{}
	possible.May(len(places) != 1, "TaskDone", "TaskSkipped")
	possible.May(len(places) == 0, "SubjectMismatch", "InvalidArguments", "OutcomeUnknown", "ExclusiveSkill", "DependencyMissing")
	for _, at := range places {
		possible.May(true, slices.Collect(maps.Keys(r.refusals(l, at)))...)
	}
	return possible
}

func (c *conversation) checkRefusedLine(m *move, code string) {
	if _, known := m.refusedBefore[code]; known || m.refusedBefore != nil && code == "TaskWaiting" {
		return // The gateway's own read has ended the journey, and the write is not let out of its rules by that.
	}
	c.CheckRefusal(code, c.possibleRefusals(m.write))
	if places, i := c.placesFor(m.write), slices.Index(refusalOrder, code); i > 0 && len(places) == 1 {
		rs := c.refusals(m.write, places[0])
		c.Require("RefusalsAreInOrder", !slices.ContainsFunc(refusalOrder[:i], func(earlier string) bool { return rs[earlier] }), "the reasons are %v", rs)
	}
}

func (c *conversation) checkAddedLine(m *move, task string) {
	l, places := m.write, c.placesFor(m.write)
	c.Require("NothingAgainstARule", len(places) > 0, "every step of %s is over", l.skill.name)
	if task != "" {
		places = harness.Filter(places, func(at place) bool { return at.task != nil && at.run.path+at.task.name == task })
		c.Require("LinesGoToTheirStep", len(places) > 0, "the line went to %s", task)
	}
	c.CheckRefusal("", c.refusals(l, places[0]))
	if l.inJourney() {
		s := c.with(l, places[0]).progress().at(l.place)
		c.Reached.Count("a line calls for a task in front of itself", !s.ready)
		c.Reached.Count("the ranker picks a method", c.choices.pick(s) != nil && c.choices.pick(s) != s.fallback)
		c.Reached.Count("the fallback is picked", c.choices.pick(s) != nil && c.choices.pick(s) == s.fallback)
	}
	c.Reached.Count("a key replaces a line", len(c.replacedBy(l)) > 0)
	if c.lines = c.with(l, places[0]).lines; l.skill.immediate {
		m.sending = []*line{l}
	}
}

// checkWrite checks a write that has reached the tool server, and records it.
func (c *conversation) checkWrite(d *delivery, m *move) {
	c.judge(m, "", "")
	l := harness.Find(m.sending, func(l *line) bool { return l.Tag == d.args.Tag })
	c.Require("OnlyWhatWasAsked", l != nil && slices.Contains(c.lines, l), "%s is not being submitted", d.args.Tag)
	c.Require("NothingAfterAFailure", c.failure == nil || !l.inJourney(), "the journey has failed, and is to be undone")
	previous := l.state(d.call)
	c.Require("AtMostOnce", previous == "" || previous == failed || previous == errored && l.retried, "it was already %s", previous)
	c.Require("CallsInOrder", d.call == firstCall || l.state(firstCall) == sent, "its first call was not sent")
	if !l.begun() {
		c.checkFirstCall(l, d)
	}
	l.attempts[d.call] = &attempt{state: d.state, param: d.args.Param, response: d.response, at: c.tick(), madeAt: c.clock}
	if l.inJourney() && d.state != failed {
		c.changes = append(c.changes, change{c.journey, c.subjectOf(l), c.clock})
	}
	if l.inJourney() {
		c.journey.errored = harness.Filter(c.journey.errored, func(at place) bool { return at != l.place })
	}
	if m.faulted = m.faulted || d.state != sent; l == m.write && !l.begun() {
		if c.lines = c.without(l).lines; d.state == errored && l.inJourney() {
			c.journey.errored = append(c.journey.errored, l.place)
		}
	}
	notifies := slices.ContainsFunc(l.skill.calls, func(c call) bool { return c.name == d.call && c.notify })
	if d.state == failed && l.inJourney() && !notifies {
		m.failed = true
		c.noteFailure("a failed call")
	}
}

// checkFirstCall checks a line at the last point where a rule can stop it.
func (c *conversation) checkFirstCall(l *line, d *delivery) {
	broken := c.lineRefusals(l).Binding()
	c.Require("NothingAgainstARule", len(broken) == 0, "%s was sent despite %v", l.Tag, broken)
	c.Require("ParamsAreRight", d.args.Param == c.param(l), "the param is %v, and should be %v", d.args.Param, c.param(l))
	if !l.inJourney() {
		return
	}
	s := c.progress().at(l.place)
	for _, earlier := range s.sentAfter() {
		c.Require("TasksInOrder", !slices.ContainsFunc(earlier.lines, (*line).outstanding), "%s waits for %s, which has not been sent", l.Tag, earlier.path())
	}
	for above := s; above != nil; above = above.in.holder {
		above.forgetRestartedRuns()
	}
	l.before = s.in
	if d.state == sent {
		c.countForms(s, l)
	}
}

// countForms counts the forms that have had a part in letting a line out.
func (c *conversation) countForms(s *status, l *line) {
	count := func(form string, used bool) { c.Reached.Count("a write goes out "+form, used) }
	m, reads := l.method(), harness.Filter(s.behind(), func(e *status) bool { return e.isRead() })
	for _, read := range reads {
		count("after a read step", true)
		count("after an until", read.until)
		count("after a guarded read", read.guarded)
		count("after an onOpen", read.onOpen != nil)
		count("after a choice of reads", len(read.methods) > 1)
		count("after a read from before the journey", read.answer != nil && read.answer.at < c.openedAt)
		count("about the subject of a read", read.aboutID && s.aboutID)
	}
	for _, when := range []*condition{s.when, m.when} {
		if when != nil {
			count("on a condition on the subject", when.id != "")
			count("on a condition on a total", when.large)
		}
		if when != nil && when.flag != nil {
			count("on a condition on "+when.flag.source(), true)
		}
	}
	if m.param != nil {
		count("with a param from "+m.param.source(), true)
	}
	count("with a param from the subject", m.bindsID)
	count("with a method's subject", m.aboutZone)
	count("with a guard on a read step", s.vouchedBy != nil && *l.Amount > 0)
	count("with a task's dependsOn", s.dependsOn != nil)
	count("for a task with again", s.again || s.in.holder != nil && s.in.holder.again)
	count("in a sub-playbook", s.in.holder != nil)
	count("in a sub-playbook of a sub-playbook", s.in.holder != nil && s.in.holder.in.holder != nil)
	count("in a later run of a forEach", s.position() > 1)
	count("for an exit task", s.isExit())
	count("for an exit method", m.exit && !s.isExit())
}

func (r reference) source() string {
	switch {
	case r.throughValue:
		return "a value"
	case r.task.isRead():
		return "a read"
	case r.task.isWrite():
		return "a call"
	default:
		return "a result"
	}
}
