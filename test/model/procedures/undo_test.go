package procedures

import (
	"slices"

	"convoy.dev/convoy/test/model/internal/harness"
)

// undoing is the undo of one journey.
type undoing struct {
	journey *journey
	// calls are those that are still to be undone, newest first.
	calls []sentCall
	// stuck is the outcome of the first call's undo, while that waits for an admin.
	stuck state
}

type sentCall struct {
	*line
	call call
	// subject is the id of the run that made the call.
	subject string
}

func (c sentCall) attempt() *attempt { return c.attempts[c.call.name] }

func (c sentCall) needsUndo() bool {
	return c.call.undo != nothingToUndo && (c.call.undo != undoneUnlessFree || *c.Amount > 0) && (c.call.undo != noUndo || !c.call.notify)
}

func (c sentCall) canBeUndone() bool {
	return c.call.undo != noUndo && (c.call.undo != undoneByReceipt || c.attempt().Receipt != nil)
}

// undoesOn reports whether a trigger undoes the run's calls. A finished run is undone only with a run above it.
func (r *run) undoesOn(trigger string) bool {
	return r != nil && (slices.Contains(r.undoOn, trigger) && !r.isFinished() || r.parent.undoesOn(trigger))
}

// undoPlan is what a trigger would do to the open journey.
type undoPlan struct {
	trigger string
	calls   []sentCall
	// impossible is true if something keeps those calls from being undone, and partial if other calls would remain.
	impossible, partial bool
}

func (p undoPlan) isDue() bool { return len(p.calls) > 0 && !p.impossible }

func (r *room) planUndo(trigger string) undoPlan {
	plan := undoPlan{trigger: trigger}
	plan.impossible = slices.ContainsFunc(r.journey.errored, func(at place) bool { return !at.run.isFinished() || at.run.undoesOn(trigger) })
	for _, l := range r.journeyLines() {
		plan.impossible = plan.impossible || l.has(errored) || l.has(unknown)
		for _, c := range l.skill.calls {
			switch made := (sentCall{l, c, ""}); {
			case l.state(c.name) != sent:
			case !l.run.undoesOn(trigger):
				plan.partial = true
			case made.needsUndo():
				made.subject = r.subjectOf(l)
				plan.calls, plan.impossible = append(plan.calls, made), plan.impossible || !made.canBeUndone()
			}
		}
	}
	slices.SortFunc(plan.calls, func(a, b sentCall) int { return int(b.attempt().madeAt - a.attempt().madeAt) })
	return plan
}

// subjectOf returns the subject that a line's run has now, or had when the line went out if that run is finished.
func (r *room) subjectOf(l *line) string {
	if s := r.progress().at(l.place); s != nil {
		return s.in.id
	}
	return l.before.id
}

// noteFailure records that the journey must now be undone, if its playbooks say so.
func (c *conversation) noteFailure(kind string) {
	plan := c.planUndo(onFailure)
	c.Reached.Count("a failure cannot be undone", len(plan.calls) > 0 && plan.impossible)
	if c.Reached.Count("an undo follows "+kind, plan.isDue()); plan.isDue() {
		c.failure = &plan
	}
}

// noteLateFailure covers a failure that had nothing to undo until later lines of the same submit were sent.
func (c *conversation) noteLateFailure(m *move) {
	if m.failed && c.failure == nil && c.journey != nil && c.planUndo(onFailure).isDue() {
		c.noteFailure("a failed call")
	}
}

func (c *conversation) beginUndo(plan undoPlan) {
	c.Reached.Count("an undo has several calls", len(plan.calls) > 1)
	c.Reached.Count("an undo leaves the calls of another playbook", plan.partial)
	c.Reached.Count("an undo covers a finished run", slices.ContainsFunc(plan.calls, func(made sentCall) bool { return made.run.isFinished() }))
	// The undo takes care of the lines that are partly sent, so they are not stranded.
	c.lines = harness.Filter(c.lines, func(l *line) bool { return !l.run.undoesOn(plan.trigger) })
	c.undoings = append(c.undoings, &undoing{journey: c.journey, calls: plan.calls})
}

