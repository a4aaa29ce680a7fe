package model

import (
	"errors"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/test/model/internal/harness"
)

// A skill with approvalRequired needs an approval for the lines of group 1. A limited skill may send two lines in
// a window.
const (
	approvalGroup = 1
	limitMax      = 2
	// The clock advances by whole hours, so an approval or a rate limit slot lasts for one step and expires after
	// two.
	window = 90 * time.Minute
)

func (s *skill) addApprovalAndLimits(spec harness.Object) harness.Object {
	return spec.With(s.approvalRequired, "approval", harness.Object{"when": "$item.group == 1", "profiles": []string{manager}, "expiresAfter": window.String()}).
		With(s.limited && s.calls != nil, "limits", []harness.Object{{"max": limitMax, "per": window.String()}})
}

func (r *room) needsApproval(l *line) bool {
	return r.skill(l.skill).approvalRequired && l.group == approvalGroup
}

func (r *room) isSentImmediately(l *line) bool {
	return r.skill(l.skill).immediate && !r.needsApproval(l)
}

func (c *conversation) lacksApproval(l *line) bool {
	return c.needsApproval(l) && !l.begun() && (l.rejected || c.Now.Sub(l.approvedAt) >= window)
}

// submitBlockers returns the room's blockers plus those from approvals. A change may have invalidated an approval
// that was given.
func (c *conversation) submitBlockers() harness.Reasons {
	rs := c.blockers()
	for _, l := range c.pending() {
		rs.Must(c.lacksApproval(l) && !l.rejected, "ApprovalPending")
		rs.Must(l.rejected, "ApprovalRejected")
		rs.May(c.needsApproval(l), "ApprovalPending")
	}
	return rs
}

// checkApprovalsAndLimits checks the lines of a write that has reached the tool server.
func (c *conversation) checkApprovalsAndLimits(lines []*line) {
	for _, l := range lines {
		c.Require("OnlyWhatWasApproved", !c.lacksApproval(l) && !l.rejected, "%s was sent without an approval", l.tag)
		c.Reached.Count("an approved line is sent", c.needsApproval(l))
		if c.skill(l.skill).limited && !l.begun() {
			l.sentAt, c.counted = c.Now, append(harness.Filter(c.counted, func(o *line) bool { return o != l }), l)
		}
	}
	inWindow := harness.Filter(c.counted, func(l *line) bool {
		return l.skill == lines[0].skill && c.Now.Sub(l.sentAt) < window && (l.begun() || slices.Contains(lines, l))
	})
	c.Require("LimitsHold", len(inWindow) <= limitMax, "%d lines of %s were sent in one window", len(inWindow), lines[0].skill)
}

var approver = protocol.Caller{ID: "approver", Groups: []string{manager}}

func (c *conversation) waiting() []rooms.Approval {
	c.getSelection()
	list, err := c.Engine().Approvals(c.T.Context(), approver)
	c.Must(err)
	return slices.DeleteFunc(list, func(a rooms.Approval) bool { return a.Room != c.name })
}

// decideOnAnything makes a caller, who may not be authorized, decide on a request that may be out of date.
func (c *conversation) decideOnAnything(d harness.Random) {
	now := c.waiting()
	if c.requests = append(c.requests, now...); len(c.requests) == 0 {
		return
	}
	request := harness.Pick(d, c.requests)
	if len(now) > 0 && d.Chance(70) {
		request = harness.Pick(d, now)
	}
	who := harness.Pick(d, []protocol.Caller{approver, approver, approver, {ID: agent, Groups: []string{manager}}, {ID: "colleague", Groups: []string{staff}}})
	decision := harness.Pick(d, []string{station.Approve, station.Approve, station.Approve, station.Reject})
	mayDecide := who.ID == approver.ID && slices.ContainsFunc(now, func(a rooms.Approval) bool { return a.ID == request.ID })
	c.decide(who, request, decision, mayDecide)
}

func (c *conversation) decide(who protocol.Caller, request rooms.Approval, decision string, allowed bool) {
	err := c.Engine().DecideApproval(c.T.Context(), who, request.ID, station.ApprovalDecision{Decision: decision})
	c.Logf("%s: %s %v: %v", who.ID, decision, request.Item["tag"], err)
	refused := errors.Is(err, protocol.ErrForbidden) || errors.Is(err, protocol.ErrNotFound)
	c.Require("OnlyApproversDecide", allowed && err == nil || !allowed && refused, "the decision was wrongly accepted or wrongly refused")
	if c.Reached.Count("a decision is refused", refused); allowed {
		l := harness.Find(c.lines, func(l *line) bool { return l.tag == request.Item["tag"] })
		l.approvedAt, l.rejected = c.Now, decision == station.Reject
	}
}

// removeLimitsAndRejectedLines removes the rate limits and the rejected lines. It reports false if a rejected line
// cannot be removed.
func (c *conversation) removeLimitsAndRejectedLines() bool {
	lifted := c.clone()
	for _, s := range lifted.skills {
		s.limited = false
	}
	c.Require("CanBeCompleted", c.serve(lifted), "the station does not compile without its limits")
	if c.stationModel = lifted; c.open != nil {
		c.open = c.playbook(c.open.name)
	}
	for _, l := range harness.Filter(c.pending(), func(l *line) bool { return l.rejected }) {
		c.remove(l)
	}
	return !slices.ContainsFunc(c.pending(), func(l *line) bool { return l.rejected })
}

func (c *conversation) approveAll() {
	for _, request := range c.waiting() {
		c.decide(approver, request, station.Approve, true)
	}
}
