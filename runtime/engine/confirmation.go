package engine

import (
	"fmt"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/catalog"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

var askToSend = catalog.Define("AskToSend")

// takeWidgetConsent handles the widget's confirm button, which submits with the secret that came with the selection.
func takeWidgetConsent(c *Command) outcome {
	c.consent = &protocol.Consent{Secret: c.args["secret"].(string), Given: true}
	return proceed
}

// sendIfConfirmed decides to send the lines, unless the person still has to agree to this digest.
// alone is the skill of an immediate line that is sent on its own, or nil.
func (c *Command) sendIfConfirmed(lines []*journey.Line, alone *plan.Skill, digest string) *refusal.Refusal {
	t := c.state
	var secret, askedDigest string // A prompt's secret ends with the digest that the person was asked about.
	if c.consent != nil {
		secret, askedDigest, _ = strings.Cut(c.consent.Secret, ".")
	}
	switch {
	case c.consent != nil && !c.consent.Given: // This comes first, because a declined line has skipped its checks.
		t.LogConsent(protocol.EventDeclined, lines)
		if alone != nil {
			c.result.Answer.Line = nil
			_ = t.Remove(lines[0].ID) // A line that has started to be sent stays.
		}
		return refusal.ConfirmationDeclined.With()
	case !t.PersonConfirms(lines...):
	case t.Room.IsSecret(secret, digest):
		t.LogConsent(protocol.EventConfirmed, lines)
	case t.Room.IsSecret(secret, askedDigest) && strings.HasPrefix(askedDigest, lines[0].ID+"-"): // They agreed to an earlier state of this line.
		return refusal.SelectionChanged.With()
	case c.call.Request.CanAsk:
		c.submit.toConfirm, c.submit.confirmDigest = lines, digest
		return nil
	default:
		return refusal.ConfirmationNeeded.With()
	}
	c.submit.lines, c.submit.alone = lines, alone
	return nil
}

// renewSecretKey makes sure that the room can issue secrets. A secret works only once: a submit changes the
// digest that it belongs to, and a refusal replaces the key here.
func (c *Command) renewSecretKey() {
	room := c.state.Room
	if (room.SecretKey == "" || c.consent != nil && c.result.Answer.Refusal != nil) && c.state.PersonConfirms(room.Pending()...) {
		room.SecretKey = c.call.Nonce
	}
}

// addSecrets adds to the answer what the host needs in order to ask the person.
func (c *Command) addSecrets() {
	t, answer := c.state, &c.result.Answer
	if toSend, _ := t.LinesToSubmit(); len(answer.Selection.Blockers) == 0 && t.PersonConfirms(toSend...) {
		answer.Secret = t.Room.Secret(answer.Selection.Digest)
	}
	if c.submit.toConfirm == nil {
		return
	}
	lines, digest := []string{t.Say(askToSend.With())}, c.submit.confirmDigest
	for _, line := range c.submit.toConfirm {
		view := t.ViewLine(line)
		shown := fmt.Sprintf("- %s: %s %s", view.Skill, view.Label, exactjson.Text(view.Item))
		if len(view.Values) > 0 {
			shown += " " + exactjson.Text(view.Values)
		}
		if lines = append(lines, protocol.EscapeInvisible(shown)); view.Confirm != "" {
			lines = append(lines, "  "+protocol.EscapeInvisible(view.Confirm))
		}
	}
	answer.Prompt = &protocol.Prompt{Message: strings.Join(lines, "\n"), Secret: t.Room.Secret(digest) + "." + digest}
}