func (c *conversation) awaitsUndo(tag string) bool {
	return slices.ContainsFunc(c.undoings, func(u *undoing) bool {
		return slices.ContainsFunc(u.calls, func(made sentCall) bool { return made.Tag == tag })
	})
}

// checkUndo checks an undo that has reached the tool server.
func (c *conversation) checkUndo(d *delivery) {
	name := d.args.Tag + "." + d.call
	c.Require("UndoneAtMostOnce", !c.undone[name], "the undo of %s was sent again", name)
	matches := func(made sentCall) bool { return made.Tag == d.args.Tag && made.call.name == d.call }
	u := harness.Find(c.undoings, func(u *undoing) bool { return slices.ContainsFunc(u.calls, matches) })
	c.Require("UndoneOnlyByARule", u != nil, "nothing calls for the undo of %s", name)
	c.Require("UndoStopsAtAFault", u.stuck == "", "an earlier undo is %s, and no admin has settled it", u.stuck)
	made := u.calls[0]
	c.Require("UndoneNewestFirst", matches(made), "%s.%s must be undone first", made.Tag, made.call.name)
	c.Require("UndoArgumentsAreRight", d.args.Param == made.attempt().param && (made.call.notify || d.args.Serial == made.attempt().Serial),
		"the call had the param %v and the serial %d", made.attempt().param, made.attempt().Serial)
	c.Reached["a call is undone"]++
	if c.undone[name] = true; d.state != failed {
		c.changes = append(c.changes, change{u.journey, made.subject, c.tick()})
	}
	if d.state == sent {
		u.calls = u.calls[1:]
	} else {
		u.stuck = d.state
	}
}

// settleUndo applies an admin's decision on the call at which an undo is stuck.
func (c *conversation) settleUndo(u *undoing, outcome state) {
	switch u.stuck = ""; outcome {
	case sent:
		c.changes = append(c.changes, change{u.journey, u.calls[0].subject, c.tick()})
		u.calls = u.calls[1:]
	case failed:
		c.undone[u.calls[0].Tag+"."+u.calls[0].call.name] = false
	default:
		u.calls = nil
	}
}

// checkNoUndoIsOwed checks that each undo has gone as far as it can.
func (c *conversation) checkNoUndoIsOwed() {
	c.Require("UndoneWhenDue", c.failure == nil, "the journey has failed, and was not undone")
	c.undoings = harness.Filter(c.undoings, func(u *undoing) bool { return len(u.calls) > 0 })
	for _, u := range c.undoings {
		c.Require("UndoneWhenDue", u.stuck != "", "%s.%s was not undone", u.calls[0].Tag, u.calls[0].call.name)
	}
}

// checkAdminsList checks that an admin is told of each undo that is stuck or impossible. It returns the ids of the
// stuck ones.
func (c *conversation) checkAdminsList() (stuck []string) {
	unsettled, err := c.Engine().Unsettled(c.T.Context())
	c.Must(err)
	impossible := 0
	for _, entry := range unsettled {
		switch {
		case entry.Room != c.name || entry.Line.Undo == nil:
		case entry.Line.Undo.Impossible != "":
			impossible++
		default:
			stuck = append(stuck, entry.Line.ID)
		}
	}
	c.Require("AdminsAreTold", len(stuck) == len(c.undoings), "the list has %d stuck undos, and should have %d", len(stuck), len(c.undoings))
	c.Require("AdminsAreTold", impossible >= c.notUndone, "the list has %d journeys that could not be undone, and should have %d", impossible, c.notUndone)
	c.Reached.Count("an admin is told of a journey that could not be undone", c.notUndone > 0)
	return stuck
}
