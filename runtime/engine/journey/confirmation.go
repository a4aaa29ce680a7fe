package journey

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"

	"convoy.dev/convoy/runtime/protocol"
)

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
