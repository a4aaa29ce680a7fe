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

// RateLimitSlot asks for one line's place within one limit. It must be granted in the transaction that
// stores the intent to send.
type RateLimitSlot struct {
	// Counter names the skill and the value of the limit's key. ID names the line.
	Counter, ID string
	Max         int
	Per         time.Duration
}

// RateLimitError says that a claim cannot be granted.
type RateLimitError struct {
	RateLimitSlot
	// Until is when it could be, or zero if it never could.
	Until time.Time
}

func (e *RateLimitError) Error() string {
	return fmt.Sprintf("the limit of %d in %s is reached", e.Max, e.Per)
}

// slotID names a line's place. An errored call has kept its place, so the next attempt gets another.
func (t *Transition) slotID(line *Line) string {
	if line.Errors > 0 {
		return fmt.Sprintf("%s/%s/%d", t.Room.UID, line.ID, line.Errors)
	}
	return t.Room.UID + "/" + line.ID
}

// takeRateLimitSlots asks for the places of the lines that this call begins, or begins again after an error.
func (t *Transition) takeRateLimitSlots(send *Send) error {
	var claims []RateLimitSlot
	fresh := filter(send.Lines, func(line *Line) bool {
		// A tool server acts only once for an idempotent call, so that call needs no second place.
		entry := line.call(send.Call.Name)
		keepsPlace := send.Call.Idempotent && entry.is(protocol.Errored) && entry.Key == send.Key
		return len(t.SkillOf(line).Limits) > 0 && t.NeedsGuards(line) && !keepsPlace
	})
	for _, line := range fresh {
		skill := t.SkillOf(line)
		for i, limit := range skill.Limits {
			var key any
			if limit.Key != nil {
				var err error
				if key, err = limit.Key.Value(t.Env().With(expression.Item, line.Item)); err != nil {
					return fmt.Errorf("limits[%d].key: %w", i, err)
				}
			}
			// A number and its text are one key, as they may well be to the tool server.
			value := exactjson.Text(expression.Shortest(key))
			// The line counts under both of its skill's names, so that changing either one forgets nothing.
			for _, name := range []string{skill.Name, "tool " + skill.Tool} {
				claims = append(claims, RateLimitSlot{fingerprint(name, limit.KeyText, value), t.slotID(line), limit.Max, limit.Per})
			}
		}
	}
	for _, line := range fresh {
		line.RateLimitSlot = t.slotID(line)
	}
	t.SlotsTaken = claims
	return nil
}

// releaseSlot frees the place of a line of which nothing has arrived.
func (t *Transition) releaseSlot(line *Line) {
	if line.RateLimitSlot != "" && !line.Started() {
		t.SlotsReleased, line.RateLimitSlot = append(t.SlotsReleased, line.RateLimitSlot), ""
	}
}

// RateLimited is the refusal of a call that got no place within a limit.
func (d *Dispatch) RateLimited(send *Send, full *RateLimitError) *refusal.Refusal {
	t := d.state
	tool := t.SkillOf(send.Lines[0]).Tool
	refused := refusal.RateLimitedGroup.With(tool, full.Max, shortDuration(full.Per))
	if !full.Until.IsZero() {
		until := full.Until.Add(time.Second - 1).Truncate(time.Second)
		refused = refusal.RateLimited.With(tool, full.Max, shortDuration(full.Per), shortDuration(until.Sub(t.Now.Truncate(time.Second))), until.UTC().Format(time.RFC3339))
	}
	return refused.Because("Skill/"+send.Lines[0].Skill+" spec.limits", nil)
}

// shortDuration writes 1h for 1h0m0s.
func shortDuration(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
