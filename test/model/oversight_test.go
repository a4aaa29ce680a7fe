package model

import (
	"errors"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/station"
)

// A vetted skill needs an approval for the lines of group 1. A limited one sends two lines in a window.
const (
	vettedGroup = 1
	limitMax    = 2
	// The clock moves by hours, so one step keeps an approval or a place, and two lose it.
	window = 90 * time.Minute
)

func (s *skill) oversight(spec object) object {
	return spec.with(s.vetted, "approval", object{"when": "$item.group == 1", "profiles": []string{boss}, "expiresAfter": window.String()}).
		with(s.limited && s.calls != nil, "limits", []object{{"max": limitMax, "per": window.String()}})
}

func (r *room) needsApproval(l *line) bool { return r.skill(l.skill).vetted && l.group == vettedGroup }

func (r *room) goesAtOnce(l *line) bool { return r.skill(l.skill).immediate && !r.needsApproval(l) }

func (c *conversation) lacksApproval(l *line) bool {
	return c.needsApproval(l) && !l.begun() && (l.rejected || c.now.Sub(l.approvedAt) >= window)
}

// submitBlockers adds the approvals to the room's blockers. One that was given may have been voided by a change.
func (c *conversation) submitBlockers() reasons {
	rs := c.blockers()
	for _, l := range c.pending() {
		rs.must(c.lacksApproval(l) && !l.rejected, "ApprovalPending")
		rs.must(l.rejected, "ApprovalRejected")
		rs.may(c.needsApproval(l), "ApprovalPending")
	}
	return rs
}

// oversee judges the lines of a write that has reached the tool server.
func (c *conversation) oversee(lines []*line) {
	for _, l := range lines {
		c.hold("OnlyWhatWasApproved", !c.lacksApproval(l) && !l.rejected, "%s went out without an approval", l.tag)
		c.reached.count("an approved line goes out", c.needsApproval(l))
		if c.skill(l.skill).limited && !l.begun() {
			l.sentAt, c.counted = c.now, append(filter(c.counted, func(o *line) bool { return o != l }), l)
		}
	}
	inWindow := filter(c.counted, func(l *line) bool {
		return l.skill == lines[0].skill && c.now.Sub(l.sentAt) < window && (l.begun() || slices.Contains(lines, l))
	})
	c.hold("LimitsHold", len(inWindow) <= limitMax, "%d lines of %s went out in one window", len(inWindow), lines[0].skill)
}

var approver = protocol.Caller{ID: "approver", Groups: []string{boss}}

func (c *conversation) waiting() []rooms.Approval {
	c.look()
	list, err := c.engine().Approvals(c.t.Context(), approver)
	c.must(err)
	return slices.DeleteFunc(list, func(a rooms.Approval) bool { return a.Room != c.name })
}

// decideOnAnything has someone, who may have no right to, decide on a request that may be an old one.
func (c *conversation) decideOnAnything(d dice) {
	now := c.waiting()
	if c.requests = append(c.requests, now...); len(c.requests) == 0 {
		return
	}
	request := pick(d, c.requests)
	if len(now) > 0 && d.chance(70) {
		request = pick(d, now)
	}
	who := pick(d, []protocol.Caller{approver, approver, approver, {ID: agent, Groups: []string{boss}}, {ID: "colleague", Groups: []string{staff}}})
	decision := pick(d, []string{station.Approve, station.Approve, station.Approve, station.Reject})
	mayDecide := who.ID == approver.ID && slices.ContainsFunc(now, func(a rooms.Approval) bool { return a.ID == request.ID })
	c.decide(who, request, decision, mayDecide)
}

func (c *conversation) decide(who protocol.Caller, request rooms.Approval, decision string, allowed bool) {
	err := c.engine().DecideApproval(c.t.Context(), who, request.ID, station.ApprovalDecision{Decision: decision})
	c.note("%s: %s %v: %v", who.ID, decision, request.Item["tag"], err)
	refused := errors.Is(err, protocol.ErrForbidden) || errors.Is(err, protocol.ErrNotFound)
	c.hold("OnlyApproversDecide", allowed && err == nil || !allowed && refused, "that was wrong")
	if c.reached.count("a decision is refused", refused); allowed {
		l := find(c.lines, func(l *line) bool { return l.tag == request.Item["tag"] })
		l.approvedAt, l.rejected = c.now, decision == station.Reject
	}
}

// clearTheWay lifts the limits, and drops what was rejected. It reports false if that cannot be dropped.
func (c *conversation) clearTheWay() bool {
	lifted := c.clone()
	for _, s := range lifted.skills {
		s.limited = false
	}
	c.hold("CanBeCompleted", c.serve(lifted), "the station does not compile without its limits")
	if c.design = lifted; c.open != nil {
		c.open = c.playbook(c.open.name)
	}
	for _, l := range filter(c.pending(), func(l *line) bool { return l.rejected }) {
		c.remove(l)
	}
	return !slices.ContainsFunc(c.pending(), func(l *line) bool { return l.rejected })
}

func (c *conversation) approveAll() {
	for _, request := range c.waiting() {
		c.decide(approver, request, station.Approve, true)
	}
}
