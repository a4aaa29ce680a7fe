package journey

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// ErrNotAwaited is the error of a decision on a request that has been decided, replaced or removed.
var ErrNotAwaited = errors.New("no line awaits this approval")

// Approval is a request to approve a line, and what became of it. It holds for exactly its Calls.
type Approval struct {
	ID      string     `json:"id"`
	AskedAt time.Time  `json:"askedAt"`
	Calls   []*Preview `json:"calls"`
	// By is empty until it is decided.
	By        string    `json:"by,omitempty"`
	DecidedAt time.Time `json:"decidedAt,omitzero"`
	Rejected  bool      `json:"rejected,omitempty"`
	Reason    string    `json:"reason,omitempty"`
}

// AwaitingApproval lists the lines whose approval nobody has decided.
func (r *Room) AwaitingApproval() []*Line {
	return filter(r.Lines, func(line *Line) bool { return line.Approval != nil && line.Approval.By == "" && !line.Submitted })
}

// NeedsApproval reports whether a line of a known skill must be approved. One that has begun to go
// out keeps the need that it had.
func (t *Transition) NeedsApproval(line *Line) bool {
	switch rule := t.SkillOf(line).Approval; {
	case rule == nil:
		return false
	case line.Started():
		return line.Approval != nil
	case rule.When == nil:
		return true
	default:
		needed, err := rule.When.Holds(t.Env().With(expression.Item, line.Item))
		return needed || err != nil
	}
}

// approvalIsCurrent reports whether the line's request still says what would be sent, and has not lapsed.
func (t *Transition) approvalIsCurrent(line *Line) bool {
	asked := line.Approval
	if asked == nil || asked.By != "" && !line.Started() && !t.Now.Before(asked.DecidedAt.Add(t.SkillOf(line).Approval.ExpiresAfter)) {
		return false
	}
	return !slices.ContainsFunc(t.preview(line), func(now *Preview) bool {
		shown := first(asked.Calls, func(call *Preview) bool { return call.Call == now.Call })
		if shown != nil && shown.Source == "" { // A request that was stored in format 1 has none.
			now.Source = ""
		}
		return !bytes.Equal(exactjson.Encode(shown), exactjson.Encode(now))
	})
}

// CheckApproval blocks a line until it is approved. A rejection is final, whatever changes after it.
func (t *Transition) CheckApproval(line *Line) *refusal.Refusal {
	var refused *refusal.Refusal
	switch asked := line.Approval; {
	case asked != nil && asked.Rejected:
		refused = refusal.ApprovalRejected.With(line.ID, cmp.Or(asked.Reason, "—"))
	case t.NeedsApproval(line) && (!t.approvalIsCurrent(line) || asked.By == ""):
		refused = refusal.ApprovalPending.With(line.ID, catalog.AnyOf(t.SkillOf(line).Approval.Profiles))
	default:
		return nil
	}
	return refused.Because("Skill/"+line.Skill+" spec.approval", nil)
}

// RequestApprovals gives each pending line that needs one a request that says what it would send now.
func (t *Transition) RequestApprovals() {
	for _, line := range t.Room.Lines {
		switch asked := line.Approval; {
		case line.Submitted || t.SkillOf(line) == nil || asked != nil && asked.Rejected:
		case !t.NeedsApproval(line):
			line.Approval = nil
		case !t.approvalIsCurrent(line):
			t.Room.ApprovalRequests++
			line.Approval = &Approval{ID: fingerprint(t.Room.UID, "approval", t.Room.ApprovalRequests)[:16], AskedAt: t.Now, Calls: t.preview(line)}
			t.Log(protocol.LogEntry{Event: protocol.EventApprovalAsked, Skill: line.Skill, Lines: []string{line.ID}, Key: line.Approval.ID})
		}
	}
}

// DecideApproval records what an approver, whose right to it is known, has said.
func (t *Transition) DecideApproval(id, approver string, approved bool, reason string) error {
	line := first(t.Room.AwaitingApproval(), func(line *Line) bool { return line.Approval.ID == id })
	if line == nil {
		return ErrNotAwaited
	}
	asked, event := line.Approval, protocol.EventRejected
	asked.By, asked.DecidedAt, asked.Rejected, asked.Reason = approver, t.Now, !approved, reason
	if approved {
		event = protocol.EventApproved
	}
	t.Log(protocol.LogEntry{Event: event, Skill: line.Skill, Lines: []string{line.ID}, Key: id, By: approver, Reason: reason, Arguments: t.Loggable(asked.Calls)})
	return nil
}

// Secret is what a host gives back with the person's answer about a subject: the digest of the
// selection, or of a line that goes out alone. It is "" in a room with no seal.
func (r *Room) Secret(subject string) string {
	if r.SecretKey == "" {
		return ""
	}
	mac := hmac.New(sha256.New, []byte(r.SecretKey))
	mac.Write([]byte(subject))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// IsSecret reports whether the secret is that of the subject.
func (r *Room) IsSecret(secret, subject string) bool {
	return secret != "" && hmac.Equal([]byte(secret), []byte(r.Secret(subject)))
}

// LogConsent records the person's answer about some lines.
func (t *Transition) LogConsent(event string, lines []*Line) {
	t.Log(protocol.LogEntry{Event: event, Lines: lineIDs(lines)})
}
