package station

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"unicode"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/render/catalog"
)

var askToSend = catalog.Define("AskToSend")

// confirmSelection is the widget's button: a submit, with the secret that came with the selection.
func (c *command) confirmSelection(ctx context.Context) *refusal.Refusal {
	c.consent = &protocol.Consent{Secret: c.args["secret"].(string), Given: true}
	return c.submitSelection(ctx)
}

// sendOnceAgreed decides to send, unless the person has yet to agree to what has this digest.
func (c *command) sendOnceAgreed(send *sending, digest string) *refusal.Refusal {
	switch {
	case !c.NeedsConfirmation():
		c.send = send
	case c.consent != nil && !c.consent.Given:
		c.NoteConsent(journey.EventDeclined, send.lines)
		if send.immediate != nil {
			c.answer.Line = nil
			_ = c.Remove(send.lines[0].ID) // One that has begun to go out stays.
		}
		return refusal.ConfirmationDeclined.With()
	case c.agreedTo(digest):
		c.NoteConsent(journey.EventConfirmed, send.lines)
		c.send = send
	case c.agreedTo(askedDigest(c.consent)) && strings.HasPrefix(askedDigest(c.consent), send.lines[0].ID+"-"): // The same line, as it was then.
		return refusal.SelectionChanged.With()
	case c.request.CanAsk:
		c.asking, c.subject = send.lines, digest
	default:
		return refusal.ConfirmationNeeded.With()
	}
	return nil
}

func (c *command) agreedTo(digest string) bool {
	if c.consent == nil {
		return false
	}
	secret, _, _ := strings.Cut(c.consent.Secret, ".")
	return c.Room.IsSecret(secret, digest)
}

// sendAlone sends an immediate line.
func (c *command) sendAlone(skill *plan.Skill, line *journey.Line) *refusal.Refusal {
	digest := ""
	if c.NeedsConfirmation() {
		digest = c.LineDigest(line)
	}
	return c.sendOnceAgreed(&sending{lines: []*journey.Line{line}, immediate: skill, checked: true}, digest)
}

// seal keeps the room able to make secrets, before it is stored. One that was used is spent: by the
// submit, which changes the digest, or else here.
func (c *command) seal() {
	if !c.NeedsConfirmation() || len(c.Room.Pending()) == 0 {
		return
	}
	if c.Room.SecretKey == "" || c.consent != nil && c.answer.Refusal != nil {
		c.Room.SecretKey = rand.Text()
	}
}

// handSecrets completes an answer with what the host needs to get the person's word.
func (c *command) handSecrets() {
	if c.NeedsConfirmation() && len(c.answer.Selection.Blockers) == 0 {
		c.answer.Secret = c.Room.Secret(c.answer.Selection.Digest)
	}
	if c.asking == nil {
		return
	}
	lines := []string{c.Say(askToSend.With())}
	for _, line := range c.asking {
		lines = append(lines, plainLine(fmt.Sprintf("- %s: %s %s", line.Skill, line.Label, exactjson.Text(line.Item))))
	}
	c.answer.Prompt = &protocol.Prompt{Message: strings.Join(lines, "\n"), Secret: c.Room.Secret(c.subject) + "." + c.subject}
}

// plainLine spells out what would start a new line, hide text or turn it round. The agent wrote some of it.
func plainLine(text string) string {
	var plain strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			plain.WriteRune(r)
		} else {
			fmt.Fprintf(&plain, `\u%04x`, r)
		}
	}
	return plain.String()
}

func askedDigest(consent *protocol.Consent) (digest string) {
	if consent != nil {
		_, digest, _ = strings.Cut(consent.Secret, ".")
	}
	return digest
}
