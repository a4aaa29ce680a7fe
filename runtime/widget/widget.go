// Package widget is the MCP App in which a person sees a selection, picks offers and confirms. It is a single
// page that loads nothing and communicates only with its host.
package widget

import (
	_ "embed"
	"fmt"
	"html/template"
	"strings"

	"convoy.dev/convoy/runtime/protocol/catalog"
)

// URI identifies the resource, and MIMEType marks it as an MCP App.
const (
	URI      = "ui://convoy/selection"
	MIMEType = "text/html;profile=mcp-app"
)

var (
	//go:embed widget.html
	markup string
	//go:embed widget.css
	style string
	//go:embed widget.js
	script string

	page = template.Must(template.New("").Parse(markup))
)

// phrases holds the widget's texts, keyed by the names that its script uses. The text for a state or a refusal
// has the lower-case name of that state or refusal, and that for an update has "update" and its lower-case type.
var phrases = define("Offers", "Add", "Quantity", "Selection", "Other", "Remove", "Confirm", "Optional", "Empty", "Complete", "Partial",
	"NoAnswer", "SelectionChanged", "ConfirmationNeeded", "Yes", "No", "Done", "Open", "Waiting", "Submitted", "Failed", "Held", "Unknown",
	"Errored", "Sending", "Undone", "ReadOpen", "ReadDone", "Exit", "Run Position Count", "Polling Time", "TimedOut", "Suggested Method",
	"NotSent", "ConfirmExit", "UpdateRead Step", "UpdateTimedOut Step", "UpdateNotUndone", "UpdateUndo", "UpdateUndoStuck",
	"UpdateCompleted", "UpdateExited", "UpdateUndone", "UpdateRestarted", "UpdateReplaced Line", "UpdateExpired", "NothingSent", "Staged")

// define takes the name of each phrase, followed by its blanks. It leaves the blanks for the script, as {0} and {1}.
func define(entries ...string) map[string]catalog.Sentence {
	defined := map[string]catalog.Sentence{}
	for _, entry := range entries {
		words := strings.Fields(entry)
		var placeholders []any
		for i := range words[1:] {
			placeholders = append(placeholders, fmt.Sprintf("{%d}", i))
		}
		defined[strings.ToLower(words[0])] = catalog.Define("Widget"+words[0], words[1:]...).With(placeholders...)
	}
	return defined
}

// Page returns the widget's HTML in a station's language.
func Page(language string) (string, error) {
	words := map[string]string{}
	for name, phrase := range phrases {
		words[name] = phrase.In(language)
	}
	var html strings.Builder
	err := page.Execute(&html, map[string]any{
		"Language": language, "Words": words, "Style": template.CSS(style), "Script": template.JS(script),
	})
	return html.String(), err
}
