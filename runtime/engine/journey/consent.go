package journey

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// ErrNotAwaited is returned for a decision on a request that has already been decided, replaced or removed.
var ErrNotAwaited = fmt.Errorf("%w: no line awaits this approval", protocol.ErrNotFound)

// Approval is a request to approve a line, together with the decision. It is valid only for exactly these Calls.
type Approval struct {
	ID      string     `json:"id"`
	AskedAt time.Time  `json:"askedAt"`
	Calls   []*Preview `json:"calls"`
	// By is empty until the request is decided.
	By        string    `json:"by,omitempty"`
	DecidedAt time.Time `json:"decidedAt,omitzero"`
	Rejected  bool      `json:"rejected,omitempty"`
	Reason    string    `json:"reason,omitempty"`
}

// AwaitingApproval lists the lines whose approval request has not been decided.
func (r *Room) AwaitingApproval() []*Line {
	return filter(r.Lines, func(line *Line) bool { return line.Approval != nil && line.Approval.By == "" && !line.Submitted })
}

// NeedsApproval reports whether a line must be approved. The line's skill must be in the plan. The result does not
// change once sending has started.
func (t *Transition) NeedsApproval(line *Line) bool {
	switch rule := t.SkillOf(line).Approval; {
	case rule == nil:
		return false
	case line.Started():
		return line.Approval != nil
	case rule.When == nil:
		return true
	default:
		needed, err := rule.When.Holds(t.lineEnv(line))
		return needed || err != nil
	}
}

// approvalIsCurrent reports whether the line's request still matches what would be sent, and has not expired.
func (t *Transition) approvalIsCurrent(line *Line) bool {
	approval := line.Approval
	if approval == nil || approval.By != "" && !line.Started() && !t.Now.Before(approval.DecidedAt.Add(t.SkillOf(line).Approval.ExpiresAfter)) {
		return false
	}
	return !slices.ContainsFunc(t.preview(line), func(now *Preview) bool {
		shown := first(approval.Calls, func(call *Preview) bool { return call.Call == now.Call })
		if shown != nil && shown.Source == "" { // A request that was stored in format 1 has none.
			now.Source = ""
		}
		return !bytes.Equal(exactjson.Encode(shown), exactjson.Encode(now))
	})
}

// CheckApproval blocks a line until it is approved. A rejection is final, whatever changes after it.
func (t *Transition) CheckApproval(line *Line) *refusal.Refusal {
	var refused *refusal.Refusal
	switch approval := line.Approval; {
	case approval != nil && approval.Rejected:
		refused = t.aboutLine(refusal.ApprovalRejected, line, cmp.Or(approval.Reason, "—"))
	case t.NeedsApproval(line) && (!t.approvalIsCurrent(line) || approval.By == ""):
		refused = t.aboutLine(refusal.ApprovalPending, line, catalog.AnyOf(t.SkillOf(line).Approval.Profiles))
	default:
		return nil
	}
	return refused.Because("Skill/"+line.Skill+" spec.approval", nil)
}

// RequestApprovals makes sure that each pending line that needs approval has a request that matches what it would send now.
func (t *Transition) RequestApprovals() {
	for _, line := range t.Room.Lines {
		switch approval := line.Approval; {
		case line.Submitted || t.SkillOf(line) == nil || approval != nil && approval.Rejected:
		case !t.NeedsApproval(line):
			line.Approval = nil
		case !t.approvalIsCurrent(line):
			t.Room.ApprovalRequests++
			line.Approval = &Approval{ID: fingerprint(t.Room.UID, "approval", t.Room.ApprovalRequests)[:16], AskedAt: t.Now, Calls: t.preview(line)}
			t.Log(protocol.LogEntry{Event: protocol.EventApprovalAsked, Skill: line.Skill, Lines: []string{line.ID}, Key: line.Approval.ID})
		}
	}
}

// DecideApproval records an approver's decision. The caller must already have authorized the approver.
func (t *Transition) DecideApproval(id, approver string, approved bool, reason string) error {
	line := first(t.Room.AwaitingApproval(), func(line *Line) bool { return line.Approval.ID == id })
	if line == nil {
		return ErrNotAwaited
	}
	approval, event := line.Approval, protocol.EventRejected
	approval.By, approval.DecidedAt, approval.Rejected, approval.Reason = approver, t.Now, !approved, reason
	if approved {
		event = protocol.EventApproved
	}
	t.Log(protocol.LogEntry{Event: event, Skill: line.Skill, Lines: []string{line.ID}, Key: id, By: approver, Reason: reason, Arguments: t.Loggable(approval.Calls)})
	return nil
}

// PersonConfirms reports whether the person, and not the agent, must agree to any of these lines.
func (t *Transition) PersonConfirms(lines ...*Line) bool {
	return slices.ContainsFunc(lines, func(line *Line) bool {
		skill := t.SkillOf(line)
		return t.Plan.MayAskPerson(skill) && (skill == nil || skill.Confirm == nil || line.Computed == nil || !line.Computed.Waived)
	})
}

// Secret returns the token that a host sends back with the person's answer about a subject. The subject is the
// digest of the selection, or of a line that is sent alone. It returns "" if the room has no SecretKey.
func (r *Room) Secret(subject string) string {
	if r.SecretKey == "" {
		return ""
	}
	mac := hmac.New(sha256.New, []byte(r.SecretKey))
	mac.Write([]byte(subject))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// IsSecret reports whether secret is the right one for the subject.
func (r *Room) IsSecret(secret, subject string) bool {
	return secret != "" && hmac.Equal([]byte(secret), []byte(r.Secret(subject)))
}

// LogConsent records the person's answer about some lines.
func (t *Transition) LogConsent(event string, lines []*Line) {
	t.Log(protocol.LogEntry{Event: event, Lines: lineIDs(lines)})
}
