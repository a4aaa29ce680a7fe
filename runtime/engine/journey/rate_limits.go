package journey

import (
	"fmt"
	"strings"
	"time"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// RateLimitSlot is a request to count one line against one rate limit. It must be granted in the transaction that
// stores the intent to send.
type RateLimitSlot struct {
	// Counter names the skill and the value of the limit's key. ID names the line.
	Counter, ID string
	Max         int
	Per         time.Duration
}

// RateLimitError reports that a slot cannot be granted.
type RateLimitError struct {
	RateLimitSlot
	// Until is when the slot could be granted, or zero if it never could.
	Until time.Time
}

func (e *RateLimitError) Error() string {
	return fmt.Sprintf("the limit of %d in %s is reached", e.Max, e.Per)
}

// slotID names a line's slot. An errored call keeps its slot, so the next attempt gets a new one.
func (t *Transition) slotID(line *Line) string {
	if line.Errors > 0 {
		return fmt.Sprintf("%s/%s/%d", t.Room.UID, line.ID, line.Errors)
	}
	return t.Room.UID + "/" + line.ID
}

// takeRateLimitSlots requests slots for the lines that this call starts, or starts again after an error.
func (t *Transition) takeRateLimitSlots(send *Send) error {
	var slots []RateLimitSlot
	fresh := filter(send.Lines, func(line *Line) bool {
		// A tool server acts only once on an idempotent call, so that call needs no second slot.
		entry := line.call(send.Call.Name)
		keepsSlot := send.Call.Idempotent && entry.is(protocol.Errored) && entry.Key == send.Key
		return len(t.SkillOf(line).Limits) > 0 && t.NeedsGuards(line) && !keepsSlot
	})
	for _, line := range fresh {
		skill := t.SkillOf(line)
		for i, limit := range skill.Limits {
			var key any
			if limit.Key != nil {
				var err error
				if key, err = limit.Key.Value(t.lineEnv(line)); err != nil {
					return fmt.Errorf("limits[%d].key: %w", i, err)
				}
			}
			// A number and its string form count as one key, because the tool server may treat them as equal.
			value := exactjson.Text(expression.Shortest(expression.Reveal(key)))
			// The line counts under both its skill's name and its tool name, so that renaming either one keeps the count.
			for _, name := range []string{skill.Name, "tool " + skill.Tool} {
				slots = append(slots, RateLimitSlot{fingerprint(name, limit.KeyText, value), t.slotID(line), limit.Max, limit.Per})
			}
		}
	}
	for _, line := range fresh {
		line.RateLimitSlot = t.slotID(line)
	}
	t.SlotsTaken = slots
	return nil
}

// releaseSlot frees a line's slot if none of its calls can have arrived.
func (t *Transition) releaseSlot(line *Line) {
	if line.RateLimitSlot != "" && !line.Started() {
		t.SlotsReleased, line.RateLimitSlot = append(t.SlotsReleased, line.RateLimitSlot), ""
	}
}

// RateLimited returns the refusal for a call that exceeds a rate limit.
func (d *Dispatch) RateLimited(send *Send, exceeded *RateLimitError) *refusal.Refusal {
	t := d.state
	tool := t.SkillOf(send.Lines[0]).Tool
	refused := refusal.RateLimitedGroup.With(tool, exceeded.Max, shortDuration(exceeded.Per))
	if !exceeded.Until.IsZero() {
		until := exceeded.Until.Add(time.Second - 1).Truncate(time.Second)
		refused = refusal.RateLimited.With(tool, exceeded.Max, shortDuration(exceeded.Per), shortDuration(until.Sub(t.Now.Truncate(time.Second))), until.UTC().Format(time.RFC3339))
	}
	return refused.Because("Skill/"+send.Lines[0].Skill+" spec.limits", nil)
}

// shortDuration formats a duration without its zero units: 1h instead of 1h0m0s.
func shortDuration(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
