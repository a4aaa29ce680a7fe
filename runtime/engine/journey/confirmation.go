package journey

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// The events of a confirmation.
const (
	EventConfirmed Event = "confirmed"
	EventDeclined  Event = "declined"
)

// NeedsConfirmation reports whether the person, and not the agent, must agree to what is sent.
func (t *Transition) NeedsConfirmation() bool {
	return t.Plan.Spec.Selection.Confirmation == v1alpha1.ConfirmationPerson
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

// NoteConsent records the person's answer about some lines.
func (t *Transition) NoteConsent(event Event, lines []*Line) {
	t.note(Change{Event: event, Lines: lineIDs(lines)})
}

// CheckWaiting judges an immediate line that has waited in the selection, and would now go out alone.
func (t *Transition) CheckWaiting(line *Line) *refusal.Refusal {
	if refused := t.blockerOf(line); refused != nil {
		return refused
	}
	lines := t.Room.Lines
	defer func() { t.Room.Lines = lines }()
	t.Room.Lines = without(lines, line)
	return t.CheckImmediate(line)
}
