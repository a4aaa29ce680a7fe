package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"convoy.dev/convoy/internal/exactjson"
)

// maxShownBytes limits the size of one value on a page. The admin API returns values in full.
const maxShownBytes = 4 << 10

var functions = template.FuncMap{
	"number": number, "count": count, "percent": percent, "ago": ago, "data": data, "clip": clip, "tone": tone, "roomURL": roomURL,
	"stamp": func(t time.Time) string { return t.UTC().Format("2 Jan 2006 15:04:05 UTC") },
	"clock": func(t time.Time) string { return t.UTC().Format(time.TimeOnly) },
	"join":  func(words []string) string { return strings.Join(words, ", ") },
	"plus":  func(a, b int) int { return a + b },
	"list":  func(values ...any) []any { return values },
	"prose": prose, "spaced": spaced, "undosLeft": undosLeft,
	"odd": func(i int) bool { return i%2 == 1 },
}

var firstWord = regexp.MustCompile(`^[a-z]+ `)

// prose capitalises a message, unless it starts with a name, and splits it at its backquotes. Every second
// piece is a command.
func prose(text string) []string {
	if firstWord.MatchString(text) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.Split(text, "`")
}

// spaced adds spaces to JSON so that it can wrap between values. Other text is returned unchanged.
func spaced(text string) string {
	var lines bytes.Buffer
	if json.Indent(&lines, []byte(text), "", "") != nil {
		return text
	}
	return strings.NewReplacer(",\n", ", ", "\n", "").Replace(lines.String())
}

func number(n any) string { return message.NewPrinter(language.English).Sprintf("%d", n) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// percent formats a share. It never rounds to 0% or 100%.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.01:
		return "<1%"
	case share > 0.99 && share < 1:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

func ago(t time.Time) string {
	switch passed := time.Since(t); {
	case passed < time.Minute:
		return "just now"
	case passed < time.Hour:
		return count(int(passed.Minutes()), "minute") + " ago"
	case passed < 48*time.Hour:
		return count(int(passed.Hours()), "hour") + " ago"
	default:
		return count(int(passed.Hours()/24), "day") + " ago"
	}
}

// data formats a value as JSON, indented if it is too long for one line.
func data(value any) string {
	const line = 80
	text := exactjson.Encode(value)
	var indented bytes.Buffer
	if len(text) > line && len(text) <= maxShownBytes && json.Indent(&indented, text, "", "  ") == nil {
		return indented.String()
	}
	return clip(string(text))
}

func clip(text string) string {
	if len(text) <= maxShownBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxShownBytes], "") + fmt.Sprintf("… (%s more)", count(len(text)-maxShownBytes, "byte"))
}

// tone returns the CSS colour class of an event, a state or a mode.
func tone(word any) string {
	switch fmt.Sprint(word) {
	case "enforce", "completed", "sent", "submitted", "approved", "confirmed", "settled", "done", "stepDone", "runFinished":
		return "good"
	case "refused", "failed", "rejected", "declined":
		return "bad"
	case "wouldRefuse", "unknown", "errored", "held", "stranded", "approvalAsked", "abandoned", "replaced", "expired", "undone", "timedOut":
		return "warn"
	case "suggest", "opened", "open", "exited", "chosen":
		return "info"
	default:
		return "plain"
	}
}

// roomURL puts the room's key in the query, because hosts may choose ids that are not valid in a path.
func roomURL(caller, room string) string {
	return Root + "room?" + url.Values{"caller": {caller}, "room": {room}}.Encode()
}
