package main

import (
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/replay"
)

// replayReport adds to a replay's report the conversations that never reached it.
type replayReport struct {
	*replay.Report
	Unreadable int            `json:"unreadable,omitempty"`
	Bad        []unreadableAt `json:"unreadableBecause,omitempty"`
}

type unreadableAt struct {
	Source string `json:"source"`
	Room   string `json:"room,omitempty"`
	Error  string `json:"error"`
}

func newReplayReport(report *replay.Report, read *sources) *replayReport {
	full := &replayReport{Report: report, Unreadable: read.unreadable}
	for _, bad := range read.bad {
		full.Bad = append(full.Bad, unreadableAt{bad.Place, bad.ID, bad.Err.Error()})
	}
	return full
}

var replayFormats = map[string]func(io.Writer, *replayReport) error{
	"text":   func(out io.Writer, report *replayReport) error { return report.write(out, plainText) },
	"github": func(out io.Writer, report *replayReport) error { return report.write(out, markdown) },
	"json":   writeReplayJSON,
}

// writeReplayJSON streams the report, which can list every conversation.
func writeReplayJSON(out io.Writer, report *replayReport) error {
	return jsonv2.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), report,
		jsonv2.Deterministic(true), jsonv1.OmitEmptyWithLegacySemantics(true))
}

// markup is how a report for people is laid out.
type markup struct {
	// title, heading, item and detail are formats for one line each.
	title, heading, item, detail string
	// quote shows text from a conversation or a file, so that it stays text.
	quote func(string) string
	// maxBytes is the length past which no more conversations are listed.
	maxBytes int
}

var plainText = markup{title: "%s\n", heading: "\n%s\n", item: "  %s\n", detail: "      %s\n", quote: protocol.EscapeInvisible, maxBytes: math.MaxInt}

// GitHub refuses a comment of more than 65,536 characters.
var markdown = markup{title: "### %s\n", heading: "\n#### %s\n\n", item: "- %s\n", detail: "  - %s\n", quote: codeSpan, maxBytes: 50_000}

var backticks = regexp.MustCompile("`+")

// codeSpan keeps Markdown, HTML, links and mentions in a text from having any effect.
func codeSpan(text string) string {
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	if text = protocol.EscapeInvisible(text); len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// reportWriter writes a report for people.
type reportWriter struct {
	markup
	text strings.Builder
}

var withSeparators = message.NewPrinter(language.English)

func conversations(n int) string {
	if n == 1 {
		return "1 conversation"
	}
	return withSeparators.Sprintf("%d conversations", n)
}

func (w *reportWriter) line(layout, format string, args ...any) {
	fmt.Fprintf(&w.text, layout, fmt.Sprintf(format, args...))
}

func (w *reportWriter) isFull() bool { return w.text.Len() > w.maxBytes }

func (r *replayReport) write(out io.Writer, layout markup) error {
	w := &reportWriter{markup: layout}
	w.line(w.title, "%s", r.summary())
	for _, rule := range r.Rules {
		w.rule("refused", rule)
	}
	for _, rule := range r.AllowedRules {
		w.rule("no longer refused", rule)
	}
	for _, reason := range r.Reasons {
		if !w.isFull() {
			w.line(w.heading, "%s not judged: %s", conversations(reason.Rooms), w.quote(reason.Reason))
			w.findings(reason.Calls, reason.Rooms)
		}
	}
	if w.isFull() {
		w.line("\n%s\n", "The report is too long to show in full. Run the command with -o text or -o json.")
	}
	if r.Waited > 0 {
		w.line("\n%s\n", "In %s, a write would have waited for an approval or a confirmation, which was taken as given.", conversations(r.Waited))
	}
	if names := slices.Sorted(maps.Keys(r.OtherTools)); len(names) > 0 {
		w.line("\n%s\n", "The station has no tool for these calls, so they were passed over: %s.", w.quote(protocol.Truncate(strings.Join(names, ", "), protocol.MaxReasonBytes)))
	}
	_, err := io.WriteString(out, w.text.String())
	return err
}

func (r *replayReport) summary() string {
	subject := "The station"
	if r.Allowed != nil {
		subject = "This change"
	}
	text := withSeparators.Sprintf("%s would have refused %d of %s.", subject, r.Refused, conversations(r.Rooms))
	if r.Allowed != nil && *r.Allowed > 0 {
		text += withSeparators.Sprintf(" It allows %d that would have been refused before.", *r.Allowed)
	}
	if r.NotJudged > 0 {
		text += withSeparators.Sprintf(" %d could not be judged.", r.NotJudged)
	}
	if r.Unreadable > 0 {
		text += withSeparators.Sprintf(" %d more could not be read.", r.Unreadable)
	}
	return text
}

func (w *reportWriter) rule(verb string, rule *replay.Rule) {
	if w.isFull() {
		return
	}
	mode := ""
	if rule.Audit {
		mode = ", in audit mode"
	}
	w.line(w.heading, "%s %s by %s at %s (%s%s)", conversations(rule.Rooms), verb, w.quote(rule.Rule), w.quote(fmt.Sprintf("%s:%d", rule.File, rule.Line)), rule.Code, mode)
	w.findings(rule.Refusals, rule.Rooms)
}

func (w *reportWriter) findings(findings []*replay.Finding, all int) {
	shown := 0
	for ; shown < len(findings) && !w.isFull(); shown++ {
		w.finding(findings[shown])
	}
	if 0 < shown && shown < all {
		w.line(w.item, "%s", withSeparators.Sprintf("and %d more", all-shown))
	}
}

func (w *reportWriter) finding(f *replay.Finding) {
	room := w.quote(protocol.Truncate(f.ID, protocol.MaxIDBytes))
	if f.Caller != "" {
		room += " of " + w.quote(f.Caller)
	} else if f.Source != f.ID {
		room += " at " + w.quote(f.Source)
	}
	if f.Call.AtTheEnd {
		w.line(w.item, "%s, at its end: the staged writes could not have been submitted", room)
	} else {
		w.line(w.item, "%s, call %d: %s", room, f.Call.Number, w.quote(strings.TrimSpace(f.Call.Tool+" "+f.Call.Arguments)))
	}
	if f.Refusal == nil {
		return
	}
	if w.line(w.detail, "%s", w.quote(f.Message)); f.Error != "" {
		w.line(w.detail, "%s", w.quote(f.Error))
	}
	for _, path := range slices.Sorted(maps.Keys(f.Values)) {
		w.line(w.detail, "%s", w.quote(path+" = "+f.Values[path]))
	}
}
