package station

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/store"
)

// receipt is a recorded answer, without the room, which a retry sees as it is then.
type receipt struct {
	// Fingerprint is that of the call to which an idempotency key was given.
	Fingerprint string          `json:"fingerprint,omitempty"`
	Answer      protocol.Answer `json:"answer"`
	Raw         json.RawMessage `json:"raw,omitempty"`
}

func (r receipt) encode() []byte {
	r.Raw = r.Answer.Raw
	return exactjson.Encode(r)
}

// keepReceipt has the next commit record an answer, unless the name is empty.
func (v *visit) keepReceipt(name string, answer receipt) {
	if name != "" {
		v.receipts = append(v.receipts, store.Receipt{Name: name, At: v.Now, Answer: answer.encode()})
	}
}

// keepEndedWrites records how each write with an idempotency key has ended, unless its own answer is being recorded.
func (v *visit) keepEndedWrites() {
	for _, ended := range v.Receipts {
		if !slices.ContainsFunc(v.receipts, func(kept store.Receipt) bool { return kept.Name == ended.Receipt }) {
			v.keepReceipt(ended.Receipt, receipt{Fingerprint: ended.Fingerprint, Answer: protocol.Answer{Line: &ended.Line}})
		}
	}
	v.Receipts = nil
}

// keepAnswer records the answer to an immediate write for its repeats, if its line has ended and may have had an effect.
func (c *command) keepAnswer(line *journey.Line) {
	c.unanswered = c.unansweredRow()
	isOpen := c.Room.OpenLine(func(other *journey.Line) bool { return other == line }) != nil
	if isOpen || !line.Submitted && line.Errors == 0 {
		return
	}
	c.unanswered.Answer = receipt{Answer: c.answer}.encode()
	c.keepReceipt(line.ClientKey.Receipt, receipt{Fingerprint: line.ClientKey.Fingerprint, Answer: c.answer})
}

// readReceipt gives nil if there is none, or if it has set the command's failure.
func (c *command) readReceipt(ctx context.Context, name string) *receipt {
	stored, err := c.station.Store.Receipt(ctx, c.key, name)
	if err != nil {
		c.failure = err
	}
	return c.decodeReceipt(stored)
}

func (c *command) decodeReceipt(stored []byte) (first *receipt) {
	if stored == nil {
		return nil
	}
	if err := exactjson.DecodeInto(stored, &first); err != nil {
		c.failure = err
		return nil
	}
	first.Answer.Raw = first.Raw
	return first
}

// replay gives a retry the recorded answer, if that was given to the same call.
func (c *command) replay(first *receipt) *refusal.Refusal {
	switch {
	case first == nil:
	case !c.isSameCall(first.Fingerprint):
		return refusal.KeyReused.With()
	default:
		c.answer, c.repeated = first.Answer, true
	}
	return nil
}

// isSameCall reports whether a recorded fingerprint is this call's. A submit has none. Format 1 took numbers as they were written.
func (c *command) isSameCall(recorded string) bool {
	return recorded == c.fingerprint || recorded == hash(exactjson.Encode([]any{c.request.Tool, c.args}))
}

// callFingerprint is the same for calls of one tool with equal arguments.
func (c *command) callFingerprint() string {
	return hash(journey.Canonical([]any{c.request.Tool, c.args}))
}

func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
