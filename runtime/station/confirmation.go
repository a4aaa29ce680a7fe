package station

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"unicode"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/catalog"
	"convoy.dev/convoy/runtime/journey"
	"convoy.dev/convoy/runtime/refusal"
)

// Consent is the person's answer to a Prompt. It comes from the host, in a place where no model can write.
type Consent struct {
	Secret string
	Given  bool
}

// Prompt is what a host must put to the person. It then makes the same call again, with their Consent.
type Prompt struct {
	Message, Secret string
}

var askToSend = catalog.Define("AskToSend")

// confirmSelection is the widget's button: a submit, with the secret that came with the selection.
func (c *command) confirmSelection(ctx context.Context) *refusal.Refusal {
	c.consent = &Consent{Secret: c.args["secret"].(string), Given: true}
	return c.submitSelection(ctx)
}

// sendOnceAgreed decides to send, unless the person has yet to agree to the subject.
func (c *command) sendOnceAgreed(send *sending, subject string) *refusal.Refusal {
	switch {
	case !c.NeedsConfirmation():
		c.send = send
	case c.consent != nil && !c.consent.Given:
		c.NoteConsent(journey.EventDeclined, send.lines)
		if send.immediate != nil {
			c.answer.Line = nil
			_ = c.Remove(subject) // It is pending, and untouched.
		}
		return refusal.ConfirmationDeclined.With()
	case c.consent != nil && c.Room.IsSecret(c.consent.Secret, subject):
		c.NoteConsent(journey.EventConfirmed, send.lines)
		c.send = send
	case c.request.CanAsk:
		c.asking, c.subject = send.lines, subject
	default:
		return refusal.ConfirmationNeeded.With()
	}
	return nil
}

// sendAlone sends an immediate line. Its id stands for a digest: a line never changes, and no id comes back.
func (c *command) sendAlone(skill *plan.Skill, line *journey.Line) *refusal.Refusal {
	send := &sending{lines: []*journey.Line{line}, immediate: skill}
	send.receipt, send.fingerprint = c.clientReceipt()
	return c.sendOnceAgreed(send, line.ID)
}

// resumeImmediate serves an immediate write whose line already waits for the person. What they were
// shown is what goes out, so invoke is not made again; every rule is checked again.
func (c *command) resumeImmediate(ctx context.Context, skill *plan.Skill, call *journey.Line) (resumed bool, refused *refusal.Refusal) {
	if !skill.Immediate || !c.NeedsConfirmation() {
		return false, nil
	}
	line := c.Twin(call)
	if line == nil {
		return false, nil
	}
	if c.consent == nil || c.consent.Given {
		c.TriggerPending()
		if refused = c.CheckOutcomes(skill); refused == nil {
			refused = c.CheckWaiting(line)
		}
		if refused == nil {
			refused = c.recheck(ctx, line)
		}
		if refused != nil {
			return true, refused
		}
	}
	c.answer.Line = new(c.ViewLine(line))
	return true, c.sendAlone(skill, line)
}

// seal keeps the room able to make secrets, before it is stored. One that was used is spent: by the
// submit, which changes the digest, or else here.
func (c *command) seal() {
	if !c.NeedsConfirmation() || len(c.Room.Pending()) == 0 {
		return
	}
	if c.Room.Seal == "" || c.consent != nil && c.answer.Refusal != nil {
		c.Room.Seal = rand.Text()
	}
}

// handSecrets completes an answer with what the host needs to get the person's word.
func (c *command) handSecrets() {
	if c.NeedsConfirmation() && len(c.answer.Selection.Blockers) == 0 {
		c.answer.Secret = c.Room.Secret(c.Room.Digest())
	}
	if c.asking == nil {
		return
	}
	lines := []string{c.Say(askToSend.With())}
	for _, line := range c.asking {
		lines = append(lines, plainLine(fmt.Sprintf("- %s: %s %s", line.Skill, line.Label, expression.Text(line.Item))))
	}
	c.answer.Prompt = &Prompt{Message: strings.Join(lines, "\n"), Secret: c.Room.Secret(c.subject)}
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
