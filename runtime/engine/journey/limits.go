package journey

import (
	"fmt"
	"strings"
	"time"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// Claim asks for one line's place within one limit. It must be granted in the transaction that
// stores the intent to send.
type Claim struct {
	// Count names the skill and the value of the limit's key. Place names the line.
	Count, Place string
	Max          int
	Per          time.Duration
}

// NoPlaceError says that a claim cannot be granted.
type NoPlaceError struct {
	Claim
	// Until is when it could be, or zero if it never could.
	Until time.Time
}

func (e *NoPlaceError) Error() string {
	return fmt.Sprintf("the limit of %d in %s is reached", e.Max, e.Per)
}

// placeOf names a line's place. An errored call has kept its place, so the next attempt gets another.
func (t *Turn) placeOf(line *Line) string {
	if line.Errors > 0 {
		return fmt.Sprintf("%s/%s/%d", t.Room.UID, line.ID, line.Errors)
	}
	return t.Room.UID + "/" + line.ID
}

// claim asks for the places of the lines that this call begins, or begins again after an error.
func (t *Turn) claim(send *Send) error {
	var claims []Claim
	fresh := filter(send.Lines, func(line *Line) bool {
		// A tool server acts only once for an idempotent call, so that call needs no second place.
		entry := line.call(send.Call.Name)
		keepsPlace := send.Call.Idempotent && entry.is(Errored) && entry.Key == send.Key
		return len(t.skillOf(line).Limits) > 0 && t.NeedsCheck(line) && !keepsPlace
	})
	for _, line := range fresh {
		skill := t.skillOf(line)
		for i, limit := range skill.Limits {
			var key any
			if limit.Key != nil {
				var err error
				if key, err = limit.Key.Value(t.Env().With(expression.Item, line.Item)); err != nil {
					return fmt.Errorf("limits[%d].key: %w", i, err)
				}
			}
			// A number and its text are one key, as they may well be to the tool server.
			value := expression.Text(expression.Shortest(key))
			// The line counts under both of its skill's names, so that changing either one forgets nothing.
			for _, name := range []string{skill.Name, "tool " + skill.Tool} {
				claims = append(claims, Claim{fingerprint(name, limit.KeyText, value), t.placeOf(line), limit.Max, limit.Per})
			}
		}
	}
	for _, line := range fresh {
		line.Place = t.placeOf(line)
	}
	t.Claims = claims
	return nil
}

// giveBack frees the place of a line of which nothing has arrived.
func (t *Turn) giveBack(line *Line) {
	if line.Place != "" && !line.Touched() {
		t.Released, line.Place = append(t.Released, line.Place), ""
	}
}

// RateLimited is the refusal of a call that got no place within a limit.
func (d *Dispatch) RateLimited(send *Send, full *NoPlaceError) *refusal.Refusal {
	t := d.turn
	tool := t.skillOf(send.Lines[0]).Tool
	refused := refusal.RateLimitedGroup.With(tool, full.Max, plain(full.Per))
	if !full.Until.IsZero() {
		until := full.Until.Add(time.Second - 1).Truncate(time.Second)
		refused = refusal.RateLimited.With(tool, full.Max, plain(full.Per), plain(until.Sub(t.Now.Truncate(time.Second))), until.UTC().Format(time.RFC3339))
	}
	return refused.Because("Skill/"+send.Lines[0].Skill+" spec.limits", nil)
}

// plain writes 1h for 1h0m0s.
func plain(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
