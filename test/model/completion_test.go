package model

import (
	"slices"
	"strings"

	"convoy.dev/convoy/test/model/internal/harness"
)

// step adds a line, or removes the lines of its kind.
type step struct {
	skill, kind string
	removes     bool
}

// search returns a shortest path to a room in which the model allows a submit, or in which immediate lines have
// done every required task.
func (r *room) search() (path []step, found bool) {
	type node struct {
		*room
		path []step
	}
	queue, seen := []node{{room: r}}, map[string]bool{r.kinds(): true}
	for ; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if len(at.blockers()) == 0 && !at.onlyImmediate() || at.hasSubmitted() && len(at.pending()) == 0 && at.complete() {
			return at.path, true
		}
		for _, s := range r.writes() {
			for _, kind := range s.kinds {
				if next, removes := at.toggle(s, kind); next != nil && !seen[next.kinds()] {
					seen[next.kinds()] = true
					queue = append(queue, node{next, append(slices.Clone(at.path), step{s.name, kind, removes})})
				}
			}
		}
	}
	return nil, false
}

// toggle returns the room with a line of that kind added, or with its lines of that kind removed. It returns nil
// if the rules forbid that.
func (r *room) toggle(s *skill, kind string) (next *room, removes bool) {
	if own := harness.Filter(r.lines, func(l *line) bool { return l.kind == kind }); len(own) > 0 {
		if slices.ContainsFunc(own, (*line).begun) {
			return nil, true
		}
		next = new(*r)
		next.lines = harness.Filter(r.lines, func(l *line) bool { return l.kind != kind })
		return next, true
	}
	l := &line{skill: s.name, kind: kind}
	if next = r.with(l); len(r.refusals(l)) > 0 || s.immediate && slices.ContainsFunc(next.mayAwait(l), next.outstanding) {
		return nil, false
	}
	l.submitted = s.immediate
	return next, false
}

func (c *conversation) take(s step) (code string) {
	if !s.removes {
		return c.write(s.skill, s.kind, 0, 0)
	}
	for _, l := range harness.Filter(c.lines, func(l *line) bool { return l.kind == s.kind }) {
		c.remove(l)
	}
	return ""
}

func (r *room) kinds() string {
	var kinds []string
	for _, l := range r.lines {
		kinds = append(kinds, l.kind)
	}
	slices.Sort(kinds)
	return strings.Join(kinds, " ")
}

// finish completes the open journey with no faults, if the model finds a path.
func (c *conversation) finish() bool {
	path, found := c.search()
	if !found {
		return false
	}
	before := c.completed
	for _, l := range path {
		code := c.take(l)
		c.Require("CanBeCompleted", code == "" || c.completed > before, "a write on the way was refused")
	}
	// Only optional tasks are left, so a write that belongs to no task completes the journey, unless an edit has
	// disallowed that write.
	if c.completed == before && len(c.pending()) == 0 && c.write(plainSkill, plainSkill, 0, 0) == "NotAllowed" {
		return false
	}
	if c.completed == before {
		c.approveAll()
		c.submit(c.getSelection(), true)
	}
	unbindable := slices.ContainsFunc(c.pending(), func(l *line) bool { return c.binding(l) != nil && len(c.sources(l)) == 0 })
	c.Require("CanBeCompleted", c.completed > before || unbindable, "the journey is still open")
	return !unbindable
}

// finishAfterFaults checks that, whatever a hostile conversation did, its journey can still be completed if the
// rules allow it.
func (c *conversation) finishAfterFaults() {
	c.faults = nil
	c.restock(false)
	for {
		l := harness.Find(slices.Concat(c.lines, c.stranded), func(l *line) bool { return l.has(unknown) })
		if l == nil {
			break
		}
		c.settle(l, sent)
	}
	if c.read(c.room.flagged); c.removeLimitsAndRejectedLines() && c.open != nil {
		c.Reached.Count("a hostile journey is completed", c.finish())
	}
}

// completeInNewRoom checks that a playbook that compiles can be completed in a new room.
func (w *environment) completeInNewRoom(d *stationModel, p *playbook) {
	// Serve only this playbook, because a skill that its tasks depend on might belong to another playbook and be
	// done there.
	alone := d.clone()
	for _, s := range alone.skills {
		s.limited = false
	}
	for _, other := range harness.Filter(d.playbooks, func(o *playbook) bool { return o != p }) {
		alone.removeAutoTriggers(other)
	}
	alone.playbooks, w.faults, w.noStock = []*playbook{p}, nil, false
	w.Require("CanBeCompleted", w.serve(alone), "%s does not compile alone", p.name)
	if _, found := (&room{stationModel: alone, groups: []string{staff}, open: p, flagged: true, used: map[string]bool{readSkill: true}}).search(); !found {
		// A task's dependency may not fit in this journey, but may have been submitted before the journey began.
		for _, s := range alone.skills {
			s.dependsOn = nil
		}
		w.serve(alone)
		w.Reached["a journey needs what was submitted before it"]++
	}
	c := w.newConversation(p.name, alone, staff, manager)
	c.read(true)
	c.start(p, false)
	c.Require("CanBeCompleted", c.finish(), "%s compiles, and no order of writes completes it", p.name)
	c.Reached["a new journey is completed"]++
}
