package journey

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/refusal"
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

func (t *Turn) placeOf(line *Line) string { return t.Room.UID + "/" + line.ID }

// claim asks for the places of the lines that this call is the first to send.
func (t *Turn) claim(send *Send) error {
	var claims []Claim
	fresh := filter(send.Lines, func(line *Line) bool { return !line.Touched() && len(t.skillOf(line).Limits) > 0 })
	for _, line := range fresh {
		for i, limit := range t.skillOf(line).Limits {
			var key any
			if limit.Key != nil {
				var err error
				if key, err = limit.Key.Value(t.Env().With(expression.Item, line.Item)); err != nil {
					return fmt.Errorf("limits[%d].key: %w", i, err)
				}
			}
			// A number and its text are one key, as they may well be to the tool server.
			count := fingerprint(line.Skill, limit.KeyText, expression.Text(expression.Shortest(key)))
			claims = append(claims, Claim{count, t.placeOf(line), limit.Max, limit.Per})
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

// Withhold takes back the intent of a call that got no place, and holds its lines.
func (d *Dispatch) Withhold(send *Send, full *NoPlaceError) {
	t := d.turn
	tool := t.skillOf(send.Lines[0]).Tool
	d.Limited = refusal.RateLimitedGroup.With(tool, full.Max, plain(full.Per))
	if !full.Until.IsZero() {
		until := full.Until.Add(time.Second - 1).Truncate(time.Second)
		d.Limited = refusal.RateLimited.With(tool, full.Max, plain(full.Per), plain(until.Sub(t.Now.Truncate(time.Second))), until.UTC().Format(time.RFC3339))
	}
	t.Claims = nil
	t.Room.Submit.Calls = slices.DeleteFunc(t.Room.Submit.Calls, func(report *Report) bool { return report == send.report })
	d.conclude(send.Call, send.Lines, Held, t.Say(d.Limited.Because("Skill/"+send.Lines[0].Skill+" spec.limits", nil).Sentence))
}

// plain writes 1h for 1h0m0s.
func plain(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
