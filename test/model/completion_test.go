package model

import (
	"slices"
	"strings"
)

// step adds a line, or removes those of its kind.
type step struct {
	skill, kind string
	removes     bool
}

// search gives a shortest way to a room in which the model has nothing against a submit, or the
// immediate lines have done every required task.
func (r *room) search() (way []step, found bool) {
	type node struct {
		*room
		way []step
	}
	queue, seen := []node{{room: r}}, map[string]bool{r.kinds(): true}
	for ; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if len(at.blockers()) == 0 && !at.onlyImmediate() || at.hasSubmitted() && len(at.pending()) == 0 && at.complete() {
			return at.way, true
		}
		for _, s := range r.writes() {
			for _, kind := range s.kinds {
				if next, removes := at.toggle(s, kind); next != nil && !seen[next.kinds()] {
					seen[next.kinds()] = true
					queue = append(queue, node{next, append(slices.Clone(at.way), step{s.name, kind, removes})})
				}
			}
		}
	}
	return nil, false
}

// toggle gives the room with a line of a kind added, or its lines removed, or nil if the rules forbid it.
func (r *room) toggle(s *skill, kind string) (next *room, removes bool) {
	if own := filter(r.lines, func(l *line) bool { return l.kind == kind }); len(own) > 0 {
		if slices.ContainsFunc(own, (*line).begun) {
			return nil, true
		}
		next = new(*r)
		next.lines = filter(r.lines, func(l *line) bool { return l.kind != kind })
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
	for _, l := range filter(c.lines, func(l *line) bool { return l.kind == s.kind }) {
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

// finish completes the open journey, if the model sees a way, while all goes well.
func (c *conversation) finish() bool {
	way, found := c.search()
	if !found {
		return false
	}
	before := c.completed
	for _, l := range way {
		code := c.take(l)
		c.hold("CanBeCompleted", code == "" || c.completed > before, "a write on the way was refused")
	}
	// Only optional tasks are left, so a write of no task completes it, unless an edit has withdrawn that one.
	if c.completed == before && len(c.pending()) == 0 && c.write(plainSkill, plainSkill, 0, 0) == "NotAllowed" {
		return false
	}
	if c.completed == before {
		c.approveAll()
		c.submit(c.look(), true)
	}
	unbindable := slices.ContainsFunc(c.pending(), func(l *line) bool { return c.binding(l) != nil && len(c.sources(l)) == 0 })
	c.hold("CanBeCompleted", c.completed > before || unbindable, "the journey is still open")
	return !unbindable
}

// recover ends a hostile conversation well: whatever it did, a journey that the rules still allow completes.
func (c *conversation) recover() {
	c.trouble = nil
	c.restock(false)
	for {
		l := find(slices.Concat(c.lines, c.stranded), func(l *line) bool { return l.has(unknown) })
		if l == nil {
			break
		}
		c.settle(l, sent)
	}
	if c.read(c.room.flagged); c.clearTheWay() && c.open != nil {
		c.reached.count("a hostile journey is completed", c.finish())
	}
}

// completeAfresh holds that a playbook that compiles can be completed in a new room.
func (w *world) completeAfresh(d *design, p *playbook) {
	// Only this playbook is served: what its tasks depend on might belong to another, and be done there.
	alone := d.clone()
	for _, s := range alone.skills {
		s.limited = false
	}
	for _, other := range filter(d.playbooks, func(o *playbook) bool { return o != p }) {
		alone.untrigger(other)
	}
	alone.playbooks, w.trouble, w.noStock = []*playbook{p}, nil, false
	w.hold("CanBeCompleted", w.serve(alone), "%s does not compile alone", p.name)
	if _, found := (&room{design: alone, groups: []string{staff}, open: p, flagged: true, used: map[string]bool{readSkill: true}}).search(); !found {
		// What a task depends on may not fit in its journey, and yet have been submitted before it.
		for _, s := range alone.skills {
			s.dependsOn = nil
		}
		w.serve(alone)
		w.reached["a journey needs what was submitted before it"]++
	}
	c := w.converse(p.name, alone, staff, boss)
	c.read(true)
	c.start(p, false)
	c.hold("CanBeCompleted", c.finish(), "%s compiles, and no order of writes completes it", p.name)
	c.reached["a new journey is completed"]++
}
